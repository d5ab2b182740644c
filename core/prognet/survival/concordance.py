"""Harrell's C-index: how often the patient with the higher score has the event first.

A pair counts if both are in one stratum and one has the event while the other is still followed; as in R's
`concordance`, a censoring on the day of an event comes after it, and two events on one day are no pair.
Equal scores count a half. A patient whose score is NaN is in no pair. With no pair, C is 0.5.
"""

import numpy as np

from prognet.arrays import FloatArray
from prognet.cohort.model import Outcome
from prognet.survival._kernels.concordance import count_pairs
from prognet.survival._kernels.risk_sets import risk_sets


def harrell_c(score: FloatArray, outcome: Outcome) -> float:
    return float(harrell_c_columns(np.asarray(score)[:, None], outcome)[0])


def harrell_c_columns(scores: FloatArray, outcome: Outcome) -> FloatArray:
    """The C-index of each column of a patients by scores matrix."""
    order, steps = risk_sets(outcome, len(scores))
    lead, pairs = _pairs_by_patient(scores[order], steps, both_ends=False)
    return 0.5 + 0.5 * lead.sum(axis=1) / np.maximum(pairs.sum(axis=1), 1)


def concordance_influence(score: FloatArray, outcome: Outcome) -> tuple[float, FloatArray]:
    """C, and its derivative by each patient's weight (the infinitesimal jackknife).

    The sum of the squared influences is the variance of C. For the difference between two scores on the
    same patients, subtract their influences first.
    """
    order, steps = risk_sets(outcome, len(score))
    (lead,), (pairs,) = _pairs_by_patient(np.asarray(score)[order, None], steps, both_ends=True)
    pair_ends = max(pairs.sum(), 1)
    somers_d = lead.sum() / pair_ends
    influence = np.empty(len(order))
    influence[order] = (lead - somers_d * pairs) / pair_ends
    return float(0.5 + 0.5 * somers_d), influence


def has_pairs(outcome: Outcome) -> bool:
    """Whether any two of these patients can be compared."""
    _, steps = risk_sets(outcome, len(outcome))
    return bool(_pairs_by_patient(np.zeros((len(outcome), 1)), steps, both_ends=False)[1].any())


def _pairs_by_patient(scores: FloatArray, steps: np.ndarray, *, both_ends: bool) -> np.ndarray:
    """Concordant less discordant pairs, and all pairs, each as scores by patients.

    A pair is credited to the patient with the earlier event, or with `both_ends` to both.
    """
    by_score = np.array(scores.T, dtype=np.float64, order="C")
    counts = np.zeros((2, *by_score.shape), dtype=np.int64)
    rank, tree = np.empty(len(scores), dtype=np.int64), np.empty(len(scores) + 1, dtype=np.int64)
    count_pairs(by_score, by_score.argsort(axis=1), steps, both_ends, rank, tree, counts)
    return counts
