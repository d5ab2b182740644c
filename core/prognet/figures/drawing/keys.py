"""Legends: keys that flow like words, in rows across the figure."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.collections import PolyCollection
from matplotlib.patches import Rectangle

from prognet.figures.drawing.canvas import LINE, SMALL, TEXT, Canvas, fitted, text_width
from prognet.figures.palette import ColourScale, LineStyle

DASHES: dict[LineStyle, Any] = {
    "solid": "solid",
    "dashed": (0, (3.2, 1.3)),
    "dotted": (0, (1, 1.1)),
    "dashdot": (0, (4.5, 1.2, 1, 1.2)),
}
ROW = LINE + 1.5
_GAP = 8.0
_BAR, _BAR_STEPS = 44.0, 44


@dataclass(frozen=True)
class Key:
    """`paint` takes the left edge and the middle of the row."""

    width: float
    paint: Callable[[float, float], None]


def labelled(canvas: Canvas, label: str, width: float, symbol: Callable[[float, float], None]) -> Key:
    label = fitted(label, canvas.right - canvas.left - width - 3)

    def paint(x: float, y: float) -> None:
        symbol(x, y)
        canvas.text(x + width + 3, y, label)

    return Key(width + 3 + text_width(label), paint)


def word_key(canvas: Canvas, text: str) -> Key:
    text = fitted(text, canvas.right - canvas.left)
    return Key(text_width(text) - _GAP / 2, lambda x, y: canvas.text(x, y, text, color=canvas.theme.muted))


def note_key(canvas: Canvas, note: str) -> Key:
    note = fitted(note, canvas.right - canvas.left)
    return Key(text_width(note) + _GAP / 2, lambda x, y: canvas.text(x, y, note))


def line_key(canvas: Canvas, label: str, colour: str, style: LineStyle = "solid", weight: float = 1.3) -> Key:
    def symbol(x: float, y: float) -> None:
        canvas.line(
            [x, x + 15],
            [y, y],
            color=colour,
            linestyle=DASHES[style],
            linewidth=weight,
            solid_capstyle="butt",
        )

    return labelled(canvas, label, 15, symbol)


def marker_key(canvas: Canvas, label: str, colour: str, marker: str = "o", size: float = 4.5) -> Key:
    def symbol(x: float, y: float) -> None:
        canvas.line([x + size / 2], [y], color=colour, marker=marker, markersize=size, markeredgewidth=0)

    return labelled(canvas, label, size, symbol)


def swatch_key(canvas: Canvas, label: str, colour: str) -> Key:
    def symbol(x: float, y: float) -> None:
        canvas.add(Rectangle((x, y - 3), 6, 6, facecolor=colour, edgecolor=canvas.theme.muted, linewidth=0.3))

    return labelled(canvas, label, 6, symbol)


def scale_key(canvas: Canvas, scale: ColourScale) -> Key:
    low, high = (f"{end:.3g}".replace("-", "−") for end in (scale.low, scale.high))
    start = text_width(scale.label) + 4 + text_width(low, SMALL) + 2

    def paint(x: float, y: float) -> None:
        canvas.text(x, y, scale.label)
        left, right = x + start, x + start + _BAR
        canvas.text(left - 2, y, low, size=SMALL, ha="right")
        canvas.text(right + 2, y, high, size=SMALL)
        # Each step reaches to the end, under the next, so that no seams show.
        starts = np.linspace(left, right, _BAR_STEPS, endpoint=False)
        steps = [[(at, y - 3), (right, y - 3), (right, y + 3), (at, y + 3)] for at in starts]
        colours = scale.colours(np.linspace(scale.low, scale.high, _BAR_STEPS))
        canvas.add(PolyCollection(steps, facecolors=colours, linewidths=0))
        canvas.add(Rectangle((left, y - 3), _BAR, 6, fill=False, edgecolor=canvas.theme.muted, linewidth=0.3))

    return Key(start + _BAR + 2 + text_width(high, SMALL), paint)


def joined(keys: Sequence[Key], room: float) -> list[Key]:
    """One key that stays on one row; or the keys as they were, if that would not fit."""
    starts = np.cumsum([0, *(key.width + _GAP * 0.75 for key in keys)])

    def paint(x: float, y: float) -> None:
        for key, start in zip(keys, starts, strict=False):
            key.paint(x + start, y)

    return [Key(float(starts[-1]), paint)] if starts[-1] <= room else list(keys)


def _places(canvas: Canvas, keys: Sequence[Key], left: float) -> list[tuple[float, int]]:
    places, x, row = [], left, 0
    for key in keys:
        if x > left and x + key.width > canvas.right:
            x, row = left, row + 1
        places.append((x, row))
        x += key.width + _GAP
    return places


def legend_height(canvas: Canvas, keys: Sequence[Key]) -> float:
    return (_places(canvas, keys, canvas.left)[-1][1] + 1) * ROW if keys else 0.0


def draw_legend(canvas: Canvas, keys: Sequence[Key]) -> None:
    for key, (x, row) in zip(keys, _places(canvas, keys, canvas.left), strict=True):
        key.paint(x, canvas.top + row * ROW + TEXT * 0.75)
    canvas.top += legend_height(canvas, keys)
