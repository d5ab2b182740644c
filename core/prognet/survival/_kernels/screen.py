"""The screen's two passes over blocks of 16 features: the score test, and the exact fit."""

import math
from enum import IntEnum

import numpy as np

from prognet.runtime.compiled import kernel
from prognet.survival._kernels.batch import Batch, factorise
from prognet.survival._kernels.batch_likelihood import count_events, evaluate, maximise
from prognet.survival._kernels.cox import solve
from prognet.survival._kernels.lanes import Lanes, any_lane, gather, scatter, spread, where
from prognet.survival._kernels.risk_sets import END, ENTRY, FIRST_EVENT, OPENS_STRATUM
from prognet.survival._kernels.screen_block import NullModel, Results, load_block, orders_events

# The rows of the table of results, which has a column for each feature.
COEFFICIENT, ERROR, SCORE_Z, CHI_SQUARE, CEILING, FLAG, PATIENTS = range(7)
TABLE_ROWS = 7

# A feature so skewed that the score test may understate it by more than this factor is always fitted.
_LEAST_BEND = 0.6
# With fewer events, every feature is fitted.
_FEWEST_EVENTS = 10


class Flag(IntEnum):
    """Why a feature was not tested. It gets the first that applies."""

    OK = 0
    MISSING = 1  # no patient has a value
    CONSTANT = 2
    RARELY_DETECTED = 3
    NO_EVENTS = 4  # among the patients who have a value
    COLLINEAR = 5  # it tells nothing that the covariates do not, about the patients who were ever at risk
    SEPARATED = 6  # its hazard ratio is 0 or infinite


