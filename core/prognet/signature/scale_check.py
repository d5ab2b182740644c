"""Telling whether new data are on the scale of the training data."""

import numpy as np

from prognet.arrays import FloatArray
from prognet.discovery.scaling import centre_and_spread
from prognet.signature.model import LayerScaling

# Fewer patients than this give neither a fair scaling of their own nor a reliable comparison of scales.
SMALLEST_COHORT = 20
# Beyond sampling noise: features' centres may move by this many training SDs, and the logs of their spreads
# by this much (a factor of 1.5), root mean square. Another mix of patients stays within; a platform doesn't.
_LARGEST_SHIFT = 0.75
_LARGEST_LOG_RATIO = 0.4
# How far past the most unusual training patient a new patient may lie.
_MARGIN = 1.2


def shift_and_distance(standardised: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Each patient's mean and root-mean-square standardised value; NaN if they have none."""
    known = np.isfinite(standardised)
    counts = np.where(known.any(axis=1), known.sum(axis=1), np.nan)
    values = np.where(known, standardised, 0.0)
    return values.sum(axis=1) / counts, np.sqrt((values**2).sum(axis=1) / counts)


def nearest_cohort(scaling: LayerScaling, values: FloatArray) -> tuple[int, bool]:
    """The training cohort whose scale is closest to that of `values`, and whether the two are the same."""
    mismatches, coverage = [], []
    for centre, spread in zip(scaling.centre, scaling.spread, strict=True):
        standardised = (values - centre) / spread
        standardised = standardised[:, np.isfinite(standardised).any(axis=0)]
        coverage.append(standardised.shape[1])
        if not standardised.size:
            mismatches.append(np.inf)
        elif len(values) < SMALLEST_COHORT:
            mismatches.append(_patient_mismatch(scaling, standardised))
        else:
            mismatches.append(_cohort_mismatch(scaling, standardised))
    # A cohort that shares only a few of the features could match by chance.
    nearest = int(np.argmin(np.where(np.array(coverage) >= max(coverage) / 2, mismatches, np.inf)))
    return nearest, mismatches[nearest] <= 1


def _patient_mismatch(scaling: LayerScaling, standardised: FloatArray) -> float:
    """Above 1 where the typical new patient lies outside the range of the training patients."""
    shift, distance = (float(np.nanmedian(part)) for part in shift_and_distance(standardised))
    widest_shift = max(*map(abs, scaling.shift_range), 0.1)
    closest, farthest = scaling.distance_range
    return (
        max(abs(shift) / widest_shift, distance / max(farthest, 0.1), closest / max(distance, 1e-9)) / _MARGIN
    )


def _cohort_mismatch(scaling: LayerScaling, standardised: FloatArray) -> float:
    """Above 1 where the features' centres or spreads differ from the training cohort's."""
    centre, spread = centre_and_spread(standardised, median=scaling.method == "median")
    patients = len(standardised)
    shift = np.sqrt(max(np.nanmean(centre**2) - 1 / patients, 0.0))
    # The median, since the spread of a rarely altered gene swings widely between samples.
    log_ratios = np.abs(np.log(spread[np.isfinite(spread)]))
    log_ratio = float(np.median(log_ratios)) if len(log_ratios) else 0.0
    return max(shift / _LARGEST_SHIFT, log_ratio / _LARGEST_LOG_RATIO)
