"""How well a signature tells, in a validation cohort, who will have had an event by the horizon."""

import numpy as np

from prognet.arrays import BoolArray, FloatArray
from prognet.cohort.model import Outcome
from prognet.evidence.results import AtHorizon
from prognet.signature.groups import RiskScores
from prognet.survival.absolute_risk import calibration, risk_by_score
from prognet.survival.prediction import predictive_values, roc_curve, time_auc
from prognet.survival.reclassification import compare_scores

# Horizons that clinicians quote, in months, the preferred first.
_HORIZONS = (60.0, 36.0, 24.0, 12.0, 120.0, 6.0, 3.0, 1.0)
_FOLLOWED_SHARE = 0.15


def usual_horizon(outcome: Outcome) -> float:
    """Five years, or else the first round time with enough events before it and patients after it."""
    for horizon in _HORIZONS:
        early_events = np.count_nonzero(outcome.event & (outcome.time <= horizon))
        if np.mean(outcome.time > horizon) >= _FOLLOWED_SHARE and early_events >= outcome.events / 4:
            return horizon
    followed = outcome.time[outcome.time > 0]
    return float(f"{np.median(followed):.2g}") if len(followed) else min(_HORIZONS)


def at_horizon(
    scores: RiskScores,
    outcome: Outcome,
    horizon: float,
    *,
    existing: FloatArray | None,
    risk: FloatArray | None,
    as_trained: bool,
) -> AtHorizon | None:
    """None where no patient has had an event by the horizon, or none was followed beyond it.

    `risk` is the predicted absolute risk, if valid. `as_trained` says that the endpoint is the signature's.
    """
    score, high = scores.values, scores.groups(2) == 1
    auc = time_auc(score, outcome, horizon)
    if np.isnan(auc.value):
        return None
    measures = dict(vars(predictive_values(high, outcome, horizon))) if as_trained else {}
    if existing is not None:
        compared = compare_scores(score, existing, high, _upper_half(existing), outcome, horizon)
        measures["existing_auc"] = compared.existing_auc
        measures["auc_difference"] = compared.auc_difference
        measures["nri"] = compared.nri
    return AtHorizon(
        auc=auc,
        roc=roc_curve(score, outcome, horizon),
        measures=measures,
        calibration=None if risk is None else calibration(risk, outcome, horizon),
        risk_by_score=risk_by_score(score, outcome, horizon) if as_trained else None,
        existing_roc=None if existing is None else roc_curve(existing, outcome, horizon),
    )


def _upper_half(score: FloatArray) -> BoolArray:
    """Above the median or, where most patients share the top value (as with a 0/1 test), at it."""
    median = np.nanmedian(score)
    return score > median if (score > median).any() else score >= median
