"""Telling whether new data are on the scale of the training data: each patient singly, and then the file."""

import numpy as np

from prognet.arrays import BoolArray, FloatArray, IntArray
from prognet.cohort.model import LayerKind
from prognet.discovery.reference_genes import has_references
from prognet.discovery.scaling import centre_and_spread, medians
from prognet.discovery.weights import CALLS
from prognet.signature.model import LayerScaling

# Fewer patients than this give neither a fair scaling of their own nor a reliable comparison of spreads.
SMALLEST_COHORT = 20
# How far past the most unusual training patient a new patient may lie.
_MARGIN = 1.5
# How much further from their centres than the typical training patient's a new patient's reference genes may
# lie. Another laboratory's on the same array lie about 3 times as far.
_REFERENCE_FACTOR = 2.2
# In SDs of the training patients' `stretch`. The quarter of a cohort at most risk stays within 1.7.
_STRETCH_SDS, _STRETCH_SDS_OF_A_FILE, _SMALLEST_STRETCH_SD = 5.0, 2.5, 0.025
# Values that lack the training features' levels, such as centred ones, mirror them once standardised.
_LARGEST_MIRRORING, _FEATURES_FOR_MIRRORING = 0.75, 30
# Features' centres may move by this many training SDs (root mean square, beyond sampling noise), and the
# median feature's log spread by this much (a factor of 1.5). Another mix of patients stays within these.
_LARGEST_SHIFT, _LARGEST_LOG_RATIO = 0.75, 0.4
# A handful of patients may all be of one subtype, so their centres get more room.
_HANDFUL, _LARGEST_SHIFT_OF_A_HANDFUL = 5, 1.0


def shift_and_distance(standardised: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Each patient's mean and root-mean-square standardised value; NaN if they have none."""
    known = np.isfinite(standardised)
    counts = np.where(known.any(axis=1), known.sum(axis=1), np.nan)
    values = np.where(known, standardised, 0.0)
    return values.sum(axis=1) / counts, np.sqrt((values**2).sum(axis=1) / counts)


def reference_limit(references: FloatArray) -> float:
    """From the training patients' standardised reference genes; rounded up, so as to be no patient's own."""
    sizes = _typical_size(references)
    if not len(sizes := sizes[np.isfinite(sizes)]):
        return 0.0
    return float(np.ceil(20 * max(sizes.max(), _REFERENCE_FACTOR * np.median(sizes))) / 20)


def stretch(standardised: FloatArray, centre: FloatArray, spread: FloatArray) -> FloatArray:
    """How much wider than in training each patient's gap between high and low genes is; 0 is as wide."""
    weight = np.where(np.isfinite(standardised), spread**-2.0, 0.0)
    total = np.maximum(weight.sum(axis=1, keepdims=True), 1e-9)
    levels = np.nan_to_num(centre - np.nansum(weight * centre, axis=1, keepdims=True) / total)
    size = np.maximum((weight * levels**2).sum(axis=1), 1e-9)
    return np.nansum(standardised * levels / spread, axis=1) / size


def stretch_spread(stretches: FloatArray) -> float:
    """The SD of the training patients' stretches, heedless of outliers."""
    return round(max(float(np.ptp(np.quantile(stretches, [0.16, 0.84]))) / 2, _SMALLEST_STRETCH_SD), 3)


def fitting_patients(scaling: LayerScaling, stratum: int, values: FloatArray, kind: LayerKind) -> BoolArray:
    """Which patients' `values` are on this training stratum's scale, each judged by their own alone."""
    centre, spread = scaling.centre[stratum], scaling.spread[stratum]
    if stratum in scaling.centred:
        return np.zeros(len(values), dtype=np.bool_)
    if _is_mutation(scaling, kind):
        return np.ones(len(values), dtype=np.bool_)
    standardised = scaling.standardised(values, centre, spread)
    shift, distance = shift_and_distance(standardised)
    closest, farthest = scaling.distance_range
    # A genome without alterations is as flat as centred data are, and nearer to average than most patients.
    altered = kind in ("copy number", "mutation")
    may_be_quiet = altered & (np.isin(values, CALLS) | np.isnan(values)).all(axis=1)
    fits = (distance <= _MARGIN * max(farthest, 0.1)) & (may_be_quiet | (distance >= closest / _MARGIN))
    if not altered:
        fits &= _mirroring(standardised, centre / spread) <= _LARGEST_MIRRORING
    if not scaling.reference:
        return fits & (np.abs(shift) <= _MARGIN * max(*map(abs, scaling.shift_range), 0.1))
    references = standardised[:, list(scaling.reference)]
    # Another base of logarithm, or another array's dynamic range, moves all genes in step with their levels.
    largest = max(*map(abs, scaling.stretch_range), _STRETCH_SDS * scaling.stretch_spread)
    fits &= np.abs(stretch(standardised, centre, spread)) <= largest
    return fits & has_references(references) & (_typical_size(references) <= scaling.reference_limit)


def have_drifted(scaling: LayerScaling, standardised: FloatArray, strata: IntArray, kind: LayerKind) -> bool:
    """Whether patients who each fit the scale are together too far from it, as another laboratory's are.

    Reference genes tell that best, since the mix of patients moves them least.
    """
    if len(standardised) < _HANDFUL or _is_mutation(scaling, kind):
        return False
    if scaling.reference:
        typical = np.median(stretch(standardised, scaling.centre[strata], scaling.spread[strata]))
        if abs(typical) > _STRETCH_SDS_OF_A_FILE * scaling.stretch_spread:
            return True
    centre, spread = centre_and_spread(standardised, median=scaling.method == "median")
    telling = centre[list(scaling.reference)] if scaling.reference else centre
    shift = np.sqrt(max(np.nanmean(telling**2) - 1 / len(standardised), 0.0))
    if len(standardised) < SMALLEST_COHORT:
        return bool(shift > _LARGEST_SHIFT_OF_A_HANDFUL)
    # The median, since the spread of a rarely altered gene swings widely between samples.
    log_ratios = np.abs(np.log(spread[np.isfinite(spread)]))
    return bool(shift > _LARGEST_SHIFT or (len(log_ratios) and np.median(log_ratios) > _LARGEST_LOG_RATIO))


def _is_mutation(scaling: LayerScaling, kind: LayerKind) -> bool:
    """Mutated or not is one scale everywhere, however many mutations a patient has."""
    return kind == "mutation" and not ((scaling.centre < 0) | (scaling.centre > 1)).any()


def _typical_size(standardised: FloatArray) -> FloatArray:
    """Each patient's median absolute value; NaN if they have none."""
    return medians(np.abs(standardised.T)) if standardised.size else np.full(len(standardised), np.nan)


def _mirroring(standardised: FloatArray, levels: FloatArray) -> FloatArray:
    """For each patient: minus the correlation, over features, of their value with the training level."""
    known = np.isfinite(standardised)
    counts = np.maximum(known.sum(axis=1, keepdims=True), 1)
    first, second = (np.where(known, part, 0.0) for part in (standardised, levels))
    first, second = (known * (part - part.sum(axis=1, keepdims=True) / counts) for part in (first, second))
    size = np.linalg.norm(first, axis=1) * np.linalg.norm(second, axis=1)
    telling = (counts[:, 0] >= _FEATURES_FOR_MIRRORING) & (size > 1e-9)
    return np.where(telling, -(first * second).sum(axis=1) / np.maximum(size, 1e-9), 0.0)
