"""The screen: a Cox model for each feature of a layer, adjusted for the covariates."""

from dataclasses import dataclass
from itertools import pairwise
from statistics import NormalDist

import numpy as np

from prognet.arrays import FloatArray, IntArray
from prognet.cohort.model import Outcome
from prognet.runtime.lanes import in_blocks
from prognet.runtime.progress import Progress
from prognet.survival._kernels import cox
from prognet.survival._kernels import screen as kernels
from prognet.survival._kernels.batch import Batch, for_each_chunk
from prognet.survival._kernels.risk_sets import risk_sets
from prognet.survival._kernels.screen import Flag, NullModel, Results
from prognet.survival.cox import fit_cox

__all__ = ["Flag", "Screen", "screen_features"]


@dataclass(frozen=True, eq=False)
class Screen:
    """One entry for each feature. A flagged feature has `score_z` 0, and NaN for the other statistics.

    `coefficient` is the log hazard ratio per SD, and `p_value` is from the likelihood-ratio test against the
    covariates alone, on the same `patients`. `score_z` is the score test's, positive where a higher value
    means higher risk; with missing values it is Neyman's C(alpha) form, which needs no refit.
    `mean` and `sd` (n - 1) are strata by features: NaN where a stratum has no value, and `sd` is 0 where
    its values do not vary.
    """

    coefficient: FloatArray
    standard_error: FloatArray
    p_value: FloatArray
    score_z: FloatArray
    flag: IntArray
    patients: IntArray
    mean: FloatArray
    sd: FloatArray


def screen_features(
    values: FloatArray,
    rows: IntArray,
    outcome: Outcome,
    covariates: FloatArray,
    *,
    min_detected: float = 0.0,
    exact_below: float = 1.0,
    progress: Progress | None = None,
) -> Screen:
    """Test each column of `values`, standardised within each stratum, with Efron's ties.

    Patient i of `outcome` and `covariates` (complete) has the values of row `rows[i]`; no other row is read.
    A value that is not finite drops its patient for that feature. A feature is tested if at least the share
    `min_detected` of its values are not 0.

    Features whose P is clearly above `exact_below` keep the score test's coefficient, error and P.
    "Clearly" is a margin for skew, outliers and few events that holds on real tumour data; it is not a proof.
    With `progress`, the work is spread over the threads and can be cancelled; no steps are counted.
    """
    if len(rows) and not 0 <= rows.min() <= rows.max() < len(values):
        raise IndexError(f"The rows to screen must be between 0 and {len(values) - 1}.")
    layer = np.ascontiguousarray(values).view(np.ndarray)
    layer.flags.writeable = False  # so that one compiled version serves mapped files too
    if not np.isfinite(covariates).all():
        raise ValueError("The covariates of a screen must be complete.")
    null = _null_model(rows, outcome, covariates)
    features, strata, columns = layer.shape[1], len(null.bounds) - 1, len(null.covariates) + 1
    results = Results(*(np.empty((size, features)) for size in (kernels.TABLE_ROWS, strata, strata, columns)))
    least_z = -NormalDist().inv_cdf(exact_below / 2) if exact_below > 0 else np.inf

    def screen_chunk(numbers: IntArray) -> None:
        batch = Batch.sharing(null.covariates, own=1)
        kernels.score_blocks(layer, in_blocks(numbers), float(min_detected), null, batch, results)
        promising = numbers[results.table[kernels.CEILING, numbers[0] : numbers[-1] + 1] >= least_z]
        kernels.fit_blocks(layer, in_blocks(promising), null, batch, results)

    for_each_chunk(screen_chunk, features, len(rows), progress)
    return _collect(results)


def _null_model(rows: IntArray, outcome: Outcome, covariates: FloatArray) -> NullModel:
    order, steps = risk_sets(outcome, len(rows))
    fit = fit_cox(covariates, outcome)
    count = np.count_nonzero(fit.estimable)
    columns, scale = np.zeros((count, len(rows))), np.zeros(count)
    cox.standardise(np.array(covariates[:, fit.estimable], np.float64, order="C"), order, columns, scale)
    coefficients = fit.coefficients[fit.estimable] / scale
    hazards = cox.Hazards.blank(len(rows))
    likelihood = cox.partial_likelihood(coefficients @ columns, steps, hazards)
    means = np.zeros((count, outcome.events))
    for column, its_means in zip(columns, means, strict=True):
        cox.risk_set_means(column, steps, hazards, its_means)

    strata, event = outcome.strata[order], outcome.event[order]
    bounds = np.searchsorted(strata, np.arange(strata.max(initial=0) + 2))
    gradient, information = np.zeros((len(bounds) - 1, count)), np.zeros((len(bounds) - 1, count, count))
    for stratum, (first, end) in enumerate(pairwise(bounds)):
        own, expected = columns[:, first:end], hazards.expected[first:end]
        own_means = means[:, strata[event] == stratum]
        gradient[stratum] = own @ (event[first:end] - expected)
        information[stratum] = (own * expected) @ own.T - own_means @ own_means.T
    return NullModel(
        rows=rows[order].astype(np.int64),
        steps=steps,
        bounds=bounds,
        covariates=columns,
        coefficients=coefficients,
        likelihood=likelihood,
        weight=hazards.weight,
        inverse=hazards.inverse,
        expected=hazards.expected,
        expected_covariates=columns * hazards.expected,
        risk_set_means=means,
        gradient=gradient,
        information=information,
    )


def _collect(results: Results) -> Screen:
    table = results.table
    flag = table[kernels.FLAG].astype(np.int8)
    tested = flag == Flag.OK
    p_value = np.empty(len(flag))
    cox.chi_square_tail(np.where(tested, table[kernels.CHI_SQUARE], np.nan), p_value)
    return Screen(
        coefficient=np.where(tested, table[kernels.COEFFICIENT], np.nan),
        standard_error=np.where(tested, table[kernels.ERROR], np.nan),
        p_value=p_value,
        score_z=np.where(tested, table[kernels.SCORE_Z], 0.0),
        flag=flag,
        patients=table[kernels.PATIENTS].astype(np.int64),
        mean=results.mean,
        sd=results.sd,
    )
