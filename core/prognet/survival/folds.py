"""Cross-validation folds, and the mean of a measure over them."""

import numpy as np
from scipy.special import stdtrit

from prognet.arrays import FloatArray, IntArray
from prognet.cohort.model import Outcome
from prognet.survival.estimate import Estimate


def stratified_folds(outcome: Outcome, count: int, rng: np.random.Generator) -> IntArray:
    """Each patient's fold, from 0. Folds differ by at most one in size, in events, and in each
    stratum's events and censored patients."""
    patients = len(outcome)
    dealing_order = np.lexsort((rng.random(patients), outcome.strata, outcome.event))
    folds = np.empty(patients, dtype=np.int64)
    folds[dealing_order] = rng.permutation(count)[np.arange(patients) % count]
    return folds


def fold_mean(values: FloatArray, folds: int, *, lowest: float = 0.0) -> Estimate | None:
    """The mean over folds, with the corrected resampled t interval of Nadeau and Bengio (2003).

    Folds share most of their training patients, so more repeats cannot shrink the interval to nothing.
    """
    values = values[np.isfinite(values)]
    if len(values) < 2:
        return None
    error = np.sqrt(values.var(ddof=1) * (1 / len(values) + 1 / (folds - 1)))
    mean, margin = float(values.mean()), float(stdtrit(len(values) - 1, 0.975) * error)
    return Estimate(mean, max(mean - margin, lowest), min(mean + margin, 1.0))
