"""Telling whether new data are on the scale of the training data."""

import numpy as np

from prognet.arrays import BoolArray, FloatArray
from prognet.cohort.model import LayerKind
from prognet.discovery.scaling import centre_and_spread
from prognet.discovery.split_weights import are_calls
from prognet.signature.model import LayerScaling

# Fewer patients than this give neither a fair scaling of their own nor a reliable comparison of scales.
SMALLEST_COHORT = 20
# Features' centres may move by this many training SDs (root mean square, beyond sampling noise), and the
# median feature's log spread by this much (a factor of 1.5). Another mix of patients stays within these.
_LARGEST_SHIFT = 0.75
_LARGEST_LOG_RATIO = 0.4
# A handful of patients may all be of one subtype, so their centres get more room.
_HANDFUL, _LARGEST_SHIFT_OF_A_HANDFUL = 5, 1.0
# How far past the most unusual training patient a new patient may lie.
_MARGIN = 1.2
# Values that lack the training features' levels, such as centred ones, mirror them once standardised.
_LARGEST_MIRRORING, _FEATURES_FOR_MIRRORING = 0.75, 30


def shift_and_distance(standardised: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Each patient's mean and root-mean-square standardised value; NaN if they have none."""
    known = np.isfinite(standardised)
    counts = np.where(known.any(axis=1), known.sum(axis=1), np.nan)
    values = np.where(known, standardised, 0.0)
    return values.sum(axis=1) / counts, np.sqrt((values**2).sum(axis=1) / counts)


def training_scale(
    scaling: LayerScaling, values: FloatArray, kind: LayerKind
) -> tuple[FloatArray, FloatArray, bool]:
    """Each feature's stored centre and spread, and whether `values` are on that scale.

    They are those of the nearest training cohort or, where it lacks the feature, of the next one that fits.
    """
    scaled = np.isfinite(scaling.spread) & np.isfinite(values).any(axis=0)
    mismatches = np.array(
        [
            _mismatch(scaling, cohort, values, features, kind) if features.any() else np.inf
            for cohort, features in enumerate(scaled)
        ]
    )
    # A cohort that shares only a few of the features could match by chance.
    coverage = scaled.sum(axis=1)
    order = np.lexsort((mismatches, coverage < coverage.max() / 2))
    same = bool(mismatches[order[0]] <= 1)
    if same:
        order = order[mismatches[order] <= 1]
    cells = order[scaled[order].argmax(axis=0)], np.arange(values.shape[1])
    return scaling.centre[cells], scaling.spread[cells], same


def _mismatch(
    scaling: LayerScaling, cohort: int, values: FloatArray, features: BoolArray, kind: LayerKind
) -> float:
    """Above 1 where these `features` of `values` are not on the scale of this training cohort."""
    values = values[:, features]
    centre, spread = scaling.centre[cohort, features], scaling.spread[cohort, features]
    if kind == "mutation" and ((centre >= 0) & (centre <= 1)).all():
        # Mutated or not is one scale everywhere, however many mutations a patient has.
        return 0.0
    standardised = (values - centre) / spread
    if len(values) >= SMALLEST_COHORT:
        return _cohort_mismatch(scaling, standardised)
    # A genome without alterations is as flat as centred data are, and nearer to average than most patients.
    altered = kind in ("copy number", "mutation")
    return max(
        _patient_mismatch(scaling, standardised, may_be_quiet=altered and are_calls(values)),
        _shift(standardised) / _LARGEST_SHIFT_OF_A_HANDFUL if len(values) >= _HANDFUL else 0.0,
        0.0 if altered else _mirroring(standardised, centre / spread) / _LARGEST_MIRRORING,
    )


def _patient_mismatch(scaling: LayerScaling, standardised: FloatArray, *, may_be_quiet: bool) -> float:
    """Above 1 where the typical new patient lies outside the range of the training patients."""
    shift, distance = (float(np.nanmedian(part)) for part in shift_and_distance(standardised))
    widest_shift = max(*map(abs, scaling.shift_range), 0.1)
    closest, farthest = scaling.distance_range
    too_close = 0.0 if may_be_quiet else closest / max(distance, 1e-9)
    return max(abs(shift) / widest_shift, distance / max(farthest, 0.1), too_close) / _MARGIN


def _mirroring(standardised: FloatArray, levels: FloatArray) -> float:
    """Minus the correlation, over features, of the mean standardised value with the training level."""
    means = np.nanmean(standardised, axis=0)
    if len(levels) < _FEATURES_FOR_MIRRORING or min(np.ptp(levels), np.ptp(means)) < 1e-9:
        return 0.0
    return -float(np.corrcoef(means, levels)[0, 1])


def _shift(standardised: FloatArray, *, median: bool = False) -> float:
    """The root-mean-square centre of the features, less what sampling alone would give."""
    centre, _ = centre_and_spread(standardised, median=median)
    return float(np.sqrt(max(np.nanmean(centre**2) - 1 / len(standardised), 0.0)))


def _cohort_mismatch(scaling: LayerScaling, standardised: FloatArray) -> float:
    """Above 1 where the features' centres or spreads differ from the training cohort's."""
    median = scaling.method == "median"
    _, spread = centre_and_spread(standardised, median=median)
    # The median, since the spread of a rarely altered gene swings widely between samples.
    log_ratios = np.abs(np.log(spread[np.isfinite(spread)]))
    log_ratio = float(np.median(log_ratios)) if len(log_ratios) else 0.0
    return max(_shift(standardised, median=median) / _LARGEST_SHIFT, log_ratio / _LARGEST_LOG_RATIO)
