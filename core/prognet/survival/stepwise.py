"""Stepwise selection of a Cox model by AIC (Efron ties; strata honoured)."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from prognet.arrays import BoolArray, FloatArray
from prognet.cohort.model import Outcome
from prognet.runtime.progress import Progress
from prognet.survival.cox import CoxFit, fit_cox, moments_by_stratum

# Score and Wald statistics stand in for the likelihood ratio. A move is still fitted while its statistic,
# put right by these factors and this margin, could make it the best. A rare marker whose carriers have no
# event gets only half its likelihood ratio from the score test.
_SCORE_DOUBT = 3.0
_WALD_DOUBT = 1.5
_DOUBT_MARGIN = 0.05
# With fewer events for each coefficient those statistics can be far off, and every move is fitted.
_EVENTS_PER_TERM = 2
_FEW_EVENTS = 30
_AIC_PER_TERM = 2.0
# AICs this close are a tie, which the earlier move wins.
_AIC_ROUNDING = 1e-6


@dataclass(frozen=True)
class Step:
    """The column added or removed (None for the starting model), and the AIC after that."""

    column: int | None
    aic: float


@dataclass(frozen=True, eq=False)
class StepwiseFit:
    """`coefficients` are log hazard ratios per unit, and 0 for the columns that are not `selected`."""

    coefficients: FloatArray
    selected: BoolArray
    steps: tuple[Step, ...]


@dataclass(frozen=True, eq=False)
class _Model:
    columns: BoolArray
    coefficients: FloatArray
    fit: CoxFit

    @property
    def aic(self) -> float:
        return _AIC_PER_TERM * int(self.fit.estimable.sum()) - 2 * self.fit.log_likelihood


def stepwise(
    design: FloatArray,
    outcome: Outcome,
    *,
    direction: Literal["forward", "backward"],
    forced: BoolArray | None = None,
    progress: Progress | None = None,
) -> StepwiseFit:
    """From no column or from all, make the addition or removal that lowers the AIC most, until none does.

    `forced` columns stay in throughout. `design` must be complete. Backward selection starts by dropping
    constant and collinear columns. Only moves that an approximate test leaves in contention are fitted.
    With few events the AIC favours models whose coefficients run to infinity. Unlike R's `step`, forward
    selection never enters one, and backward selection goes on until it has left them.
    """
    design = np.asarray(design, dtype=np.float64)
    forced = np.zeros(design.shape[1], dtype=np.bool_) if forced is None else forced
    search = _Search(design, outcome, direction == "forward", forced, progress or Progress())
    model = search.first_model()
    steps = [Step(None, model.aic)]
    while move := search.best_move(model):
        column, model = move
        steps.append(Step(column, model.aic))
    selected = model.columns.copy()
    selected[selected] = model.fit.estimable
    return StepwiseFit(model.coefficients, selected, tuple(steps))


@dataclass(frozen=True, eq=False)
class _Search:
    design: FloatArray
    outcome: Outcome
    forward: bool
    forced: BoolArray
    progress: Progress

    def first_model(self) -> _Model:
        if self.forward:
            return self._fit(self.forced)
        # Of collinear columns the first is kept, so the forced ones go in front.
        order = np.argsort(~self.forced, kind="stable")
        estimable = np.empty(len(order), dtype=np.bool_)
        estimable[order] = fit_cox(self.design[:, order], self.outcome).estimable
        return self._fit(estimable)

    def best_move(self, model: _Model) -> tuple[int, _Model] | None:
        candidates = np.flatnonzero((model.columns != self.forward) & ~self.forced)
        lowest_aic = self._lowest_possible_aic(model)[candidates]
        best, move = np.inf if self._separates(model) else model.aic - _AIC_ROUNDING, None
        for rank in np.argsort(lowest_aic, kind="stable"):
            if lowest_aic[rank] >= best:
                break
            columns = model.columns.copy()
            columns[candidates[rank]] = self.forward
            trial = self._fit(columns, model.coefficients if model.fit.converged else None)
            if trial.aic < best and not (self.forward and self._separates(trial)):
                best, move = trial.aic - _AIC_ROUNDING, (int(candidates[rank]), trial)
        return move

    def _separates(self, model: _Model) -> bool:
        return bool((model.fit.diverging & ~self.forced[model.columns]).any())

    def _fit(self, columns: BoolArray, start: FloatArray | None = None) -> _Model:
        self.progress.check()
        fit = fit_cox(self.design[:, columns], self.outcome, start=None if start is None else start[columns])
        coefficients = np.zeros(len(columns))
        coefficients[columns] = fit.coefficients
        return _Model(columns, coefficients, fit)

    def _lowest_possible_aic(self, model: _Model) -> FloatArray:
        """For each column, a hopeful guess at the AIC after moving it."""
        trusted = self.outcome.events >= max(_FEW_EVENTS, _EVENTS_PER_TERM * model.columns.sum())
        if self.forward:
            gain = self._score_statistics(model) if trusted else np.full(len(model.columns), np.inf)
            return model.aic + _AIC_PER_TERM - _SCORE_DOUBT * gain - _DOUBT_MARGIN
        loss = self._wald_statistics(model) * trusted
        return model.aic - _AIC_PER_TERM + np.maximum(loss / _WALD_DOUBT - _DOUBT_MARGIN, 0)

    def _score_statistics(self, model: _Model) -> FloatArray:
        strata = moments_by_stratum(self.design, model.coefficients, self.outcome)
        score = np.sum([moments.residual.sum(axis=0) for moments in strata], axis=0)
        information = np.sum([moments.information() for moments in strata], axis=0)
        shared = information[model.columns]
        left = np.diag(information) - np.sum(shared * (model.fit.covariance @ shared), axis=0)
        return np.divide(score**2, left, out=np.zeros(len(left)), where=left > 1e-10 * np.diag(information))

    def _wald_statistics(self, model: _Model) -> FloatArray:
        variance = np.diag(model.fit.covariance)
        statistics = np.zeros(len(model.columns))
        statistics[model.columns] = model.fit.coefficients**2 / np.where(variance > 0, variance, np.inf)
        return statistics
