"""Names beside points, clear of each other and of the other marks."""

import numpy as np
from matplotlib.axes import Axes

from prognet.figures.charts import PlotChart
from prognet.figures.drawing.text import SMALL, printable, text_width
from prognet.figures.marks import Points, Rule
from prognet.figures.palette import Theme

# From a point to the near end of its name, in points, the shortest first.
_REACHES = np.array(
    sorted(
        (
            (side * x, y)
            for x in (3, 9, 16, 26)
            for y in (0, 4.5, -4.5, 9, -9, 16, -16, 24)
            for side in (1, -1)
        ),
        key=lambda reach: np.hypot(*reach),
    )
)
_CLOSE = 6.0


def name_points(axes: Axes, chart: PlotChart, theme: Theme) -> None:
    """The axes must be laid out already. A name for which there is no room is left out."""
    series = [mark for mark in chart.marks if isinstance(mark, Points)]
    named = [(mark.names[i], (mark.x[i], mark.y[i])) for mark in series for i in mark.labelled]
    if not named:
        return
    size = np.array(axes.bbox.size) * 72 / axes.figure.dpi
    to_share = (axes.transScale + axes.transLimits).transform
    dots = np.vstack([to_share(np.column_stack([mark.x, mark.y])) for mark in series]) * size
    dots = np.unique((dots @ [1, 1j]).round())
    boxes = np.column_stack([dots.real, dots.imag, np.ones((len(dots), 2))])
    for rule in (mark for mark in chart.marks if isinstance(mark, Rule) and mark.along == "y"):
        boxes = np.vstack([boxes, [0, to_share((1, rule.at))[1] * size[1], np.inf, 0.3]])

    for name, point in named:
        spot, half = to_share(point) * size, np.array([text_width(name, SMALL) / 2 + 0.5, SMALL / 2])
        centres = spot + _REACHES + np.sign(_REACHES) * (half[0], 0)
        covers = (np.abs(centres[:, None] - boxes[:, :2]) < half + boxes[:, 2:]).all(axis=2).any(axis=1)
        free = ~covers & ((centres >= half) & (centres <= size - half)).all(axis=1)
        if not free.any() or (spot < 0).any() or (spot > size).any():
            continue
        centre, reach = centres[free.argmax()], _REACHES[free.argmax()]
        boxes = np.vstack([boxes, [*centre, *half]])
        x, y = centre / size
        axes.text(
            x, y, printable(name), size=SMALL, transform=axes.transAxes, ha="center", va="center_baseline"
        )
        if np.hypot(*reach) > _CLOSE:
            leader = np.array([spot, spot + reach]) / size
            axes.plot(*leader.T, transform=axes.transAxes, color=theme.muted, linewidth=0.3)
