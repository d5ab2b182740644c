"""The screen's two passes over blocks of 16 features: the score test, and the exact fit."""

import math
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from prognet.runtime.compiled import kernel
from prognet.survival._batch_kernel import Batch, count_events, evaluate, factorise, maximise
from prognet.survival._cox_kernel import solve
from prognet.survival._lanes import WIDTH, Lanes, any_lane, gather, gather_run, scatter, where
from prognet.survival.risk_sets import END, ENTRY, FIRST_EVENT, OPENS_STRATUM

# The rows of the table of results, which has a column for each feature.
COEFFICIENT, ERROR, SCORE_Z, CHI_SQUARE, CEILING, FLAG, PATIENTS = range(7)
TABLE_ROWS = 7

LEAST_BEND = 0.6
SLACK = 1.0
SHIFT_SLACK = 0.5


class Flag(IntEnum):
    """Why a feature was not tested. It gets the first that applies."""

    OK = 0
    MISSING = 1  # no patient has a value
    CONSTANT = 2
    RARELY_DETECTED = 3
    NO_EVENTS = 4  # among the patients who have a value
    COLLINEAR = 5  # it tells nothing that the covariates do not, about the patients who were ever at risk
    SEPARATED = 6  # its hazard ratio is 0 or infinite


class NullModel(NamedTuple):
    """The model of the covariates alone, on all patients, who are in the order of `RiskSets`."""

    rows: np.ndarray
    steps: np.ndarray
    bounds: np.ndarray  # where each stratum starts, and the last one ends
    covariates: np.ndarray  # standardised; columns by patients
    coefficients: np.ndarray
    likelihood: float
    weight: np.ndarray
    inverse: np.ndarray
    expected: np.ndarray
    risk_set_means: np.ndarray  # columns by events
    gradient: np.ndarray  # by stratum
    information: np.ndarray  # by stratum


class Results(NamedTuple):
    """Each has a column for each feature. `start` is the first guess at all the coefficients."""

    table: np.ndarray
    mean: np.ndarray
    sd: np.ndarray
    start: np.ndarray


@kernel
def spread_covariates(covariates: np.ndarray, design: np.ndarray) -> None:
    for j in range(len(covariates)):
        for i in range(covariates.shape[1]):
            design[j, i] = covariates[j, i]


@kernel
def _load(
    values: np.ndarray, features: np.ndarray, null: NullModel, batch: Batch, results: Results
) -> tuple[Lanes, Lanes, Lanes, bool]:
    """Put the features, standardised in each stratum, in the last column; 0 where a value is missing.

    Returns the patients with a value, those with a value other than 0, the sum of the strata's SDs, and
    whether any feature lacks only some patients of a stratum.
    """
    x, present, rows = batch.design[len(batch.design) - 1], batch.present, null.rows
    consecutive = features[WIDTH - 1] - features[0] == WIDTH - 1 and features[WIDTH - 1] > features[WIDTH - 2]
    patients, zeros, spread, gaps = 0.0, 0.0, 0.0, False
    for stratum in range(len(null.bounds) - 1):
        first, end = null.bounds[stratum], null.bounds[stratum + 1]
        count, total, squares = 0.0, 0.0, 0.0
        for i in range(first, end):
            value = (
                gather_run(values, rows[i], features) if consecutive else gather(values, rows[i], features)
            )
            known = abs(value) < math.inf
            zeros += value == 0.0
            value = where(known, value, 0.0)
            present[i], x[i] = known, value
            count += known
            total += value
        mean = where(count, total / count, 0.0)
        for i in range(first, end):
            centred = x[i] - mean * present[i]
            squares += centred * centred
            x[i] = centred
        sd = where(squares > 1e-24 * mean * total, math.sqrt(squares / (count - 1.0)), 0.0)
        scale = where(sd, 1.0 / sd, 0.0)
        for i in range(first, end):
            x[i] *= scale
        scatter(results.mean, stratum, features, where(count, mean, math.nan))
        scatter(results.sd, stratum, features, where(count, sd, math.nan))
        patients += count
        spread += sd
        gaps |= any_lane(count * (count < end - first))
    return patients, patients - zeros, spread, gaps


