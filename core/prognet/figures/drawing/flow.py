"""A flow diagram: those who remain go down, and those left out go to the right."""

from itertools import pairwise

from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle

from prognet.figures.charts import FlowChart
from prognet.figures.drawing.panel import MARGIN, Panel, Point
from prognet.figures.drawing.text import LINE, wrapped
from prognet.wording import count_text

_PADDING, _GAP = 3.5, 7.0


def draw_flow(panel: Panel, chart: FlowChart) -> None:
    width = min(panel.room, 300)
    stem, side = MARGIN + 0.12 * width, MARGIN + 0.24 * width
    (start, everyone), right = chart.steps[0], MARGIN + width
    panel.top += 2
    _box(panel, MARGIN, right - 0.2 * width, f"{start}: {count_text(everyone, 'patient')}", main=True)
    top = panel.top
    for (_, before), (reason, remaining) in pairwise(chart.steps):
        panel.top += _GAP
        middle = _box(panel, side, right, f"{reason}: {before - remaining:,} left out", main=False)
        _arrow(panel, (stem, middle), (side, middle), ">")
    panel.top += 2 * _GAP
    _arrow(panel, (stem, top), (stem, panel.top), "v")
    _box(panel, MARGIN, right - 0.2 * width, chart.ending, main=True)
    panel.reserve_body(1)  # no axes


def _box(panel: Panel, left: float, right: float, text: str, *, main: bool) -> float:
    """Returns the height of its middle."""
    theme, lines = panel.theme, wrapped(text, right - left - 2 * _PADDING - 2, lines=6)
    top, height = panel.top, len(lines) * LINE + 2 * _PADDING
    fill, edge = (theme.grid, theme.ink) if main else (theme.background, theme.muted)
    box = Rectangle((left, top), right - left, height, facecolor=fill, edgecolor=edge, linewidth=0.6)
    panel.figure.add_artist(box).set_transform(panel.from_corner)
    for place, line in enumerate(lines):
        panel.write(left + _PADDING + 1, top + _PADDING + (place + 0.5) * LINE, line)
    panel.top += height
    return top + height / 2


def _arrow(panel: Panel, start: Point, end: Point, head: str) -> None:
    x, y = end[0] - 2 * (head == ">"), end[1] - 2 * (head == "v")
    line = Line2D([start[0], x], [start[1], y], lw=0.6, color=panel.theme.ink, transform=panel.from_corner)
    panel.figure.add_artist(line).set(marker=head, markevery=[1], markersize=4)
