"""Outcomes that the clinical variables alone decide: the null data of the test of added value."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from prognet.arrays import BoolArray, FloatArray, IntArray
from prognet.cohort.model import Outcome
from prognet.discovery.training_pool import Patients
from prognet.discovery.unit_features import UnitFeatures, to_unit_length
from prognet.runtime.parallel import parallel_map
from prognet.survival.absolute_risk import baseline_hazard
from prognet.survival.cox import EventMoments, fit_cox

# A number's range is cut into pieces, between which the log hazard may jump with this prior SD.
_PATIENTS_PER_PIECE, _MOST_PIECES, _JUMP_SD = 20, 25, 0.5
_BLOCK = 512


class ClinicalNull:
    """The clinical Cox model, in which each number's effect may also jump, as age's may at the menopause.

    What a spline misses of a shape then stays in the null data, and omics gain nothing by mirroring it.
    `design` is patients by the model's columns, and `residuals` are the real martingale residuals.
    """

    def __init__(self, patients: Patients, layers: Sequence[UnitFeatures]) -> None:
        outcome, self.design = patients.outcome, _design(patients, layers)
        fit = fit_cox(self.design, outcome, ridge=np.ones(self.design.shape[1]))
        predictor = self.design @ fit.coefficients
        groups = [np.flatnonzero(outcome.strata == one) for one in np.unique(outcome.strata[outcome.event])]
        self._strata = [(rows, _Stratum.of(predictor[rows], outcome.take(rows))) for rows in groups]
        self.residuals = np.zeros(len(outcome), dtype=np.float32)
        for rows, stratum in self._strata:
            self.residuals[rows] = stratum.residuals(stratum.survived[None], stratum.event[None])[0]

    def draw(self, rng: np.random.Generator, count: int) -> FloatArray:
        """The martingale residuals of `count` outcomes, as rows, each under its own baseline hazard."""
        residuals = np.zeros((count, len(self.residuals)), dtype=np.float32)
        for rows, stratum in self._strata:
            residuals[:, rows] = stratum.residuals(*stratum.outcomes(rng, count))
        return residuals


def _design(patients: Patients, layers: Sequence[UnitFeatures]) -> FloatArray:
    """Scaled so that every coefficient has a standard normal prior."""
    coding, covariates = patients.coding, patients.covariates
    pieces = min(max(len(patients) // (_PATIENTS_PER_PIECE * max(len(coding.ranges), 1)), 1), _MOST_PIECES)
    blocks: list[FloatArray] = [coding.with_bends(covariates) @ coding.prior_root()]
    for name in coding.ranges:
        values = covariates[:, coding.variables.index(name)]
        blocks.append(_JUMP_SD * (values[:, None] >= _cuts(values, pieces, patients.rows, layers)))
    return np.hstack(blocks)


def _cuts(values: FloatArray, pieces: int, rows: IntArray, layers: Sequence[UnitFeatures]) -> FloatArray:
    """Where each of the equal pieces starts, and the place within it where the omics jump most.

    Genes that mirror a step know its place exactly, and would otherwise seem to add what a piece hides.
    """
    order = np.argsort(values, kind="stable")
    ordered, count = values[order], len(values)
    starts = np.unique(np.searchsorted(ordered, ordered[np.arange(pieces) * count // pieces]))
    sizes = np.diff(starts, append=count)

    def running_sums(block: FloatArray) -> FloatArray:
        block = block[:, rows[order]]
        means = np.add.reduceat(block, starts, axis=1) / sizes.astype(np.float32)
        sums = np.cumsum(to_unit_length(block - np.repeat(means, sizes, axis=1)), axis=1)
        return np.square(np.square(sums)).sum(axis=0)

    blocks = [one.values[at : at + _BLOCK] for one in layers for at in range(0, len(one.values), _BLOCK)]
    total = sum(parallel_map(running_sums, blocks), np.zeros(count))
    places = list(starts[1:])
    for start, size in zip(starts, sizes, strict=True):
        below = np.flatnonzero(np.diff(ordered[start : start + size])) + 1
        if len(below):
            places.append(start + below[np.argmax(total[start + below - 1] / (below * (size - below)) ** 2)])
    return ordered[places]


@dataclass(frozen=True, eq=False)
class _Stratum:
    """Time is counted in the real data's event times: a patient was at risk at the first `survived` of them.

    `hazard` is cumulative, from a count of 0. `censoring` is the cumulative hazard of leaving at each count,
    and `uncensored` how much of it each patient is known to have outlasted.
    """

    risk: FloatArray
    survived: IntArray
    event: BoolArray
    hazard: FloatArray
    censoring: FloatArray
    uncensored: FloatArray

    @classmethod
    def of(cls, predictor: FloatArray, outcome: Outcome) -> "_Stratum":
        predictor = predictor - predictor.mean()
        # Efron's steps, as Breslow's would draw too few events where many are tied.
        moments = EventMoments(np.empty((len(outcome), 0)), predictor, outcome)
        times, step = np.unique(moments.time, return_inverse=True)
        hazard = np.append(0.0, np.cumsum(np.bincount(step, moments.hazard)))
        survived = np.searchsorted(times, outcome.time, side="right")
        left, leaving = baseline_hazard(0 * predictor, replace(outcome, event=~outcome.event))
        before = np.append(0.0, leaving)[np.searchsorted(left, times)]
        uncensored = np.append(0.0, before)[survived]
        return cls(np.exp(predictor), survived, outcome.event, hazard, before, uncensored)

    def outcomes(self, rng: np.random.Generator, count: int) -> tuple[IntArray, BoolArray]:
        """A censored patient keeps their follow-up; the others' is drawn, given that it reached the event."""
        survived = np.tile(self.survived, (count, 1))
        further = self.uncensored[self.event] + rng.standard_exponential((count, self.event.sum()))
        survived[:, self.event] = np.searchsorted(self.censoring, further, side="right")
        needed = rng.standard_exponential(survived.shape) / self.risk
        event = needed < self.hazard[survived]
        survived[event] = np.searchsorted(self.hazard, needed[event], side="right")
        return survived, event

    def residuals(self, survived: IntArray, event: BoolArray) -> FloatArray:
        """For each row of outcomes, with Breslow's baseline."""
        shape = len(survived), len(self.hazard)
        cells = survived + shape[1] * np.arange(shape[0])[:, None]
        risks = np.tile(self.risk, shape[0])
        last_seen = np.bincount(cells.ravel(), risks, shape[0] * shape[1]).reshape(shape)
        events = np.bincount(cells[event], minlength=last_seen.size).reshape(shape)
        at_risk = np.cumsum(last_seen[:, ::-1], axis=1)[:, ::-1]
        steps = np.divide(events, at_risk, out=np.zeros(shape), where=events > 0)
        return event - self.risk * np.cumsum(steps, axis=1).ravel()[cells]
