"""Newton's method for one Cox model. Patients are in the order of `risk_sets`, and columns are rows here.

Of d tied events, the m-th has as its Efron denominator the weight of the others at risk plus m / d of the
weight of the tied. The information is the sum over patients of expected events times x x', less the sum
over events of the risk set's mean of x times its transpose.
"""

import math
from typing import Any, NamedTuple, Self

import numpy as np

from prognet.runtime.compiled import kernel
from prognet.survival._kernels.risk_sets import END, ENTRY, FIRST_EVENT, OPENS_STRATUM

MAX_ITERATIONS = 60
LARGEST_EXPONENT = 600.0
# Information per event, for a standardised column: below the first it adds nothing to the columns before
# it, and below the second it is rounding error.
COLLINEAR = 1e-10
VANISHED = 1e-13
# Newton's decrement is the squared length of the step in standard errors. It shrinks quadratically near a
# maximum, and only by a constant factor where the likelihood levels off towards infinity.
CONVERGED = 1e-14
LEVELLED = 1e-8
SLOW_SHRINKAGE = 0.01
# A step, per SD, that is still this long once the likelihood has levelled off.
RUNAWAY_STEP = 1e-3
# Only the vanishing information of separated patients gives a standard error this large.
BOUNDLESS_ERROR = 1e3
LIKELIHOOD_ROUNDING = 1e-12
SMALLEST_P = 1e-300
_FARTHEST_START = 20.0  # per SD


class Hazards(NamedTuple):
    """Per patient: the relative hazard, 1 / Efron's denominator (events only), and the expected events."""

    weight: np.ndarray
    inverse: np.ndarray
    expected: np.ndarray

    @classmethod
    def blank(cls, patients: int) -> Self:
        return cls(np.zeros(patients), np.zeros(patients), np.zeros(patients))


class Fit(NamedTuple):
    """What `maximise` fills in, for standardised columns, and its scratch space. All start as zeros."""

    coefficients: np.ndarray
    covariance: np.ndarray
    estimable: np.ndarray
    diverging: np.ndarray
    step: np.ndarray
    least: np.ndarray
    factor: np.ndarray
    means: np.ndarray
    predictor: np.ndarray


@kernel
def partial_likelihood(predictor: np.ndarray, steps: np.ndarray, hazards: Hazards) -> float:
    """The log partial likelihood. Fills `hazards`, which starts as zeros."""
    weight, inverse, expected = hazards
    top = -math.inf
    for s in range(len(steps)):
        for i in range(steps[s, ENTRY], steps[s, END]):
            top = predictor[i] if predictor[i] > top else top
    total = at_risk = 0.0
    for s in range(len(steps)):
        first, end = steps[s, FIRST_EVENT], steps[s, END]
        if steps[s, OPENS_STRATUM]:
            at_risk = 0.0
        tied = 0.0
        for i in range(steps[s, ENTRY], end):
            exponent = predictor[i] - top
            weight[i] = math.exp(-LARGEST_EXPONENT if exponent < -LARGEST_EXPONENT else exponent)
            if i < first:
                at_risk += weight[i]
            else:
                tied += weight[i]
        for i in range(first, end):
            inverse[i] = 1.0 / (at_risk + tied * (i + 1 - first) / (end - first))
            total += math.log(weight[i] * inverse[i])
        at_risk += tied
    cumulative = 0.0
    for s in range(len(steps) - 1, -1, -1):
        first, end = steps[s, FIRST_EVENT], steps[s, END]
        for_tied = cumulative
        for i in range(first, end):
            cumulative += inverse[i]
            for_tied += inverse[i] * (i + 1 - first) / (end - first)
        for i in range(steps[s, ENTRY], end):
            expected[i] = weight[i] * (cumulative if i < first else for_tied)
        if steps[s, OPENS_STRATUM]:
            cumulative = 0.0
    return total


@kernel
def _saturated(hazards: Hazards) -> bool:
    """Whether an event's hazard has hit the floor, where the likelihood looks level but is not."""
    count = 0
    for i in range(len(hazards.weight)):
        count += hazards.inverse[i] > 0.0 and hazards.weight[i] < 2.0 * math.exp(-LARGEST_EXPONENT)
    return count > 0


@kernel
def risk_set_means(
    column: np.ndarray, steps: np.ndarray, hazards: Hazards, means: np.ndarray
) -> tuple[Any, Any]:
    """Fill in the column's mean over each event's risk set; return its score and that score's variance.

    The column may hold numbers, or `Lanes` of several features.
    """
    weight, inverse, expected = hazards
    score, variance, at_risk, event = 0.0, 0.0, 0.0, 0
    for s in range(len(steps)):
        first, end = steps[s, FIRST_EVENT], steps[s, END]
        if steps[s, OPENS_STRATUM]:
            at_risk = 0.0
        tied = 0.0
        for i in range(steps[s, ENTRY], first):
            at_risk += weight[i] * column[i]
            variance += expected[i] * column[i] * column[i]
        for i in range(first, end):
            tied += weight[i] * column[i]
        for i in range(first, end):
            mean = (at_risk + tied * ((i + 1 - first) / (end - first))) * inverse[i]
            score += column[i] - mean
            variance += expected[i] * column[i] * column[i] - mean * mean
            means[event] = mean
            event += 1
        at_risk += tied
    return score, variance