@kernel
def _dot(factors: np.ndarray, lanes: np.ndarray) -> Lanes:
    """In two sums, so that an addition need not wait for the one before it."""
    even, odd, count = 0.0, 0.0, len(factors)
    for pair in range(count // 2):
        even += factors[2 * pair] * lanes[2 * pair]
        odd += factors[2 * pair + 1] * lanes[2 * pair + 1]
    return even + odd + (factors[count - 1] * lanes[count - 1] if count % 2 else 0.0)


@kernel
def _evaluate_at_null(null: NullModel, batch: Batch) -> None:
    """What `evaluate` gives at the null model, but with its weights: for features that have whole strata."""
    last = len(null.covariates)
    x, steps, weight, means = batch.design[last], null.steps, null.weight, batch.inverse
    score, variance, at_risk, event = 0.0, 0.0, 0.0, 0
    for s in range(len(steps)):
        first, end = steps[s, FIRST_EVENT], steps[s, END]
        if steps[s, OPENS_STRATUM]:
            at_risk = 0.0
        tied = 0.0
        for i in range(steps[s, ENTRY], first):
            at_risk += weight[i] * x[i]
            variance += null.expected[i] * x[i] * x[i]
        for i in range(first, end):
            tied += weight[i] * x[i]
        for i in range(first, end):
            mean = (at_risk + tied * ((i + 1 - first) / (end - first))) * null.inverse[i]
            score += x[i] - mean
            variance += null.expected[i] * x[i] * x[i] - mean * mean
            means[event] = mean
            event += 1
        at_risk += tied
    batch.gradient[last], batch.information[last, last] = score, variance
    for j in range(last):
        covariance = _dot(null.expected_covariates[j], x) - _dot(null.risk_set_means[j], means)
        batch.information[last, j], batch.gradient[j] = covariance, 0.0
        for k in range(j + 1):
            batch.information[j, k] = 0.0
        for stratum in range(len(null.bounds) - 1):
            if null.bounds[stratum] < null.bounds[stratum + 1]:
                measured = batch.present[null.bounds[stratum]]
                batch.gradient[j] += measured * null.gradient[stratum, j]
                for k in range(j + 1):
                    batch.information[j, k] += measured * null.information[stratum, j, k]


@kernel
def _shape(null: NullModel, batch: Batch, direction: np.ndarray) -> tuple[Lanes, Lanes]:
    """Of the columns' sum along `direction`: its third central moment over its second, and its kurtosis.

    Patients are weighted by their expected events.
    """
    last = len(null.covariates)
    x, present, covariates, expected = batch.design[last], batch.present, null.covariates, null.expected
    total, first, second, third, fourth = 0.0, 0.0, 0.0, 0.0, 0.0
    for i in range(len(expected)):
        residual = x[i]
        for j in range(last):
            residual += direction[j] * covariates[j, i]
        weight = expected[i] * present[i]
        square = residual * residual
        total += weight
        first += weight * residual
        second += weight * square
        third += weight * square * residual
        fourth += weight * square * square
    mean = first / total
    fourth -= mean * (4.0 * third - mean * (6.0 * second - 3.0 * mean * first))
    third -= mean * (3.0 * second - 2.0 * mean * first)
    second -= mean * first
    return third / second, fourth * total / (second * second)


@kernel
def _slack(events: Lanes, columns: int, kurtosis: Lanes, shift: Lanes) -> Lanes:
    """How far the exact |z| may exceed the score test's for reasons other than skew. An empirical margin.

    It grows with few events per column, with outliers, and with the `shift` (a chi-square) that leaving out
    the feature's missing patients brings to the covariates.
    """
    crowding = columns / events
    margin = (0.6 + shift) / math.sqrt(events) + 1.5 * kurtosis * crowding * crowding
    return where(events < _FEWEST_EVENTS, math.inf, margin)


@kernel
def score_blocks(
    values: np.ndarray,
    blocks: np.ndarray,
    min_detected: float,
    null: NullModel,
    batch: Batch,
    results: Results,
) -> None:
    """Flag the features and give each its score test, a first guess, and a ceiling on its exact |z|."""
    last, table = len(null.covariates), results.table
    newton, factor, direction = batch.gradient, batch.information, batch.step
    for j in range(last + 1):
        batch.coefficients[j] = null.coefficients[j] if j < last else 0.0
    for block in range(len(blocks)):
        features = blocks[block]
        patients, detected, total_sd, gaps = load_block(values, features, null, batch, results)
        if gaps:
            evaluate(batch, null.steps, last + 1)
        else:
            _evaluate_at_null(null, batch)
        events = count_events(batch.present, null.steps)
        factorise(factor, last + 1, events)
        decrement = solve(factor, newton)
        error, coefficient = factor[last, last], newton[last]
        z = coefficient / error
        flag = where(orders_events(batch.design[last], batch.present, null.steps), Flag.SEPARATED.value, 0.0)
        flag = where(error, flag, Flag.COLLINEAR.value)
        flag = where(events, flag, Flag.NO_EVENTS.value)
        flag = where(detected + 1e-9 < min_detected * patients, Flag.RARELY_DETECTED.value, flag)
        flag = where(total_sd, flag, Flag.CONSTANT.value)
        flag = where(patients, flag, Flag.MISSING.value)

        # How the coefficients move together when the feature's moves by 1.
        for j in range(last + 1):
            direction[j] = 0.0 if j < last else 1.0 / (error * error)
        solve(factor, direction)
        skew, kurtosis = _shape(null, batch, direction)
        # Along that line the information changes about as exp(skew * coefficient), and by Jensen's inequality
        # falls little faster. So the estimate and the exact statistic are about the score test's over `bend`.
        bend = 1.0 + 0.5 * coefficient * skew
        trusted = bend > _LEAST_BEND
        stretch = where(trusted, 1.0 / bend, 1.0)
        for j in range(last + 1):
            guess = batch.coefficients[j] + newton[j] + direction[j] * coefficient * (stretch - 1.0)
            scatter(results.start, j, features, guess)
        slack = _slack(events, last + 1, kurtosis, decrement - z * z)
        ceiling = abs(z) * math.sqrt(where(stretch > 1.0, stretch, 1.0)) + slack
        scatter(
            table, CEILING, features, where(flag, -1.0, where(trusted * (ceiling >= 0.0), ceiling, math.inf))
        )
        scatter(table, COEFFICIENT, features, coefficient)
        scatter(table, ERROR, features, error)
        scatter(table, SCORE_Z, features, z)
        scatter(table, CHI_SQUARE, features, z * z)
        scatter(table, FLAG, features, flag)
        scatter(table, PATIENTS, features, patients)


@kernel
def fit_blocks(
    values: np.ndarray, blocks: np.ndarray, null: NullModel, batch: Batch, results: Results
) -> None:
    """Replace the score test's approximations by the maximum-likelihood fit and its ratio test."""
    last, table, beta = len(null.covariates), results.table, batch.coefficients
    for block in range(len(blocks)):
        features = blocks[block]
        incomplete = load_block(values, features, null, batch, results)[0] < len(null.rows)
        reduced = null.likelihood
        if any_lane(incomplete):
            for j in range(last):
                beta[j], batch.step[j] = null.coefficients[j], 0.0
            reduced = where(incomplete, maximise(batch, null.steps, last, spread(-math.inf))[0], reduced)
        for j in range(last + 1):
            beta[j] = where(incomplete, beta[j], null.coefficients[j]) if j < last else 0.0
            batch.step[j] = gather(results.start, j, features) - beta[j]
        full, error = maximise(batch, null.steps, last + 1, reduced)
        scatter(table, COEFFICIENT, features, beta[last])
        scatter(table, ERROR, features, error)
        scatter(table, CHI_SQUARE, features, where(full > reduced, 2.0 * (full - reduced), 0.0))
        scatter(table, FLAG, features, where(error, 0.0, Flag.SEPARATED.value))
