"""A forest plot: labels, intervals, and the numbers beside them."""

import math

import numpy as np
from matplotlib.axes import Axes

from prognet.figures.charts import ForestChart, ForestRow
from prognet.figures.drawing.axes import mark_x, number_ticks
from prognet.figures.drawing.canvas import LINE, Canvas, text_width, widest, wrapped
from prognet.figures.marks import Range
from prognet.figures.palette import BLUE

_COLUMN_GAP = 9.0
_INDENT = 6.0
_NARROWEST = 60.0
# One wild interval must not squeeze all the others.
_WIDEST_RATIO = 30.0


def draw_forest(canvas: Canvas, chart: ForestChart) -> None:
    cells = [[*row.cells, *[""] * len(chart.columns)] for row in chart.rows]
    widths = [
        max(text_width(name, bold=True), widest([row[place] for row in cells])) + _COLUMN_GAP
        for place, name in enumerate(chart.columns)
    ]
    indent = _INDENT * any(row.heading for row in chart.rows)
    spare = canvas.right - canvas.left - sum(widths)
    label_room = max(min(0.42 * spare, spare - _NARROWEST), 30)
    labels = [wrapped(row.label, canvas.right if row.heading else label_room) for row in chart.rows]
    plain = [line for row, lines in zip(chart.rows, labels, strict=True) if not row.heading for line in lines]
    left = canvas.left + indent + widest(plain) + _COLUMN_GAP
    width = max(canvas.right - sum(widths) - left, 10)
    ticks = number_ticks(chart.axis, chart.x_range or _limits(chart), int(width / 22) + 1)
    rights = left + width + np.cumsum(widths)
    for right, name in zip(rights, chart.columns, strict=True):
        canvas.text(right, canvas.top + LINE / 2, name, ha="right", weight="bold")
    canvas.top += LINE + 2

    pitch = 24.0 if not chart.wide else 19.0 if max(map(len, labels), default=1) > 1 else 13.0
    count = max(len(chart.rows), 1)
    height = min(canvas.room(pitch * count, ticks.depth), 2.2 * pitch * count)
    axes = canvas.axes(left, canvas.top, width, height)
    axes.spines["left"].set_visible(False)
    axes.set_ylim(count, 0)
    mark_x(canvas, axes, ticks, left, width, canvas.top + height)
    _draw_reference(canvas, axes, chart, left - canvas.left)
    for place, row in enumerate(chart.rows):
        y, weight = canvas.top + (place + 0.5) * height / count, "bold" if row.heading else "normal"
        canvas.text(canvas.left + indent * (not row.heading), y, "\n".join(labels[place]), weight=weight)
        for right, cell in zip(rights, row.cells, strict=False):
            canvas.text(right, y, cell, ha="right")
        _draw_interval(canvas, axes, row, place + 0.5, ticks.limits)
    canvas.top += height + ticks.depth


def _draw_reference(canvas: Canvas, axes: Axes, chart: ForestChart, margin: float) -> None:
    """The line breaks for a heading that reaches past the labels' `margin` into the plot."""
    heights = [0.0]
    for place, row in enumerate(chart.rows):
        if row.heading and text_width(row.label, bold=True) > margin:
            heights += [place, math.nan, place + 1]
    heights.append(max(len(chart.rows), 1))
    across = [chart.reference] * len(heights)
    axes.plot(across, heights, color=canvas.theme.muted, linewidth=0.6, linestyle=(0, (3, 2)))


def _limits(chart: ForestChart) -> Range:
    estimates = [row.estimate for row in chart.rows if row.estimate]
    values = np.array([chart.reference, *(end for e in estimates for end in (e.value, e.lower, e.upper))])
    values = values[~np.isnan(values)]
    if chart.axis.log:
        values = np.log(np.clip(values, chart.reference / _WIDEST_RATIO, chart.reference * _WIDEST_RATIO))
    margin = 0.08 * np.ptp(values) or 0.1
    low, high = values.min() - margin, values.max() + margin
    return (math.exp(low), math.exp(high)) if chart.axis.log else (low, high)


def _draw_interval(canvas: Canvas, axes: Axes, row: ForestRow, y: float, limits: Range) -> None:
    if row.estimate is None or math.isnan(row.estimate.value):
        return
    estimate, colour = row.estimate, BLUE if row.summary else canvas.theme.ink
    axes.plot(np.clip([estimate.lower, estimate.upper], *limits), [y, y], color=colour, linewidth=0.9)
    for beyond, end, arrow in (
        (estimate.lower < limits[0], limits[0], "<"),
        (estimate.upper > limits[1], limits[1], ">"),
    ):
        if beyond:
            axes.plot([end], [y], arrow, color=colour, markersize=3, clip_on=False)
    marker, size = ("D", 5.5) if row.summary else ("s", 4.2)
    axes.plot([estimate.value], [y], marker, color=colour, markersize=size, markeredgewidth=0)
