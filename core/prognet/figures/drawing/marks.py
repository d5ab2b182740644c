"""Each kind of mark on a plot's axes, with its key and its extent."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cbook import boxplot_stats
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import to_rgba

from prognet.arrays import FloatArray
from prognet.figures.drawing.canvas import Canvas
from prognet.figures.drawing.keys import DASHES, Key, line_key, marker_key, swatch_key
from prognet.figures.marks import Bars, Boxes, Line, Mark, Points, Rule
from prognet.figures.palette import ColourScale, Theme

# More points than this go into SVG and PDF as one image, which editors can still open.
_MOST_VECTOR_POINTS = 1500


def extent(mark: Mark) -> tuple[FloatArray, FloatArray]:
    """The x and the y values that must be in view."""
    if isinstance(mark, Rule):
        at, nothing = np.array([mark.at]), np.empty(0)
        return at if mark.along == "x" else nothing, at if mark.along == "y" else nothing
    if isinstance(mark, Points | Line):
        return mark.x, np.concatenate([part for part in (mark.y, mark.lower, mark.upper) if part is not None])
    across = np.concatenate([mark.at - mark.width / 2, mark.at + mark.width / 2])
    along = np.concatenate([np.empty(0), *(_ends(mark) if isinstance(mark, Bars) else mark.samples)])
    return (along, across) if mark.horizontal else (across, along)


def _ends(bars: Bars) -> tuple[FloatArray, FloatArray]:
    base = np.zeros(len(bars.at)) if bars.base is None else bars.base
    return base, base + bars.lengths


def mark_key(canvas: Canvas, mark: Mark) -> Key:
    if isinstance(mark, Points):
        return marker_key(canvas, mark.label, mark.colour, mark.marker)
    if isinstance(mark, Line) or (isinstance(mark, Rule) and mark.colour):
        return line_key(canvas, mark.label, str(mark.colour), mark.style)
    if isinstance(mark, Rule):
        return line_key(canvas, mark.label, canvas.theme.muted, mark.style, 0.7)
    return swatch_key(canvas, mark.label, mark.colour)


def draw_mark(axes: Axes, mark: Mark, scale: ColourScale | None, theme: Theme) -> None:
    match mark:
        case Points():
            _draw_points(axes, mark, scale, theme)
        case Line():
            if mark.lower is not None and mark.upper is not None:
                axes.fill_between(mark.x, mark.lower, mark.upper, color=mark.colour, alpha=0.16, linewidth=0)
            axes.plot(mark.x, mark.y, color=mark.colour, linestyle=DASHES[mark.style], linewidth=1.3)
        case Bars():
            boxes = _rectangles(mark.at, mark.width, *_ends(mark), mark.horizontal)
            axes.add_collection(PolyCollection(list(boxes), facecolors=mark.colour, linewidths=0))
        case Boxes():
            _draw_boxes(axes, mark, theme)
        case Rule():
            colour, weight = (mark.colour, 1.3) if mark.colour else (theme.muted, 0.7)
            style: dict[str, Any] = {"color": colour, "linewidth": weight, "linestyle": DASHES[mark.style]}
            if mark.along == "diagonal":
                axes.axline((0.5, 0.5), (1, 1), **style)
            else:
                (axes.axvline if mark.along == "x" else axes.axhline)(mark.at, **style)


def _rectangles(
    at: FloatArray, width: float, low: FloatArray, high: FloatArray, horizontal: bool
) -> FloatArray:
    across = np.asarray(at)[:, None] + np.array([-1, 1, 1, -1]) * width / 2
    along = np.column_stack([low, low, high, high])
    return np.stack((along, across) if horizontal else (across, along), axis=-1)


def _draw_points(axes: Axes, points: Points, scale: ColourScale | None, theme: Theme) -> None:
    if points.lower is not None and points.upper is not None:
        axes.vlines(points.x, points.lower, points.upper, colors=points.colour, linewidths=0.8)
    crowded = len(points.x) > _MOST_VECTOR_POINTS
    if points.values is None and not np.ndim(points.size):
        (line,) = axes.plot(points.x, points.y, points.marker, color=points.colour, markeredgewidth=0)
        line.set(markersize=points.size, rasterized=crowded)
        return
    colours = (
        scale.pixels(points.values) / 255 if scale and points.values is not None else [to_rgba(points.colour)]
    )
    dots = axes.scatter(points.x, points.y, np.square(points.size), colours, marker=points.marker, zorder=2)
    dots.set(edgecolor=theme.muted, linewidth=0.3, rasterized=crowded)


def _draw_boxes(axes: Axes, boxes: Boxes, theme: Theme) -> None:
    samples = [sample[np.isfinite(sample)] for sample in boxes.samples]
    filled = [place for place, sample in enumerate(samples) if len(sample)]
    if not filled:
        return
    at, stats = np.asarray(boxes.at)[filled], [boxplot_stats(samples[place])[0] for place in filled]
    q1, median, q3, low, high = (
        np.array([s[k] for s in stats]) for k in ("q1", "med", "q3", "whislo", "whishi")
    )

    def lines(width: float, start: FloatArray, end: FloatArray, weight: float) -> LineCollection:
        diagonals = _rectangles(at, width, start, end, boxes.horizontal)[:, [0, 2]]
        return LineCollection(list(diagonals), colors=theme.ink, linewidths=weight)

    bodies = list(_rectangles(at, boxes.width, q1, q3, boxes.horizontal))
    fill = to_rgba(boxes.colour, 0.6)
    axes.add_collection(PolyCollection(bodies, facecolors=[fill], edgecolors=theme.ink, linewidths=0.5))
    for collection in (
        lines(0, low, q1, 0.5),
        lines(0, q3, high, 0.5),
        lines(boxes.width, median, median, 1.1),
    ):
        axes.add_collection(collection)
    outliers = (
        np.repeat(at, [len(s["fliers"]) for s in stats]),
        np.concatenate([s["fliers"] for s in stats]),
    )
    axes.plot(
        *outliers[:: -1 if boxes.horizontal else 1], "o", color=theme.muted, markersize=1.6, markeredgewidth=0
    )
