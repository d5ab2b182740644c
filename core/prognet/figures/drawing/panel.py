"""The place of one chart: a whole figure or a subfigure, with a heading, a body and a foot."""

from collections.abc import Callable
from typing import Any, cast

from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.transforms import Affine2D, ScaledTranslation, Transform

from prognet.figures.charts import Chart
from prognet.figures.drawing.text import LINE, TITLE, fitted, printable, wrapped
from prognet.figures.palette import Theme

MARGIN, PAD = 4.0, 1.5
_SMALLEST_AXES = 30.0

Point = tuple[float, float]


class Panel:
    """Lengths are in points. Parts go from the top down, and `top` is where the next one starts.

    Axes go in the `body`, where constrained layout makes room for their ticks and labels. It would put a
    title and legends on top of each other, so those are stacked here. A panel that is not `fixed` ignores
    its figure's height, and asks for the `height` that suits the chart.
    """

    def __init__(self, figure: Figure | SubFigure, theme: Theme, *, fixed: bool = True) -> None:
        self.figure, self.theme = figure, theme
        self.width, height = (side * 72 / figure.dpi for side in (figure.bbox.width, figure.bbox.height))
        self.room, self.top, self._given = self.width - 2 * MARGIN, MARGIN, height if fixed else None
        self.from_corner = self._from((0, 1), figure.transSubfigure)
        self._bands = figure.add_gridspec(3, 1)
        self.body = figure.add_subfigure(self._bands[1])
        self.height = 0.0
        self.after_layout: list[Callable[[], None]] = []

    def _from(self, at: Point, on: Transform) -> Transform:
        """Points to the right of and below `at`, wherever the layout puts that."""
        origin = ScaledTranslation(*at, cast(Affine2D, on))
        return Affine2D().scale(1 / 72, -1 / 72) + self.figure.dpi_scale_trans + origin

    def write(self, x: float, y: float, text: str, **style: Any) -> None:
        """`y` is the middle of the line."""
        self.figure.text(x, y, printable(text), transform=self.from_corner, va="center_baseline", **style)

    def attach(self, axes: Axes, at: Point, on: Transform, text: str, shift: Point, **style: Any) -> None:
        """Text at a `shift` from a point of the axes. The layout makes room for it."""
        middle = "center" if "\n" in text else "center_baseline"
        axes.text(*shift, printable(text), transform=self._from(at, on), va=middle, **style)

    def heading(self, chart: Chart) -> None:
        for line in wrapped(chart.title, self.room, TITLE, bold=True):
            self.write(MARGIN, self.top + 5, line, size=TITLE, weight="bold")
            self.top += LINE + 1.5
        if chart.byline:
            self.write(MARGIN, self.top + 5, fitted(chart.byline, self.room), color=self.theme.muted)
            self.top += LINE + 1
        self.top += 2

    def axes_height(self, natural: float, others: float) -> float:
        """What is left for the axes, if labels and legends still need the height `others`."""
        if self._given is None:
            return natural
        return max(self._given - self.top - others - MARGIN, _SMALLEST_AXES)

    def reserve_body(self, height: float, foot: float = 0.0) -> None:
        """`height` is that of the axes with their labels. At least `foot` is left below them."""
        above = self.top
        self.top += height
        self.height = max(self.top + foot + MARGIN, self._given or 0.0)
        self._bands.set_height_ratios([above, height, self.height - self.top])


def lay_out(*panels: Panel) -> Figure:
    """Returns the panels' page. It keeps no layout engine, which would run again for each file saved."""
    page = panels[0].figure.get_figure(root=True)
    for axes in page.axes:
        axes.spines[:].set_in_layout(False)  # measuring one finds all its ticks again
    ConstrainedLayoutEngine(w_pad=MARGIN / 72, h_pad=PAD / 72, wspace=0, hspace=0).execute(page)
    for panel in panels:
        for axes in panel.body.axes:
            _keep_label_inside(axes, panel)
        for finish in panel.after_layout:
            finish()
    return page


def _keep_label_inside(axes: Axes, panel: Panel) -> None:
    """It was wrapped before the length of the axis was known."""
    room = 2 * (panel.figure.bbox.x1 - axes.bbox.intervalx.mean()) * 72 / panel.figure.dpi - MARGIN
    label = axes.get_xlabel()
    axes.set_xlabel("\n".join(wrapped(label, room, lines=label.count("\n") + 1)))
