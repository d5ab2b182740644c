"""A flow diagram: those who remain go down, and those left out go to the right."""

from itertools import pairwise

from matplotlib.patches import Rectangle

from prognet.figures.charts import FlowChart
from prognet.figures.drawing.canvas import LINE, Canvas, wrapped
from prognet.wording import count_text

_PADDING, _GAP = 3.5, 7.0


def draw_flow(canvas: Canvas, chart: FlowChart) -> None:
    width = min(canvas.right - canvas.left, 300)
    stem, side = canvas.left + 0.12 * width, canvas.left + 0.24 * width
    (start, everyone), right = chart.steps[0], canvas.left + width
    canvas.top += 2
    _box(canvas, canvas.left, right - 0.2 * width, f"{start}: {count_text(everyone, 'patient')}", main=True)
    top = canvas.top
    for (_, before), (reason, remaining) in pairwise(chart.steps):
        canvas.top += _GAP
        middle = _box(canvas, side, right, f"{reason}: {before - remaining:,} left out", main=False)
        _arrow(canvas, (stem, middle), (side, middle), ">")
    canvas.top += 2 * _GAP
    _arrow(canvas, (stem, top), (stem, canvas.top), "v")
    _box(canvas, canvas.left, right - 0.2 * width, chart.ending, main=True)


def _box(canvas: Canvas, left: float, right: float, text: str, *, main: bool) -> float:
    """Returns the height of its middle."""
    theme, lines = canvas.theme, wrapped(text, right - left - 2 * _PADDING - 2, lines=6)
    top, height = canvas.top, len(lines) * LINE + 2 * _PADDING
    fill, edge = (theme.grid, theme.ink) if main else (theme.background, theme.muted)
    canvas.add(Rectangle((left, top), right - left, height, facecolor=fill, edgecolor=edge, linewidth=0.6))
    for place, line in enumerate(lines):
        canvas.text(left + _PADDING + 1, top + _PADDING + (place + 0.5) * LINE, line)
    canvas.top += height
    return top + height / 2


def _arrow(canvas: Canvas, start: tuple[float, float], end: tuple[float, float], head: str) -> None:
    x, y = end[0] - 2 * (head == ">"), end[1] - 2 * (head == "v")
    canvas.line([start[0], x], [start[1], y], marker=head, markevery=[1], markersize=4, markeredgewidth=0)
