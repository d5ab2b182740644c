"""A general plot: its axes, its legend and the names of its points."""

import numpy as np

from prognet.arrays import FloatArray
from prognet.figures.charts import PlotChart
from prognet.figures.drawing.axes import Ticks, category_ticks, mark_x, mark_y, number_ticks
from prognet.figures.drawing.canvas import Canvas
from prognet.figures.drawing.keys import draw_legend, marker_key, note_key, scale_key
from prognet.figures.drawing.marks import draw_mark, extent, mark_key
from prognet.figures.drawing.point_names import name_points
from prognet.figures.marks import Axis, Bars, Points, Range
from prognet.figures.palette import GREY

_TALLEST = 560.0


def draw_plot(canvas: Canvas, chart: PlotChart) -> None:
    keys = [mark_key(canvas, mark) for mark in chart.marks if mark.label]
    keys += [scale_key(canvas, chart.scale)] if chart.scale else []
    keys += [marker_key(canvas, text, GREY, size=size) for text, size in chart.size_key]
    draw_legend(canvas, keys + [note_key(canvas, note) for note in chart.notes])
    canvas.top += 4

    x_limits, y_limits = chart.x_range or _limits(chart, 0), chart.y_range or _limits(chart, 1)
    rows, label_room = len(chart.y.categories), 0.5 * canvas.width
    if rows:
        y_limits = (max(y_limits), min(y_limits))
    natural = (
        min(max(rows * (8 if rows > 12 else 13), 45), _TALLEST) if rows else min(0.56 * canvas.width, 190)
    )

    def y_ticks(height: float) -> Ticks:
        if rows:
            return category_ticks(chart.y, y_limits, height, widest_label=label_room)
        return number_ticks(chart.y, y_limits, min(int(height / 18), 7))

    def x_ticks(width: float) -> Ticks:
        if chart.x.categories:
            return category_ticks(chart.x, x_limits, width)
        return number_ticks(chart.x, x_limits, min(int(width / 24), 7))

    left = canvas.left + y_ticks(canvas.room(natural, 30)).breadth + 2
    left = max(left, canvas.left + x_ticks(canvas.right - left).overhang)
    width = canvas.right - left - 8
    height = canvas.room(min(0.72 * width, 220) if chart.square else natural, x_ticks(width).depth)
    if chart.square:
        width = height = min(width, height)
    axes = canvas.axes(left, canvas.top, width, height)
    if rows and not chart.x.categories and any(isinstance(mark, Points) for mark in chart.marks):
        axes.set_axisbelow(True)
        axes.grid(axis="y", color=GREY, alpha=0.3, linewidth=0.4)  # leads the eye from a name to its points
    for mark in chart.marks:
        draw_mark(axes, mark, chart.scale, canvas.theme)
    mark_x(canvas, axes, x_ticks(width), left, width, canvas.top + height)
    mark_y(canvas, axes, y_ticks(height), left, canvas.top, height)
    name_points(canvas, axes, chart, np.array([width, height]))
    canvas.top += height + x_ticks(width).depth


def _limits(chart: PlotChart, dimension: int) -> Range:
    axis: Axis = (chart.x, chart.y)[dimension]
    if axis.categories:
        return -0.6, len(axis.categories) - 0.4
    values: FloatArray = np.concatenate([np.empty(0), *(extent(mark)[dimension] for mark in chart.marks)])
    values = np.log(values[values > 0]) if axis.log else values
    values = values[np.isfinite(values)]
    low, high = (values.min(), values.max()) if len(values) else (0.0, 1.0)
    named = any(isinstance(mark, Points) and mark.labelled for mark in chart.marks)
    margin = (0.16 if named else 0.05) * (high - low) or 0.5
    from_zero = low == 0 and any(isinstance(m, Bars) and m.horizontal != dimension for m in chart.marks)
    low, high = 0.0 if from_zero else low - (margin / 4 if dimension and named else margin), high + margin
    return (float(np.exp(low)), float(np.exp(high))) if axis.log else (float(low), float(high))
