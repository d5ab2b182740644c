"""SIMMS' Cox models of genes split into levels, and of pairs of such genes (Haider et al. 2018).

`levels` is features by patients: 0 and 1 for low and high, or 0, 1, 2 ... for categories such as copy-number
calls, with 0 the reference; -1 is missing, and drops that patient from that fit. Ties are Efron's.
"""

from dataclasses import dataclass

import numpy as np

from prognet.arrays import BoolArray, FloatArray, IntArray
from prognet.cohort.model import Outcome
from prognet.runtime.lanes import in_blocks
from prognet.runtime.progress import Progress
from prognet.survival._kernels.batch import Batch, for_each_chunk
from prognet.survival._kernels.cells import Tally, fit_cell_blocks
from prognet.survival._kernels.cox import chi_square_tail
from prognet.survival._kernels.risk_sets import risk_sets


@dataclass(frozen=True, eq=False)
class SplitFits:
    """Hazard ratios, and the Wald test's P. Both are NaN where the term has no finite estimate."""

    log2_hazard_ratio: FloatArray
    p_value: FloatArray


def fit_nodes(levels: IntArray, outcome: Outcome, *, progress: Progress | None = None) -> SplitFits:
    """For each feature of two levels, high against low."""
    return _fit_level(levels, 1, outcome, progress)


def fit_node_levels(levels: IntArray, outcome: Outcome, *, progress: Progress | None = None) -> SplitFits:
    """For each feature, every level against its reference in one model. Results are features by levels.

    A feature that never takes level 0 has its commonest level as the reference. The reference gets NaN.
    """
    count = _count(levels)
    patients = np.stack([np.count_nonzero(levels == level, axis=1) for level in range(count)], axis=1)
    reference = np.where(patients[:, 0] > 0, 0, patients.argmax(axis=1))
    recoded = np.where(levels == reference[:, None], 0, levels)
    ratio, p_value = np.full(patients.shape, np.nan), np.full(patients.shape, np.nan)
    for level in range(1, count):
        fits = _fit_level(recoded, level, outcome, progress)
        ratio[:, level], p_value[:, level] = fits.log2_hazard_ratio, fits.p_value
    return SplitFits(ratio, p_value)


def fit_edges(
    levels: IntArray, pairs: IntArray, outcome: Outcome, *, progress: Progress | None = None
) -> SplitFits:
    """For each pair of features, being at the same level (XNOR), adjusted for the levels of both."""
    if pairs.size and not 0 <= pairs.min() <= pairs.max() < len(levels):
        raise IndexError(f"Pairs must name features between 0 and {len(levels) - 1}.")
    count = _count(levels)
    first, second = np.divmod(np.arange(count * count), count)
    design = [side == level for side in (first, second) for level in range(1, count)] + [first == second]
    return _fit(levels, pairs.reshape(-1, 2), np.array(design), outcome, progress)


def _count(levels: IntArray) -> int:
    return int(levels.max(initial=0)) + 1


def _fit_level(levels: IntArray, tested: int, outcome: Outcome, progress: Progress | None) -> SplitFits:
    cells = np.arange(max(_count(levels), tested + 1))
    design = [cells == level for level in cells[1:] if level != tested] + [cells == tested]
    return _fit(levels, np.arange(len(levels))[:, None], np.array(design), outcome, progress)


def _fit(
    levels: IntArray, features: IntArray, design: BoolArray, outcome: Outcome, progress: Progress | None
) -> SplitFits:
    """Test the last row of `design` (terms by cells) for each row of `features`.

    A patient's cell is the number whose digits are their levels of that row's features.
    """
    order, steps = risk_sets(outcome, levels.shape[1])
    flat, count = np.array(levels, dtype=np.int8, order="C").reshape(-1, 1), _count(levels)
    results = np.empty((2, len(features)))

    def fit_chunk(models: IntArray) -> None:
        blocks = in_blocks(models)
        starts = np.ascontiguousarray(features[blocks].transpose(0, 2, 1), dtype=np.int64) * len(order)
        batch, tally = Batch.sharing(design, own=0), Tally.blank(design.shape[1], outcome.events)
        fit_cell_blocks(flat, count, starts, blocks, order, steps, tally, batch, results)

    for_each_chunk(fit_chunk, len(features), len(order), progress)
    coefficient, error = results
    p_value = np.empty(len(features))
    chi_square_tail((coefficient / error) ** 2, p_value)
    return SplitFits(coefficient / np.log(2), p_value)
