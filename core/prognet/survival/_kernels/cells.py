"""Batches of Cox models whose patients fall into a few cells, such as low and high.

Patients of one cell share their terms, so the likelihood needs only how many of each cell are at risk at each
event. Those are counted once, and the batch's "patients" are the cells.
"""

import math
from typing import NamedTuple, Self

import numpy as np

from prognet.runtime.compiled import kernel
from prognet.runtime.lanes import Lanes, exponent, gather, lane_array, mantissa, scatter, where
from prognet.survival._kernels.batch import ERROR, Batch, begin_search, search_on
from prognet.survival._kernels.cox import LARGEST_EXPONENT, MAX_ITERATIONS
from prognet.survival._kernels.risk_sets import END, ENTRY, FIRST_EVENT, OPENS_STRATUM


class Tally(NamedTuple):
    """`at_risk` is events by cells, with Efron's fractions of the tied, and 0 for an event not `counted`."""

    at_risk: np.ndarray
    counted: np.ndarray
    events: np.ndarray  # by cell, as are the two running counts
    entered: np.ndarray
    tied: np.ndarray

    @classmethod
    def blank(cls, cells: int, events: int) -> Self:
        return cls(lane_array(events, cells), lane_array(events), *(lane_array(cells) for _ in range(3)))


@kernel
def _tally(
    levels: np.ndarray, base: int, starts: np.ndarray, order: np.ndarray, steps: np.ndarray, tally: Tally
) -> Lanes:
    """Count the cells, and return the events in all.

    `levels` is the matrix laid out as one column, and `starts` where the one or two features begin in it.
    """
    at_risk, counted, events, entered, tied = tally
    firsts, seconds, paired = starts[0], starts[len(starts) - 1], len(starts) > 1
    total, event = 0.0, 0
    for c in range(len(events)):
        events[c] = tied[c] = 0.0
    for s in range(len(steps)):
        first, end = steps[s, FIRST_EVENT], steps[s, END]
        if steps[s, OPENS_STRATUM]:
            for c in range(len(events)):
                entered[c] = 0.0
        known = 0.0
        for i in range(steps[s, ENTRY], end):
            cell = gather(levels, order[i], firsts)
            if paired:
                second = gather(levels, order[i], seconds)
                cell = where(second < 0.0, -1.0, cell * base + second)
            if i < first:
                for c in range(len(events)):
                    entered[c] += cell == c
            else:
                counted[event + i - first] = cell >= 0.0
                known += cell >= 0.0
                for c in range(len(events)):
                    tied[c] += cell == c
        part, share = 1.0 / where(known, known, 1.0), 0.0
        for _ in range(first, end):
            share += part * counted[event]
            for c in range(len(events)):
                at_risk[event, c] = counted[event] * (entered[c] + share * tied[c])
            event += 1
        for c in range(len(events)):
            entered[c] += tied[c]
            events[c] += tied[c]
            tied[c] = 0.0
        total += known
    return total


@kernel
def _evaluate(batch: Batch, tally: Tally) -> Lanes:
    """The log likelihood, with its gradient and information. It is NaN where a hazard is out of range."""
    design, chance, beta, gradient, information, _, weight, expected, sums, _, _ = batch
    at_risk, counted, mean, (count, cells) = tally.at_risk, tally.counted, sums[0], design.shape
    total, product, powers = 0.0, 1.0, 0.0
    for c in range(cells):
        predictor = 0.0
        for j in range(count):
            predictor += beta[j] * design[j, c]
        total += where(abs(predictor) < LARGEST_EXPONENT, tally.events[c] * predictor, math.nan)
        weight[c], expected[c] = math.exp(where(abs(predictor) < LARGEST_EXPONENT, predictor, 0.0)), 0.0
    for j in range(count):
        gradient[j] = 0.0
        for k in range(j + 1):
            information[j, k] = 0.0
    for event in range(len(counted)):
        denominator = 1.0 - counted[event]
        for c in range(cells):
            denominator += weight[c] * at_risk[event, c]
        product *= denominator
        product, powers = mantissa(product), powers + exponent(product)
        inverse = 1.0 / denominator
        for c in range(cells):
            chance[c] = weight[c] * at_risk[event, c] * inverse
            expected[c] += chance[c]
        for j in range(count):
            average = 0.0
            for c in range(cells):
                average += chance[c] * design[j, c]
            mean[j] = average
            for k in range(j + 1):
                information[j, k] -= average * mean[k]
    for c in range(cells):
        for j in range(count):
            gradient[j] += (tally.events[c] - expected[c]) * design[j, c]
            for k in range(j + 1):
                information[j, k] += expected[c] * design[j, c] * design[k, c]
    return total - math.log(product) - powers * math.log(2.0)


@kernel
def fit_cell_blocks(
    levels: np.ndarray,
    base: int,
    starts: np.ndarray,
    blocks: np.ndarray,
    order: np.ndarray,
    steps: np.ndarray,
    tally: Tally,
    batch: Batch,
    results: np.ndarray,
) -> None:
    """Write the last term's coefficient (NaN if it has none) and standard error to the rows of `results`."""
    count = len(batch.design)
    for block in range(len(blocks)):
        events = _tally(levels, base, starts[block], order, steps, tally)
        for j in range(count):
            batch.coefficients[j] = batch.step[j] = 0.0
        begin_search(batch, count, -math.inf)
        for _ in range(MAX_ITERATIONS):
            if not search_on(batch, count, _evaluate(batch, tally), events):
                break
        error = batch.search[ERROR]
        scatter(results, 0, blocks[block], where(error, batch.coefficients[count - 1], math.nan))
        scatter(results, 1, blocks[block], error)
