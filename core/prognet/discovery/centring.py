"""Recognising genes that were centred or standardised among a file's own patients.

Such a value says how a patient differs from the others in that file, and so is no fact about the patient.
"""

import numpy as np

from prognet.arrays import FloatArray
from prognet.cohort.model import Layer
from prognet.cohort.omics.scales import KEPT_UNLOGGED

_SAMPLED_FEATURES, _FEWEST_FEATURES, _FEWEST_PATIENTS = 400, 10, 3
# The typical gene's centre, in SDs. Log ratios against a pool of like tumours come no nearer than 0.2.
_NEAR_ZERO = 0.1
# Times the root of the number of patients, chance alone leaves it at 0.67.
_NEARER_THAN_CHANCE = 0.3
# Z-scores keep SDs near 1, and centres within one SD, in any large part of their cohort.
_NEAR_ONE, _SHARE_NEAR_ONE = 0.3, 0.8


def has_levels(layer: Layer) -> bool:
    """Whether the layer holds logged amounts, where each gene and each sample has a level of its own."""
    return layer.kind in ("expression", "other") and layer.transform != KEPT_UNLOGGED


def is_gene_centred(layer: Layer) -> bool:
    values = layer.values[:, :: len(layer.features) // _SAMPLED_FEATURES + 1]
    values = values[:, np.isfinite(values).sum(axis=0) >= _FEWEST_PATIENTS]
    if not has_levels(layer) or not values.size:
        return False
    values = values[np.isfinite(values).any(axis=1)]
    mean = np.nanmean(values, axis=0)
    deviations = values - mean
    # Samples whose levels differ widely would make any gene's centre look small against its spread.
    spread = np.nanstd(deviations - np.nanmean(deviations, axis=1, keepdims=True), axis=0, ddof=1)
    # Where most values are 0, as with sparse counts, the median is 0 without any centring.
    median = np.where(np.nanmin(values, axis=0) < 0, np.nanmedian(values, axis=0), np.inf)
    near_zero = max(_NEAR_ZERO, _NEARER_THAN_CHANCE / np.sqrt(len(values)))
    return looks_centred(mean, spread, near_zero) or looks_centred(median, spread, near_zero)


def looks_centred(centre: FloatArray, spread: FloatArray, near_zero: float = _NEAR_ZERO) -> bool:
    """From each gene's centre and SD in a cohort."""
    centre, spread = centre[spread > 0], spread[spread > 0]
    if len(centre) < _FEWEST_FEATURES:
        return False
    typical = np.median(np.abs(centre) / spread)
    standardised = typical < 1 and np.mean(np.abs(spread - 1) < _NEAR_ONE) >= _SHARE_NEAR_ONE
    return bool(typical < near_zero or standardised)
