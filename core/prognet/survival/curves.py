"""Kaplan-Meier curves, and the comparison of groups of patients."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import chdtrc

from prognet.arrays import FloatArray, IntArray
from prognet.cohort.model import Outcome
from prognet.survival.cox import hazard_ratios
from prognet.survival.estimate import FEWEST_EVENTS, UNKNOWN, Z_95, Estimate, bare


@dataclass(frozen=True, eq=False)
class Curve:
    """A step function: a first entry at month 0, then one for each distinct follow-up time.

    `survival` and its 95% band hold from that time on; `at_risk` counts patients just before it.
    `median` is in months, and None where it is not reached.
    """

    label: str
    time: FloatArray
    survival: FloatArray
    lower: FloatArray
    upper: FloatArray
    at_risk: IntArray
    events: IntArray
    censored: IntArray
    median: float | None

    @property
    def patients(self) -> int:
        return int(self.at_risk[0])

    def at_risk_at(self, times: ArrayLike) -> IntArray:
        """The number of patients followed for at least each of these times."""
        return np.append(self.at_risk, 0)[np.searchsorted(self.time, np.asarray(times))]

    def survival_at(self, horizon: float) -> Estimate:
        """NaN beyond the last follow-up, unless every patient has had the event by then."""
        if horizon > self.time[-1] and self.survival[-1] > 0:
            return UNKNOWN
        step = np.searchsorted(self.time, horizon, side="right") - 1
        return Estimate(float(self.survival[step]), float(self.lower[step]), float(self.upper[step]))


@dataclass(frozen=True, eq=False)
class GroupComparison:
    """One hazard ratio per curve, against the first; None for the first and where it is infinite.

    `balanced` curves are of several strata, weighted so that each curve has the same mix of them.
    """

    curves: tuple[Curve, ...]
    hazard_ratios: tuple[Estimate | None, ...]
    log_rank_p: float | None
    balanced: bool = False


def kaplan_meier(outcome: Outcome, label: str = "", weight: FloatArray | None = None) -> Curve:
    """The product-limit curve of all strata together, with Greenwood's band on the log-log scale.

    A `weight` for each patient changes the curve and its band, but none of the counts.
    """
    time, *counts = risk_table(outcome)
    at_risk, events, censored = np.array(counts, dtype=np.int64)
    _, survival, log_variance = product_limit(outcome, weight)
    with np.errstate(divide="ignore", invalid="ignore"):
        power = np.exp(-Z_95 * np.sqrt(log_variance) / np.log(survival))
    power = np.where((survival > 0) & (survival < 1), power, 1.0)
    lower, upper = survival**power, survival ** (1 / power)
    return Curve(label, time, survival, lower, upper, at_risk, events, censored, _median(time, survival))


def risk_table(outcome: Outcome, weight: FloatArray | float = 1.0) -> FloatArray:
    """Rows: month 0 and each follow-up time; and the weight at risk, with an event, and censored then."""
    times, step = np.unique(outcome.time, return_inverse=True)
    events, censored = (
        np.bincount(step + 1, weight * leaves, len(times) + 1) for leaves in (outcome.event, ~outcome.event)
    )
    return np.array([np.append(0.0, times), np.cumsum((events + censored)[::-1])[::-1], events, censored])


def product_limit(
    outcome: Outcome, weight: FloatArray | None = None
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """The times of `risk_table`, survival from then on, and its logarithm's variance.

    The variance is Xie and Liu's (2005), which for equal weights is Greenwood's.
    """
    weight = np.ones(len(outcome)) if weight is None else weight
    time, at_risk, events, _ = risk_table(outcome, weight)
    _, squares, _, _ = risk_table(outcome, weight**2)
    hazard = np.divide(events, at_risk, out=np.zeros(len(events)), where=events > 0)
    with np.errstate(divide="ignore", invalid="ignore"):
        log_variance = np.cumsum(hazard / (1 - hazard) * squares / at_risk**2)
    return time, np.cumprod(1 - hazard), log_variance


def balancing_weights(groups: IntArray, strata: IntArray) -> FloatArray:
    """Weights that give every group the same mix of strata, so that no stratum's baseline can part them.

    A stratum counts as much as it says about the groups' difference: next to nothing if it lacks a group.
    """
    groups = np.unique(groups, return_inverse=True)[1]
    counts = np.zeros((strata.max(initial=0) + 1, groups.max(initial=0) + 1))
    np.add.at(counts, (strata, groups), 1)
    if np.count_nonzero(counts.sum(axis=1)) == 1:
        return np.ones(len(groups))
    share = 1 / (1 / np.maximum(counts, 0.5)).sum(axis=1)
    return share[strata] / counts[strata, groups]


def _median(time: FloatArray, survival: FloatArray) -> float | None:
    """Where the curve rests on one half exactly, the middle of that stretch, as in R."""
    reached = np.flatnonzero(survival <= 0.5 + 1e-9)
    if not len(reached):
        return None
    passed = np.flatnonzero(survival < 0.5 - 1e-9)
    return float(time[reached[0]] + time[passed[0] if len(passed) else -1]) / 2


def compare_groups(
    groups: IntArray, labels: Sequence[str], outcome: Outcome, *, tested: bool
) -> GroupComparison:
    """Curves for one mix of the strata, and hazard ratios and the log-rank test within strata.

    `groups` indexes `labels`; patients with a negative group, and empty groups, are left out. Pass
    `tested=False` where the groups were chosen on these same outcomes: no P or interval is then given.
    """
    groups = np.asarray(groups, dtype=np.int64)
    outcome = outcome.take(groups >= 0)
    present, groups = np.unique(groups[groups >= 0], return_inverse=True)
    balanced = len(np.unique(outcome.strata)) > 1
    weight = balancing_weights(groups, outcome.strata)
    curves = tuple(
        kaplan_meier(outcome.take(groups == i), labels[group], weight[groups == i] if balanced else None)
        for i, group in enumerate(present)
    )
    if len(curves) < 2:
        return GroupComparison(curves, (None,) * len(curves), None)
    members = np.eye(len(curves))[groups]
    ratios = hazard_ratios(members[:, 1:], outcome)
    if not tested:
        return GroupComparison(curves, (None, *(ratio and bare(ratio) for ratio in ratios)), None, balanced)
    p_value = log_rank_p(members, outcome) if outcome.events >= FEWEST_EVENTS else None
    return GroupComparison(curves, (None, *ratios), p_value, balanced)


def log_rank_p(members: FloatArray, outcome: Outcome) -> float | None:
    """`members` is patients by groups, 0 or 1. None where no event has two groups at risk."""
    excess, variance = np.zeros(members.shape[1]), np.zeros((members.shape[1],) * 2)
    for stratum in np.unique(outcome.strata):
        rows = np.flatnonzero(outcome.strata == stratum)
        rows = rows[np.argsort(outcome.time[rows])]
        time, event = outcome.time[rows], outcome.event[rows]
        event_times, events = np.unique(time[event], return_counts=True)
        at_risk = np.cumsum(members[rows[::-1]], axis=0)[::-1][np.searchsorted(time, event_times)]
        total = at_risk.sum(axis=1)
        share = at_risk / total[:, None]
        spread = events * (total - events) / np.maximum(total - 1, 1)
        excess += members[rows[event]].sum(axis=0) - events @ share
        variance += np.diag(spread @ share) - (share.T * spread) @ share
    sizes, directions = np.linalg.eigh(variance)
    informative = sizes > 1e-9
    if not informative.any():
        return None
    statistic = np.sum((excess @ directions[:, informative]) ** 2 / sizes[informative])
    return float(chdtrc(informative.sum(), statistic))
