"""How much sooner or later each patient's event came than a Cox model of the covariates expects."""

import numpy as np
from scipy.special import xlogy

from prognet.arrays import FloatArray
from prognet.cohort.model import Outcome
from prognet.survival.absolute_risk import baseline_hazard
from prognet.survival.cox import fit_cox


def expected_events(predictor: FloatArray, outcome: Outcome) -> FloatArray:
    """Each patient's cumulative hazard at the end of their follow-up, with Breslow's baseline by stratum."""
    expected = np.empty(len(outcome))
    for stratum in np.unique(outcome.strata):
        members = outcome.strata == stratum
        own = predictor[members] - predictor[members].max()
        times, hazard = baseline_hazard(own, outcome.take(members))
        reached = np.searchsorted(times, outcome.time[members], side="right")
        expected[members] = np.append(0.0, hazard)[reached] * np.exp(own)
    return expected


def deviance_residuals(covariates: FloatArray, outcome: Outcome) -> FloatArray:
    """Positive for an early event. They are less skewed than the martingale residuals that they rescale."""
    expected = expected_events(covariates @ fit_cox(covariates, outcome).coefficients, outcome)
    martingale = outcome.event - expected
    return np.sign(martingale) * np.sqrt(np.maximum(-2 * (martingale + xlogy(outcome.event, expected)), 0.0))
