"""Elastic-net Cox fits (Breslow ties) along falling penalties, by Newton steps solved by coordinate descent.

Patients are in the order of `risk_sets`, and columns are rows here. The information is X'WX - M'DM, where W
holds the patients' expected events, M the columns' means over each risk set and D its events. Appending M
to X makes that one weighted sum of squares, so coordinate descent works on the exact Hessian without
forming it, and one or two steps reach the optimum.
"""

import math
from typing import NamedTuple

import numpy as np

from prognet.runtime.compiled import kernel

LARGEST_PREDICTOR = 300.0
MAX_ITERATIONS = 60
MAX_SWEEPS = 300
# A Newton step need only be solved until coordinates move by this share of the first gradient.
STEP_ACCURACY = 0.01


class Problem(NamedTuple):
    """The data, and several fits to subsets of them. Rows are padded with patients that no fit includes."""

    columns: np.ndarray
    event: np.ndarray
    continues: np.ndarray  # 0 where a stratum's risk set starts, else 1
    last: np.ndarray  # by event time: the last patient of its risk set
    included: np.ndarray  # fits by patients, 0 or 1; the last fit has all patients
    events: np.ndarray  # fits by event times
    size: np.ndarray  # fits by columns: the lasso's weight on a coefficient at alpha 1; 0 if it has none
    lasso: np.ndarray  # the same at the alpha in use, per unit of penalty; infinite for a constant column
    ridge: np.ndarray


class Workspace(NamedTuple):
    predictor: np.ndarray
    risk: np.ndarray
    lanes: np.ndarray  # the two above once more, as rows of `Lanes`
    own_risk: np.ndarray  # 0 for patients outside the fit
    running: np.ndarray
    residual: np.ndarray
    inverse: np.ndarray  # by event time: 1 / the risk set's total risk
    gradient: np.ndarray
    start: np.ndarray
    curvature: np.ndarray
    active: np.ndarray
    stacked: np.ndarray  # X and M of the active columns
    weight: np.ndarray  # W and -D
    moved: np.ndarray  # the step's effect on the stacked rows, times their weight


@kernel
def _predict(problem: Problem, beta: np.ndarray, work: Workspace) -> None:
    columns, predictor, lanes = problem.columns, work.predictor, work.lanes
    for i in range(len(predictor)):
        predictor[i] = 0.0
    for j in range(len(beta)):
        coefficient = beta[j]
        if coefficient != 0.0:
            for i in range(len(predictor)):
                predictor[i] += coefficient * columns[j, i]
    for i in range(len(predictor)):
        predictor[i] = min(max(predictor[i], -LARGEST_PREDICTOR), LARGEST_PREDICTOR)
    for block in range(lanes.shape[1]):
        lanes[1, block] = math.exp(lanes[0, block])


@kernel
def likelihood(problem: Problem, fit: int, work: Workspace) -> float:
    """The log partial likelihood of one fit's patients, at the coefficients last tried."""
    included, running = problem.included, work.running
    total = at_risk = 0.0
    for i in range(len(running)):
        at_risk = at_risk * problem.continues[i] + included[fit, i] * work.risk[i]
        running[i] = at_risk
    for i in range(len(running)):
        total += included[fit, i] * problem.event[i] * work.predictor[i]
    for s in range(len(problem.last)):
        work.inverse[s] = 0.0
        if problem.events[fit, s] > 0.0:
            work.inverse[s] = 1.0 / running[problem.last[s]]
            total += problem.events[fit, s] * math.log(work.inverse[s])
    return total


@kernel
def _differentiate(problem: Problem, fit: int, work: Workspace) -> None:
    columns, running, residual, weight = problem.columns, work.running, work.residual, work.weight
    patients = len(running)
    for i in range(patients):
        running[i] = 0.0
    for s in range(len(problem.last)):
        running[problem.last[s]] = problem.events[fit, s] * work.inverse[s]
        weight[patients + s] = -problem.events[fit, s]
    hazard = 0.0
    for i in range(patients - 1, -1, -1):
        running[i] += hazard
        hazard = running[i] * problem.continues[i]
    for i in range(patients):
        work.own_risk[i] = work.risk[i] * problem.included[fit, i]
        weight[i] = work.own_risk[i] * running[i]
        residual[i] = problem.included[fit, i] * problem.event[i] - weight[i]
    for j in range(len(columns)):
        total = 0.0
        for i in range(patients):
            total += columns[j, i] * residual[i]
        work.gradient[j] = total


