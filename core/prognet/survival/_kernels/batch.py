"""Efron's likelihood and Newton's method for 16 small Cox models at once, one in each lane.

The formulas and tolerances are those of `cox`, which spreads one wide model over the vector instead. The last
column is the one under test. Each lane has its own missing patients, and its result depends on no other lane.
"""

import math
from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np

from prognet.arrays import IntArray
from prognet.runtime.compiled import kernel
from prognet.runtime.lanes import WIDTH, Lanes, any_lane, exponent, lane_array, mantissa, where
from prognet.runtime.parallel import parallel_map
from prognet.runtime.progress import Progress
from prognet.survival._kernels import cox
from prognet.survival._kernels.risk_sets import END, ENTRY, FIRST_EVENT, OPENS_STRATUM

# Models times patients in one piece of work: few enough for their data to stay in the processor's cache.
_CHUNK_VALUES = 1_000_000
# The state of a search. ERROR is the last column's standard error, or 0 if it has no finite estimate.
LIKELIHOOD, ERROR, _DECREMENT, _SEARCHING = range(4)
# Per SD. Where the likelihood levels off towards infinity, steps stay longer than this.
_SHORT_STEP = 0.03


class Batch(NamedTuple):
    """The models, and scratch space. `design` is columns by patients, finite, and on a scale near 1.

    A search may end once Newton's decrement is below `tolerance`, with its last step taken unseen.
    """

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
    tolerance: float

    @classmethod
    def sharing(cls, shared: np.ndarray, *, own: int, tolerance: float = 0.0) -> Self:
        """All the models start with the `shared` columns, and have room for `own` more."""
        columns, patients = len(shared) + own, shared.shape[1]
        design = lane_array(columns, patients)
        design["lanes"][: len(shared)] = shared[:, :, None]
        return cls(
            design=design,
            present=lane_array(patients),
            coefficients=lane_array(columns),
            gradient=lane_array(columns),
            information=lane_array(columns, columns),
            step=lane_array(columns),
            weight=lane_array(patients),
            inverse=lane_array(patients),
            sums=lane_array(3, columns),
            search=lane_array(4),
            tolerance=tolerance,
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
def factorise(information: np.ndarray, count: int, events: Lanes) -> None:
    """Cholesky in place, for `cox.solve`. The last of the diagonal becomes that column's standard error.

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
                information[j, j] = where(entry > cox.COLLINEAR * events, 1.0 / math.sqrt(entry), 0.0)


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
    decrement, best = cox.solve(batch.information, newton), search[LIKELIHOOD]
    accepted = search[_SEARCHING] * (reached >= best + cox.LIKELIHOOD_ROUNDING * (best - 1.0))
    levelled = (decrement > cox.SLOW_SHRINKAGE * search[_DECREMENT]) * (decrement < cox.LEVELLED)
    near = (decrement < batch.tolerance) * (abs(newton[count - 1]) < _SHORT_STEP) if count else 0.0
    settled = where(near + (decrement < cox.CONVERGED), accepted, accepted * levelled)
    search[LIKELIHOOD] = where(accepted, where(near, reached + 0.5 * decrement, reached), best)
    search[_DECREMENT] = where(accepted, decrement, search[_DECREMENT])
    search[_SEARCHING] -= settled
    if count:
        error = batch.information[count - 1, count - 1]
        finite = (near + (abs(newton[count - 1]) < cox.RUNAWAY_STEP)) * (error < cox.BOUNDLESS_ERROR)
        search[ERROR] = where(settled * finite, error, search[ERROR])
    for j in range(count):
        step[j] = where(accepted, newton[j], 0.5 * step[j])
        moving = search[_SEARCHING] + settled * near
        beta[j] = where(moving, where(accepted, beta[j] + step[j], beta[j] - step[j]), beta[j])
    return any_lane(search[_SEARCHING])


@kernel
def evaluate(batch: Batch, steps: np.ndarray, count: int) -> Lanes:
    """The log likelihood of the first `count` columns, with its gradient and information (lower triangle).

    It is NaN where an event's relative hazard is out of range.
    """
    design, present, beta, gradient, information, _, weight, inverse, sums, _, _ = batch
    risk_sum, tied_sum, mean = sums[0], sums[1], sums[2]
    for j in range(count):
        gradient[j] = 0.0
        for k in range(j + 1):
            information[j, k] = 0.0
    # One logarithm serves for all the denominators: their product is kept as a mantissa and an exponent.
    total, product, powers, at_risk = 0.0, 1.0, 0.0, 0.0
    for s in range(len(steps)):
        first, end = steps[s, FIRST_EVENT], steps[s, END]
        if steps[s, OPENS_STRATUM]:
            at_risk = 0.0
            for j in range(count):
                risk_sum[j] = 0.0
        tied, events = 0.0, 0.0
        for i in range(steps[s, ENTRY], end):
            predictor = 0.0
            for j in range(count):
                predictor += beta[j] * design[j, i]
            bounded = where(predictor < cox.LARGEST_EXPONENT, predictor, cox.LARGEST_EXPONENT)
            bounded = where(bounded > -cox.LARGEST_EXPONENT, bounded, -cox.LARGEST_EXPONENT)
            hazard = math.exp(bounded) * present[i]
            weight[i] = hazard
            if i < first:
                at_risk += hazard
                for j in range(count):
                    risk_sum[j] += hazard * design[j, i]
            else:
                tied += hazard
                events += present[i]
                total += where(present[i], where(bounded == predictor, predictor, math.nan), 0.0)
                for j in range(count):
                    tied_sum[j] = hazard * design[j, i] + (tied_sum[j] if i > first else 0.0)
        part, share = 1.0 / where(events, events, 1.0) if end - first > 1 else 1.0, 0.0
        for i in range(first, end):
            share += part * present[i]
            denominator = where(present[i], at_risk + share * tied, 1.0)
            product *= denominator
            product, powers = mantissa(product), powers + exponent(product)
            inverse[i] = present[i] / denominator
            for j in range(count):
                mean[j] = (risk_sum[j] + share * tied_sum[j]) * inverse[i]
                gradient[j] += present[i] * design[j, i] - mean[j]
                for k in range(j + 1):
                    information[j, k] -= mean[j] * mean[k]
        at_risk += tied
        for j in range(count):
            risk_sum[j] += tied_sum[j]
    _add_expected_squares(batch, steps, count)
    return total - math.log(product) - powers * math.log(2.0)


@kernel
def _add_expected_squares(batch: Batch, steps: np.ndarray, count: int) -> None:
    """Turn the weights into expected events, and add their sum of x x' to the information."""
    design, present, _, _, information, _, weight, inverse, _, _, _ = batch
    cumulative = 0.0
    for s in range(len(steps) - 1, -1, -1):
        first, end = steps[s, FIRST_EVENT], steps[s, END]
        events, shared, earlier = 0.0, 0.0, cumulative
        for i in range(first, end):
            events += present[i]
            shared += events * inverse[i]
            cumulative += inverse[i]
        for_tied = earlier + shared / where(events, events, 1.0) if end - first > 1 else cumulative
        for i in range(steps[s, ENTRY], end):
            weight[i] *= cumulative if i < first else for_tied
        if steps[s, OPENS_STRATUM]:
            cumulative = 0.0
    # Four patients at a time, to touch each sum less often.
    whole = len(weight) - len(weight) % 4
    for i in range(0, whole, 4):
        for j in range(count):
            a, b = weight[i] * design[j, i], weight[i + 1] * design[j, i + 1]
            c, d = weight[i + 2] * design[j, i + 2], weight[i + 3] * design[j, i + 3]
            for k in range(j + 1):
                information[j, k] += (
                    a * design[k, i] + b * design[k, i + 1] + c * design[k, i + 2] + d * design[k, i + 3]
                )
    for i in range(whole, len(weight)):
        for j in range(count):
            for k in range(j + 1):
                information[j, k] += weight[i] * design[j, i] * design[k, i]


@kernel
def count_events(present: np.ndarray, steps: np.ndarray) -> Lanes:
    events = 0.0
    for s in range(len(steps)):
        for i in range(steps[s, FIRST_EVENT], steps[s, END]):
            events += present[i]
    return events


@kernel
def maximise(batch: Batch, steps: np.ndarray, count: int) -> tuple[Lanes, Lanes]:
    """Run a search that has begun to its end, and return its LIKELIHOOD and ERROR."""
    events = count_events(batch.present, steps)
    for _ in range(cox.MAX_ITERATIONS):
        if not search_on(batch, count, evaluate(batch, steps, count), events):
            break
    return batch.search[LIKELIHOOD], batch.search[ERROR]
