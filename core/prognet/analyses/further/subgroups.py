"""The signature within subgroups of the patients (Haider 2018)."""

from collections.abc import Iterator
from functools import partial
from typing import Annotated

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from prognet.analyses.analysis import Analysis, has_signature
from prognet.analyses.exhibits import PATIENTS, Entry, Table, estimate_columns, estimate_in
from prognet.analyses.further.common.variables import Variable, levels_among, usual_columns, variable
from prognet.arrays import BoolArray, FloatArray, IntArray
from prognet.cohort.model import Outcome
from prognet.errors import InputError
from prognet.evidence.validation import c_estimate, per_sd
from prognet.figures.charts import Basis, ForestChart, ForestRow
from prognet.figures.formatting import estimate_text, number_text, p_text
from prognet.figures.glossary import explain
from prognet.figures.marks import Axis
from prognet.results.model import StudyResult
from prognet.results.populations import Population, signature_scores, whole_populations
from prognet.runtime.progress import Progress
from prognet.settings.base import setting
from prognet.settings.further import Holds, Options
from prognet.survival.cox import fit_cox, hazard_ratios
from prognet.survival.estimate import FEWEST_EVENTS, bare, out_of_fold
from prognet.wording import slug

_EVERYONE = "All patients"
_EVENTS_FOR_A_VALUE = 5
_USUAL_COLUMNS = 5


class SubgroupOptions(Options):
    subgroup_columns: Annotated[tuple[str, ...], Holds.COLUMNS] = setting(
        (),
        "Subgroups",
        "Columns that define subgroups; numbers are cut at the median. By default the main ones.",
    )


def _run(result: StudyResult, progress: Progress) -> pd.DataFrame:
    """Hazard ratios are per SD of the whole cohort's scores, so that subgroups can be compared."""
    rows = []
    with ANALYSIS.stage(progress):
        variables = dividing_variables(result, _USUAL_COLUMNS)
        for population in whole_populations(result):
            scores, basis = signature_scores(result, population)
            if scores is None:
                continue
            score, scored = per_sd(scores.values, population.outcome), np.isfinite(scores.values)
            rows.append(table_row(population, basis, "", _EVERYONE, score, scored))
            for one in variables:
                progress.check()
                codes = np.where(scored, one.codes(population), -1)
                if len(levels_among(codes)) < 2:
                    continue
                tested = basis == "validation"
                p_value = _interaction_p(score, codes, population.outcome) if tested else np.nan
                rows += [
                    table_row(population, basis, one.name, one.levels[level], score, codes == level)
                    | {"interaction_p": p_value}
                    for level in levels_among(codes)
                ]
    if not rows:
        raise InputError("The signature gives every patient the same score.")
    return pd.DataFrame(rows)


def dividing_variables(result: StudyResult, most: int, *, in_training: bool = False) -> list[Variable]:
    """The chosen columns, or else the first of the usual ones that divide the patients."""
    if chosen := SubgroupOptions.of(result.settings.analysis.further).subgroup_columns:
        return [variable(result.cohorts, name).in_groups() for name in chosen]
    populations = whole_populations(result)[: 1 if in_training else None]
    usual = (variable(result.cohorts, name).in_groups() for name in usual_columns(result))
    dividing = [one for one in usual if any(len(levels_among(one.codes(p))) > 1 for p in populations)]
    if not dividing:
        raise InputError("No clinical column divides these patients into subgroups.")
    return dividing[:most]


def table_row(
    population: Population, basis: Basis, column: str, subgroup: str, score: FloatArray, members: BoolArray
) -> dict:
    """Out-of-fold scores are not independent: their hazard ratio has a wider interval, and their C none."""
    outcome, ratio, c_index = population.outcome.take(members), None, None
    if outcome.events >= _EVENTS_FOR_A_VALUE and score[members].any():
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


def _interaction_p(score: FloatArray, codes: IntArray, outcome: Outcome) -> float:
    """The likelihood-ratio test that the score's effect is the same in all subgroups with enough events."""
    levels = [level for level in levels_among(codes) if outcome.event[codes == level].sum() >= FEWEST_EVENTS]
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


def _figures(result: StudyResult, table: pd.DataFrame) -> Iterator[Entry]:
    caption = "The signature’s hazard ratio, per SD of the whole cohort’s scores, within each subgroup."
    return forests("subgroups", "Signature in subgroups", caption, table)


def forests(name: str, title: str, caption: str, table: pd.DataFrame) -> Iterator[Entry]:
    for basis, rows in table.groupby("basis", sort=False):
        if rows["hazard_ratio"].notna().any():
            build = partial(_forest, rows, title, caption)
            yield Entry(f"{name}_{slug(str(basis))}", f"{title} ({basis})", build, table=name)


def _forest(table: pd.DataFrame, title: str, caption: str) -> ForestChart:
    basis = table["basis"].iloc[0]
    shown = 4 if basis == "validation" else 3
    rows = []
    for column, part in table.groupby("column", sort=False):
        records = part.to_dict("records")
        if column:
            p_value = records[0].get("interaction_p", np.nan)
            test = () if np.isnan(p_value) else ("", "", "Interaction", p_text(p_value))
            rows.append(ForestRow(str(column), cells=test, heading=True))
        for record in records:
            ratio = estimate_in(record, "hazard_ratio")
            counts = f"{record['events']}/{record['patients']}"
            cells = counts, number_text(record["c_index"]), estimate_text(ratio), p_text(ratio.p_value)
            rows.append(ForestRow(record["subgroup"], ratio, cells[:shown], summary=not column))
    widened = (
        " These are the first repeat’s out-of-fold scores, which are not independent, so the intervals are "
        "widened and there is no P. The verdict’s C-index is the mean over the folds of all repeats."
    )
    return ForestChart(
        title=title,
        subtitle=table["cohort"].iloc[0],
        caption=f"{caption} A subgroup needs {_EVENTS_FOR_A_VALUE} events for an estimate, and "
        f"{FEWEST_EVENTS} for an interval. Among many subgroups, some stand out by chance. {explain(basis)}"
        f"{widened if basis == 'held out' else ''}",
        basis=basis,
        rows=tuple(rows),
        axis=Axis("Hazard ratio per SD", log=True),
        reference=1.0,
        columns=("Events/patients", "C-index", "HR (95% CI)", "P")[:shown],
    )


ANALYSIS = Analysis(
    name="subgroups",
    title="Signature in subgroups",
    description="The signature’s hazard ratio within each subgroup, in held-out and in validation patients.",
    paper="Haider 2018, figure 4c",
    run=_run,
    tables=lambda _, table: [
        Table("subgroups", "The signature in subgroups", table, "Hazard ratios are per SD of the cohort.")
    ],
    figures=_figures,
    methods=lambda *_: (
        "The signature’s hazard ratio was estimated within subgroups, from out-of-fold scores "
        "with twice the usual variance in the training patients. In validation patients, a difference "
        "between subgroups was tested by the likelihood ratio."
    ),
    options=SubgroupOptions,
    requirements=(has_signature,),
    order=13,
    section=PATIENTS,
    standard=True,
    follows_cohorts=True,
    follows_signature=True,
)
