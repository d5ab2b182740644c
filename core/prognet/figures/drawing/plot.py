"""A general plot: its axes, its legend and the names of its points."""

from matplotlib.axes import Axes

from prognet.figures.charts import PlotChart
from prognet.figures.drawing.axes import NUMBERS_BREADTH, mark_columns, mark_numbers, mark_rows
from prognet.figures.drawing.keys import Key, draw_legend, legend_rows, marker_key, scale_key
from prognet.figures.drawing.marks import draw_mark, mark_key
from prognet.figures.drawing.panel import Panel
from prognet.figures.drawing.point_names import name_points
from prognet.figures.drawing.text import widest
from prognet.figures.marks import Points
from prognet.figures.palette import GREY

_TALLEST = 560.0
_HEADROOM = 6.0


def draw_plot(panel: Panel, chart: PlotChart) -> None:
    keys = [mark_key(mark, panel.theme) for mark in chart.marks if mark.label]
    keys += [scale_key(chart.scale)] if chart.scale else []
    keys += [marker_key(text, GREY, size=size) for text, size in chart.size_key]
    draw_legend(panel, legend_rows(panel, [[key] for key in (*keys, *map(Key, chart.notes))]))
    axes = panel.body.add_subplot()
    for mark in chart.marks:
        draw_mark(axes, mark, chart.scale, panel.theme)
    _set_limits(axes, chart)

    rows, name_room = len(chart.y.categories), 0.5 * panel.width
    indent = min(widest(chart.y.categories), name_room) + 8 if rows else NUMBERS_BREADTH
    width = panel.room - indent
    if chart.x.categories:
        labels = _HEADROOM + mark_columns(axes.xaxis, chart.x, axes.get_xlim(), panel.room, indent)
    else:
        labels = _HEADROOM + mark_numbers(axes.xaxis, chart.x, width)
    if chart.square:
        height = min(panel.axes_height(min(0.72 * width, 220), labels), width)
        mark_numbers(axes.xaxis, chart.x, height)
        axes.set(box_aspect=1, anchor="SW")
    elif rows:
        height = panel.axes_height(min(max(rows * (8 if rows > 12 else 13), 45), _TALLEST), labels)
    else:
        height = panel.axes_height(min(0.56 * panel.width, 190), labels)
    if rows:
        mark_rows(axes.yaxis, chart.y.categories, axes.get_ylim(), height, name_room)
    else:
        mark_numbers(axes.yaxis, chart.y, height)
    if rows and not chart.x.categories and any(isinstance(mark, Points) for mark in chart.marks):
        axes.grid(axis="y", color=GREY, alpha=0.3, linewidth=0.4)  # leads the eye from a name to its points
    panel.reserve_body(height + labels)
    panel.after_layout.append(lambda: name_points(axes, chart, panel.theme))


def _set_limits(axes: Axes, chart: PlotChart) -> None:
    """Where the chart gives neither a range nor categories, matplotlib takes them from the marks."""
    if chart.x.log:
        axes.set_xscale("log", nonpositive="mask")
    if chart.y.log:
        axes.set_yscale("log", nonpositive="mask")
    if any(isinstance(mark, Points) and mark.labelled for mark in chart.marks):
        axes.margins(0.16, 0.04)
        low, high = axes.get_ylim()
        axes.set_ylim(low, high + 0.11 * (high - low))
    columns, rows = len(chart.x.categories), len(chart.y.categories)
    axes.set_xlim(chart.x_range or ((-0.6, columns - 0.4) if columns else axes.get_xlim()))
    axes.set_ylim(chart.y_range or ((-0.6, rows - 0.4) if rows else axes.get_ylim()))
    if rows:
        axes.yaxis.set_inverted(True)
