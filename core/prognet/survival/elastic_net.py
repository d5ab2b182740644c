"""Cox models with the elastic-net penalty, on glmnet's scale (Simon 2011; Breslow ties; strata honoured).

A fit minimises -log likelihood / patients + penalty * (alpha |b| + (1 - alpha) b^2 / 2), summed over the
penalised columns: alpha 1 is the lasso and 0 is ridge. Coefficients are log hazard ratios per unit of the
design's columns, which must be complete. A constant column gets 0.
"""

import math
from dataclasses import dataclass

import numpy as np

from prognet.arrays import BoolArray, FloatArray, IntArray
from prognet.cohort.model import Outcome
from prognet.runtime.lanes import WIDTH, as_numbers, lane_array
from prognet.runtime.progress import Progress
from prognet.survival._kernels.cox import standardise as standardise_columns
from prognet.survival._kernels.elastic_net import Problem, Workspace, follow, solve, weigh_penalties
from prognet.survival._kernels.risk_sets import END, ENTRY, OPENS_STRATUM, risk_sets

_PATH = np.linspace(0.0, 1.0, 100)
# Ridge has no penalty that empties the model, so its path starts where this alpha's would.
_SMALLEST_ALPHA = 1e-3
_EMPTYING_PENALTY = 1e100
# The largest gradient left, per event and SD: about the error of a standardised coefficient.
_FOLD_TOLERANCE = 1e-4
_FINAL_TOLERANCE = 1e-7
# Held-out deviance this far above its minimum hardly ever comes down again.
_CLEAR_RISE = 7.0
# On its way to the chosen penalty, the fit to all patients needs only a few as stepping stones.
_STRIDE = 5
# Entries of the design that one kernel call may visit, so that a request to cancel is seen in time.
_ENTRIES_PER_CALL = 5_000_000
# Rows are padded to whole vectors, since a loop's scalar remainder costs as much as the rest of a short row.
_VECTOR = 32


@dataclass(frozen=True, eq=False)
class ElasticNetFit:
    """The fit to all patients at `penalty`, the one of `penalties` with the lowest held-out `deviance`.

    The deviance is per event, as in cv.glmnet.
    """

    coefficients: FloatArray
    penalty: float
    penalties: FloatArray
    deviance: FloatArray


def cross_validated_elastic_net(
    design: FloatArray,
    outcome: Outcome,
    folds: IntArray,
    *,
    alpha: float,
    standardise: bool = True,
    unpenalised: BoolArray | None = None,
    progress: Progress | None = None,
) -> ElasticNetFit:
    """cv.glmnet's lambda.min, with each of `folds` (numbered from 0) standardised on its own training part.

    `standardise` penalises per SD of a column. A fold without events is not tested on. The path ends once
    the held-out deviance has clearly passed its minimum: the smallest penalties, which overfit, cost far
    more than all the others.
    """
    tested = np.bincount(folds[outcome.event]).nonzero()[0].tolist()
    count = len(tested)
    fits = _Fits(design, outcome, folds != np.array([*tested, -1])[:, None], alpha, standardise, unpenalised)
    penalties = fits.usual_penalties()
    held_out, _ = fits.follow(0, count, penalties, _CLEAR_RISE, progress)
    best = int(held_out.argmin())
    stepping_stones = penalties[best % _STRIDE : best + 1 : _STRIDE].copy()
    _, (beta,) = fits.follow(count, 1, stepping_stones, math.inf, progress)
    deviance = (held_out + 2 * fits.saturated_gain()) / max(fits.events, 1)
    penalty = float(penalties[best])
    return ElasticNetFit(fits.refine(beta, penalty), penalty, penalties[: len(deviance)], deviance)


