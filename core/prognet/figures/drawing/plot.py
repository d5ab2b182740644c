"""A general plot: its axes, each kind of mark with its key, and the names of its points."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgba
from matplotlib.lines import AxLine

from prognet.figures.charts import PlotChart
from prognet.figures.drawing.axes import NUMBERS_BREADTH, mark_columns, mark_numbers, mark_rows
from prognet.figures.drawing.keys import DASHES, Key, draw_keys, line_key, marker_key, scale_key, swatch_key
from prognet.figures.drawing.panel import Panel
from prognet.figures.drawing.text import SMALL, printable, text_width, widest
from prognet.figures.marks import Bars, Boxes, Line, Mark, Points, Rule
from prognet.figures.palette import GREY, ColourScale, Theme

_TALLEST = 560.0
_HEADROOM = 6.0
# More points than this go into SVG and PDF as one image, which editors can still open.
_MOST_VECTOR_POINTS = 1500
# From a point to the near end of its name, in points. The shortest reach is tried first.
_ACROSS, _UP = (3, 9, 16, 26), (0, 4.5, -4.5, 9, -9, 16, -16, 24)
_SHIFTS = [(side * x, y) for x in _ACROSS for y in _UP for side in (1, -1)]
_REACHES = np.array(sorted(_SHIFTS, key=lambda shift: np.hypot(*shift)))
_CLOSE = 6.0


def draw_plot(panel: Panel, chart: PlotChart) -> None:
    keys = [_mark_key(mark, panel.theme) for mark in chart.marks if mark.label]
    keys += [scale_key(chart.scale)] if chart.scale else []
    keys += [marker_key(text, GREY, size=size) for text, size in chart.size_key]
    draw_keys(panel, [*keys, *map(Key, chart.notes)])
    axes = panel.body.add_subplot()
    for mark in chart.marks:
        _draw_mark(axes, mark, chart.scale, panel.theme)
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
    panel.after_layout.append(lambda: _name_points(axes, chart, panel.theme))


def _set_limits(axes: Axes, chart: PlotChart) -> None:
    """Where the chart gives neither a range nor categories, matplotlib takes them from the marks."""
    if any(isinstance(mark, Points) and mark.labelled for mark in chart.marks):
        axes.margins(0.16, 0.04)
        low, high = axes.get_ylim()
        axes.set_ylim(low, high + 0.11 * (high - low))
    columns, rows = len(chart.x.categories), len(chart.y.categories)
    axes.set_xlim(chart.x_range or ((-0.6, columns - 0.4) if columns else axes.get_xlim()))
    axes.set_ylim(chart.y_range or ((-0.6, rows - 0.4) if rows else axes.get_ylim()))
    if rows:
        axes.yaxis.set_inverted(True)


def _mark_key(mark: Mark, theme: Theme) -> Key:
    if isinstance(mark, Points):
        return marker_key(mark.label, mark.colour, mark.marker)
    if isinstance(mark, Line) or (isinstance(mark, Rule) and mark.colour):
        return line_key(mark.label, str(mark.colour), mark.style)
    if isinstance(mark, Rule):
        return line_key(mark.label, theme.muted, mark.style, 0.7)
    return swatch_key(mark.label, mark.colour)


def _draw_mark(axes: Axes, mark: Mark, scale: ColourScale | None, theme: Theme) -> None:
    match mark:
        case Points():
            _draw_points(axes, mark, scale, theme)
        case Line():
            if mark.lower is not None and mark.upper is not None:
                axes.fill_between(mark.x, mark.lower, mark.upper, color=mark.colour, alpha=0.16, linewidth=0)
            axes.plot(mark.x, mark.y, color=mark.colour, linestyle=DASHES[mark.style], linewidth=1.3)
        case Bars():
            _draw_bars(axes, mark)
        case Boxes():
            _draw_boxes(axes, mark, theme)
        case Rule():
            colour, weight = (mark.colour, 1.3) if mark.colour else (theme.muted, 0.7)
            style: dict[str, Any] = {"color": colour, "linewidth": weight, "linestyle": DASHES[mark.style]}
            if mark.along == "diagonal":
                axes.add_artist(AxLine((0.5, 0.5), (1, 1), None, **style))  # leaves the limits alone
            else:
                (axes.axvline if mark.along == "x" else axes.axhline)(mark.at, **style)


def _draw_bars(axes: Axes, bars: Bars) -> None:
    """As one collection, which is much quicker than the rectangles of `Axes.bar`."""
    base = np.zeros(len(bars.at)) if bars.base is None else bars.base
    across = np.asarray(bars.at)[:, None] + np.array([-1, 1, 1, -1]) * bars.width / 2
    along = base[:, None] + np.outer(bars.lengths, [0, 0, 1, 1])
    corners = np.stack((along, across) if bars.horizontal else (across, along), axis=-1)
    collection = PolyCollection(list(corners), facecolors=bars.colour, linewidths=0)
    (collection.sticky_edges.x if bars.horizontal else collection.sticky_edges.y).append(0)
    axes.add_collection(collection)
    axes.autoscale()


def _draw_points(axes: Axes, points: Points, scale: ColourScale | None, theme: Theme) -> None:
    if points.lower is not None and points.upper is not None:
        axes.vlines(points.x, points.lower, points.upper, colors=points.colour, linewidths=0.8)
    crowded = len(points.x) > _MOST_VECTOR_POINTS
    if points.values is None and not np.ndim(points.size):
        (line,) = axes.plot(points.x, points.y, points.marker, color=points.colour)
        line.set(markersize=points.size, rasterized=crowded)
        return
    colours = (
        scale.pixels(points.values) / 255 if scale and points.values is not None else [to_rgba(points.colour)]
    )
    dots = axes.scatter(points.x, points.y, np.square(points.size), colours, marker=points.marker, zorder=2)
    dots.set(edgecolor=theme.muted, linewidth=0.3, rasterized=crowded)


def _draw_boxes(axes: Axes, boxes: Boxes, theme: Theme) -> None:
    edge = {"color": theme.ink, "linewidth": 0.5}
    axes.boxplot(
        [sample[np.isfinite(sample)] for sample in boxes.samples],
        positions=boxes.at,
        widths=boxes.width,
        orientation="horizontal" if boxes.horizontal else "vertical",
        manage_ticks=False,
        showcaps=False,
        patch_artist=True,
        boxprops={"facecolor": (boxes.colour, 0.6), "edgecolor": theme.ink, "linewidth": 0.5, "zorder": 1},
        whiskerprops=edge,
        medianprops=edge | {"linewidth": 1.1},
        flierprops={"markerfacecolor": theme.muted, "markersize": 1.6, "markeredgewidth": 0},
    )


def _name_points(axes: Axes, chart: PlotChart, theme: Theme) -> None:
    """Clear of each other and of the marks, or else left out. The axes must be laid out already."""
    series = [mark for mark in chart.marks if isinstance(mark, Points)]
    named = [(mark.names[i], (mark.x[i], mark.y[i])) for mark in series for i in mark.labelled]
    if not named:
        return
    size = np.array(axes.bbox.size) * 72 / axes.figure.dpi
    to_share = axes.transLimits.transform
    dots = np.vstack([to_share(np.column_stack([mark.x, mark.y])) for mark in series]) * size
    dots = np.unique((dots @ [1, 1j]).round())
    boxes = np.column_stack([dots.real, dots.imag, np.ones((len(dots), 2))])
    for rule in (mark for mark in chart.marks if isinstance(mark, Rule) and mark.along == "y"):
        boxes = np.vstack([boxes, [0, to_share((1, rule.at))[1] * size[1], np.inf, 0.3]])

    for name, point in named:
        spot, half = to_share(point) * size, np.array([text_width(name, SMALL) / 2 + 0.5, SMALL / 2])
        centres = spot + _REACHES + np.sign(_REACHES) * (half[0], 0)
        covers = (np.abs(centres[:, None] - boxes[:, :2]) < half + boxes[:, 2:]).all(axis=2).any(axis=1)
        free = ~covers & ((centres >= half) & (centres <= size - half)).all(axis=1)
        if not free.any() or (spot < 0).any() or (spot > size).any():
            continue
        centre, reach = centres[free.argmax()], _REACHES[free.argmax()]
        boxes = np.vstack([boxes, [*centre, *half]])
        x, y = centre / size
        axes.text(
            x, y, printable(name), size=SMALL, transform=axes.transAxes, ha="center", va="center_baseline"
        )
        if np.hypot(*reach) > _CLOSE:
            leader = np.array([spot, spot + reach]) / size
            axes.plot(*leader.T, transform=axes.transAxes, color=theme.muted, linewidth=0.3)
