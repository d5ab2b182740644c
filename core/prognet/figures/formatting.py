"""Numbers as text, the same on every screen and page."""

import math
from numbers import Integral, Real

import numpy as np
import pandas as pd

from prognet.survival.estimate import Estimate

MISSING = "–"

_P_ENDINGS = ("p_value", "q_value", "_p", "_q")
_SHARES = ("stability", "coverage", "beats_random", "share")


def p_text(p: float | None) -> str:
    """Three decimals up to 0.1, so that a P just above 0.05 is not shown as 0.05."""
    if p is None or math.isnan(p):
        return MISSING
    return "< 0.001" if p < 0.001 else f"{p:.3f}" if p < 0.0995 else f"{p:.2f}"


def p_phrase(p: float | None, name: str = "P") -> str:
    text = p_text(p)
    return f"{name} {text}" if text.startswith("<") else f"{name} = {text}"


def number_text(value: float | None) -> str:
    """Two decimals; fewer for large numbers, and more for small ones."""
    if value is None or math.isnan(value):
        return MISSING
    size = abs(value)
    if size >= 1e6 or 0 < size < 1e-4:
        text = f"{value:.1e}".replace("inf", "∞")
    elif 0 < size < 0.0095:
        text = f"{value:.2g}"
    else:
        text = f"{value + 0.0:,.{0 if size >= 100 else 1 if size >= 10 else 2}f}"
    return text.replace("-", "−")


def _difference_text(value: float) -> str:
    return MISSING if math.isnan(value) else f"{round(value, 2) + 0.0:+.2f}".replace("-", "−")


def percent_text(share: float | None) -> str:
    return MISSING if share is None or math.isnan(share) else f"{share:.0%}".replace("-", "−")


def estimate_text(estimate: Estimate | None, *, difference: bool = False) -> str:
    if estimate is None or math.isnan(estimate.value):
        return MISSING
    text = _difference_text if difference else number_text
    if math.isnan(estimate.lower) or math.isnan(estimate.upper):
        return text(estimate.value)
    return f"{text(estimate.value)} ({text(estimate.lower)} to {text(estimate.upper)})"


def tested_text(estimate: Estimate) -> str:
    text = estimate_text(estimate)
    return text if estimate.p_value is None else f"{text}, {p_phrase(estimate.p_value)}"


def cell_text(column: str, value: object) -> str:
    """A table's cell, in the form that its column's name calls for."""
    if value is None or value is pd.NA:
        return MISSING
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, Integral):
        return f"{int(value):,}"
    if not isinstance(value, Real):
        return str(value)
    if column.endswith(_P_ENDINGS):
        return p_text(float(value))
    if column == "delta":  # thresholds lie close together
        return f"{float(value):.3g}"
    return percent_text(float(value)) if column.endswith(_SHARES) else number_text(float(value))
