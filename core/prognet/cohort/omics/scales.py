"""What a layer measures, on which scale, and the transforms between scales. Each treats a patient alone."""

import math
import re
from dataclasses import dataclass

import numpy as np

from prognet.arrays import FloatArray
from prognet.cohort.levels import name_words
from prognet.cohort.model import LayerKind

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
_ABOVE_LOGGED_EXPRESSION, _ABOVE_ANY_LOG = 30, 45
_LOWEST_INTENSITY = 1000
_CONTROL_LEVEL = 1000
# For the signs that values are read counts, though they are fractional or were logged.
_ENOUGH = 20
_LOW_COUNT = 100
_DEPTH_SPREAD = math.log(1.25)
# TPM and CPM cannot add up to more, whatever their rounding.
_OVER_A_MILLION = 1.05e6
# So many values, with none high among them, are surely logged; and so few might be anything.
_MANY, _FEW = 200, 10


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
    if lowest > 12 and high < _ABOVE_ANY_LOG and low >= 0 and np.median(values[values > 0]) > 18:
        return Scale(kind, "intensities on a log scale", ZERO_MISSING)
    many_genes = features >= WHOLE_TRANSCRIPTOME and low >= 0
    if not _often_exceed(values, _ABOVE_LOGGED_EXPRESSION):
        if many_genes and (base := _base_of_logged_counts(values[:: len(values) // 20_000 + 1])):
            return Scale("expression", "logged counts, which go back to counts to be scaled", CPM, base)
        return Scale("expression" if low == 0 else kind, "values on a log scale")
    if controls and whole:
        return Scale("expression", "raw counts with control probes", BY_CONTROLS)
    if lowest >= _LOWEST_INTENSITY and low >= 0:
        return Scale("expression", "intensities that were never logged", LOG_ZERO_MISSING)
    if many_genes and whole:
        return Scale("expression", "raw counts", CPM)
    if many_genes and _are_mostly_whole(values):
        return ESTIMATED_COUNTS
    return Scale("expression", "values that were never logged", "log2")


def _often_exceed(values: FloatArray, limit: float) -> bool:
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


def _base_of_logged_counts(values: FloatArray) -> float | None:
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


def _are_mostly_whole(values: FloatArray) -> bool:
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


def transform_as_trained(trained: str, own: Scale, values: FloatArray, means: FloatArray) -> str:
    """What takes one new patient's values to the scale of a training layer, whose `means` these are."""
    if trained == KEPT_UNLOGGED:
        return "none"
    if trained == "none":
        # Logged values were used as they stood in training, even if they were counts.
        return "none" if own.log_base or own.transform == ZERO_MISSING else own.transform
    if trained in ("M to beta", "beta to M"):
        is_beta = ((values >= 0) & (values <= 1)).all()
        return trained if is_beta == (trained == "beta to M") else "none"
    if trained in (ZERO_MISSING, LOG_ZERO_MISSING):
        return LOG_ZERO_MISSING if _often_exceed(values, _ABOVE_ANY_LOG) else ZERO_MISSING
    if trained == CPM and own.log_base:
        return CPM
    return "none" if _are_logged(values, means) else trained


def _are_logged(values: FloatArray, means: FloatArray) -> bool:
    """Where the values leave it open, they are logged unless a log takes them near the training means."""
    if _often_exceed(values, _ABOVE_ANY_LOG):
        return False
    high = _often_exceed(values, _ABOVE_LOGGED_EXPRESSION)
    if (values < 0).any() or (len(values) >= _MANY and not high):
        return not high
    if np.isnan(means).all():
        return len(values) >= _FEW and not high
    # A second log also narrows the spread, which brings any values somewhat nearer.
    return bool(np.nansum(np.abs(values - means)) < 2 * np.nansum(np.abs(np.log2(values + 1) - means)))
