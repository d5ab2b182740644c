"""The probability of an event by a horizon: from a Cox model's baseline, and predicted against observed."""

import numpy as np
import pandas as pd

from prognet.arrays import FloatArray
from prognet.cohort.model import Outcome
from prognet.survival.cox import EventMoments, complete_rows, fit_cox
from prognet.survival.curves import kaplan_meier
from prognet.survival.estimate import FEWEST_EVENTS, Z_95

_EVENTS_PER_GROUP = 10
_CURVE_POINTS = 101


def calibration(risk: FloatArray, outcome: Outcome, horizon: float) -> pd.DataFrame:
    """Predicted against Kaplan-Meier risk by the horizon (months), in 2 to 5 groups of rising `risk`.

    Columns: `predicted`, `observed`, `lower`, `upper`, `patients`, `events` (by the horizon). A group
    whose follow-up ends before the horizon has NaN for what was observed.
    """
    known = np.isfinite(risk)
    risk, outcome = risk[known], outcome.take(known)
    had_event = outcome.event & (outcome.time <= horizon)
    count = int(np.clip(had_event.sum() // _EVENTS_PER_GROUP, 2, 5))
    groups = np.searchsorted(np.sort(risk), risk) * count // max(len(risk), 1)
    rows = []
    for members in (groups == group for group in np.unique(groups)):
        survival = kaplan_meier(outcome.take(members)).survival_at(horizon)
        observed = 1 - survival.value, 1 - survival.upper, 1 - survival.lower
        rows.append((risk[members].mean(), *observed, members.sum(), had_event[members].sum()))
    return pd.DataFrame(rows, columns=["predicted", "observed", "lower", "upper", "patients", "events"])


def baseline_at(
    design: FloatArray, coefficients: FloatArray, outcome: Outcome, months: FloatArray
) -> tuple[FloatArray, float, FloatArray]:
    """One stratum's cumulative hazard at `months`, for a design of 0; NaN after follow-up has ended.

    Also, at the last of them, the two parts of Tsiatis' variance of a patient's log hazard: that of the
    baseline, and the mean design of those at risk, away from which the coefficients' variance counts.
    """
    shift = float((design @ coefficients).mean())
    moments = EventMoments(design, design @ coefficients - shift, outcome)
    hazard = np.append(0.0, np.cumsum(moments.hazard))[np.searchsorted(moments.time, months, side="right")]
    shares = moments.hazard * (moments.time <= months[-1]) / (hazard[-1] or 1.0)
    hazard[months > outcome.time.max()] = np.nan
    return hazard * np.exp(-shift), float(shares @ shares), shares @ moments.mean


def risk_with_interval(log_hazard: FloatArray, variance: FloatArray) -> FloatArray:
    """Patients by risk, lower and upper limit, from log cumulative hazards and their variances."""
    margins = Z_95 * np.sqrt(variance)
    with_limits = np.column_stack([log_hazard, log_hazard - margins, log_hazard + margins])
    return -np.expm1(-np.exp(np.minimum(with_limits, 50)))


def risk_by_score(score: FloatArray, outcome: Outcome, horizon: float) -> pd.DataFrame:
    """The risk by the horizon (months) over the score's range, from a Cox model of these patients.

    Columns: `score`, `risk`, `lower`, `upper`. Empty with few events by the horizon, without follow-up to it
    or a finite slope, and for several strata, which have no one risk.
    """
    columns = ["score", "risk", "lower", "upper"]
    design, outcome = complete_rows(score[:, None], outcome)
    usable = outcome.until(horizon).events >= FEWEST_EVENTS and outcome.time.max() >= horizon
    if not usable or np.ptp(outcome.strata) or not (fit := fit_cox(design, outcome)).finite[0]:
        return pd.DataFrame(columns=columns, dtype=float)
    centre = design.mean()
    months = np.array([horizon])
    (hazard,), variance, (mean,) = baseline_at(design - centre, fit.coefficients, outcome, months)
    grid = np.linspace(design.min(), design.max(), _CURVE_POINTS)
    log_hazard = np.log(hazard) + (grid - centre) * fit.coefficients[0]
    risks = risk_with_interval(log_hazard, variance + (grid - centre - mean) ** 2 * fit.covariance[0, 0])
    return pd.DataFrame(np.column_stack([grid, risks]), columns=columns)


def baseline_hazard(linear_predictor: FloatArray, outcome: Outcome) -> tuple[FloatArray, FloatArray]:
    """The distinct event times in months, and Breslow's cumulative hazard at each for a predictor of 0.

    All patients count as one stratum. Survival is exp(-hazard * exp(linear predictor)).
    """
    times, events = np.unique(outcome.time[outcome.event], return_counts=True)
    order = np.argsort(outcome.time)
    latest_first = np.asarray(linear_predictor, dtype=np.float64)[order[::-1]]
    log_at_risk = np.logaddexp.accumulate(latest_first)[::-1][np.searchsorted(outcome.time[order], times)]
    return times, np.cumsum(events * np.exp(-log_at_risk))
