"""The screen: a Cox model for each feature of a layer, adjusted for the covariates."""

from dataclasses import dataclass
from itertools import pairwise
from statistics import NormalDist

import numpy as np

from prognet.arrays import FloatArray, IntArray
from prognet.cohort.model import Outcome
from prognet.runtime.lanes import WIDTH, in_blocks
from prognet.runtime.progress import Progress
from prognet.survival._kernels import cox
from prognet.survival._kernels import screen as kernels
from prognet.survival._kernels.batch import Batch, for_each_chunk
from prognet.survival._kernels.risk_sets import risk_sets
from prognet.survival._kernels.screen import Flag, NullModel, Results
from prognet.survival.cox import fit_cox

__all__ = ["FeatureTests", "Flag", "Screen", "screen_features"]

# This tolerance spares most fits two steps of three, and leaves their chi-square good to about 0.001.
GOOD_ENOUGH = 0.01


@dataclass(frozen=True, eq=False)
class FeatureTests:
    """What a search for subnetworks needs of a `Screen`."""

    p_value: FloatArray
    score_z: FloatArray
    flag: IntArray


@dataclass(frozen=True, eq=False)
class Screen(FeatureTests):
    """One entry for each feature. A flagged feature has `score_z` 0, and NaN for the other statistics.

    `coefficient` is the log hazard ratio per SD, and `p_value` is from the likelihood-ratio test against the
    covariates alone, on the same `patients`. `score_z` is the score test's, positive where a higher value
    means higher risk; with missing values it is Neyman's C(alpha) form, which needs no refit.
    `mean` and `sd` (n - 1) are strata by features: NaN where a stratum has no value, and `sd` is 0 where
    its values do not vary.
    """

    coefficient: FloatArray
    standard_error: FloatArray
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
    tolerance: float = 0.0,
    stand_ins: IntArray | None = None,
    progress: Progress | None = None,
) -> Screen:
    """Test each column of `values`, standardised within each stratum, with Efron's ties.

    Patient i of `outcome` and `covariates` (complete) has the values of row `rows[i]`; no other row is read.
    A value that is not finite drops its patient for that feature. A feature is tested if at least the share
    `min_detected` of its values are not 0.

    Features whose P is clearly above `exact_below` keep the score test's coefficient, error and P.
    "Clearly" is a margin for skew, outliers and few events that holds on real tumour data; it is not a proof.
    With a `tolerance`, such as `GOOD_ENOUGH`, fits stop once Newton's decrement is below it.
    `stand_ins` gives each column one with the same values, so that equal columns are fitted once.
    With `progress`, the work is spread over the threads and can be cancelled; no steps are counted.
    """
    if len(rows) and not 0 <= rows.min() <= rows.max() < len(values):
        raise IndexError(f"The rows to screen must be between 0 and {len(values) - 1}.")
    null, layer = null_model(rows, outcome, covariates), np.ascontiguousarray(values)
    stand_ins = np.arange(layer.shape[1]) if stand_ins is None else stand_ins
    distinct, results = np.flatnonzero(np.bincount(stand_ins)), Results.blank(null, layer.shape[1])

    def screen_chunk(numbers: IntArray) -> None:
        batch = Batch.sharing(null.covariates, own=1, tolerance=tolerance)
        screen_columns(layer, distinct[numbers], null, batch, results, min_detected, least_z(exact_below))

    for_each_chunk(screen_chunk, len(distinct), len(rows), progress)
    return _collect(results, stand_ins)


def first_equal_columns(values: FloatArray) -> IntArray:
    """For each complete column, the first with its values. Neighbouring genes often share copy number."""
    # Columns that differ nearly always have another sum under random weights.
    sums = np.einsum("i,ij->j", np.random.default_rng(0).standard_normal(len(values)), values)
    _, first, group = np.unique(sums, return_index=True, return_inverse=True, equal_nan=False)
    stand_ins = np.arange(len(sums))
    later = np.flatnonzero(first[group] != stand_ins)
    earlier, equal = first[group[later]], np.ones(len(later), dtype=np.bool_)
    for row in values:
        equal &= row[later] == row[earlier]
    stand_ins[later[equal]] = earlier[equal]
    return stand_ins


def least_z(p_value: float) -> float:
    return -NormalDist().inv_cdf(p_value / 2) if p_value > 0 else np.inf


def screen_columns(
    layer: FloatArray,
    columns: IntArray,
    null: NullModel,
    batch: Batch,
    results: Results,
    min_detected: float,
    fitted_from: float,
) -> None:
    """Fill in these columns' score tests, and the fits of those whose |z| may reach `fitted_from`."""
    layer = layer.view(np.ndarray)
    layer.flags.writeable = False  # so that one compiled version serves mapped files too
    blocks = in_blocks(columns)
    packed = np.empty((len(blocks), len(null.rows), WIDTH), layer.dtype)
    kernels.pack(layer, null.rows, blocks, packed)
    kernels.score_blocks(packed, blocks, float(min_detected), null, batch, results)
    blocks = in_blocks(columns[results.table[kernels.CEILING, columns] >= fitted_from])
    kernels.pack(layer, null.rows, blocks, packed)
    kernels.fit_blocks(packed, blocks, null, batch, results)


def null_model(rows: IntArray, outcome: Outcome, covariates: FloatArray) -> NullModel:
    if not np.isfinite(covariates).all():
        raise ValueError("The covariates of a screen must be complete.")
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


def p_values(chi_square: FloatArray) -> FloatArray:
    """For 1 degree of freedom."""
    p_value = np.empty(len(chi_square))
    cox.chi_square_tail(chi_square, p_value)
    return p_value


def _collect(results: Results, columns: IntArray) -> Screen:
    table = results.table.take(columns, axis=1)
    flag = table[kernels.FLAG].astype(np.int8)
    tested = flag == Flag.OK
    return Screen(
        coefficient=np.where(tested, table[kernels.COEFFICIENT], np.nan),
        standard_error=np.where(tested, table[kernels.ERROR], np.nan),
        p_value=p_values(np.where(tested, table[kernels.CHI_SQUARE], np.nan)),
        score_z=np.where(tested, table[kernels.SCORE_Z], 0.0),
        flag=flag,
        patients=table[kernels.PATIENTS].astype(np.int64),
        mean=results.mean.take(columns, axis=1),
        sd=results.sd.take(columns, axis=1),
    )
