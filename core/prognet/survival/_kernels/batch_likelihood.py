"""Efron's likelihood for a batch of Cox models, each with its own missing patients."""

import math

import numpy as np

from prognet.runtime.compiled import kernel
from prognet.survival._kernels.batch import ERROR, LIKELIHOOD, Batch, begin_search, search_on
from prognet.survival._kernels.cox import (
    LARGEST_EXPONENT,
    MAX_ITERATIONS,
)
from prognet.survival._kernels.lanes import Lanes, exponent, mantissa, where
from prognet.survival._kernels.risk_sets import END, ENTRY, FIRST_EVENT, OPENS_STRATUM


@kernel
def evaluate(batch: Batch, steps: np.ndarray, count: int) -> Lanes:
    """The log likelihood of the first `count` columns, with its gradient and information (lower triangle).

    It is NaN where an event's relative hazard is out of range.
    """
    design, present, beta, gradient, information, _, weight, inverse, sums, _ = batch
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
            bounded = where(predictor < LARGEST_EXPONENT, predictor, LARGEST_EXPONENT)
            bounded = where(bounded > -LARGEST_EXPONENT, bounded, -LARGEST_EXPONENT)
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
    design, present, _, _, information, _, weight, inverse, _, _ = batch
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
def maximise(batch: Batch, steps: np.ndarray, count: int, floor: Lanes) -> tuple[Lanes, Lanes]:
    """Run a search to its end, and return its LIKELIHOOD and ERROR."""
    events = count_events(batch.present, steps)
    begin_search(batch, count, floor)
    for _ in range(MAX_ITERATIONS):
        if not search_on(batch, count, evaluate(batch, steps, count), events):
            break
    return batch.search[LIKELIHOOD], batch.search[ERROR]
