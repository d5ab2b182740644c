"""SIMMS' Cox models of genes split into levels, and of pairs of such genes (Haider et al. 2018).

`levels` is features by patients: 0 and 1 for low and high, or 0, 1, 2 ... for categories such as copy-number
calls, with 0 the reference; -1 is missing, and drops that patient from that fit. Ties are Efron's.
"""

from dataclasses import dataclass

import numpy as np

from prognet.arrays import FloatArray, IntArray
from prognet.cohort.model import Outcome
from prognet.runtime.compiled import kernel
from prognet.runtime.progress import Progress
from prognet.survival._batch_kernel import Batch, for_each_chunk, maximise
from prognet.survival._cox_kernel import chi_square_tail
from prognet.survival._lanes import gather, in_blocks, scatter, where
from prognet.survival.risk_sets import risk_sets

_SAME_LEVEL = -1


@dataclass(frozen=True, eq=False)
class SplitFits:
    """Hazard ratios, and the Wald test's P. Both are NaN where the term has no finite estimate."""

    log2_hazard_ratio: FloatArray
    p_value: FloatArray


def fit_nodes(levels: IntArray, outcome: Outcome, *, progress: Progress | None = None) -> SplitFits:
    """For each feature of two levels, high against low."""
    return _fit(levels, _with_themselves(levels), outcome, 1, progress)


def fit_node_levels(levels: IntArray, outcome: Outcome, *, progress: Progress | None = None) -> SplitFits:
    """For each feature, every level against its reference in one model. Results are features by levels.

    A feature that never takes level 0 has its commonest level as the reference. The reference gets NaN.
    """
    count = int(levels.max(initial=0)) + 1
    patients = np.stack([np.count_nonzero(levels == level, axis=1) for level in range(count)], axis=1)
    reference = np.where(patients[:, 0] > 0, 0, patients.argmax(axis=1))
    recoded = np.where(levels == reference[:, None], 0, levels)
    ratio, p_value = np.full(patients.shape, np.nan), np.full(patients.shape, np.nan)
    for level in range(1, count):
        fits = _fit(recoded, _with_themselves(levels), outcome, level, progress)
        ratio[:, level], p_value[:, level] = fits.log2_hazard_ratio, fits.p_value
    return SplitFits(ratio, p_value)


def fit_edges(
    levels: IntArray, pairs: IntArray, outcome: Outcome, *, progress: Progress | None = None
) -> SplitFits:
    """For each pair of features, being at the same level (XNOR), adjusted for the levels of both."""
    if pairs.size and not 0 <= pairs.min() <= pairs.max() < len(levels):
        raise IndexError(f"Pairs must name features between 0 and {len(levels) - 1}.")
    return _fit(levels, pairs.reshape(-1, 2), outcome, _SAME_LEVEL, progress)


def _with_themselves(levels: IntArray) -> IntArray:
    return np.arange(len(levels)).repeat(2).reshape(-1, 2)


def _fit(
    levels: IntArray, pairs: IntArray, outcome: Outcome, tested: int, progress: Progress | None
) -> SplitFits:
    """Test one level of each pair's first feature, or that the two have the same level."""
    order, steps = risk_sets(outcome, levels.shape[1])
    by_patient = np.ascontiguousarray(levels.T[order], dtype=np.int8)
    sides = (0, 1) if tested == _SAME_LEVEL else (0,)
    others = [level for level in range(1, int(levels.max(initial=0)) + 1) if level != tested]
    adjusted_for = np.array([(side, level) for side in sides for level in others], np.int64).reshape(-1, 2)
    results = np.empty((2, len(pairs)))

    def fit_chunk(models: IntArray) -> None:
        blocks = in_blocks(models), in_blocks(pairs[models, 0]), in_blocks(pairs[models, 1])
        batch = Batch.blank(len(adjusted_for) + 1, len(order))
        _fit_blocks(by_patient, *blocks, adjusted_for, tested, steps, batch, results)

    for_each_chunk(fit_chunk, len(pairs), len(order), progress)
    coefficient, error = results
    p_value = np.empty(len(pairs))
    chi_square_tail((coefficient / error) ** 2, p_value)
    return SplitFits(coefficient / np.log(2), p_value)


@kernel
def _fit_blocks(
    levels: np.ndarray,
    models: np.ndarray,
    firsts: np.ndarray,
    seconds: np.ndarray,
    adjusted_for: np.ndarray,
    tested: int,
    steps: np.ndarray,
    batch: Batch,
    results: np.ndarray,
) -> None:
    last = len(adjusted_for)
    for block in range(len(models)):
        first_features, second_features = firsts[block], seconds[block]
        for i in range(len(levels)):
            first, second = gather(levels, i, first_features), gather(levels, i, second_features)
            batch.present[i] = (first >= 0.0) * (second >= 0.0)
            for j in range(last):
                batch.design[j, i] = (second if adjusted_for[j, 0] else first) == adjusted_for[j, 1]
            batch.design[last, i] = first == (second if tested == _SAME_LEVEL else float(tested))
        for j in range(last + 1):
            batch.coefficients[j] = 0.0
        error = maximise(batch, steps, last + 1)[1]
        scatter(results, 0, models[block], where(error, batch.coefficients[last], np.nan))
        scatter(results, 1, models[block], error)
