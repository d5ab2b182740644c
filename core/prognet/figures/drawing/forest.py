"""A forest plot: labels, intervals, and the numbers beside them."""

import math

import numpy as np
from matplotlib.axes import Axes

from prognet.figures.charts import ForestChart, ForestRow
from prognet.figures.drawing.axes import mark_numbers
from prognet.figures.drawing.panel import Panel
from prognet.figures.drawing.text import LINE, text_width, widest, wrapped
from prognet.figures.marks import Range
from prognet.figures.palette import BLUE

_COLUMN_GAP = 9.0
_INDENT = 6.0
_NARROWEST = 60.0
# One wild interval must not squeeze all the others.
_WIDEST_RATIO = 30.0


def draw_forest(panel: Panel, chart: ForestChart) -> None:
    cells = [[*row.cells, *[""] * len(chart.columns)] for row in chart.rows]
    widths = [
        max(text_width(name, bold=True), widest([row[place] for row in cells])) + _COLUMN_GAP
        for place, name in enumerate(chart.columns)
    ]
    indent = _INDENT * any(row.heading for row in chart.rows)
    spare = panel.room - sum(widths)
    label_room = max(min(0.42 * spare, spare - _NARROWEST), 30)
    labels = [
        wrapped(row.label, panel.room if row.heading else label_room, bold=row.heading) for row in chart.rows
    ]
    plain = [line for row, lines in zip(chart.rows, labels, strict=True) if not row.heading for line in lines]
    margin = indent + widest(plain) + _COLUMN_GAP
    count = max(len(chart.rows), 1)
    axes = panel.body.add_subplot(xscale="log" if chart.axis.log else "linear", yticks=[])
    axes.set(xlim=chart.x_range or _limits(chart), ylim=(count, 0))
    axes.spines["left"].set_visible(False)
    around = LINE + 2 + mark_numbers(axes.xaxis, chart.axis, spare - margin, most=12)
    _draw_reference(panel, axes, chart, margin)

    rights, beside = np.cumsum(widths), axes.get_yaxis_transform()
    for right, name in zip(rights, chart.columns, strict=True):
        panel.attach(axes, (1, 0), beside, name, (right, -2 - LINE / 2), ha="right", weight="bold")
    for place, row in enumerate(chart.rows):
        y, label = place + 0.5, "\n".join(labels[place])
        if row.heading:
            panel.attach(axes, (0, y), beside, label, (-margin, 0), weight="bold")
        else:
            panel.attach(axes, (0, y), beside, label, (indent - margin, 0))
        for right, cell in zip(rights, row.cells, strict=False):
            panel.attach(axes, (1, y), beside, cell, (right, 0), ha="right", in_layout=False)
        _draw_interval(panel, axes, row, y)

    pitch = 24.0 if not chart.wide else 19.0 if max(map(len, labels), default=1) > 1 else 13.0
    panel.reserve_body(min(panel.axes_height(pitch * count, around), 2.2 * pitch * count) + around)


def _draw_reference(panel: Panel, axes: Axes, chart: ForestChart, margin: float) -> None:
    """The line breaks for a heading that reaches past the labels' `margin` into the plot."""
    heights = [0.0]
    for place, row in enumerate(chart.rows):
        if row.heading and text_width(row.label, bold=True) > margin:
            heights += [place, math.nan, place + 1]
    heights.append(max(len(chart.rows), 1))
    across = [chart.reference] * len(heights)
    axes.plot(across, heights, color=panel.theme.muted, linewidth=0.6, linestyle=(0, (3, 2)))


def _limits(chart: ForestChart) -> Range:
    estimates = [row.estimate for row in chart.rows if row.estimate]
    values = np.array([chart.reference, *(end for e in estimates for end in (e.value, e.lower, e.upper))])
    values = values[~np.isnan(values)]
    if chart.axis.log:
        values = np.log(np.clip(values, chart.reference / _WIDEST_RATIO, chart.reference * _WIDEST_RATIO))
    margin = 0.08 * np.ptp(values) or 0.1
    low, high = values.min() - margin, values.max() + margin
    return (math.exp(low), math.exp(high)) if chart.axis.log else (low, high)


def _draw_interval(panel: Panel, axes: Axes, row: ForestRow, y: float) -> None:
    if row.estimate is None or math.isnan(row.estimate.value):
        return
    estimate, (low, high) = row.estimate, axes.get_xlim()
    colour = BLUE if row.summary else panel.theme.ink
    axes.plot(np.clip([estimate.lower, estimate.upper], low, high), [y, y], color=colour, linewidth=0.9)
    for beyond, end, arrow in ((estimate.lower < low, low, "<"), (estimate.upper > high, high, ">")):
        if beyond:
            axes.plot([end], [y], arrow, color=colour, markersize=4, clip_on=False)
    marker, size = ("D", 5.5) if row.summary else ("s", 4.2)
    axes.plot([estimate.value], [y], marker, color=colour, markersize=size)
