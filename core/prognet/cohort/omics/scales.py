"""What a layer measures, on which scale, and the transforms between scales. Each treats a patient alone."""

import re
from dataclasses import dataclass

import numpy as np

from prognet.arrays import FloatArray
from prognet.cohort.levels import name_words
from prognet.cohort.model import LayerKind
from prognet.cohort.omics.counts import are_mostly_whole, base_of_logged_counts

# A layer's transform where the user chose to leave unlogged values so, which new patients' then are too.
KEPT_UNLOGGED = "none (not logged)"
CPM, BY_CONTROLS = "log2 CPM", "log2 by controls"
ZERO_MISSING, LOG_ZERO_MISSING = "0 as missing", "log2, 0 as missing"

_KINDS: dict[LayerKind, str] = {
    "mutation": r"mutation|\b(mut|maf|snv)\b",
    "methylation": r"meth|\bhm(27|450)",
    "copy number": r"\b(s?cna|cnv|cn)\b|log2cna|copy|gistic",
    "expression": r"rna|expr|\b(exp|gex|tpm|fpkm|rsem|counts?)\b|hi ?seq|series matrix",
}
LAYER_NAMES: dict[LayerKind, str] = {
    "expression": "mrna",
    "copy number": "cna",
    "methylation": "methylation",
    "mutation": "mutation",
    "other": "omics",
}
_MIN_DETECTED: dict[LayerKind, float] = {"expression": 0.2, "mutation": 0.03}
# With fewer genes, a patient's total says more about the panel than about sequencing depth.
WHOLE_TRANSCRIPTOME = 5000
ABOVE_LOGGED_EXPRESSION, ABOVE_ANY_LOG = 30, 45
_LOWEST_INTENSITY = 1000
_CONTROL_LEVEL = 1000


@dataclass(frozen=True)
class Scale:
    """`description` is for the user; `transform` and `min_detected` are the defaults for such data.

    `log_base` is that of counts which were logged, and so must go back to counts before they are scaled.
    """

    kind: LayerKind
    description: str
    transform: str = "none"
    log_base: float | None = None

    @property
    def min_detected(self) -> float:
        return _MIN_DETECTED.get(self.kind, 0.0)


ESTIMATED_COUNTS = Scale("expression", "estimated counts, not corrected for library size", CPM)


def kind_by_name(name: str) -> LayerKind:
    return next((kind for kind, words in _KINDS.items() if re.search(words, name_words(name))), "other")


def detect_scale(sample: FloatArray, kind: LayerKind, features: int, *, controls: bool = False) -> Scale:
    """From a sample of the values, the kind that the layer's name suggests, and its number of features."""
    values = sample[~np.isnan(sample)]
    if not len(values):
        return Scale(kind, "no values")
    low, high, whole = values.min(), values.max(), bool((values == values.round()).all())
    if kind == "mutation" or (kind == "other" and whole and (low, high) == (0, 1)):
        return Scale("mutation", "mutated or not")
    if kind in ("copy number", "other") and whole and -2 <= low <= high <= 2:
        return Scale("copy number", "GISTIC calls")
    if kind in ("methylation", "other") and 0 <= low <= high <= 1:
        return Scale("methylation", "beta values")
    if kind == "methylation":
        return Scale(kind, "M-values" if low < 0 else "percentages")
    if kind == "copy number":
        return Scale(kind, "log ratios" if low < 0 else "copies")
    lowest = _lowest_positive(values)
    if lowest > 12 and high < ABOVE_ANY_LOG and low >= 0 and np.median(values[values > 0]) > 18:
        return Scale(kind, "intensities on a log scale", ZERO_MISSING)
    many_genes = features >= WHOLE_TRANSCRIPTOME and low >= 0
    if not often_exceed(values, ABOVE_LOGGED_EXPRESSION):
        if many_genes and (base := base_of_logged_counts(values[:: len(values) // 20_000 + 1])):
            return Scale("expression", "logged counts, which go back to counts to be scaled", CPM, base)
        return Scale("expression" if low == 0 else kind, "values on a log scale")
    if controls and whole:
        return Scale("expression", "raw counts with control probes", BY_CONTROLS)
    if lowest >= _LOWEST_INTENSITY and low >= 0:
        return Scale("expression", "intensities that were never logged", LOG_ZERO_MISSING)
    if many_genes and whole:
        return Scale("expression", "raw counts", CPM)
    if many_genes and are_mostly_whole(values):
        return ESTIMATED_COUNTS
    return Scale("expression", "values that were never logged", "log2")


def often_exceed(values: FloatArray, limit: float) -> bool:
    return bool(np.mean(values > limit) >= 0.005)


def _lowest_positive(values: FloatArray) -> float:
    """But for a stray one in a hundred; 0 if too few values are positive to tell."""
    some = values[:: len(values) // 20_000 + 1]
    return float(np.percentile(some[some > 0], 1)) if (some > 0).sum() >= 10 else 0.0


def transformed(values: FloatArray, transform: str, depths: FloatArray) -> FloatArray:
    """`values` is features by patients; `depths` is each patient's total, or the level of their controls."""
    match transform:
        case "log2":
            return np.log2(np.maximum(values, 0) + 1)
        case "log2 CPM":
            return np.log2(np.maximum(values, 0) * (1e6 / np.maximum(depths, 1)) + 1)
        case "log2 by controls":
            return np.log2(np.maximum(values, 0) * (_CONTROL_LEVEL / depths) + 1)
        case "log2, 0 as missing":
            return np.log2(np.where(values > 0, values, np.nan) + 1)
        case "0 as missing":
            return np.where(values == 0, np.nan, values)
        case "M to beta":
            return 1 / (1 + np.exp2(-np.clip(values, -60, 60)))
        case "beta to M":
            beta = np.clip(values, 0.001, 0.999)
            return np.log2(beta / (1 - beta))
    return values
