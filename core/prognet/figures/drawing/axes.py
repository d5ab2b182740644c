"""The ticks and the label of an axis, given about how long it will be in points."""

import math

import numpy as np
from matplotlib.axis import XAxis, YAxis
from matplotlib.ticker import FixedLocator, Locator, MaxNLocator, NullLocator

from prognet.figures.drawing.text import LINE, TEXT, fitted, widest, wrapped
from prognet.figures.marks import Axis, Range

# About what numbers and a label take up beside a vertical axis.
NUMBERS_BREADTH = 38.0
_SLANT = 40
_RISE, _RUN = math.sin(math.radians(_SLANT)), math.cos(math.radians(_SLANT))
_LONGEST_SLANTED = 110.0
_LOG_STEPS = ((1, 1.2, 1.5, 2, 3, 4, 6, 8), (1, 1.5, 2, 3, 5, 7), (1, 2, 5), (1, 3), (1,))


def mark_numbers(side: XAxis | YAxis, axis: Axis, length: float, most: int = 7) -> float:
    """The scale and the limits must be set already. Returns about the height of the numbers and label."""
    most = int(np.clip(length / (24 if isinstance(side, XAxis) else 17), 3, most))
    low, high = sorted(side.get_view_interval())
    if axis.log:
        side.set_major_locator(_log_locator(low, high, most))
        side.set_minor_locator(NullLocator())
    else:
        side.set_major_locator(MaxNLocator(max(most - 1, 3), steps=[1, 2, 5, 10], integer=axis.whole))
    if axis.log or not 1e-4 < max(-low, high) < 1e6:
        side.set_major_formatter("{x:g}")  # plain numbers, with no power of ten set apart
    if axis.percent:
        side.set_major_formatter(lambda share, _: f"{round(100 * share, 9) + 0:g}%".replace("-", "−"))
    return LINE + name_axis(side, axis.label, length)


def _log_locator(low: float, high: float, most: int) -> Locator:
    """The finest round steps that fit. `LogLocator` leaves a hazard ratio's short range one or two ticks."""
    decades = 10.0 ** np.arange(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    for steps in _LOG_STEPS:
        at = np.outer(decades, steps).ravel()
        if len(at := at[(at >= low) & (at <= high)]) <= most:
            break
    return FixedLocator(at.tolist(), nbins=most)


def name_axis(side: XAxis | YAxis, label: str, length: float) -> float:
    """The layout makes no room for a label longer than its axis. Returns about its height, with the ticks."""
    side.set_label_text("\n".join(wrapped(label, length + 8)))
    return 5 + (LINE + 1) * len(side.get_label_text().splitlines())


def mark_columns(side: XAxis, axis: Axis, limits: Range, room: float, indent: float) -> float:
    """The axis starts at least `indent` into the `room`. Returns about the height of the names and label."""
    names, count = axis.categories, max(abs(limits[1] - limits[0]), 1)
    pitch = (room - indent) / count
    if not names or widest(names) <= pitch - 3:
        depth = LINE * bool(mark_names(side, names, limits, pitch, pitch))
    else:
        longest = min(widest(names), _LONGEST_SLANTED, room / 2)
        indent = max(indent, longest * _RUN)
        depth = mark_names(side, names, limits, (room - indent) / count * _RISE, longest) * _RISE + TEXT
        for label in side.get_ticklabels():
            label.set(rotation=_SLANT, ha="right", rotation_mode="anchor")
    return depth + name_axis(side, axis.label, room - indent)


def mark_rows(side: YAxis, names: tuple[str, ...], limits: Range, length: float, room: float) -> None:
    side.set_tick_params(length=0, pad=3)
    side.set_label_coords(0, 0)  # or every drawing measures the names again, to place an empty label
    mark_names(side, names, limits, length / max(abs(limits[1] - limits[0]), 1), room)


def mark_names(
    side: XAxis | YAxis, names: tuple[str, ...], limits: Range, pitch: float, room: float
) -> float:
    """Where small type does not fit, every second or third name is written. Returns their width."""
    size = float(np.clip(pitch * 0.9, 5.0, TEXT))
    first, last = max(math.ceil(min(limits)), 0), min(math.floor(max(limits)), len(names) - 1)
    at = range(first, last + 1, math.ceil(size / pitch))
    labels = [fitted(names[place], room, size) for place in at]
    side.set_tick_params(labelsize=size)
    side.set_ticks(at, labels)
    return widest(labels, size)
