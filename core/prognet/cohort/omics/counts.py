"""Signs that values are read counts, though they are fractional or were logged."""

import math

import numpy as np

from prognet.arrays import FloatArray

_ENOUGH = 20
_LOW_COUNT = 100
_DEPTH_SPREAD = math.log(1.25)
# TPM and CPM cannot add up to more, whatever their rounding.
_OVER_A_MILLION = 1.05e6


def base_of_logged_counts(values: FloatArray) -> float | None:
    """The base, if the values are log(count + 1): they then go back to different whole numbers.

    The smallest tell, as rounding blurs the large. Among estimated counts only the commonest are whole,
    but so are those of an array's rounded intensities, which differ in having hardly any zeros.
    """
    logs, repeats = np.unique(values[values > 0].astype(np.float64), return_counts=True)
    if (logs == logs.round()).all() or values.min() < 0:
        return None
    tried = [logs[:_ENOUGH]]
    if np.mean(values == 0) > 0.02:
        tried.append(np.sort(logs[np.argsort(-repeats, kind="stable")[: _ENOUGH // 2]]))
    return next((base for base in (2, math.e, 10) for some in tried if _are_logs_of_wholes(some, base)), None)


def _are_logs_of_wholes(logs: FloatArray, base: float) -> bool:
    decimals = next((n for n in (2, 3, 4) if np.allclose(logs, logs.round(n), rtol=0, atol=2e-6)), 5)
    wholes = np.round(base ** np.minimum(logs, 20))
    rounding = 0.6 * 10.0**-decimals
    if wholes[0] < 2 or not np.diff(wholes).all():
        return False
    # The logs of large whole numbers lie so close together that any value is near one.
    by_chance = np.minimum(2 * rounding * math.log(base) * wholes, 1).prod()
    return bool(by_chance < 1e-8 and np.abs(np.log(wholes) / math.log(base) - logs).max() < rounding)


def are_mostly_whole(values: FloatArray) -> bool:
    """Estimated counts are whole where no read is shared. Only low ones tell, as high ones may be rounded."""
    low = values[(values > 0) & (values < _LOW_COUNT)]
    return bool(len(low) >= _ENOUGH and np.mean(low == low.round()) > 0.5)


def log_depths(sample: FloatArray) -> FloatArray | None:
    """Each patient's median log ratio to the others, if these differ too much for normalised values."""
    logs = np.log(sample[(sample > 0).all(axis=1)])
    if len(logs) < _ENOUGH:
        return None
    depths = np.median(logs - logs.mean(axis=1, keepdims=True), axis=0)
    return depths if _spread(depths) > _DEPTH_SPREAD else None


def follow_depth(totals: FloatArray, depths: FloatArray) -> bool:
    """Any normalisation levels either the totals or the typical gene. In counts, both move together."""
    logs = np.log(np.maximum(totals, 1))
    varied = totals.max() > _OVER_A_MILLION and _spread(logs) > _DEPTH_SPREAD
    return bool(varied and np.corrcoef(logs, depths)[0, 1] > 0.8)


def _spread(values: FloatArray) -> float:
    return float(np.ptp(np.percentile(values, [5, 95])))
