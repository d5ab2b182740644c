"""One Cox model: its fit, its hazard ratios, and what it expects at each event.

Ties are Efron's, and each stratum has its own baseline hazard.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import xlogy

from prognet.arrays import BoolArray, FloatArray
from prognet.cohort.model import Outcome
from prognet.survival._kernels.cox import Fit, Hazards, maximise, partial_likelihood, standardise
from prognet.survival._kernels.risk_sets import risk_sets
from prognet.survival.estimate import Estimate, given_events, ratio_estimate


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

    @property
    def finite(self) -> BoolArray:
        """The columns whose coefficient is estimable and has a finite maximum."""
        return self.estimable & ~self.diverging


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


def deviance_residuals(covariates: FloatArray, outcome: Outcome) -> FloatArray:
    """Of the Cox model of the covariates. They are less skewed than the martingale residuals."""
    martingale = martingale_residuals(covariates @ fit_cox(covariates, outcome).coefficients, outcome)
    deviance = -2 * (martingale + xlogy(outcome.event, outcome.event - martingale))
    return np.sign(martingale) * np.sqrt(np.maximum(deviance, 0.0))


def hazard_ratios(design: FloatArray, outcome: Outcome) -> tuple[Estimate | None, ...]:
    """The hazard ratio per unit of each column, adjusted for the others, with Wald's interval and P.

    Only complete rows are used. None marks a constant, collinear or separating column.
    """
    design, outcome = complete_rows(design, outcome)
    if not outcome.events:
        return (None,) * design.shape[1]
    fit = fit_cox(design, outcome)
    variances = np.diag(fit.covariance)
    return tuple(
        given_events(ratio_estimate(fit.coefficients[column], np.sqrt(variances[column])), outcome.events)
        if finite
        else None
        for column, finite in enumerate(fit.finite)
    )


def complete_rows(design: FloatArray, outcome: Outcome) -> tuple[FloatArray, Outcome]:
    design = np.asarray(design, dtype=np.float64)
    complete = np.flatnonzero(np.isfinite(design).all(axis=1))
    return design[complete], outcome.take(complete)


class EventMoments:
    """The basis of score tests and of absolute risk: one stratum's risk sets, by event in order of time.

    `time` is the event's month, `hazard` its step of the baseline hazard, `mean` the risk-weighted mean
    of the design, and `residual` Schoenfeld's. Centre the linear predictor: it is exponentiated as it is.
    """

    def __init__(self, design: FloatArray, linear_predictor: FloatArray, outcome: Outcome) -> None:
        order = np.lexsort((~outcome.event, outcome.time))
        time = outcome.time[order]
        self._design = design[order]
        self._risk = np.exp(np.clip(linear_predictor[order], -200, 200))
        self._events = np.flatnonzero(outcome.event[order])
        self.time = time[self._events]
        # Tied events are neighbours. Efron's risk set is a blend of those before and after all of them.
        self._before = np.searchsorted(time, self.time)
        tied = np.searchsorted(self.time, self.time, side="right") - np.searchsorted(self.time, self.time)
        self._after = self._before + tied
        self._gone = (self._events - self._before) / tied
        sums = self._sum_at_risk(np.column_stack([self._risk, self._design * self._risk[:, None]]))
        self.hazard = 1 / sums[:, 0]
        self.mean = sums[:, 1:] / sums[:, :1]
        self.residual = self._design[self._events] - self.mean

    def _sum_at_risk(self, values: FloatArray) -> FloatArray:
        tails = np.zeros((len(values) + 1, values.shape[1]))
        np.cumsum(values[::-1], axis=0, out=tails[-2::-1])
        return tails[self._before] * (1 - self._gone[:, None]) + tails[self._after] * self._gone[:, None]

    def information(self, weight: FloatArray | float = 1.0) -> FloatArray:
        """The sum over events of `weight` times the risk set's covariance of the design."""
        step, size = weight * self.hazard, len(self._risk) + 1
        entering = np.bincount(self._before, step * (1 - self._gone), size)
        entering += np.bincount(self._after, step * self._gone, size)
        exposure = np.cumsum(entering)[:-1] * self._risk
        return (self._design.T * exposure) @ self._design - (self.mean.T * weight) @ self.mean


def moments_by_stratum(design: FloatArray, coefficients: FloatArray, outcome: Outcome) -> list[EventMoments]:
    """The moments of each stratum that has an event, its columns centred."""
    strata = []
    for stratum in np.unique(outcome.strata[outcome.event]):
        rows = outcome.strata == stratum
        centred = design[rows] - design[rows].mean(axis=0)
        strata.append(EventMoments(centred, centred @ coefficients, outcome.take(rows)))
    return strata
