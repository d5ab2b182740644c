"""A heat map under its tracks."""

import numpy as np
from matplotlib.axes import Axes

from prognet.figures.charts import HeatMap
from prognet.figures.drawing.axes import category_ticks, mark_x, mark_y
from prognet.figures.drawing.canvas import Canvas, fitted, widest
from prognet.figures.drawing.keys import draw_legend, joined, legend_height, scale_key, swatch_key, word_key
from prognet.figures.marks import Axis, Range
from prognet.figures.palette import Pixels

_TRACK, _ROW, _TALLEST = 8.0, 7.5, 340.0


def draw_heat_map(canvas: Canvas, chart: HeatMap) -> None:
    rows, columns = chart.values.shape
    # The axes count cells by their centres.
    x0, x1 = np.subtract(chart.x_range or (0, columns), 0.5)
    y0, y1 = np.subtract(sorted(chart.y_range or (0, rows)), 0.5)
    room, label_room = canvas.right - canvas.left, 0.4 * canvas.width
    keys = [scale_key(canvas, chart.scale)]
    for track in chart.tracks:
        swatches = [swatch_key(canvas, label, colour) for label, colour in track.legend]
        keys += joined([word_key(canvas, f"{track.name}:"), *swatches], room)
    names = [fitted(track.name, label_room) for track in chart.tracks]
    left = canvas.left + min(widest([*names, *chart.row_labels]), label_room) + 4
    x_axis = Axis(chart.x_label, chart.column_labels)
    left = max(left, canvas.left + category_ticks(x_axis, (x0, x1), canvas.right - left).overhang)
    width = canvas.right - left
    x_ticks = category_ticks(x_axis, (x0, x1), width)

    if chart.tracks:
        strips = canvas.axes(left, canvas.top, width, _TRACK * len(names))
        _show(canvas, strips, chart, np.stack([track.pixels for track in chart.tracks]), (x0, x1))
        strips.set_ylim(len(names) - 0.5, -0.5)
        strips.hlines(np.arange(len(names) - 1) + 0.5, x0, x1, colors=canvas.theme.background, linewidths=1)
        for place, name in enumerate(names):
            canvas.text(
                left - 3, canvas.top + (place + 0.5) * _TRACK, name, ha="right", color=canvas.theme.muted
            )
        canvas.top += _TRACK * len(names) + 3
    natural = min(max(_ROW * (y1 - y0), 40), _TALLEST) if chart.row_labels else min(width, _TALLEST)
    height = canvas.room(natural, x_ticks.depth + 4 + legend_height(canvas, keys))
    axes = canvas.axes(left, canvas.top, width, height)
    _show(canvas, axes, chart, chart.scale.pixels(chart.values), (x0, x1))
    y_ticks = category_ticks(Axis("", chart.row_labels), (y1, y0), height, widest_label=label_room)
    mark_y(canvas, axes, y_ticks, left, canvas.top, height)
    mark_x(canvas, axes, x_ticks, left, width, canvas.top + height)
    canvas.top += height + x_ticks.depth + 4
    draw_legend(canvas, keys)


def _show(canvas: Canvas, axes: Axes, chart: HeatMap, pixels: Pixels, shown: Range) -> None:
    axes.imshow(pixels, aspect="auto", interpolation="nearest")
    axes.spines[:].set_visible(False)
    axes.set_xlim(shown)
    for column in chart.breaks:
        axes.axvline(column - 0.5, color=canvas.theme.background, linewidth=1.4)
