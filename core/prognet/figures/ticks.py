"""Where a time axis is marked."""

import math

import numpy as np

from prognet.arrays import FloatArray

_MONTH_STEPS = (0.01, 0.05, 0.1, 0.25, 0.5, 1, 2, 3, 6, 12, 24, 36, 60, 120, 240, 600)


def month_ticks(start: float, end: float, most: int) -> FloatArray:
    """At most `most` round numbers of months, in whole years where the range allows."""
    start = max(start, 0.0)
    span = max(end - start, 0.0)
    step = next((step for step in _MONTH_STEPS if span / step < most), span / max(most - 1, 1))
    return np.arange(math.ceil(start / step - 1e-9), math.floor(end / step + 1e-9) + 1) * float(step)
