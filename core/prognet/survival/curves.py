"""Kaplan-Meier curves, and the comparison of groups of patients."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import chdtrc

from prognet.arrays import FloatArray, IntArray
from prognet.cohort.model import Outcome
from prognet.survival.estimate import UNKNOWN, Z_95, Estimate
from prognet.survival.hazard_ratios import hazard_ratios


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
    """One hazard ratio per curve, against the first; None for the first and where it is infinite."""

    curves: tuple[Curve, ...]
    hazard_ratios: tuple[Estimate | None, ...]
    log_rank_p: float | None


def kaplan_meier(outcome: Outcome, label: str = "") -> Curve:
    """The product-limit curve of all strata together, with Greenwood's band on the log-log scale."""
    times, step = np.unique(outcome.time, return_inverse=True)
    time = np.append(0.0, times)
    leaving = np.bincount(step + 1, minlength=len(time))
    events = np.bincount(step[outcome.event] + 1, minlength=len(time))
    at_risk = np.cumsum(leaving[::-1])[::-1]
    survival = np.cumprod(1 - events / np.maximum(at_risk, 1))
    with np.errstate(divide="ignore", invalid="ignore"):
        log_error = np.sqrt(np.cumsum(events / at_risk / (at_risk - events)))
        power = np.where((survival > 0) & (survival < 1), np.exp(-Z_95 * log_error / np.log(survival)), 1.0)
    lower, upper = survival**power, survival ** (1 / power)
    return Curve(
        label, time, survival, lower, upper, at_risk, events, leaving - events, _median(time, survival)
    )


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
    """Curves, hazard ratios and the log-rank test, the last two within strata.

    `groups` indexes `labels`; patients with a negative group, and empty groups, are left out. Pass
    `tested=False` where the groups were chosen on these same outcomes: no P is then given.
    """
    groups = np.asarray(groups, dtype=np.int64)
    outcome = outcome.take(groups >= 0)
    present, groups = np.unique(groups[groups >= 0], return_inverse=True)
    curves = tuple(kaplan_meier(outcome.take(groups == i), labels[group]) for i, group in enumerate(present))
    if len(curves) < 2:
        return GroupComparison(curves, (None,) * len(curves), None)
    members = np.eye(len(curves))[groups]
    ratios = (None, *hazard_ratios(members[:, 1:], outcome, tested=tested))
    return GroupComparison(curves, ratios, _log_rank_p(members, outcome) if tested else None)


def _log_rank_p(members: FloatArray, outcome: Outcome) -> float | None:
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
