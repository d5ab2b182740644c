"""Ticks and their labels, and the room that they take."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, NullLocator

from prognet.arrays import FloatArray, IntArray
from prognet.figures.drawing.canvas import LINE, TEXT, Canvas, fitted, widest, wrapped
from prognet.figures.marks import Axis, Range

TICK_ROOM = 5.0
_SLANT = 40
_LONGEST_SLANTED = 110.0


@dataclass(frozen=True, eq=False)
class Ticks:
    axis: Axis
    limits: Range
    at: FloatArray | IntArray
    labels: list[str]
    size: float = TEXT
    slanted: bool = False

    @property
    def widest(self) -> float:
        return widest(self.labels, self.size)

    @property
    def depth(self) -> float:
        """The room that a horizontal axis needs below it."""
        labels = self.widest * math.sin(math.radians(_SLANT)) + TEXT if self.slanted else LINE
        labels *= bool(self.labels)
        return TICK_ROOM + labels + (LINE + 1 if self.axis.label else 0)

    @property
    def breadth(self) -> float:
        """The room that a vertical axis needs beside it. Categories speak for themselves."""
        return TICK_ROOM + self.widest + (LINE + 3 if self.axis.label and not self.axis.categories else 0)

    @property
    def overhang(self) -> float:
        return self.widest * math.cos(math.radians(_SLANT)) if self.slanted else 0.0


def number_ticks(axis: Axis, limits: Range, most: int) -> Ticks:
    low, high = sorted(limits)
    most = max(most, 3)
    if axis.log:
        at = _log_ticks(low, high, most)
    else:
        at = np.asarray(
            MaxNLocator(max(most - 1, 3), steps=[1, 2, 5, 10], integer=axis.whole).tick_values(low, high)
        )
        at = at[(at >= low - 1e-9 * (high - low)) & (at <= high + 1e-9 * (high - low))].round(12) + 0.0
    if axis.percent:
        return Ticks(axis, limits, at, [f"{100 * value:g}%".replace("-", "−") for value in at])
    decimals = max((len(f"{value:g}".partition(".")[2]) for value in at), default=0)
    labels = [f"{value:g}" if axis.log or "e" in f"{value:g}" else f"{value:.{decimals}f}" for value in at]
    return Ticks(axis, limits, at, [label.replace("-", "−") for label in labels])


def _log_ticks(low: float, high: float, most: int) -> FloatArray:
    decades = 10.0 ** np.arange(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    for steps in ((1, 1.2, 1.5, 2, 3, 4, 6, 8), (1, 1.5, 2, 3, 5, 7), (1, 2, 5), (1, 3), (1,)):
        at = np.outer(decades, steps).ravel()
        if len(at := at[(at >= low) & (at <= high)]) <= most:
            return at
    return at[np.log10(at).round() % math.ceil(len(at) / most) == 0]


def category_ticks(axis: Axis, limits: Range, length: float, *, widest_label: float | None = None) -> Ticks:
    """Vertical if a `widest_label` is given. Where not all labels fit, every second or third is written."""
    low, high = sorted(limits)
    at = np.arange(max(math.ceil(low), 0), min(math.floor(high) + 1, len(axis.categories)))
    pitch = length / max(high - low, 1)
    names = [axis.categories[place] for place in at]
    slanted = widest_label is None and widest(names) > pitch - 3
    spacing = pitch * (math.sin(math.radians(_SLANT)) if slanted else 1.0)
    size = float(np.clip(spacing * 0.9, 5.0, TEXT))
    step = math.ceil(size * 0.98 / spacing)
    room = widest_label or (_LONGEST_SLANTED if slanted else pitch)
    return Ticks(
        axis, limits, at[::step], [fitted(name, room, size) for name in names[::step]], size, slanted
    )


def mark_x(canvas: Canvas, axes: Axes, ticks: Ticks, left: float, width: float, bottom: float) -> None:
    if ticks.axis.log:
        axes.set_xscale("log")
        axes.xaxis.set_minor_locator(NullLocator())
    slant: dict[str, Any] = (
        {"rotation": _SLANT, "ha": "right", "rotation_mode": "anchor"} if ticks.slanted else {}
    )
    axes.set_xticks(ticks.at, ticks.labels, size=ticks.size, **slant)
    axes.set_xlim(ticks.limits)
    if ticks.axis.label:
        middle = left + width / 2
        label = fitted(ticks.axis.label, 2 * min(middle, canvas.width - middle))
        canvas.text(middle, bottom + ticks.depth - LINE / 2, label, ha="center")


def mark_y(canvas: Canvas, axes: Axes, ticks: Ticks, left: float, top: float, height: float) -> None:
    if ticks.axis.log:
        axes.set_yscale("log")
        axes.yaxis.set_minor_locator(NullLocator())
    axes.set_yticks(ticks.at, ticks.labels, size=ticks.size)
    axes.set_ylim(ticks.limits)
    if ticks.axis.categories:
        axes.tick_params(axis="y", length=0, pad=3)
    elif ticks.axis.label:
        x = left - ticks.breadth + LINE
        label = "\n".join(wrapped(ticks.axis.label, height + 8, lines=2 if x > 2 * LINE else 1))
        canvas.text(x, top + height / 2, label, rotation=90, ha="center", va="bottom", rotation_mode="anchor")
