"""The probability of an event by a horizon: as a function of a score, and predicted against observed."""

import numpy as np
import pandas as pd

from prognet.arrays import FloatArray
from prognet.cohort.model import Outcome
from prognet.survival.cox import fit_cox
from prognet.survival.curves import kaplan_meier
from prognet.survival.estimate import Z_95
from prognet.survival.event_moments import EventMoments
from prognet.survival.hazard_ratios import complete_rows, finite_terms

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


def risk_by_score(score: FloatArray, outcome: Outcome, horizon: float) -> pd.DataFrame:
    """The risk by the horizon (months) over the score's range, from a Cox model of these patients.

    Columns: `score`, `risk`, `lower`, `upper`. The band is on the log-log scale, with Tsiatis' variance.
    Strata are pooled. Empty without an event by the horizon, follow-up to it, or a finite slope.
    """
    nothing = pd.DataFrame(columns=["score", "risk", "lower", "upper"], dtype=float)
    design, outcome = complete_rows(score[:, None], Outcome.of(outcome.time, outcome.event))
    if not (outcome.event & (outcome.time <= horizon)).any() or outcome.time.max() < horizon:
        return nothing
    fit = fit_cox(design, outcome)
    if not finite_terms(fit)[0]:
        return nothing
    centre, slope = design.mean(), fit.coefficients[0]
    moments = EventMoments(design - centre, (design[:, 0] - centre) * slope, outcome)
    steps = moments.hazard * (moments.time <= horizon)
    baseline = steps.sum()
    grid = np.linspace(design.min(), design.max(), _CURVE_POINTS)
    leverage = grid - centre - steps @ moments.mean[:, 0] / baseline
    margin = Z_95 * np.sqrt(steps @ steps / baseline**2 + leverage**2 * fit.covariance[0, 0])
    log_hazard = np.log(baseline) + (grid - centre) * slope
    risk, lower, upper = -np.expm1(
        -np.exp(np.minimum([log_hazard, log_hazard - margin, log_hazard + margin], 50))
    )
    return pd.DataFrame({"score": grid, "risk": risk, "lower": lower, "upper": upper})
