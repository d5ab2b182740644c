"""The signature within subgroups of the patients, and a signature of each subgroup's own."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from prognet.arrays import BoolArray, FloatArray, IntArray
from prognet.cohort.model import Outcome
from prognet.discovery.module_index import index_modules
from prognet.discovery.pool import pool_cohorts
from prognet.discovery.space import SearchSpace, map_network
from prognet.errors import InputError
from prognet.evidence.cross_validation import plain_repeat
from prognet.evidence.transfer import Fitted, score_cohort
from prognet.evidence.validation import c_estimate, per_sd
from prognet.runtime.parallel import parallel_map
from prognet.runtime.progress import Progress
from prognet.signature.learning import learn
from prognet.study.explore.populations import Population, signature_scores, whole_populations
from prognet.study.further.columns import Variable, usual_columns, variable
from prognet.study.further.samples import stage
from prognet.study.readiness import EVENTS_PER_FOLD
from prognet.study.result import StudyResult
from prognet.study.sections import Basis
from prognet.study.tables.frames import estimate_columns
from prognet.survival.cox import fit_cox
from prognet.survival.estimate import FEWEST_EVENTS, bare, out_of_fold
from prognet.survival.hazard_ratios import hazard_ratios

EVERYONE = "All patients"
EVENTS_FOR_A_VALUE = 5
_USUAL_COLUMNS, _USUAL_FOR_MODELS = 5, 3


def _variables(result: StudyResult, most: int, *, in_training: bool = False) -> list[Variable]:
    """The chosen columns, or else the first of the usual ones that divide the patients."""
    if chosen := result.settings.analysis.further.subgroup_columns:
        return [variable(result.cohorts, name).in_groups() for name in chosen]
    populations = whole_populations(result)[: 1 if in_training else None]
    usual = (variable(result.cohorts, name).in_groups() for name in usual_columns(result))
    dividing = [one for one in usual if any(len(_levels(one.codes(p))) > 1 for p in populations)]
    if not dividing:
        raise InputError("No clinical column divides these patients into subgroups.")
    return dividing[:most]


def _levels(codes: IntArray) -> IntArray:
    return np.unique(codes[codes >= 0])


def _row(
    population: Population, basis: Basis, column: str, subgroup: str, score: FloatArray, members: BoolArray
) -> dict:
    """Out-of-fold scores are not independent: their hazard ratio has a wider interval, and their C none."""
    outcome, ratio, c_index = population.outcome.take(members), None, None
    if outcome.events >= EVENTS_FOR_A_VALUE and score[members].any():
        ratio = hazard_ratios(score[members, None], outcome)[0]
        c_index = c_estimate(score[members], outcome)
        if basis == "held out":
            ratio, c_index = ratio and out_of_fold(ratio), bare(c_index)
    return (
        {"cohort": population.name, "basis": basis, "column": column, "subgroup": subgroup}
        | {"patients": len(outcome), "events": outcome.events}
        | estimate_columns("hazard_ratio", ratio, tested=True)
        | estimate_columns("c_index", c_index)
    )


def subgroups(result: StudyResult, progress: Progress) -> pd.DataFrame:
    """Hazard ratios are per SD of the whole cohort's scores, so that subgroups can be compared."""
    rows = []
    with stage(progress, "subgroups"):
        variables = _variables(result, _USUAL_COLUMNS)
        for population in whole_populations(result):
            scores, basis = signature_scores(result, population)
            if scores is None:
                continue
            score, scored = per_sd(scores.values, population.outcome), np.isfinite(scores.values)
            rows.append(_row(population, basis, "", EVERYONE, score, scored))
            for one in variables:
                progress.check()
                codes = np.where(scored, one.codes(population), -1)
                if len(_levels(codes)) < 2:
                    continue
                p_value = (
                    _interaction_p(score, codes, population.outcome) if basis == "validation" else np.nan
                )
                rows += [
                    _row(population, basis, one.name, one.levels[level], score, codes == level)
                    | {"interaction_p": p_value}
                    for level in _levels(codes)
                ]
    if not rows:
        raise InputError("The signature gives every patient the same score.")
    return pd.DataFrame(rows)


def _interaction_p(score: FloatArray, codes: IntArray, outcome: Outcome) -> float:
    """The likelihood-ratio test that the score's effect is the same in all subgroups with enough events."""
    levels = [level for level in _levels(codes) if outcome.event[codes == level].sum() >= FEWEST_EVENTS]
    if len(levels) < 2:
        return np.nan
    rows = np.isin(codes, levels)
    strata = np.unique(outcome.strata[rows] * (codes.max() + 1) + codes[rows], return_inverse=True)[1]
    within = Outcome.of(outcome.time[rows], outcome.event[rows], strata)
    common = fit_cox(score[rows, None], within)
    separate = fit_cox(score[rows, None] * (codes[rows, None] == levels), within)
    freedom = separate.estimable.sum() - 1
    gain = max(separate.log_likelihood - common.log_likelihood, 0.0)
    return float(chdtrc(freedom, 2 * gain)) if freedom > 0 else np.nan


def subgroup_models(result: StudyResult, progress: Progress) -> pd.DataFrame:
    """Hazard ratios are per SD within the subgroup. One with too few events for the folds gets no model."""
    settings, (training, *others) = result.settings.analysis, whole_populations(result)
    needed = EVENTS_PER_FOLD * settings.folds
    groups = [
        (one, level)
        for one in _variables(result, _USUAL_FOR_MODELS, in_training=True)
        for level in _levels(one.codes(training))
        if training.outcome.event[one.codes(training) == level].sum() >= needed
    ]
    if not groups:
        raise InputError(f"No subgroup of the training patients has the {needed} events that a model takes.")
    with stage(progress, "subgroup_models", len(groups)):
        pool = pool_cohorts(result.training, settings.covariates)
        networks = [
            map_network(pool, network, result.betas[network.name], progress) for network in result.networks
        ]
        whole = SearchSpace(pool, settings, index_modules(pool, result.collections), networks)

        def own_model(group: tuple[Variable, int]) -> list[dict]:
            one, level = group
            members = one.codes(training) == level
            space = replace(whole, pool=replace(pool, patients=pool.patients.take(members)))
            held_out = np.zeros(len(members))
            for prediction in plain_repeat(space, space.pool.patients, 0, progress):
                held_out[space.pool.patients.rows[prediction.rows]] = prediction.signature.values
            judged: list[tuple[Population, Basis, FloatArray]] = [(training, "held out", held_out)]
            judged += [
                (population, "validation", _validation_scores(space, population, progress))
                for population in others
                if (one.codes(population) == level).any()
            ]
            rows = []
            for population, basis, score in judged:
                members = one.codes(population) == level
                score[members] = per_sd(score[members], population.outcome.take(members))
                rows.append(_row(population, basis, one.name, one.levels[level], score, members))
            return rows

        table = pd.DataFrame(row for rows in parallel_map(own_model, groups, progress) for row in rows)
    return table.sort_values("basis", kind="stable", ignore_index=True)


def _validation_scores(space: SearchSpace, population: Population, progress: Progress) -> FloatArray:
    """Whole cohorts are scored, as a subgroup may be too small to be standardised on its own."""
    discovery, model = learn(space, space.pool.patients, progress)
    fitted = Fitted(space, discovery.weighing, discovery.candidates, model)
    return np.concatenate(
        [score_cohort(fitted, c, progress).refitted.score.values for c in population.cohorts]
    )
