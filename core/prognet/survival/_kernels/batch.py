"""Newton's method for 16 small Cox models at once, one in each lane.

The formulas and tolerances are those of `cox`, which spreads one wide model over the vector
instead. The last column is the one under test. No lane's result depends on the other lanes.
"""

import math
from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np

from prognet.arrays import IntArray
from prognet.runtime.compiled import kernel
from prognet.runtime.parallel import parallel_map
from prognet.runtime.progress import Progress
from prognet.survival._kernels.cox import (
    BOUNDLESS_ERROR,
    COLLINEAR,
    CONVERGED,
    LEVELLED,
    LIKELIHOOD_ROUNDING,
    RUNAWAY_STEP,
    SLOW_SHRINKAGE,
    solve,
)
from prognet.survival._kernels.lanes import WIDTH, Lanes, any_lane, lane_array, where

# Models times patients in one piece of work: few enough for their data to stay in the processor's cache.
_CHUNK_VALUES = 2_000_000
# The state of a search. ERROR is the last column's standard error, or 0 if it has no finite estimate.
LIKELIHOOD, ERROR, _DECREMENT, _SEARCHING = range(4)


class Batch(NamedTuple):
    """The models, and scratch space. `design` is columns by patients, finite, and on a scale near 1."""

    design: np.ndarray
    present: np.ndarray
    coefficients: np.ndarray
    gradient: np.ndarray
    information: np.ndarray
    step: np.ndarray
    weight: np.ndarray
    inverse: np.ndarray
    sums: np.ndarray
    search: np.ndarray

    @classmethod
    def blank(cls, columns: int, patients: int) -> Self:
        return cls(
            design=lane_array(columns, patients),
            present=lane_array(patients),
            coefficients=lane_array(columns),
            gradient=lane_array(columns),
            information=lane_array(columns, columns),
            step=lane_array(columns),
            weight=lane_array(patients),
            inverse=lane_array(patients),
            sums=lane_array(3, columns),
            search=lane_array(4),
        )


def for_each_chunk(
    work: Callable[[IntArray], None], models: int, patients: int, progress: Progress | None
) -> None:
    """Call `work` on runs of the models' numbers. With `progress`, on all threads, and open to cancelling."""
    size = WIDTH * (1 + _CHUNK_VALUES // (WIDTH * max(patients, 1)))

    def run(first: int) -> None:
        if progress:
            progress.check()
        work(np.arange(first, min(first + size, models)))

    if progress:
        parallel_map(run, range(0, models, size))
    else:
        for first in range(0, models, size):
            run(first)


@kernel
def share_columns(columns: np.ndarray, design: np.ndarray) -> None:
    """Give all the models the same first columns."""
    for j in range(len(columns)):
        for i in range(columns.shape[1]):
            design[j, i] = columns[j, i]


@kernel
def factorise(information: np.ndarray, count: int, events: Lanes) -> None:
    """Cholesky in place, for `solve`. The last of the diagonal becomes that column's standard error.

    A column that adds no information gets 0 there, and takes no step.
    """
    for j in range(count):
        for k in range(j + 1):
            entry = information[j, k]
            for i in range(k):
                entry -= information[j, i] * information[k, i]
            if k < j:
                information[j, k] = entry * information[k, k]
            else:
                information[j, j] = where(entry > COLLINEAR * events, 1.0 / math.sqrt(entry), 0.0)


@kernel
def begin_search(batch: Batch, count: int, floor: Lanes) -> None:
    """Start on the first `count` columns, from the batch's coefficients plus its step.

    The step is halved until the likelihood reaches `floor`, which the coefficients alone must do.
    """
    search = batch.search
    search[LIKELIHOOD], search[ERROR], search[_DECREMENT], search[_SEARCHING] = floor, 0.0, math.inf, 1.0
    for j in range(count):
        batch.coefficients[j] += batch.step[j]


@kernel
def search_on(batch: Batch, count: int, reached: Lanes, events: Lanes) -> bool:
    """Given the likelihood and its derivatives, step on or halfway back. False once all have settled."""
    beta, step, newton, search = batch.coefficients, batch.step, batch.gradient[:count], batch.search
    factorise(batch.information, count, events)
    decrement, best = solve(batch.information, newton), search[LIKELIHOOD]
    accepted = search[_SEARCHING] * (reached >= best + LIKELIHOOD_ROUNDING * (best - 1.0))
    levelled = (decrement > SLOW_SHRINKAGE * search[_DECREMENT]) * (decrement < LEVELLED)
    settled = where(decrement < CONVERGED, accepted, accepted * levelled)
    search[LIKELIHOOD] = where(accepted, reached, best)
    search[_DECREMENT] = where(accepted, decrement, search[_DECREMENT])
    search[_SEARCHING] -= settled
    if count:
        error = batch.information[count - 1, count - 1]
        finite = (abs(newton[count - 1]) < RUNAWAY_STEP) * (error < BOUNDLESS_ERROR)
        search[ERROR] = where(settled * finite, error, search[ERROR])
    for j in range(count):
        step[j] = where(accepted, newton[j], 0.5 * step[j])
        beta[j] = where(search[_SEARCHING], where(accepted, beta[j] + step[j], beta[j] - step[j]), beta[j])
    return any_lane(search[_SEARCHING])
