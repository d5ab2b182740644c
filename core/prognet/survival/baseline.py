"""The baseline hazard that turns a Cox model's scores into absolute risks."""

import numpy as np

from prognet.arrays import FloatArray
from prognet.cohort.model import Outcome


def baseline_hazard(linear_predictor: FloatArray, outcome: Outcome) -> tuple[FloatArray, FloatArray]:
    """The distinct event times in months, and Breslow's cumulative hazard at each for a predictor of 0.

    All patients count as one stratum. Survival is exp(-hazard * exp(linear predictor)).
    """
    times, events = np.unique(outcome.time[outcome.event], return_counts=True)
    order = np.argsort(outcome.time)
    latest_first = np.asarray(linear_predictor, dtype=np.float64)[order[::-1]]
    log_at_risk = np.logaddexp.accumulate(latest_first)[::-1][np.searchsorted(outcome.time[order], times)]
    return times, np.cumsum(events * np.exp(-log_at_risk))
