"""A figure laid out in points from its top left corner. Text is measured first, so one pass is enough."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, get_font
from matplotlib.ft2font import LoadFlags
from matplotlib.lines import Line2D
from matplotlib.transforms import Affine2D

from prognet.figures.charts import Chart
from prognet.figures.palette import Theme

FONT = "DejaVu Sans"
TEXT, SMALL, TITLE = 7.0, 6.2, 8.2
LINE = 9.5
MARGIN = 4.0
POINTS_PER_MM = 72 / 25.4
_SMALLEST_BODY = 30.0


@cache
def _advance(letter: str, bold: bool) -> float:
    """In ems. A letter that another font must supply counts as one."""
    font = get_font(findfont(FontProperties(family=[FONT], weight="bold" if bold else "normal")))
    if not font.get_char_index(ord(letter)):
        return 1.0
    return font.load_char(ord(letter), LoadFlags.NO_SCALE).horiAdvance / font.units_per_EM


def text_width(text: str, size: float = TEXT, *, bold: bool = False) -> float:
    return size * max(sum(_advance(letter, bold) for letter in line) for line in text.split("\n"))


def widest(texts: Sequence[str], size: float = TEXT, *, bold: bool = False) -> float:
    return max((text_width(text, size, bold=bold) for text in texts), default=0.0)


def printable(text: str) -> str:
    return "".join(letter if letter.isprintable() or letter == "\n" else " " for letter in text)


def fitted(text: str, width: float, size: float = TEXT, *, bold: bool = False) -> str:
    """One line, cut short with an ellipsis if it is too wide."""
    text = " ".join(printable(text).split())
    if text_width(text, size, bold=bold) <= width + 0.01:
        return text
    used = size * _advance("…", bold)
    for place, letter in enumerate(text):
        used += size * _advance(letter, bold)
        if used > width:
            return text[:place].rstrip() + "…"
    return text


def wrapped(text: str, width: float, size: float = TEXT, *, lines: int = 2, bold: bool = False) -> list[str]:
    done = [""]
    for word in text.split():
        longer = f"{done[-1]} {word}".strip()
        if done[-1] and len(done) < lines and text_width(longer, size, bold=bold) > width + 0.01:
            done.append(word)
        else:
            done[-1] = longer
    return [fitted(line, width, size, bold=bold) for line in done]


class Canvas:
    """Parts are placed from the top down, and `top` is where the next one goes.

    Without a `height`, the figure ends where its last part does.
    """

    def __init__(self, width: float, height: float | None, theme: Theme) -> None:
        self.width, self.height, self.theme = width, height, theme
        self.left, self.right, self.top = MARGIN, width - MARGIN, MARGIN
        self.figure = Figure(facecolor=theme.background)
        self._to_inches = Affine2D()
        self.page = self._to_inches + self.figure.dpi_scale_trans
        self._boxes: dict[Axes, tuple[float, float, float, float]] = {}

    def room(self, natural: float, below: float = 0.0) -> float:
        """The height of the main part, given what must still fit below it."""
        return (
            natural if self.height is None else max(self.height - self.top - below - MARGIN, _SMALLEST_BODY)
        )

    def add(self, artist: Artist) -> None:
        artist.set_transform(self.page)
        self.figure.add_artist(artist)

    def text(self, x: float, y: float, text: str, *, size: float = TEXT, **style: Any) -> None:
        """`y` is the middle of the line."""
        style = {"color": self.theme.ink, "va": "center" if "\n" in text else "center_baseline"} | style
        self.figure.text(x, y, printable(text), size=size, transform=self.page, **style)

    def line(self, xs: Sequence[float], ys: Sequence[float], **style: Any) -> None:
        line = Line2D(xs, ys, color=self.theme.ink, linewidth=0.6)
        line.set(**style)
        self.add(line)

    def heading(self, chart: Chart) -> None:
        for line in wrapped(chart.title, self.right - self.left, TITLE, bold=True):
            self.text(self.left, self.top + 5, line, size=TITLE, weight="bold")
            self.top += LINE + 1.5
        if chart.byline:
            self.text(
                self.left, self.top + 5, fitted(chart.byline, self.right - self.left), color=self.theme.muted
            )
            self.top += LINE + 1
        self.top += 2

    def axes(self, left: float, top: float, width: float, height: float) -> Axes:
        """Axes with a left and a bottom edge, and no ticks yet."""
        axes = self.figure.add_axes((0, 0, 1, 1), facecolor="none", xticks=[], yticks=[])
        axes.set_autoscale_on(False)
        axes.spines[["top", "right"]].set_visible(False)
        axes.spines[["left", "bottom"]].set(color=self.theme.ink, linewidth=0.6)
        axes.tick_params(colors=self.theme.ink, labelsize=TEXT, length=2.5, width=0.6, pad=2)
        self._boxes[axes] = (left, top, max(width, 1.0), height)
        return axes

    def finish(self) -> Figure:
        height = self.height or self.top + MARGIN
        self.figure.set_size_inches(self.width / 72, height / 72)
        self._to_inches.scale(1, -1).translate(0, height).scale(1 / 72)
        for axes, (left, top, across, down) in self._boxes.items():
            axes.set_position(
                (left / self.width, 1 - (top + down) / height, across / self.width, down / height)
            )
        return self.figure
