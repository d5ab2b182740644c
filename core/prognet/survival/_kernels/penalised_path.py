"""Elastic-net Cox fits along falling penalties, for several subsets of the patients in step."""

import math

import numpy as np

from prognet.arrays import BoolArray, FloatArray
from prognet.cohort.model import Outcome
from prognet.runtime.compiled import kernel
from prognet.survival._kernels.cox import standardise
from prognet.survival._kernels.lanes import WIDTH, lane_array
from prognet.survival._kernels.penalised_fit import Problem, Workspace, likelihood, solve
from prognet.survival._kernels.risk_sets import END, ENTRY, FIRST_EVENT, OPENS_STRATUM, risk_sets

# Rows are padded to whole vectors, since a loop's scalar remainder costs as much as the rest of a short row.
_VECTOR = 32


def _padded(length: int) -> int:
    return -(-length // _VECTOR) * _VECTOR


def _as_numbers(lanes: np.ndarray) -> FloatArray:
    """The same memory as rows of plain numbers. Each starts on a cache line, so no vector straddles two."""
    return np.ndarray((len(lanes), lanes.shape[1] * WIDTH), np.float64, lanes)


def set_up(
    design: FloatArray, outcome: Outcome, subsets: BoolArray, alpha: float, scaled: bool, penalised: BoolArray
) -> tuple[Problem, Workspace, FloatArray]:
    """`subsets` is fits by patients. Also returns what turns the kernels' coefficients into the design's."""
    order, steps = risk_sets(outcome, len(design))
    count, fits, rows = design.shape[1], len(subsets), _padded(len(order))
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
    scale = np.zeros(count)
    standardise(np.array(design, dtype=np.float64, order="C"), order, problem.columns, scale)
    problem.included[:, : len(order)] = subsets[:, order]
    _count_events(problem, steps)
    _weigh_penalties(problem, scale, alpha, scaled, penalised * (count / max(np.count_nonzero(penalised), 1)))
    return problem, _workspace(count, rows, len(steps)), scale


def _workspace(count: int, rows: int, event_times: int) -> Workspace:
    stacked = _as_numbers(lane_array(count + 2, _padded(rows + event_times) // WIDTH))
    lanes = lane_array(2, rows // WIDTH)
    predictor, risk = _as_numbers(lanes)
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


@kernel
def _count_events(problem: Problem, steps: np.ndarray) -> None:
    for s in range(len(steps)):
        if steps[s, OPENS_STRATUM]:
            problem.continues[steps[s, ENTRY]] = 0.0
        for i in range(steps[s, FIRST_EVENT], steps[s, END]):
            problem.event[i] = 1.0
            for fit in range(len(problem.included)):
                problem.events[fit, s] += problem.included[fit, i]


@kernel
def _weigh_penalties(
    problem: Problem, scale: np.ndarray, alpha: float, scaled: bool, factor: np.ndarray
) -> None:
    """All fits share the columns, so each one's own size and standardisation go into its penalties."""
    columns, included = problem.columns, problem.included
    for fit in range(len(included)):
        for j in range(len(columns)):
            patients = total = squares = 0.0
            for i in range(included.shape[1]):
                patients += included[fit, i]
                total += included[fit, i] * columns[j, i]
                squares += included[fit, i] * columns[j, i] * columns[j, i]
            variance = (squares - total * total / patients) / patients
            if variance > 1e-12:
                unit = math.sqrt(variance) if scaled else scale[j]
                problem.size[fit, j] = patients * factor[j] * unit
                problem.lasso[fit, j] = problem.size[fit, j] * alpha
                problem.ridge[fit, j] = problem.size[fit, j] * (1.0 - alpha) * unit
            else:
                problem.lasso[fit, j] = math.inf


@kernel
def follow(
    problem: Problem,
    first_fit: int,
    penalties: np.ndarray,
    tolerance: float,
    clear_rise: float,
    latest: np.ndarray,
    held_out: np.ndarray,
    start: int,
    stop: int,
    work: Workspace,
) -> int:
    """Do tasks `start` to `stop`, each one fit at one penalty, and return the next, or minus the number of
    penalties done once the held-out deviance has risen `clear_rise` above its minimum.

    `latest` keeps each fit's last two solutions (fits by 2 by columns), the newest first. `held_out` sums
    over fits what their left-out patients add to -2 log likelihood (Verweij and van Houwelingen).
    """
    fits, everyone = len(latest), len(problem.included) - 1
    for task in range(start, stop):
        step, slot = task // fits, task % fits
        beta, before = latest[slot, 0], latest[slot, 1]
        # The path is nearly straight in log(penalty), so going on as before is a close first guess.
        ahead = 0.0
        if step > 1 and penalties[step - 1] < penalties[step - 2]:
            ahead = math.log(penalties[step] / penalties[step - 1])
            ahead = min(ahead / math.log(penalties[step - 1] / penalties[step - 2]), 1.0)
        for j in range(len(beta)):
            guess = beta[j] + ahead * (beta[j] - before[j])
            before[j] = beta[j]
            beta[j] = guess if guess * beta[j] > 0.0 else 0.0
        trained = solve(problem, first_fit + slot, penalties[step], tolerance, beta, work)
        held_out[step] += 2.0 * (trained - likelihood(problem, everyone, work))
        if slot == fits - 1:
            for earlier in range(step):
                if held_out[step] > held_out[earlier] + clear_rise:
                    return -(step + 1)
    return stop