class _Fits:
    """Fits to `subsets` (fits by patients) of one design. The last subset holds every patient."""

    def __init__(
        self,
        design: FloatArray,
        outcome: Outcome,
        subsets: BoolArray,
        alpha: float,
        standardise: bool,
        unpenalised: BoolArray | None,
    ) -> None:
        if not 0 <= alpha <= 1:
            raise ValueError(f"alpha is {alpha}, but must be from 0 to 1.")
        if not np.isfinite(design).all():
            raise ValueError("The design of a penalised fit must be complete.")
        order, steps = risk_sets(outcome, len(design))
        count, rows = design.shape[1], _padded(len(order))
        self._problem = _problem(outcome.event[order], subsets[:, order], steps, count)
        self._work = _workspace(count, rows, len(steps))
        self._scale = np.zeros(count)  # turns the kernels' coefficients into the design's
        standardise_columns(
            np.array(design, np.float64, order="C"), order, self._problem.columns, self._scale
        )
        penalised = np.ones(count, dtype=np.bool_) if unpenalised is None else ~unpenalised
        factor = penalised * (count / max(np.count_nonzero(penalised), 1))
        weigh_penalties(self._problem, self._scale, float(alpha), standardise, factor)
        self._everyone, self.events = len(subsets) - 1, outcome.events
        self._smallest_share = 1e-2 if len(design) < design.shape[1] else 1e-4
        self._alpha = alpha

    def refine(self, beta: FloatArray, penalty: float) -> FloatArray:
        """Move `beta` to the optimum for all patients, and return that in the design's units."""
        solve(self._problem, self._everyone, penalty, _FINAL_TOLERANCE * self.events, beta, self._work)
        # A column on the point of entering must not count as selected for its rounding error.
        negligible = 10 * _FINAL_TOLERANCE if self._alpha else 0.0
        return np.where(np.abs(beta) > negligible, beta * self._scale, 0.0)

    def usual_penalties(self) -> FloatArray:
        """Log-spaced, down from the smallest that keeps every penalised column out."""
        self.refine(np.zeros(len(self._scale)), _EMPTYING_PENALTY)
        size = self._problem.size[-1]
        pull = np.abs(self._work.gradient[size > 0]) / size[size > 0]
        largest = max(pull.max(initial=0.0), 1e-100) / max(self._alpha, _SMALLEST_ALPHA)
        return largest * self._smallest_share**_PATH

    def follow(
        self, first: int, count: int, penalties: FloatArray, clear_rise: float, progress: Progress | None
    ) -> tuple[FloatArray, FloatArray]:
        """The held-out -2 log likelihood of `count` fits by penalty reached, and their last solutions."""
        latest, held_out = np.zeros((count, 2, len(self._scale))), np.zeros(len(penalties))
        tasks, batch = count * len(penalties), _ENTRIES_PER_CALL // (self._problem.columns.size + 1) + 1
        settings = self._problem, first, penalties, _FOLD_TOLERANCE * self.events, clear_rise
        done = 0
        while 0 <= done < tasks:
            if progress:
                progress.check()
            done = follow(*settings, latest, held_out, done, min(done + batch, tasks), self._work)
        return held_out[: -done if done < 0 else None], latest[:, 0]

    def saturated_gain(self) -> float:
        """What the folds' left-out patients add to the saturated log likelihood; 0 without tied events."""
        events = self._problem.events
        tied = (events * np.log(np.maximum(events, 1))).sum(axis=1)
        return float(tied.sum() - len(tied) * tied[-1])


def _padded(length: int) -> int:
    return -(-length // _VECTOR) * _VECTOR


def _problem(event: BoolArray, subsets: BoolArray, steps: IntArray, count: int) -> Problem:
    """For patients in the order of `risk_sets`. The `count` columns and their penalties are still 0."""
    (fits, patients), rows = subsets.shape, _padded(len(event))
    problem = Problem(
        columns=np.zeros((count, rows)),
        event=np.zeros(rows),
        continues=np.ones(rows),
        last=(steps[:, END] - 1).astype(np.uint64),
        included=np.zeros((fits, rows)),
        events=np.zeros((fits, len(steps))),
        size=np.zeros((fits, count)),
        lasso=np.zeros((fits, count)),
        ridge=np.zeros((fits, count)),
    )
    problem.event[:patients], problem.included[:, :patients] = event, subsets
    problem.continues[steps[steps[:, OPENS_STRATUM] > 0, ENTRY]] = 0.0
    problem.events[:] = np.diff(np.cumsum(subsets & event, axis=1)[:, problem.last], prepend=0)
    return problem


def _workspace(count: int, rows: int, event_times: int) -> Workspace:
    stacked = as_numbers(lane_array(count + 2, _padded(rows + event_times) // WIDTH))
    lanes = lane_array(2, rows // WIDTH)
    predictor, risk = as_numbers(lanes)
    return Workspace(
        predictor=predictor,
        risk=risk,
        lanes=lanes,
        own_risk=np.zeros(rows),
        running=np.zeros(rows),
        residual=np.zeros(rows),
        inverse=np.zeros(event_times),
        gradient=np.zeros(count),
        start=np.zeros(count),
        curvature=np.zeros(count),
        active=np.zeros(count, dtype=np.uint64),
        stacked=stacked[2:],
        weight=stacked[0],
        moved=stacked[1],
    )
