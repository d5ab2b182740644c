"""Estimates with 95% intervals, and the false discovery rate."""

import math
from dataclasses import dataclass

import numpy as np

from prognet.arrays import FloatArray

Z_95 = 1.959963984540054
# With fewer, large-sample tests call noise significant: the C-index's in 11% of cohorts at 5 events.
FEWEST_EVENTS = 10


@dataclass(frozen=True)
class Estimate:
    """A value with its 95% confidence interval; NaN where the data don't give one."""

    value: float
    lower: float
    upper: float
    p_value: float | None = None


UNKNOWN = Estimate(math.nan, math.nan, math.nan)


def bare(estimate: Estimate) -> Estimate:
    """The value without its interval and P."""
    return Estimate(estimate.value, math.nan, math.nan)


def given_events(estimate: Estimate, events: int) -> Estimate:
    """The estimate, but bare where it rests on too few events for its interval and P to hold."""
    return estimate if events >= FEWEST_EVENTS else bare(estimate)


def normal_p(difference: float, standard_error: float) -> float | None:
    """The two-sided P of a Wald test; None without a positive standard error."""
    return math.erfc(abs(difference) / standard_error / math.sqrt(2)) if standard_error > 0 else None


def normal_estimate(value: float, standard_error: float) -> Estimate:
    """The Wald interval, with a test against 0."""
    margin = Z_95 * standard_error
    p_value = normal_p(value, standard_error)
    return Estimate(float(value), float(value - margin), float(value + margin), p_value)


def ratio_estimate(log_ratio: float, standard_error: float) -> Estimate:
    """A ratio from its logarithm and that logarithm's standard error, with a test against 1."""
    logged = normal_estimate(log_ratio, standard_error)
    with np.errstate(over="ignore"):
        value, lower, upper = np.exp([logged.value, logged.lower, logged.upper]).tolist()
    return Estimate(value, lower, upper, logged.p_value)


def share_estimate(share: float, standard_error: float, *, null: float | None = None) -> Estimate:
    """A proportion, its interval taken on the logit scale so that it stays within 0 and 1.

    A share of exactly 0 or 1 has no such interval.
    """
    if not 1e-12 < share < 1 - 1e-12:
        return Estimate(float(share), math.nan, math.nan)
    odds, logit_error = share / (1 - share), standard_error / (share * (1 - share))
    spread = math.exp(min(Z_95 * logit_error, 700.0))
    p_value = None if null is None else normal_p(math.log(odds * (1 - null) / null), logit_error)
    return Estimate(float(share), float(odds / (odds + spread)), float(odds / (odds + 1 / spread)), p_value)


def out_of_fold(ratio: Estimate) -> Estimate:
    """A hazard ratio of out-of-fold scores, with twice the usual variance and no P.

    Each of two patients helps to score the other, so on noise every pair counts twice.
    """
    value = np.float64(ratio.value)
    with np.errstate(over="ignore", invalid="ignore"):
        lower, upper = value * (np.array([ratio.lower, ratio.upper]) / value) ** math.sqrt(2)
    return Estimate(ratio.value, float(lower), float(upper))


def q_values(p_values: FloatArray) -> FloatArray:
    """Benjamini and Hochberg's adjusted P values. NaN stays NaN and does not count as a test."""
    q = np.array(p_values, dtype=np.float64)
    descending = np.argsort(q)[: np.count_nonzero(~np.isnan(q))][::-1]
    ranks = np.arange(len(descending), 0, -1)
    q[descending] = np.minimum.accumulate(q[descending] * (len(ranks) / ranks))
    return q
