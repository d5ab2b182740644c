"""The models that weigh a score against clinical variables, and turn it into a risk."""

from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
from scipy.linalg import block_diag

from prognet.arrays import FloatArray, IntArray
from prognet.discovery.training_pool import Patients
from prognet.survival.absolute_risk import baseline_at, risk_with_interval
from prognet.survival.cox import fit_cox

# The baseline is kept on a fixed grid: its own steps would disclose when each patient had the event.
_GRID_MONTHS = 6.0
# The prior SD of the score's slope, so wide that it only keeps a perfect score's finite.
_SLOPE_SD = 30.0


@dataclass(frozen=True, eq=False)
class RiskModel:
    """The log relative hazard is `slope` × score + `clinical` · the clinical model's columns − `offset`.

    `hazard` is strata by `months`: the cumulative hazard for a log relative hazard of 0. For the intervals,
    `covariance` is that of the slope and `clinical`, and the last two are by stratum, from `baseline_at`.
    """

    slope: float
    clinical: FloatArray
    offset: float
    months: FloatArray
    hazard: FloatArray
    covariance: FloatArray = field(default_factory=partial(np.empty, 0))
    baseline_variance: FloatArray = field(default_factory=partial(np.empty, 0))
    mean_at_risk: FloatArray = field(default_factory=partial(np.empty, 0))

    def predictor(self, score: FloatArray, columns: FloatArray | None = None) -> FloatArray:
        return self._design(score, columns) @ np.append(self.slope, self.clinical) - self.offset

    def hazard_at(self, horizon: float) -> FloatArray:
        """By stratum; NaN where no patient was followed that long, or none had the event by then."""
        hazard = np.array([np.interp(horizon, self.months, row, right=np.nan) for row in self.hazard])
        return np.where(hazard > 0, hazard, np.nan)

    def risks(
        self, score: FloatArray, columns: FloatArray | None, strata: IntArray, horizon: float
    ) -> FloatArray:
        """Patients by the probability of an event by the horizon (months), and its 95% limits."""
        variance = np.full(len(score), np.nan)
        if self.covariance.size:
            away = self._design(score, columns) - self.mean_at_risk[strata]
            variance = self.baseline_variance[strata] + (away @ self.covariance * away).sum(axis=1)
        log_hazard = np.log(self.hazard_at(horizon))[strata] + self.predictor(score, columns)
        return risk_with_interval(log_hazard, variance)

    def _design(self, score: FloatArray, columns: FloatArray | None) -> FloatArray:
        return np.column_stack([score, columns] if columns is not None and len(self.clinical) else [score])


def risk_design(score: FloatArray, patients: Patients, *, clinical: bool) -> FloatArray:
    return np.column_stack([score, patients.coding.with_bends(patients.covariates)] if clinical else [score])


def fit_predictor(score: FloatArray, patients: Patients, *, clinical: bool) -> tuple[FloatArray, FloatArray]:
    """The coefficients of the score and the clinical model's columns, and their covariance.

    The scores must be held out: apparent ones would seem far stronger than they are. A score that points the
    wrong way gets a slope of 0 rather than a negative one.
    """
    root = block_diag(_SLOPE_SD, patients.coding.prior_root()) if clinical else np.full((1, 1), _SLOPE_SD)
    design = risk_design(score, patients, clinical=clinical)
    fit = fit_cox(design @ root, patients.outcome, ridge=np.ones(len(root)))
    if fit.coefficients[0] < 0:
        return fit_predictor(np.zeros(len(score)), patients, clinical=clinical)
    return root @ fit.coefficients, root @ fit.covariance @ root.T


def fit_risk(
    score: FloatArray, patients: Patients, horizon: float, strata: int, *, clinical: bool
) -> RiskModel:
    """Fitted to follow-up up to the horizon alone, since most scores say less about later events."""
    outcome, design = patients.outcome.until(horizon), risk_design(score, patients, clinical=clinical)
    coefficients, covariance = fit_predictor(score, replace(patients, outcome=outcome), clinical=clinical)
    # Each of two patients helps to score the other, as in `out_of_fold`.
    covariance[0, 0] *= 2
    centre = design.mean(axis=0)
    months = np.append(np.arange(0.0, horizon, _GRID_MONTHS), horizon)
    hazard = np.full((strata, len(months)), np.nan)
    variance, mean = np.zeros(strata), np.zeros((strata, len(centre)))
    for stratum in np.unique(outcome.strata):
        members = outcome.strata == stratum
        hazard[stratum], variance[stratum], mean[stratum] = baseline_at(
            design[members] - centre, coefficients, outcome.take(members), months
        )
    slope, offset = float(coefficients[0]), float(centre @ coefficients)
    return RiskModel(slope, coefficients[1:], offset, months, hazard, covariance, variance, mean + centre)
