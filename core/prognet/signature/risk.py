"""From a score, with or without clinical variables, to absolute risk."""

from dataclasses import dataclass

import numpy as np

from prognet.arrays import FloatArray
from prognet.cohort.model import Outcome
from prognet.survival.baseline import baseline_hazard
from prognet.survival.cox import fit_cox

# The baseline is kept on a fixed grid: its own steps would disclose when each patient had the event.
_GRID_MONTHS = 6.0
# A category without events has a coefficient of minus infinity; this keeps it finite and moves no other.
_FAINT_PENALTY = 1e-3


@dataclass(frozen=True, eq=False)
class RiskModel:
    """The log relative hazard is `slope` × score + `clinical` · covariate terms − `offset`.

    `hazard` is the cumulative hazard of the training patients at `months`, for a log relative hazard of 0.
    """

    slope: float
    clinical: FloatArray
    offset: float
    months: FloatArray
    hazard: FloatArray

    def predictor(self, score: FloatArray, covariates: FloatArray | None = None) -> FloatArray:
        clinical = covariates @ self.clinical if covariates is not None and len(self.clinical) else 0.0
        return self.slope * score + clinical - self.offset

    def risk(self, predictor: FloatArray, horizon: float) -> FloatArray:
        """The probability of an event by the horizon, in months."""
        hazard = np.interp(horizon, self.months, self.hazard, right=np.nan)
        return -np.expm1(-hazard * np.exp(np.minimum(predictor, 50.0)))


def fit_risk(
    score: FloatArray, outcome: Outcome, horizon: float, covariates: FloatArray | None = None
) -> RiskModel:
    """A Cox model of held-out scores: apparent ones would make the score seem far stronger than it is.

    A score that points the wrong way gets a slope of 0 rather than a negative one.
    """
    design = np.column_stack([score, np.empty((len(score), 0)) if covariates is None else covariates])
    penalty = _FAINT_PENALTY * design.var(axis=0)
    coefficients = fit_cox(design, outcome, ridge=penalty).coefficients
    if coefficients[0] < 0:
        return fit_risk(np.zeros(len(score)), outcome, horizon, covariates)
    predictor = design @ coefficients
    offset = float(predictor.mean())
    times, hazard = baseline_hazard(predictor - offset, outcome)
    last = outcome.time.max()
    months = np.union1d(np.arange(0.0, last, _GRID_MONTHS), [min(horizon, last)])
    on_grid = np.append(0.0, hazard)[np.searchsorted(times, months, side="right")]
    return RiskModel(float(coefficients[0]), coefficients[1:], offset, months, on_grid)
