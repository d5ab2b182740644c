"""Hazard ratios of a multivariable Cox model."""

import numpy as np

from prognet.arrays import BoolArray, FloatArray
from prognet.cohort.model import Outcome
from prognet.survival.cox import CoxFit, fit_cox
from prognet.survival.estimate import Estimate, ratio_estimate

# A log hazard ratio this uncertain over a column's whole range is one that the fit was driving to infinity.
_DIVERGING_ERROR = 100.0


def hazard_ratios(
    design: FloatArray, outcome: Outcome, *, tested: bool = True
) -> tuple[Estimate | None, ...]:
    """The hazard ratio per unit of each column, adjusted for the others, with Wald's interval and P.

    Only complete rows are used. None marks a constant, collinear or separating column.
    """
    design, outcome = complete_rows(design, outcome)
    if not outcome.events:
        return (None,) * design.shape[1]
    fit = fit_cox(design, outcome)
    variances = np.diag(fit.covariance)
    return tuple(
        ratio_estimate(fit.coefficients[column], np.sqrt(variances[column]), tested=tested)
        if finite
        else None
        for column, finite in enumerate(finite_terms(design, fit))
    )


def complete_rows(design: FloatArray, outcome: Outcome) -> tuple[FloatArray, Outcome]:
    design = np.asarray(design, dtype=np.float64)
    complete = np.isfinite(design).all(axis=1)
    return design[complete], outcome.take(complete)


def finite_terms(design: FloatArray, fit: CoxFit) -> BoolArray:
    """The columns whose coefficient is estimable and has a finite maximum."""
    variances = np.diag(fit.covariance) * np.ptp(design, axis=0) ** 2
    return fit.estimable & (variances > 0) & (variances < _DIVERGING_ERROR**2)
