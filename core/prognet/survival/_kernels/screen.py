"""The screen's two passes over blocks of 16 features: the score test, and the exact fit."""

import math
from enum import IntEnum
from typing import NamedTuple, Self

import numpy as np

from prognet.runtime.compiled import kernel
from prognet.runtime.lanes import WIDTH, Lanes, any_lane, as_lanes, gather, scatter, where
from prognet.survival._kernels.batch import Batch, begin_search, count_events, evaluate, factorise, maximise
from prognet.survival._kernels.cox import Hazards, risk_set_means, solve
from prognet.survival._kernels.risk_sets import END, ENTRY, FIRST_EVENT, OPENS_STRATUM

# The rows of the table of results, which has a column for each feature.
COEFFICIENT, ERROR, SCORE_Z, CHI_SQUARE, CEILING, FLAG, PATIENTS = range(7)
TABLE_ROWS = 7

# A feature so skewed that the score test may understate it by more than this factor is always fitted.
LEAST_BEND = 0.6
# With fewer events, every feature is fitted.
FEWEST_EVENTS = 10
# Over the root of the events, the least that the exact |z| is allowed to exceed the score test's by.
MARGIN = 0.6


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
    """The model of the covariates alone, on all patients, who are in the order of `risk_sets`."""

    rows: np.ndarray
    steps: np.ndarray
    bounds: np.ndarray  # where each stratum starts, and the last one ends
    covariates: np.ndarray  # standardised; columns by patients
    coefficients: np.ndarray
    likelihood: float
    weight: np.ndarray
    inverse: np.ndarray
    expected: np.ndarray
    expected_covariates: np.ndarray  # the covariates times the expected events
    risk_set_means: np.ndarray  # columns by events
    gradient: np.ndarray  # by stratum
    information: np.ndarray  # by stratum


class Results(NamedTuple):
    """Each has a column for each feature. `start` is the first guess at all the coefficients."""

    table: np.ndarray
    mean: np.ndarray
    sd: np.ndarray
    start: np.ndarray

    @classmethod
    def blank(cls, null: NullModel, features: int) -> Self:
        strata, columns = len(null.bounds) - 1, len(null.covariates) + 1
        return cls(*(np.empty((size, features)) for size in (TABLE_ROWS, strata, strata, columns)))


@kernel
def pack(values: np.ndarray, rows: np.ndarray, blocks: np.ndarray, packed: np.ndarray) -> None:
    """Copy each block's values together, as patients by 16. Reading a layer is quick only along its rows."""
    for i in range(len(rows)):
        row = values[rows[i]]
        for block in range(len(blocks)):
            for lane in range(WIDTH):
                # An unsigned index spares the test for a negative one.
                packed[block, i, lane] = row[np.uint64(blocks[block, lane])]


@kernel
def _load_block(
    values: np.ndarray, features: np.ndarray, null: NullModel, batch: Batch, results: Results
) -> tuple[Lanes, Lanes, Lanes, bool]:
    """Put a block's values, standardised in each stratum, in the last column; 0 where a value is missing.

    Returns the patients with a value, those with a value other than 0, the sum of the strata's SDs, and
    whether any feature lacks only some patients of a stratum.
    """
    x, present = batch.design[len(batch.design) - 1], batch.present
    patients, zeros, total_sd, gaps = 0.0, 0.0, 0.0, False
    for stratum in range(len(null.bounds) - 1):
        first, end = null.bounds[stratum], null.bounds[stratum + 1]
        count, total, squares = 0.0, 0.0, 0.0
        for i in range(first, end):
            value = as_lanes(values, i)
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
        total_sd += sd
        gaps |= any_lane(count * (count < end - first))
    return patients, patients - zeros, total_sd, gaps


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
    x, means, hazards = batch.design[last], batch.inverse, Hazards(null.weight, null.inverse, null.expected)
    batch.gradient[last], batch.information[last, last] = risk_set_means(x, null.steps, hazards, means)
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
    margin = (MARGIN + shift) / math.sqrt(events) + 1.5 * kurtosis * crowding * crowding
    return where(events < FEWEST_EVENTS, math.inf, margin)


@kernel
def score_blocks(
    packed: np.ndarray,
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
        patients, detected, total_sd, gaps = _load_block(packed[block], features, null, batch, results)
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
        trusted = bend > LEAST_BEND
        stretch = where(trusted, 1.0 / bend, 1.0)
        for j in range(last + 1):
            guess = batch.coefficients[j] + newton[j] + direction[j] * coefficient * (stretch - 1.0)
            scatter(results.start, j, features, guess)
        slack = _slack(events, last + 1, kurtosis, decrement - z * z)
        ceiling = abs(z) * math.sqrt(where(stretch > 1.0, stretch, 1.0)) + slack
        ceiling = where(trusted * (ceiling >= 0.0), ceiling, math.inf)
        scatter(table, CEILING, features, where(flag, -1.0, ceiling))
        scatter(table, COEFFICIENT, features, coefficient)
        scatter(table, ERROR, features, error)
        scatter(table, SCORE_Z, features, z)
        scatter(table, CHI_SQUARE, features, z * z)
        scatter(table, FLAG, features, flag)
        scatter(table, PATIENTS, features, patients)


@kernel
def fit_blocks(
    packed: np.ndarray, blocks: np.ndarray, null: NullModel, batch: Batch, results: Results
) -> None:
    """Replace the score test's approximations by the maximum-likelihood fit and its ratio test."""
    last, table, beta = len(null.covariates), results.table, batch.coefficients
    for block in range(len(blocks)):
        features = blocks[block]
        incomplete = _load_block(packed[block], features, null, batch, results)[0] < len(null.rows)
        reduced = null.likelihood
        if any_lane(incomplete):
            for j in range(last):
                beta[j], batch.step[j] = null.coefficients[j], 0.0
            begin_search(batch, last, -math.inf)
            reduced = where(incomplete, maximise(batch, null.steps, last)[0], reduced)
        for j in range(last + 1):
            beta[j] = where(incomplete, beta[j], null.coefficients[j]) if j < last else 0.0
            batch.step[j] = gather(results.start, j, features) - beta[j]
        begin_search(batch, last + 1, reduced)
        full, error = maximise(batch, null.steps, last + 1)
        scatter(table, COEFFICIENT, features, beta[last])
        scatter(table, ERROR, features, error)
        scatter(table, CHI_SQUARE, features, where(full > reduced, 2.0 * (full - reduced), 0.0))
        scatter(table, FLAG, features, where(error, 0.0, Flag.SEPARATED.value))
