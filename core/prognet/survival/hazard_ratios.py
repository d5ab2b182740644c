"""Hazard ratios of a multivariable Cox model."""

from collections.abc import Callable

import numpy as np

from prognet.arrays import BoolArray, FloatArray
from prognet.cohort.model import Outcome
from prognet.survival.cox import CoxFit, fit_cox
from prognet.survival.estimate import Estimate, given_events, ratio_estimate


def hazard_ratios(
    design: FloatArray, outcome: Outcome, fitter: Callable[[FloatArray, Outcome], CoxFit] = fit_cox
) -> tuple[Estimate | None, ...]:
    """The hazard ratio per unit of each column, adjusted for the others, with Wald's interval and P.

    Only complete rows are used. None marks a constant, collinear or separating column.
    """
    design, outcome = complete_rows(design, outcome)
    if not outcome.events:
        return (None,) * design.shape[1]
    fit = fitter(design, outcome)
    variances = np.diag(fit.covariance)
    return tuple(
        given_events(ratio_estimate(fit.coefficients[column], np.sqrt(variances[column])), outcome.events)
        if finite
        else None
        for column, finite in enumerate(finite_terms(fit))
    )


def complete_rows(design: FloatArray, outcome: Outcome) -> tuple[FloatArray, Outcome]:
    design = np.asarray(design, dtype=np.float64)
    complete = np.flatnonzero(np.isfinite(design).all(axis=1))
    return design[complete], outcome.take(complete)


def finite_terms(fit: CoxFit) -> BoolArray:
    """The columns whose coefficient is estimable and has a finite maximum."""
    return fit.estimable & ~fit.diverging
