"""How well a score tells, by a horizon in months, who will have had an event. All allow for censoring.

A higher score means higher risk. Patients are compared within strata. Each measure is NaN where follow-up
does not allow it.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from prognet.arrays import BoolArray, FloatArray, IntArray
from prognet.cohort.model import Outcome
from prognet.survival.curves import balancing_weights, kaplan_meier, product_limit, risk_table
from prognet.survival.estimate import UNKNOWN, Estimate, given_events, share_estimate

_ROC_COLUMNS = ["threshold", "false_positive_rate", "sensitivity"]
_ROC_POINTS = 201


@dataclass(frozen=True)
class PredictiveValues:
    """Of a high-risk label, for an event by the horizon."""

    sensitivity: Estimate
    specificity: Estimate
    ppv: Estimate
    npv: Estimate


@dataclass(frozen=True, eq=False)
class HorizonWeights:
    """Each patient's weight as a case (event by the horizon) and as a control (none); else 0.

    They let patients whose status at the horizon is known stand in for those censored before it.
    """

    case: FloatArray
    control: FloatArray

    @property
    def comparable(self) -> bool:
        return bool(self.case.any() and self.control.any())

    @property
    def fewest(self) -> int:
        """The number of cases or of controls, whichever is smaller, which limits what can be inferred."""
        return int(min((self.case > 0).sum(), (self.control > 0).sum()))


def stratified_weights(outcome: Outcome, horizon: float) -> HorizonWeights:
    """Weights under which cases and controls have the same mix of strata: that of the cases.

    Censoring is estimated within each stratum. One that lacks cases or controls gets no weight.
    """
    case, control = np.zeros((2, len(outcome)))
    for stratum in np.unique(outcome.strata):
        members = outcome.strata == stratum
        if (own := horizon_weights(outcome.take(members), horizon)).comparable:
            case[members], control[members] = own.case, own.control * own.case.sum() / own.control.sum()
    return HorizonWeights(case, control)


def horizon_weights(outcome: Outcome, horizon: float, reference: Outcome | None = None) -> HorizonWeights:
    """Inverse probabilities of remaining uncensored, from the reverse Kaplan-Meier curve.

    That curve comes from `reference`, by default the patients themselves, and from the patients too
    where the reference's follow-up ends too soon. A patient censored at the horizon itself is a control.
    """
    case = outcome.event & (outcome.time <= horizon)
    control = ~case & (outcome.time >= horizon)
    known_until = np.where(case | control, np.minimum(outcome.time, horizon), 0.0)
    followed = _followed_until(known_until, outcome if reference is None else reference)
    if not followed.all():
        followed = _followed_until(known_until, outcome)
    return HorizonWeights(case / followed, control / followed)


def _followed_until(times: FloatArray, outcome: Outcome) -> FloatArray:
    """The probability of not being censored before each time. At a tie, events come first."""
    time, at_risk, events, censored = risk_table(outcome)
    return np.cumprod(1 - censored / np.maximum(at_risk - events, 1))[np.searchsorted(time[1:], times)]


def uno_c(score: FloatArray, outcome: Outcome, training_outcome: Outcome, horizon: float) -> float:
    """Uno's concordance (2011) over events up to the horizon, with pairs within strata.

    `training_outcome` gives the censoring distribution, so it must come from the same cohort: for a
    validation cohort, pass its own outcome.
    """
    weight = horizon_weights(outcome, horizon, training_outcome).case ** 2
    concordant = pairs = 0.0
    for case in np.flatnonzero(weight):
        time = outcome.time[case]
        outlived = (outcome.time > time) | ((outcome.time == time) & ~outcome.event)
        others = score[outlived & (outcome.strata == outcome.strata[case])]
        concordant += weight[case] * (np.sign(score[case] - others).sum() + len(others)) / 2
        pairs += weight[case] * len(others)
    return float(concordant / pairs) if pairs else math.nan


def brier_score(risk: FloatArray, outcome: Outcome, training_outcome: Outcome, horizon: float) -> float:
    """The mean squared error of `risk`, the predicted probability of an event by the horizon (Graf 1999).

    Lower is better. `training_outcome` is as for `uno_c`. Patients without a risk are left out.
    """
    known, weights = np.isfinite(risk), horizon_weights(outcome, horizon, training_outcome)
    if not (known.any() and weights.control.any()):
        return math.nan
    return float(np.mean((weights.case * (1 - risk) ** 2 + weights.control * risk**2)[known]))


def time_auc(score: FloatArray, outcome: Outcome, horizon: float) -> Estimate:
    """The area under the cumulative/dynamic ROC curve (Uno 2007), with a test against 0.5.

    Patients without a score are left out. The interval takes the censoring weights as known, which makes
    it slightly wide.
    """
    score, weights, strata = _scored(score, outcome, horizon)
    if not weights.comparable:
        return UNKNOWN
    auc, influence = auc_influence(score, weights, strata)
    return given_events(share_estimate(auc, float(np.linalg.norm(influence)), null=0.5), weights.fewest)


def auc_influence(score: FloatArray, weights: HorizonWeights, strata: IntArray) -> tuple[float, FloatArray]:
    """The mean of the strata's AUCs, weighted by their cases; and each patient's influence on it.

    The influences' sum of squares is its variance.
    """
    total, influence = 0.0, np.zeros(len(score))
    for members, share, case, control in _by_stratum(weights, strata):
        level = np.unique(score[members], return_inverse=True)[1]
        cases, controls = np.bincount(level, case), np.bincount(level, control)
        controls_below = (np.cumsum(controls) - controls / 2)[level]
        cases_above = (1 - np.cumsum(cases) + cases / 2)[level]
        auc = float(case @ controls_below)
        total += share * auc
        influence[members] = share * (case * (controls_below - auc) + control * (cases_above - auc))
    return float(np.clip(total, 0, 1)), influence


def roc_curve(score: FloatArray, outcome: Outcome, horizon: float) -> pd.DataFrame:
    """The curve under which `time_auc` is the area, from (0, 0) to (1, 1); empty where that is NaN.

    Columns: `threshold` (scores at or above it are called high), `false_positive_rate`, `sensitivity`.
    Several strata's curves are averaged at each false positive rate, and so have no common threshold.
    """
    score, weights, strata = _scored(score, outcome, horizon)
    shares, curves = [], []
    for members, share, case, control in _by_stratum(weights, strata):
        negated, level = np.unique(-score[members], return_inverse=True)
        cases, controls = (np.cumsum(np.bincount(level + 1, weight)) for weight in (case, control))
        shares.append(share)
        thresholds = np.append(np.inf, -negated)
        curves.append(np.column_stack([thresholds, controls / controls[-1], cases / cases[-1]]))
    if len(curves) > 1:
        rates = np.linspace(0, 1, _ROC_POINTS)
        mean = np.array(shares) @ [np.interp(rates, curve[:, 1], curve[:, 2]) for curve in curves]
        curves = [np.column_stack([np.full(len(rates) + 1, np.nan), np.append(0, rates), np.append(0, mean)])]
    return pd.DataFrame(curves[0] if curves else None, columns=_ROC_COLUMNS, dtype=float)


def _by_stratum(
    weights: HorizonWeights, strata: IntArray
) -> Iterator[tuple[BoolArray, float, FloatArray, FloatArray]]:
    """Each stratum's members, its share of the cases, and its case and control weights summing to 1."""
    for stratum in np.unique(strata[weights.case > 0]):
        members = strata == stratum
        case, control = weights.case[members], weights.control[members]
        yield members, case.sum() / weights.case.sum(), case / case.sum(), control / control.sum()


