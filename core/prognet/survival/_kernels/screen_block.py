"""What the screen's kernels are given, and how they read a block of 16 features."""

import math
from typing import NamedTuple

import numpy as np

from prognet.runtime.compiled import kernel
from prognet.survival._kernels.batch import Batch
from prognet.survival._kernels.lanes import WIDTH, Lanes, any_lane, gather, gather_run, scatter, where
from prognet.survival._kernels.risk_sets import END, ENTRY, FIRST_EVENT, OPENS_STRATUM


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


@kernel
def load_block(
    values: np.ndarray, features: np.ndarray, null: NullModel, batch: Batch, results: Results
) -> tuple[Lanes, Lanes, Lanes, bool]:
    """Put the features, standardised in each stratum, in the last column; 0 where a value is missing.

    Returns the patients with a value, those with a value other than 0, the sum of the strata's SDs, and
    whether any feature lacks only some patients of a stratum.
    """
    x, present, rows = batch.design[len(batch.design) - 1], batch.present, null.rows
    consecutive = features[WIDTH - 1] - features[0] == WIDTH - 1 and features[WIDTH - 1] > features[WIDTH - 2]
    patients, zeros, total_sd, gaps = 0.0, 0.0, 0.0, False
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
        total_sd += sd
        gaps |= any_lane(count * (count < end - first))
    return patients, patients - zeros, total_sd, gaps


@kernel
def orders_events(x: np.ndarray, present: np.ndarray, steps: np.ndarray) -> Lanes:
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