@kernel
def _orders_events(x: np.ndarray, present: np.ndarray, steps: np.ndarray) -> Lanes:
    """Whether every event has the highest value of those at risk, or every event the lowest."""
    always_highest, always_lowest, highest, lowest = 1.0, 1.0, 0.0, 0.0
    for s in range(len(steps)):
        if steps[s, OPENS_STRATUM]:
            highest, lowest = -math.inf, math.inf
        for i in range(steps[s, ENTRY], steps[s, END]):
            highest = where(present[i] * (x[i] > highest), x[i], highest)
            lowest = where(present[i] * (x[i] < lowest), x[i], lowest)
        for i in range(steps[s, FIRST_EVENT], steps[s, END]):
            always_highest = where(present[i] * (x[i] < highest), 0.0, always_highest)
            always_lowest = where(present[i] * (x[i] > lowest), 0.0, always_lowest)
        if not any_lane(always_highest + always_lowest):
            break
    return always_highest + always_lowest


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
        covariance = 0.0
        for i in range(len(x)):
            covariance += (null.expected[i] * null.covariates[j, i]) * x[i]
        for i in range(event):
            covariance -= null.risk_set_means[j, i] * means[i]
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
def _skew(null: NullModel, batch: Batch, direction: np.ndarray) -> Lanes:
    """The third central moment of the columns' sum along `direction` over its second, by expected events."""
    last = len(null.covariates)
    total, first, second, third = 0.0, 0.0, 0.0, 0.0
    for i in range(len(null.expected)):
        residual = batch.design[last, i]
        for j in range(last):
            residual += direction[j] * null.covariates[j, i]
        expected = null.expected[i] * batch.present[i]
        total += expected
        first += expected * residual
        second += expected * residual * residual
        third += expected * residual * residual * residual
    mean = first / total
    return (third - mean * (3.0 * second - 2.0 * mean * first)) / (second - mean * first)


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
        patients, detected, spread, gaps = _load(values, features, null, batch, results)
        if gaps:
            evaluate(batch, null.steps, last + 1)
        else:
            _evaluate_at_null(null, batch)
        events = count_events(batch.present, null.steps)
        factorise(factor, last + 1, events)
        decrement = solve(factor, newton)
        error, coefficient = factor[last, last], newton[last]
        z = coefficient / error

        flag = where(_orders_events(batch.design[last], batch.present, null.steps), Flag.SEPARATED.value, 0.0)
        flag = where(error, flag, Flag.COLLINEAR.value)
        flag = where(events, flag, Flag.NO_EVENTS.value)
        flag = where(detected + 1e-9 < min_detected * patients, Flag.RARELY_DETECTED.value, flag)
        flag = where(spread, flag, Flag.CONSTANT.value)
        flag = where(patients, flag, Flag.MISSING.value)

        # How the coefficients move together when the feature's moves by 1.
        for j in range(last + 1):
            direction[j] = 0.0 if j < last else 1.0 / (error * error)
        solve(factor, direction)
        # Along that line the information changes about as exp(skew * coefficient), and by Jensen's inequality
        # falls little faster. So the estimate and the exact statistic are about the score test's over `bend`.
        bend = 1.0 + 0.5 * coefficient * _skew(null, batch, direction)
        trusted = bend > LEAST_BEND
        stretch = where(trusted, 1.0 / bend, 1.0)
        for j in range(last + 1):
            guess = batch.coefficients[j] + newton[j] + direction[j] * coefficient * (stretch - 1.0)
            scatter(results.start, j, features, guess)
        slack = (SLACK + SHIFT_SLACK * (decrement - z * z)) / math.sqrt(events)
        ceiling = abs(z) * math.sqrt(where(stretch > 1.0, stretch, 1.0)) + slack
        scatter(table, CEILING, features, where(flag, -1.0, where(trusted, ceiling, math.inf)))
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
    last, table = len(null.covariates), results.table
    for block in range(len(blocks)):
        features = blocks[block]
        incomplete = _load(values, features, null, batch, results)[0] < len(null.rows)
        reduced = null.likelihood
        if any_lane(incomplete):
            for j in range(last):
                batch.coefficients[j] = null.coefficients[j]
            reduced = where(incomplete, maximise(batch, null.steps, last)[0], reduced)
        for j in range(last + 1):
            batch.coefficients[j] = gather(results.start, j, features)
        full, error = maximise(batch, null.steps, last + 1)
        scatter(table, COEFFICIENT, features, batch.coefficients[last])
        scatter(table, ERROR, features, error)
        scatter(table, CHI_SQUARE, features, where(full > reduced, 2.0 * (full - reduced), 0.0))
        scatter(table, FLAG, features, where(error, 0.0, Flag.SEPARATED.value))