def predictive_values(high_risk: BoolArray, outcome: Outcome, horizon: float) -> PredictiveValues:
    """Sensitivity, specificity, and positive and negative predictive value, for one mix of the strata.

    The predictive values are the two groups' Kaplan-Meier estimates, and Bayes' rule gives the others
    (Heagerty 2000).
    """
    high_risk = np.asarray(high_risk, dtype=np.bool_)
    weight = balancing_weights(high_risk.astype(np.int64), outcome.strata)
    high = _expected_patients(outcome.take(high_risk), weight[high_risk], horizon)
    low = _expected_patients(outcome.take(~high_risk), weight[~high_risk], horizon)
    events = outcome.until(horizon).events
    values = _share_of_two(high.cases, low.cases), _share_of_two(low.controls, high.controls)
    return PredictiveValues(*(given_events(value, events) for value in (*values, high.risk, low.survival)))


class _Count(NamedTuple):
    value: float
    variance: float


class _Group(NamedTuple):
    """`cases` and `controls` count the patients with and without an event, had none been censored."""

    risk: Estimate
    survival: Estimate
    cases: _Count
    controls: _Count


def _expected_patients(outcome: Outcome, weight: FloatArray, horizon: float) -> _Group:
    size = len(outcome)
    if not size:
        return _Group(UNKNOWN, UNKNOWN, _Count(0.0, 0.0), _Count(0.0, 0.0))
    survival = kaplan_meier(outcome, weight=weight).survival_at(horizon).value
    time, _, log_variance = product_limit(outcome, weight)
    variance = survival**2 * float(log_variance[time <= horizon][-1]) if survival else 0.0
    shares = 1 - survival, survival
    # A group's size is itself random, which adds the second term.
    cases, controls = (_Count(size * share, size**2 * variance + size * share**2) for share in shares)
    risk, surviving = (share_estimate(share, math.sqrt(variance)) for share in shares)
    return _Group(risk, surviving, cases, controls)


def _share_of_two(part: _Count, rest: _Count) -> Estimate:
    total = part.value + rest.value
    if not total > 0:
        return UNKNOWN
    error = math.sqrt(rest.value**2 * part.variance + part.value**2 * rest.variance) / total**2
    return share_estimate(part.value / total, error)


def _scored(
    score: FloatArray, outcome: Outcome, horizon: float
) -> tuple[FloatArray, HorizonWeights, IntArray]:
    known = np.isfinite(score)
    return score[known], stratified_weights(outcome.take(known), horizon), outcome.strata[known]
