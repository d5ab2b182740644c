"""Survival curves over their at-risk table, whose numbers sit under the ticks at any size."""

from matplotlib.axes import Axes

from prognet.arrays import FloatArray, IntArray
from prognet.figures.charts import StyledCurve, SurvivalChart
from prognet.figures.drawing.axes import NUMBERS_BREADTH, mark_numbers, name_axis
from prognet.figures.drawing.keys import DASHES, Key, draw_keys, line_key
from prognet.figures.drawing.panel import Panel, Point
from prognet.figures.drawing.text import LINE, fitted, text_width, widest
from prognet.figures.marks import Axis, Range

_TICK_SPACING = 22.0
_HEADROOM = 5.0


def draw_survival(panel: Panel, chart: SurvivalChart) -> None:
    draw_keys(panel, [line_key(c.label, c.colour, c.style) for c in chart.curves])
    names = [fitted(styled.curve.label, panel.width / 4) for styled in chart.curves]
    count_width = widest([str(styled.curve.patients) for styled in chart.curves])
    indent = max(NUMBERS_BREADTH, widest(names) + count_width / 2 + 6)
    width = panel.room - indent
    months, at_risk = chart.at_risk(max(int(width / max(_TICK_SPACING, count_width + 6)), 2))
    limits, shares = chart.x_range or (0.0, chart.months[1] * 1.02), chart.y_range or (0.0, 1.02)
    axes = panel.body.add_subplot()
    axes.set_xticks(months, [f"{month:g}" for month in months])
    axes.set(xlim=limits, ylim=shares)
    for styled in chart.curves:
        _draw_curve(axes, styled, band=0.16 if len(chart.curves) < 3 else 0.09)

    labels, table = _HEADROOM + LINE + name_axis(axes.xaxis, chart.x_label, width), (len(names) + 1) * LINE
    natural = min(0.62 * width, 190)
    corner = _free_corner(chart, limits, shares, width, panel.axes_height(natural, labels + table))
    if corner is None:
        draw_keys(panel, map(Key, chart.notes))
    for line, note in enumerate(chart.notes if corner else ()):
        if corner == "lower left":
            panel.attach(axes, (0, 0), axes.transAxes, note, (5, 2 - (len(chart.notes) - line) * LINE))
        else:
            panel.attach(axes, (1, 1), axes.transAxes, note, (0, (line + 0.6) * LINE), ha="right")
    height = panel.axes_height(natural, labels + table)
    mark_numbers(axes.yaxis, Axis(chart.y_label, percent=True), height)
    _draw_table(panel, axes, months, list(zip(names, at_risk, strict=True)), (-indent, labels - _HEADROOM))
    panel.reserve_body(height + labels + table)


def _draw_table(
    panel: Panel, axes: Axes, months: FloatArray, rows: list[tuple[str, IntArray]], corner: Point
) -> None:
    """`corner` is measured from the origin of the axes."""
    left, y, under = corner[0], corner[1] + LINE / 2, axes.get_xaxis_transform()
    panel.attach(axes, (0, 0), axes.transAxes, "Number at risk", (left, y), weight="bold")
    for name, counts in rows:
        y += LINE
        panel.attach(axes, (0, 0), axes.transAxes, name, (left, y))
        for month, count in zip(months, counts, strict=True):
            last = month == months[-1]
            panel.attach(axes, (month, 0), under, str(count), (0, y), ha="center", in_layout=last)


def _draw_curve(axes: Axes, styled: StyledCurve, *, band: float) -> None:
    curve, colour = styled.curve, styled.colour
    time, dashes = curve.time, DASHES[styled.style]
    axes.fill_between(time, curve.lower, curve.upper, step="post", color=colour, alpha=band, linewidth=0)
    axes.step(time, curve.survival, where="post", color=colour, linestyle=dashes, linewidth=1.2)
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
