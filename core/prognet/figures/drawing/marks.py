"""Each kind of mark on a plot's axes, with its key."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgba
from matplotlib.lines import AxLine

from prognet.figures.drawing.keys import DASHES, Key, line_key, marker_key, swatch_key
from prognet.figures.marks import Bars, Boxes, Line, Mark, Points, Rule
from prognet.figures.palette import ColourScale, Theme

# More points than this go into SVG and PDF as one image, which editors can still open.
_MOST_VECTOR_POINTS = 1500


def mark_key(mark: Mark, theme: Theme) -> Key:
    if isinstance(mark, Points):
        return marker_key(mark.label, mark.colour, mark.marker)
    if isinstance(mark, Line) or (isinstance(mark, Rule) and mark.colour):
        return line_key(mark.label, str(mark.colour), mark.style)
    if isinstance(mark, Rule):
        return line_key(mark.label, theme.muted, mark.style, 0.7)
    return swatch_key(mark.label, mark.colour)


def draw_mark(axes: Axes, mark: Mark, scale: ColourScale | None, theme: Theme) -> None:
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
