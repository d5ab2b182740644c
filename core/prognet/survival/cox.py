"""One Cox proportional-hazards model, with Efron's ties and a baseline hazard for each stratum."""

from dataclasses import dataclass

import numpy as np

from prognet.arrays import BoolArray, FloatArray
from prognet.cohort.model import Outcome
from prognet.survival._kernels.cox import Fit, Hazards, maximise, partial_likelihood, standardise
from prognet.survival._kernels.risk_sets import risk_sets


@dataclass(frozen=True, eq=False)
class CoxFit:
    """Coefficients are log hazard ratios per unit of each column. The log likelihoods carry no penalty.

    `covariance` is the inverse of the penalised information. A column that is constant, or collinear with
    those before it, is not `estimable`: its coefficient and covariances are 0. A column is `diverging` if
    the likelihood keeps rising as its coefficient grows (separation): that coefficient shows only where
    the search stopped, while the other coefficients and the likelihood are at their limits.
    """

    coefficients: FloatArray
    covariance: FloatArray
    log_likelihood: float
    null_log_likelihood: float
    estimable: BoolArray
    diverging: BoolArray

    @property
    def converged(self) -> bool:
        return not self.diverging.any()


def fit_cox(
    design: FloatArray, outcome: Outcome, *, ridge: FloatArray | None = None, start: FloatArray | None = None
) -> CoxFit:
    """Maximise the log partial likelihood less sum(ridge * coefficients ** 2) / 2, by Newton's method.

    `design` is patients by columns, complete, and may have no columns. `start` only shortens the search.
    """
    patients, count = design.shape
    order, steps = risk_sets(outcome, patients)
    columns, scale = np.zeros((count, patients)), np.zeros(count)
    standardise(np.array(design, dtype=np.float64, order="C"), order, columns, scale)
    penalty = np.zeros(count) if ridge is None else ridge * scale**2
    guess = np.zeros(count) if start is None else start / np.where(scale > 0, scale, 1.0)
    fit = Fit(
        coefficients=np.zeros(count),
        covariance=np.zeros((count, count)),
        estimable=np.zeros(count, dtype=np.bool_),
        diverging=np.zeros(count, dtype=np.bool_),
        step=np.zeros(count),
        least=np.zeros(count),
        factor=np.zeros((count, count)),
        means=np.zeros((count, np.count_nonzero(outcome.event))),
        predictor=np.zeros(patients),
    )
    likelihood, null = maximise(columns, steps, penalty, guess, Hazards.blank(patients), fit)
    if start is not None and fit.diverging.any():
        return fit_cox(design, outcome, ridge=ridge)  # the start may be to blame
    covariance = fit.covariance * scale * scale[:, None]
    return CoxFit(fit.coefficients * scale, covariance, likelihood, null, fit.estimable, fit.diverging)


def martingale_residuals(linear_predictor: FloatArray, outcome: Outcome) -> FloatArray:
    """Each patient's observed less expected events, which is also the likelihood's gradient."""
    order, steps = risk_sets(outcome, len(linear_predictor))
    hazards = Hazards.blank(len(order))
    partial_likelihood(np.asarray(linear_predictor, dtype=np.float64)[order], steps, hazards)
    return outcome.event - hazards.expected[np.argsort(order)]
