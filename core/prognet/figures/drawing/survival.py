"""Survival curves over their at-risk table, whose numbers sit under the ticks at any size."""

import numpy as np
from matplotlib.axes import Axes

from prognet.figures.charts import StyledCurve, SurvivalChart
from prognet.figures.drawing.axes import Ticks, mark_x, mark_y, number_ticks
from prognet.figures.drawing.canvas import LINE, Canvas, fitted, text_width, widest
from prognet.figures.drawing.keys import DASHES, draw_legend, line_key, note_key
from prognet.figures.marks import Axis, Range

_TICK_SPACING = 22.0


def draw_survival(canvas: Canvas, chart: SurvivalChart) -> None:
    draw_legend(canvas, [line_key(canvas, c.label, c.colour, c.style) for c in chart.curves])
    canvas.top += 4
    names = [fitted(styled.curve.label, canvas.width / 4) for styled in chart.curves]
    count_width = widest([str(styled.curve.patients) for styled in chart.curves])
    y_axis, shares = Axis(chart.y_label, percent=True), chart.y_range or (0.0, 1.02)
    left = canvas.left + max(number_ticks(y_axis, shares, 6).breadth, widest(names) + count_width / 2 + 6)
    width = canvas.right - left - 6
    months, at_risk = chart.at_risk(max(int(width / max(_TICK_SPACING, count_width + 6)), 2))
    start, end = chart.months
    limits = (start, end if chart.x_range else end * 1.02)
    x_ticks = Ticks(Axis(chart.x_label), limits, months, [f"{month:g}" for month in months])
    below, natural = x_ticks.depth + (len(names) + 1) * LINE, min(0.62 * width, 190)

    corner = _free_corner(chart, limits, shares, width, canvas.room(natural, below))
    if corner is None:
        draw_legend(canvas, [note_key(canvas, note) for note in chart.notes])
        canvas.top += 4
    top, height = canvas.top, canvas.room(natural, below)
    axes = canvas.axes(left, top, width, height)
    for styled in chart.curves:
        _draw_curve(axes, styled, band=0.16 if len(chart.curves) < 3 else 0.09)
    mark_x(canvas, axes, x_ticks, left, width, top + height)
    mark_y(canvas, axes, number_ticks(y_axis, shares, min(int(height / 16), 7)), left, top, height)
    for line, note in enumerate(chart.notes if corner else ()):
        if corner == "lower left":
            canvas.text(left + 5, top + height - (len(chart.notes) - line) * LINE + 2, note)
        else:
            canvas.text(left + width, top + (line + 0.6) * LINE, note, ha="right")

    canvas.top = top + height + x_ticks.depth
    canvas.text(canvas.left, canvas.top + LINE / 2, "Number at risk", weight="bold")
    for name, counts in zip(names, at_risk, strict=True):
        canvas.top += LINE
        canvas.text(canvas.left, canvas.top + LINE / 2, name)
        for x, count in zip(np.interp(months, limits, (left, left + width)), counts, strict=True):
            canvas.text(x, canvas.top + LINE / 2, str(count), ha="center")
    canvas.top += LINE


def _draw_curve(axes: Axes, styled: StyledCurve, *, band: float) -> None:
    curve, colour = styled.curve, styled.colour
    axes.fill_between(
        curve.time, curve.lower, curve.upper, step="post", color=colour, alpha=band, linewidth=0
    )
    axes.step(
        curve.time, curve.survival, where="post", color=colour, linestyle=DASHES[styled.style], linewidth=1.2
    )
    axes.plot(*styled.censor_marks, "|", color=colour, markersize=3.4, markeredgewidth=0.45)


def _free_corner(
    chart: SurvivalChart, months: Range, shares: Range, width: float, height: float
) -> str | None:
    """A corner where the notes cover no curve."""
    across = (max(map(text_width, chart.notes), default=0) + 8) / width
    down = (len(chart.notes) * LINE + 6) / height
    if across > 1:
        return None

    def heights(share_of_width: float) -> list[float]:
        month = months[0] + share_of_width * (months[1] - months[0])
        at = (c.curve.survival[c.curve.time <= max(month, 0)][-1] for c in chart.curves)
        return [(survival - shares[0]) / (shares[1] - shares[0]) for survival in at]

    if min(heights(across), default=1) > down:
        return "lower left"
    return "upper right" if max(heights(1 - across)) < 1 - down else None
