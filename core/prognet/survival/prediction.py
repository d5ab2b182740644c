"""How well a score tells, by a horizon in months, who will have had an event. All allow for censoring.

A higher score means higher risk. Each measure is NaN where follow-up does not allow it.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from prognet.arrays import BoolArray, FloatArray
from prognet.cohort.model import Outcome
from prognet.survival.censoring import HorizonWeights, horizon_weights
from prognet.survival.curves import kaplan_meier
from prognet.survival.estimate import UNKNOWN, Estimate, share_estimate


@dataclass(frozen=True)
class PredictiveValues:
    """Of a high-risk label, for an event by the horizon."""

    sensitivity: Estimate
    specificity: Estimate
    ppv: Estimate
    npv: Estimate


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

    Lower is better. `training_outcome` is as for `uno_c`.
    """
    weights = horizon_weights(outcome, horizon, training_outcome)
    if not weights.control.any():
        return math.nan
    return float(np.mean(weights.case * (1 - risk) ** 2 + weights.control * risk**2))


def time_auc(score: FloatArray, outcome: Outcome, horizon: float) -> Estimate:
    """The area under the cumulative/dynamic ROC curve (Uno 2007), with a test against 0.5.

    Strata are pooled, and patients without a score left out. The interval takes the censoring weights
    as known, which makes it slightly wide.
    """
    score, weights = _scored(score, outcome, horizon)
    if not weights.comparable:
        return UNKNOWN
    auc, influence = auc_influence(score, weights)
    return share_estimate(auc, float(np.linalg.norm(influence)), null=0.5)


def auc_influence(score: FloatArray, weights: HorizonWeights) -> tuple[float, FloatArray]:
    """The AUC, and each patient's influence on it; their sum of squares is its variance."""
    case, control = weights.case / weights.case.sum(), weights.control / weights.control.sum()
    level = np.unique(score, return_inverse=True)[1]
    cases, controls = np.bincount(level, case), np.bincount(level, control)
    controls_below = (np.cumsum(controls) - controls / 2)[level]
    cases_above = (1 - np.cumsum(cases) + cases / 2)[level]
    auc = float(np.clip(case @ controls_below, 0, 1))
    return auc, case * (controls_below - auc) + control * (cases_above - auc)


def roc_curve(score: FloatArray, outcome: Outcome, horizon: float) -> pd.DataFrame:
    """The curve under which `time_auc` is the area, from (0, 0) to (1, 1); empty where that is NaN.

    Columns: `threshold` (scores at or above it are called high), `false_positive_rate`, `sensitivity`.
    """
    score, weights = _scored(score, outcome, horizon)
    if not weights.comparable:
        return pd.DataFrame(columns=["threshold", "false_positive_rate", "sensitivity"], dtype=float)
    negated, level = np.unique(-score, return_inverse=True)
    cases, controls = (
        np.cumsum(np.bincount(level + 1, weight)) for weight in (weights.case, weights.control)
    )
    return pd.DataFrame(
        {
            "threshold": np.append(np.inf, -negated),
            "false_positive_rate": controls / controls[-1],
            "sensitivity": cases / cases[-1],
        }
    )


def predictive_values(high_risk: BoolArray, outcome: Outcome, horizon: float) -> PredictiveValues:
    """Sensitivity, specificity, and positive and negative predictive value, with strata pooled.

    The predictive values are the two groups' Kaplan-Meier estimates, and Bayes' rule gives the others
    (Heagerty 2000).
    """
    high_risk = np.asarray(high_risk, dtype=np.bool_)
    high, low = (_expected_patients(outcome.take(group), horizon) for group in (high_risk, ~high_risk))
    return PredictiveValues(
        sensitivity=_share_of_two(high.cases, low.cases),
        specificity=_share_of_two(low.controls, high.controls),
        ppv=high.risk,
        npv=low.survival,
    )


class _Count(NamedTuple):
    value: float
    variance: float


class _Group(NamedTuple):
    """`cases` and `controls` count the patients with and without an event, had none been censored."""

    risk: Estimate
    survival: Estimate
    cases: _Count
    controls: _Count


def _expected_patients(outcome: Outcome, horizon: float) -> _Group:
    size = len(outcome)
    if not size:
        return _Group(UNKNOWN, UNKNOWN, _Count(0.0, 0.0), _Count(0.0, 0.0))
    curve = kaplan_meier(outcome)
    survival = curve.survival_at(horizon).value
    steps = (curve.time <= horizon) & (curve.at_risk > curve.events)
    events, at_risk = curve.events[steps], curve.at_risk[steps]
    greenwood = survival**2 * float(np.sum(events / at_risk / (at_risk - events)))
    shares = 1 - survival, survival
    # A group's size is itself random, which adds the second term.
    cases, controls = (_Count(size * share, size**2 * greenwood + size * share**2) for share in shares)
    risk, surviving = (share_estimate(share, math.sqrt(greenwood)) for share in shares)
    return _Group(risk, surviving, cases, controls)


def _share_of_two(part: _Count, rest: _Count) -> Estimate:
    total = part.value + rest.value
    if not total > 0:
        return UNKNOWN
    error = math.sqrt(rest.value**2 * part.variance + part.value**2 * rest.variance) / total**2
    return share_estimate(part.value / total, error)


def _scored(score: FloatArray, outcome: Outcome, horizon: float) -> tuple[FloatArray, HorizonWeights]:
    known = np.isfinite(score)
    return score[known], horizon_weights(outcome.take(known), horizon)
