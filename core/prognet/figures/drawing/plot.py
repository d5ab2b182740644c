"""A general plot: its axes, its legend and the names of its points."""

from itertools import product

import numpy as np
from matplotlib.axes import Axes

from prognet.arrays import FloatArray
from prognet.figures.charts import PlotChart
from prognet.figures.drawing.axes import Ticks, category_ticks, mark_x, mark_y, number_ticks
from prognet.figures.drawing.canvas import SMALL, Canvas, printable, text_width
from prognet.figures.drawing.keys import draw_legend, marker_key, scale_key, word_key
from prognet.figures.drawing.marks import draw_mark, extent, mark_key
from prognet.figures.marks import Axis, Bars, Points, Range
from prognet.figures.palette import GREY

_TALLEST = 560.0
# Where a point's name may go, as multiples of half the name's size; the nearest first.
_NAME_PLACES = [(x, y * far) for far in (1, 3, 5) for x, y in product((1, -1), (0.4, 1.4, -1))]


def draw_plot(canvas: Canvas, chart: PlotChart) -> None:
    keys = [mark_key(canvas, mark) for mark in chart.marks if mark.label]
    keys += [scale_key(canvas, chart.scale)] if chart.scale else []
    keys += [marker_key(canvas, text, GREY, size=size) for text, size in chart.size_key]
    draw_legend(canvas, keys + [word_key(canvas, f"{note}  ") for note in chart.notes])
    canvas.top += 4

    x_limits, y_limits = chart.x_range or _limits(chart, 0), chart.y_range or _limits(chart, 1)
    rows, label_room = len(chart.y.categories), 0.5 * canvas.width
    if rows:
        y_limits = (max(y_limits), min(y_limits))
    natural = (
        min(max(rows * (9 if rows > 12 else 15), 45), _TALLEST) if rows else min(0.56 * canvas.width, 190)
    )

    def y_ticks(height: float) -> Ticks:
        if rows:
            return category_ticks(chart.y, y_limits, height, widest_label=label_room)
        return number_ticks(chart.y, y_limits, min(int(height / 18), 7))

    def x_ticks(width: float) -> Ticks:
        if chart.x.categories:
            return category_ticks(chart.x, x_limits, width)
        return number_ticks(chart.x, x_limits, min(int(width / 28), 9))

    left = canvas.left + y_ticks(canvas.room(natural, 30)).breadth + 2
    left = max(left, canvas.left + x_ticks(canvas.right - left).overhang)
    width = canvas.right - left - 8
    height = canvas.room(min(0.82 * width, 220) if chart.square else natural, x_ticks(width).depth)
    if chart.square:
        width = height = min(width, height)
    axes = canvas.axes(left, canvas.top, width, height)
    for mark in chart.marks:
        draw_mark(axes, mark, chart.scale, canvas.theme)
    mark_x(canvas, axes, x_ticks(width), left, width, canvas.top + height)
    mark_y(canvas, axes, y_ticks(height), left, canvas.top, height)
    _name_points(canvas, axes, chart, np.array([width, height]))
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
    margin = (0.1 if named else 0.05) * (high - low) or 0.5
    from_zero = low == 0 and any(isinstance(m, Bars) and m.horizontal != dimension for m in chart.marks)
    low, high = 0.0 if from_zero else low - (margin / 4 if dimension and named else margin), high + margin
    return (float(np.exp(low)), float(np.exp(high))) if axis.log else (float(low), float(high))


def _name_points(canvas: Canvas, axes: Axes, chart: PlotChart, size: FloatArray) -> None:
    """Each name takes the nearest place that covers no other name or named point, or is left out."""
    named = [(m.names[i], (m.x[i], m.y[i])) for m in chart.marks if isinstance(m, Points) for i in m.labelled]
    if not named:
        return
    spots = (axes.transScale + axes.transLimits).transform([point for _, point in named]) * size
    taken = [(spot, np.array([1.5, 1.5])) for spot in spots]
    for (name, point), spot in zip(named, spots, strict=True):
        half = np.array([text_width(name, SMALL) / 2 + 0.5, SMALL / 2 + 0.3])
        for place in _NAME_PLACES if ((spot >= 0) & (spot <= size)).all() else ():
            offset = place * (half + np.array([2.5, 0])) * (np.sign(point[0]) or 1, 1)
            inside = ((spot + offset >= half) & (spot + offset <= size - half)).all()
            if inside and not any((np.abs(spot + offset - at) < half + reach).all() for at, reach in taken):
                taken.append((spot + offset, half))
                style = {"size": SMALL, "color": canvas.theme.ink, "ha": "center", "va": "center_baseline"}
                axes.annotate(printable(name), point, offset, textcoords="offset points", **style)
                if abs(place[1]) > 1.5:
                    ends = np.array([spot, spot + offset - (np.sign(offset[0]) * half[0], 0)]) / size
                    axes.plot(*ends.T, transform=axes.transAxes, color=canvas.theme.muted, linewidth=0.3)
                break
