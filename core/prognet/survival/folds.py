"""Cross-validation folds."""

import numpy as np

from prognet.arrays import IntArray
from prognet.cohort.model import Outcome


def stratified_folds(outcome: Outcome, count: int, rng: np.random.Generator) -> IntArray:
    """Each patient's fold, from 0. Folds differ by at most one in size, in events, and in each
    stratum's events and censored patients."""
    patients = len(outcome)
    dealing_order = np.lexsort((rng.random(patients), outcome.strata, outcome.event))
    folds = np.empty(patients, dtype=np.int64)
    folds[dealing_order] = rng.permutation(count)[np.arange(patients) % count]
    return folds
