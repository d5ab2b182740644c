"""Legends. matplotlib's do not wrap to a width, so each row is a legend of its own."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np
from matplotlib.artist import Artist
from matplotlib.collections import PolyCollection
from matplotlib.legend import Legend
from matplotlib.lines import Line2D
from matplotlib.offsetbox import DrawingArea
from matplotlib.patches import Rectangle
from matplotlib.text import Text
from matplotlib.transforms import Affine2D

from prognet.figures.drawing.panel import MARGIN, Panel
from prognet.figures.drawing.text import LINE, TEXT, fitted, text_width
from prognet.figures.palette import GREY, ColourScale, LineStyle, Theme

DASHES: dict[LineStyle, Any] = {
    "solid": "solid",
    "dashed": (0, (3.2, 1.3)),
    "dotted": (0, (1, 1.1)),
    "dashdot": (0, (4.5, 1.2, 1, 1.2)),
}
ROW = LINE + 1.5
_GAP, _SPACE = 7.0, 3.0
_BAR = 44
# From the baseline of a label to the middle of its capitals.
_RISE = 0.35 * TEXT


@dataclass(frozen=True, eq=False)
class Key:
    """The `symbol` spans 0 to `width` points, around a height of 0. A `group` name is written before it."""

    label: str
    width: float = 0.0
    symbol: Sequence[Artist] = ()
    group: str = ""

    @property
    def before(self) -> float:
        """The name of a group, and a gap that parts it from the last group."""
        return _GAP + text_width(self.group) + _SPACE if self.group else 0.0

    @property
    def span(self) -> float:
        """Up to where the label starts."""
        return self.before + self.width + _SPACE * bool(self.symbol)


@dataclass(frozen=True)
class _Handler:
    """Gives each key the width that it needs, where matplotlib's own handlers give all the same."""

    theme: Theme
    first: Key

    def legend_artist(self, legend: Legend, key: Key, size: float, box: DrawingArea) -> None:
        needless_gap = _GAP if key.group and key is self.first else 0.0
        box.width, box.xdescent = key.span - needless_gap, key.before - needless_gap
        for artist in key.symbol:
            artist.set_transform(Affine2D().translate(0, _RISE) + box.get_transform())
            box.add_artist(artist)
        if key.group:
            box.add_artist(Text(-_SPACE, 0, key.group, ha="right", color=self.theme.muted))


def line_key(label: str, colour: str, style: LineStyle = "solid", weight: float = 1.3) -> Key:
    line = Line2D([0, 15], [0, 0], color=colour, ls=DASHES[style], lw=weight, solid_capstyle="butt")
    return Key(label, 15, [line])


def marker_key(label: str, colour: str, marker: str = "o", size: float = 4.5) -> Key:
    return Key(label, size, [Line2D([size / 2], [0], color=colour, marker=marker, markersize=size)])


def swatch_key(label: str, colour: str) -> Key:
    return Key(label, 6, [Rectangle((0, -3), 6, 6, facecolor=colour, edgecolor=GREY, linewidth=0.3)])


def scale_key(scale: ColourScale) -> Key:
    low, high = (f"{end:.3g}".replace("-", "−") for end in (scale.low, scale.high))
    start = text_width(low) + _SPACE
    end = start + _BAR
    # Each step reaches to the end, under the next, so that no seams show.
    steps = [[(at, -3), (end, -3), (end, 3), (at, 3)] for at in start + np.arange(_BAR)]
    colours = scale.colours(np.linspace(scale.low, scale.high, _BAR))
    bar = PolyCollection(steps, facecolors=colours, linewidths=0)
    frame = Rectangle((start, -3), _BAR, 6, fill=False, edgecolor=GREY, linewidth=0.3)
    return Key(high, end, [Text(0, -_RISE, low), bar, frame], f"{scale.label}:")


def named(name: str, keys: Sequence[Key]) -> list[Key]:
    return [replace(key, group=f"{name}:") for key in keys[:1]] + list(keys[1:])


def legend_rows(panel: Panel, groups: Sequence[Sequence[Key]]) -> list[list[Key]]:
    """Keys flow like words, and a group stays on one row if it can."""
    rows: list[list[Key]] = []
    free = 0.0
    for group in groups:
        keys = [replace(key, group=fitted(key.group, 0.6 * panel.room)) for key in group]
        keys = [replace(key, label=fitted(key.label, panel.room - key.span)) for key in keys]
        widths = [key.span + text_width(key.label) + _GAP for key in keys]
        if free < sum(widths) <= panel.room + _GAP:
            free = 0.0
        for key, width in zip(keys, widths, strict=True):
            if width > free:
                rows.append([])
                free = panel.room + _GAP
            rows[-1].append(key)
            free -= width
    return rows


def draw_legend(panel: Panel, rows: Sequence[Sequence[Key]]) -> None:
    for row in rows:
        panel.figure.legend(
            cast(Sequence[Artist], row),
            [key.label for key in row],
            handler_map={Key: _Handler(panel.theme, row[0])},
            ncols=len(row),
            columnspacing=_GAP / TEXT,
            loc="center left",
            bbox_to_anchor=(MARGIN, panel.top + ROW / 2),
            bbox_transform=panel.from_corner,
        )
        panel.top += ROW


def draw_keys(panel: Panel, keys: Iterable[Key]) -> None:
    draw_legend(panel, legend_rows(panel, [[key] for key in keys]))
