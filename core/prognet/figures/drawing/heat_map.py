"""A heat map under its tracks."""

import numpy as np
from matplotlib.axes import Axes

from prognet.figures.charts import HeatMap
from prognet.figures.drawing.axes import mark_columns, mark_rows
from prognet.figures.drawing.keys import ROW, draw_legend, legend_rows, named, scale_key, swatch_key
from prognet.figures.drawing.panel import PAD, Panel
from prognet.figures.drawing.text import fitted, widest
from prognet.figures.marks import Axis
from prognet.figures.palette import Pixels

_TRACK, _ROW, _TALLEST = 8.0, 7.5, 340.0
_GAP = 3.0


def draw_heat_map(panel: Panel, chart: HeatMap) -> None:
    rows, columns = chart.values.shape
    # The axes count cells by their centres.
    x0, x1 = np.subtract(chart.x_range or (0, columns), 0.5)
    y0, y1 = np.subtract(sorted(chart.y_range or (0, rows)), 0.5)
    groups = [named(track.name, [swatch_key(*entry) for entry in track.legend]) for track in chart.tracks]
    legend = legend_rows(panel, [[scale_key(chart.scale)], *groups])
    foot, name_room = _GAP + ROW * len(legend), 0.4 * panel.width
    names = [fitted(track.name, name_room) for track in chart.tracks]
    indent = min(widest([*names, *chart.row_labels]), name_room) + 3

    grid = panel.body.add_gridspec(2 if names else 1)
    axes = panel.body.add_subplot(grid[-1])
    _show(panel, axes, chart, chart.scale.pixels(chart.values))
    labels = mark_columns(axes.xaxis, Axis(chart.x_label, chart.column_labels), (x0, x1), panel.room, indent)
    labels += _TRACK * len(names) + 2 * PAD * grid.nrows
    natural = min(max(_ROW * (y1 - y0), 40) if chart.row_labels else panel.room - indent, _TALLEST)
    height = panel.axes_height(natural, labels + foot)
    mark_rows(axes.yaxis, chart.row_labels, (y0, y1), height, name_room)
    axes.set(xlim=(x0, x1), ylim=(y1, y0))
    if names:
        strips = panel.body.add_subplot(grid[0])
        _show(panel, strips, chart, np.stack([track.pixels for track in chart.tracks]))
        strips.set_axis_off()
        strips.set_xlim(x0, x1)
        strips.hlines(np.arange(len(names) - 1) + 0.5, x0, x1, colors=panel.theme.background, linewidths=1)
        beside = strips.get_yaxis_transform()
        for place, name in enumerate(names):
            panel.attach(strips, (0, place), beside, name, (-3, 0), ha="right", color=panel.theme.muted)
        grid.set_height_ratios([_TRACK * len(names), height])
    panel.reserve_body(height + labels, foot)
    panel.top += _GAP
    draw_legend(panel, legend)


def _show(panel: Panel, axes: Axes, chart: HeatMap, pixels: Pixels) -> None:
    axes.imshow(pixels, aspect="auto", interpolation="nearest")
    axes.set_autoscale_on(False)
    axes.set_frame_on(False)
    for column in chart.breaks:
        axes.axvline(column - 0.5, color=panel.theme.background, linewidth=1.4)