@kernel
def _factorise(columns: np.ndarray, expected: np.ndarray, ridge: np.ndarray, fit: Fit) -> None:
    """The Cholesky factor of the penalised information, holding the reciprocals on its diagonal.

    A column whose pivot is not above `least` is left out, with 0 on the diagonal.
    """
    means, least, factor = fit.means, fit.least, fit.factor
    for j in range(len(columns)):
        for k in range(j + 1):
            entry = 0.0
            for i in range(len(expected)):
                entry += expected[i] * columns[j, i] * columns[k, i]
            for i in range(means.shape[1]):
                entry -= means[j, i] * means[k, i]
            for i in range(k):
                entry -= factor[j, i] * factor[k, i]
            if k < j:
                factor[j, k] = entry * factor[k, k]
            else:
                factor[j, j] = 1.0 / math.sqrt(entry + ridge[j]) if entry + ridge[j] > least[j] else 0.0


@kernel
def solve(factor: np.ndarray, vector: np.ndarray) -> float:
    """Turn a gradient into Newton's step, in place, and return the decrement."""
    decrement = 0.0
    for j in range(len(vector)):
        entry = vector[j]
        for k in range(j):
            entry -= factor[j, k] * vector[k]
        vector[j] = entry * factor[j, j]
        decrement += vector[j] * vector[j]
    for j in range(len(vector) - 1, -1, -1):
        entry = vector[j] * factor[j, j]
        vector[j] = entry
        for k in range(j):
            vector[k] -= factor[j, k] * entry
    return decrement


@kernel
def standardise(design: np.ndarray, order: np.ndarray, columns: np.ndarray, scale: np.ndarray) -> None:
    """Sort, transpose, centre and scale. `scale` gets 1 / SD; a column that does not vary stays at 0."""
    for j in range(len(columns)):
        total = squares = 0.0
        for i in range(len(order)):
            total += design[i, j]
        mean = total / len(order)
        for i in range(len(order)):
            squares += (design[i, j] - mean) * (design[i, j] - mean)
        if squares > 1e-24 * mean * total:
            scale[j] = math.sqrt(len(order) / squares)
            for i in range(len(order)):
                columns[j, i] = (design[order[i], j] - mean) * scale[j]


@kernel
def maximise(
    columns: np.ndarray, steps: np.ndarray, ridge: np.ndarray, start: np.ndarray, hazards: Hazards, fit: Fit
) -> tuple[float, float]:
    """Fill `fit`, and return the unpenalised log likelihood at the estimate and at 0."""
    beta, covariance, estimable, diverging, step, least, factor, means, predictor = fit
    count, events = means.shape
    for j in range(count):
        least[j] = COLLINEAR * events
    best, previous = -math.inf, math.inf
    likelihood, null, decrement, settled = 0.0, 0.0, 0.0, False
    for iteration in range(MAX_ITERATIONS):
        penalty = 0.0
        for i in range(len(predictor)):
            predictor[i] = 0.0
        for j in range(count):
            penalty += 0.5 * ridge[j] * beta[j] * beta[j]
            for i in range(len(predictor)):
                predictor[i] += beta[j] * columns[j, i]
        reached = partial_likelihood(predictor, steps, hazards)
        if not reached - penalty >= best + LIKELIHOOD_ROUNDING * (best - 1.0) or _saturated(hazards):
            for j in range(count):
                step[j] *= 0.5
                beta[j] -= step[j]
            continue
        likelihood, best = reached, reached - penalty
        for j in range(count):
            step[j] = risk_set_means(columns[j], steps, hazards, means[j])[0] - ridge[j] * beta[j]
        _factorise(columns, hazards.expected, ridge, fit)
        decrement = solve(factor, step)
        if iteration == 0:
            # The first pass is at 0 whatever the start, since a far start can hide a column's information.
            null = reached
            for j in range(count):
                estimable[j] = factor[j, j] > 0.0
                least[j] = VANISHED * events if estimable[j] else math.inf
                if estimable[j] and 0.0 < abs(start[j]) < _FARTHEST_START:
                    step[j] = start[j]
        for j in range(count):
            beta[j] += step[j]
        settled = decrement < CONVERGED or SLOW_SHRINKAGE * previous < decrement < LEVELLED
        if settled:
            break
        previous = decrement
    for j in range(count):
        beta[j] -= step[j]
        covariance[j, j] = 1.0
        solve(factor, covariance[j])
        runaway = abs(step[j]) > RUNAWAY_STEP if settled else abs(beta[j]) > 1.0
        boundless = factor[j, j] == 0.0 or (decrement >= CONVERGED and covariance[j, j] > BOUNDLESS_ERROR**2)
        diverging[j] = estimable[j] and (runaway or boundless)
    return likelihood, null


@kernel
def chi_square_tail(statistic: np.ndarray, p_value: np.ndarray) -> None:
    """P for 1 degree of freedom. Kept above 0, so that its logarithm is finite."""
    for i in range(len(statistic)):
        tail = math.erfc(math.sqrt(0.5 * statistic[i]))
        p_value[i] = SMALLEST_P if tail < SMALLEST_P else tail
