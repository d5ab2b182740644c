"""A signature of each subgroup's own (Haider 2018)."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from prognet.analyses.analysis import Analysis, after_haider
from prognet.analyses.exhibits import Entry, Table
from prognet.analyses.further import subgroups
from prognet.analyses.further.common.variables import Variable, levels_among
from prognet.arrays import FloatArray
from prognet.discovery.search_space import SearchSpace, index_modules, map_network
from prognet.discovery.training_pool import pool_cohorts
from prognet.errors import InputError
from prognet.evidence.cross_validation import EVENTS_PER_FOLD, plain_repeat
from prognet.evidence.unseen_patients import Fitted, score_cohort
from prognet.evidence.validation import per_sd
from prognet.figures.charts import Basis
from prognet.results.model import StudyResult
from prognet.results.populations import Population, whole_populations
from prognet.runtime.parallel import parallel_map
from prognet.runtime.progress import Progress
from prognet.signature.learning import learn

_USUAL_COLUMNS = 3


def _run(result: StudyResult, progress: Progress) -> pd.DataFrame:
    """Hazard ratios are per SD within the subgroup. One with too few events for the folds gets no model."""
    settings, (training, *others) = result.settings.analysis, whole_populations(result)
    needed = EVENTS_PER_FOLD * settings.folds
    groups = [
        (one, level)
        for one in subgroups.dividing_variables(result, _USUAL_COLUMNS, in_training=True)
        for level in levels_among(one.codes(training))
        if training.outcome.event[one.codes(training) == level].sum() >= needed
    ]
    if not groups:
        raise InputError(f"No subgroup of the training patients has the {needed} events that a model takes.")
    with ANALYSIS.stage(progress, len(groups)):
        pool = pool_cohorts(result.training, settings.covariates)
        networks = [map_network(pool, one, result.betas[one.name], progress) for one in result.networks]
        whole = SearchSpace(pool, settings, index_modules(pool, result.collections), networks)

        def own_model(group: tuple[Variable, int]) -> list[dict]:
            one, level = group
            label = one.levels[level]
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
                rows.append(subgroups.table_row(population, basis, one.name, label, score, members))
            return rows

        table = pd.DataFrame(row for rows in parallel_map(own_model, groups, progress) for row in rows)
    return table.sort_values("basis", kind="stable", ignore_index=True)


def _validation_scores(space: SearchSpace, population: Population, progress: Progress) -> FloatArray:
    """Whole cohorts are scored, as a subgroup may be too small to be standardised on its own."""
    discovery, model = learn(space, space.pool.patients, progress)
    fitted = Fitted(space, discovery.weighing, discovery.candidates, model)
    scored = (score_cohort(fitted, cohort, progress) for cohort in population.cohorts)
    return np.concatenate([part.refitted.score.values for part in scored])


def _tables(result: StudyResult, table: pd.DataFrame) -> Iterator[Table]:
    yield Table("subgroup_models", ANALYSIS.title, table, "Hazard ratios are per SD within the subgroup.")


def _figures(result: StudyResult, table: pd.DataFrame) -> Iterator[Entry]:
    caption = "The hazard ratio, per SD, of a signature that was discovered within that subgroup alone."
    return subgroups.forests("subgroup_models", ANALYSIS.title, caption, table)


ANALYSIS = Analysis(
    name="subgroup_models",
    title="A model for each subgroup",
    description="Redoes the whole discovery within each subgroup, and judges it on held-out and validation "
    "patients.",
    paper="Haider 2018, figure 4c",
    run=_run,
    tables=_tables,
    figures=_figures,
    methods=lambda *_: (
        "The whole discovery, with one repeat of the cross-validation, was redone within each subgroup."
    ),
    options=subgroups.SubgroupOptions,
    order=14,
    asked=after_haider,
    slow=True,
    follows_signature=True,
)