@kernel
def _stack(problem: Problem, count: int, work: Workspace) -> None:
    columns, stacked, running = problem.columns, work.stacked, work.running
    patients = len(running)
    for slot in range(count):
        j = work.active[slot]
        for i in range(patients):
            stacked[slot, i] = columns[j, i]
        total = 0.0
        for i in range(patients):
            total = total * problem.continues[i] + work.own_risk[i] * columns[j, i]
            running[i] = total
        for s in range(len(problem.last)):
            stacked[slot, patients + s] = running[problem.last[s]] * work.inverse[s]
        curvature = 0.0
        for i in range(len(work.weight)):
            curvature += work.weight[i] * stacked[slot, i] * stacked[slot, i]
        work.curvature[slot] = max(curvature, 1e-9)


@kernel
def _descend(
    problem: Problem, fit: int, penalty: float, count: int, enough: float, beta: np.ndarray, work: Workspace
) -> None:
    stacked, weight, moved = work.stacked, work.weight, work.moved
    for i in range(len(moved)):
        moved[i] = 0.0
    for _ in range(MAX_SWEEPS):
        largest = 0.0
        for slot in range(count):
            j = work.active[slot]
            curvature = work.curvature[slot]
            pull = work.gradient[j] + curvature * beta[j]
            for i in range(len(moved)):
                pull -= stacked[slot, i] * moved[i]
            stiffness = curvature + penalty * problem.ridge[fit, j]
            updated = math.copysign(max(abs(pull) - penalty * problem.lasso[fit, j], 0.0), pull) / stiffness
            change = updated - beta[j]
            if change != 0.0:
                beta[j] = updated
                largest = max(largest, abs(change) * stiffness)
                for i in range(len(moved)):
                    moved[i] += change * weight[i] * stacked[slot, i]
        if largest <= enough:
            break


@kernel
def solve(
    problem: Problem, fit: int, penalty: float, tolerance: float, beta: np.ndarray, work: Workspace
) -> float:
    """Improve `beta` until no optimality condition is off by `tolerance`; return its log likelihood.

    `work` is left with the predictor, the risks and the gradient at `beta`.
    """
    best, reached = math.inf, 0.0
    for iteration in range(MAX_ITERATIONS):
        _predict(problem, beta, work)
        reached = likelihood(problem, fit, work)
        cost = -reached
        for j in range(len(beta)):
            if beta[j] != 0.0:
                size = abs(beta[j])
                cost += penalty * size * (problem.lasso[fit, j] + 0.5 * size * problem.ridge[fit, j])
        if cost > best + 1e-12 * (1.0 + best) and iteration < MAX_ITERATIONS - 1:
            for j in range(len(beta)):
                beta[j] = 0.5 * (beta[j] + work.start[j])
            continue
        best = cost
        _differentiate(problem, fit, work)
        count, worst = 0, 0.0
        for j in range(len(beta)):
            work.start[j] = beta[j]
            slope = work.gradient[j] - penalty * problem.ridge[fit, j] * beta[j]
            threshold = penalty * problem.lasso[fit, j]
            off = abs(slope - math.copysign(threshold, beta[j])) if beta[j] != 0.0 else abs(slope) - threshold
            if beta[j] != 0.0 or off > 0.0:
                work.active[count] = j
                count += 1
                worst = max(worst, off)
        if worst <= tolerance or iteration == MAX_ITERATIONS - 1:
            break
        _stack(problem, count, work)
        _descend(problem, fit, penalty, count, max(STEP_ACCURACY * worst, 0.5 * tolerance), beta, work)
    return reached


@kernel
def weigh_penalties(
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
