"""What a layer measures, on which scale, and the transforms between scales. Each treats a patient alone."""

import re
from dataclasses import dataclass

import numpy as np

from prognet.arrays import FloatArray
from prognet.cohort.levels import name_words
from prognet.cohort.model import LayerKind

# A layer's transform where the user chose to leave unlogged values so, which new patients' then are too.
KEPT_UNLOGGED = "none (not logged)"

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
_WHOLE_TRANSCRIPTOME = 5000
_ABOVE_ANY_LOG = 30


@dataclass(frozen=True)
class Scale:
    """`description` is for the user; `transform` and `min_detected` are the defaults for such data."""

    kind: LayerKind
    description: str
    transform: str = "none"

    @property
    def min_detected(self) -> float:
        return _MIN_DETECTED.get(self.kind, 0.0)


def kind_by_name(name: str) -> LayerKind:
    return next((kind for kind, words in _KINDS.items() if re.search(words, name_words(name))), "other")


def detect_scale(sample: FloatArray, kind: LayerKind, features: int) -> Scale:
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
    if np.mean(values > _ABOVE_ANY_LOG) >= 0.005:
        if whole and low >= 0 and features >= _WHOLE_TRANSCRIPTOME:
            return Scale("expression", "raw counts", "log2 CPM")
        return Scale("expression", "values that were never logged", "log2")
    return Scale("expression" if low == 0 else kind, "values on a log scale")


def transform_as_trained(trained: str, scale: Scale, sample: FloatArray) -> str:
    """The transform that takes new patients to the scale of a training layer that had `trained`."""
    values = sample[~np.isnan(sample)]
    if trained == KEPT_UNLOGGED:
        return "none"
    if trained == "none":
        return scale.transform
    if trained in ("M to beta", "beta to M"):
        is_beta = ((values >= 0) & (values <= 1)).all()
        return trained if is_beta == (trained == "beta to M") else "none"
    if scale.transform == "none" and (len(values) >= 200 or (values < 0).any()):
        return "none"
    return trained


def transformed(values: FloatArray, transform: str, totals: FloatArray) -> FloatArray:
    """`values` is features by patients; `totals` is each patient's sum over all features, for CPM."""
    match transform:
        case "log2":
            return np.log2(np.maximum(values, 0) + 1)
        case "log2 CPM":
            return np.log2(np.maximum(values, 0) * (1e6 / np.maximum(totals, 1)) + 1)
        case "M to beta":
            return 1 / (1 + np.exp2(-np.clip(values, -60, 60)))
        case "beta to M":
            beta = np.clip(values, 0.001, 0.999)
            return np.log2(beta / (1 - beta))
    return values
