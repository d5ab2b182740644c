"""How the scores go with marker genes and with clinical columns (Haider 2018). No outcome enters here."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated

import numpy as np
import pandas as pd

from prognet.analyses.analysis import Analysis, after_haider, has_subnetworks
from prognet.analyses.exhibits import Entry, Table, estimate_columns, estimate_in, or_nan
from prognet.analyses.further.common.samples import Sample, sample_of
from prognet.analyses.further.common.variables import Variable, symbols, usual_columns, variable
from prognet.analyses.main.risk_curves import SIGNATURE_SUBJECT
from prognet.arrays import FloatArray
from prognet.errors import InputError
from prognet.figures.charts import ForestChart, ForestRow, PlotChart
from prognet.figures.formatting import estimate_text, p_phrase, p_text
from prognet.figures.glossary import explain
from prognet.figures.marks import Axis, Boxes, Mark, Points
from prognet.results.gene_lookup import gene_features, standardised_values
from prognet.results.model import StudyResult
from prognet.results.populations import Population, signature_scores, whole_populations
from prognet.runtime.late_import import late_import
from prognet.runtime.progress import Progress
from prognet.settings.base import setting
from prognet.settings.further import Holds, Options
from prognet.signature.groups import RiskScores
from prognet.survival.estimate import UNKNOWN, Z_95, Estimate, q_values, ratio_estimate
from prognet.wording import slug

_USUAL_COLUMNS = 3
_FEWEST_PATIENTS = 10
_SPEARMAN, _ODDS_RATIO, _RANK_VARIANCE = "Spearman’s ρ", "Odds ratio", "Share of rank variance"
_MOST_IN_FOREST = 12


class MarkerOptions(Options):
    marker_genes: Annotated[tuple[str, ...], Holds.GENES] = setting(
        (), "Marker genes", "Genes to set the scores against, such as MKI67."
    )


class AssociationOptions(MarkerOptions):
    score_columns: Annotated[tuple[str, ...], Holds.COLUMNS] = setting(
        (),
        "Clinical columns",
        "Columns to set the scores against, such as response. By default the main ones.",
    )


@dataclass(frozen=True, eq=False)
class ScoreAgainst:
    """The signature's `score` beside a variable, whose `values` index `levels` if it has any."""

    sample: Sample
    variable: str
    levels: tuple[str, ...]
    values: FloatArray
    score: FloatArray


@dataclass(frozen=True, eq=False)
class Associations:
    table: pd.DataFrame
    plots: tuple[ScoreAgainst, ...]


def _run(result: StudyResult, progress: Progress) -> Associations:
    options = AssociationOptions.of(result.settings.analysis.further)
    asked = options.score_columns or options.marker_genes
    names = options.score_columns if asked else usual_columns(result)[:_USUAL_COLUMNS]
    variables = [*markers_of(result), *(variable(result.cohorts, name) for name in names)]
    tables, plots = [], []
    with ANALYSIS.stage(progress, len(variables)):
        for one in variables:
            for population in whole_populations(result)[::-1]:
                values = one.of(population)
                scores, basis = signature_scores(result, population)
                if scores is not None and varies(values):
                    tables.append(_against(result, population, one))
                    sample = sample_of(population, basis)
                    plots.append(ScoreAgainst(sample, one.name, one.levels, values, scores.values))
            progress.advance()
    if not tables:
        raise InputError("There is no marker gene or clinical column to set the scores against. Name one.")
    return Associations(pd.concat(tables, ignore_index=True), tuple(plots))


def markers_of(result: StudyResult) -> Iterator[Variable]:
    """Each marker gene, standardised within each cohort: its expression, if that was measured."""
    kinds = {name: layer.kind for cohort in result.training for name, layer in cohort.layers.items()}
    settings = result.settings.analysis
    for gene in symbols(MarkerOptions.of(settings.further).marker_genes, settings):
        features = gene_features(result, [gene])
        row = features.iloc[[int((features["layer"].map(kinds) == "expression").argmax())]]
        values = {cohort.name: standardised_values([cohort], row)[:, 0] for cohort in result.cohorts}
        yield Variable(f"{gene} ({row['layer'].iloc[0]})", (), values)


def varies(values: FloatArray) -> bool:
    known = values[np.isfinite(values)]
    return len(known) >= _FEWEST_PATIENTS and bool(np.ptp(known) > 1e-12)


def _against(result: StudyResult, population: Population, one: Variable) -> pd.DataFrame:
    """A column that goes with the outcome also goes with a score fitted to it, so only validation has a P."""
    values = one.of(population)
    subjects = [(SIGNATURE_SUBJECT, *signature_scores(result, population))]
    for item in result.subnetworks:
        subjects.append((item.subnetwork.name, population.joined(item.scores), population.basis))
    rows = []
    for subject, scores, basis in subjects:
        if scores is not None:
            known = np.isfinite(values) & np.isfinite(scores.values)
            measure, estimate = associate(scores.take(np.flatnonzero(known)), values[known], one.levels)
            p_value = estimate.p_value if basis == "validation" else None
            rows.append(
                {"variable": one.name, "cohort": population.name, "basis": basis, "score": subject}
                | {"patients": int(known.sum()), "measure": measure}
                | estimate_columns("estimate", estimate)
                | {"p_value": or_nan(p_value)}
            )
    table = pd.DataFrame(rows)
    return table.assign(q_value=q_values(table["p_value"].to_numpy()))


def associate(scores: RiskScores, values: FloatArray, levels: Sequence[str] = ()) -> tuple[str, Estimate]:
    """The measure that suits complete `values`, which are numbers or index `levels`, and its estimate.

    Numbers get Spearman's correlation. Two categories get the odds of the second in high-risk against
    low-risk patients, with Fisher's test. More get the Kruskal-Wallis test.
    """
    stats = late_import("scipy.stats")
    present = np.unique(values)
    if levels and len(present) == 2:
        measure = f"{_ODDS_RATIO} of {levels[int(present[1])]}, high vs low risk"
    else:
        measure = _RANK_VARIANCE if levels else _SPEARMAN
    if len(present) < 2 or len(values) < 4 or np.ptp(scores.values) < 1e-12:
        return measure, UNKNOWN
    if not levels:
        found = stats.spearmanr(scores.values, values)
        rho = float(np.clip(found.statistic, -1 + 1e-12, 1 - 1e-12))
        # Bonett and Wright's (2000) interval.
        margin = Z_95 * math.sqrt((1 + rho**2 / 2) / (len(values) - 3))
        lower, upper = (math.tanh(math.atanh(rho) + shift) for shift in (-margin, margin))
        return measure, Estimate(rho, lower, upper, float(found.pvalue))
    if len(present) > 2:
        found = stats.kruskal(*(scores.values[values == level] for level in present))
        return measure, Estimate(found.statistic / (len(values) - 1), np.nan, np.nan, float(found.pvalue))
    counts = np.bincount(2 * scores.groups(2) + (values == present[1]), minlength=4)
    ratio = UNKNOWN
    if counts.all():
        ratio = ratio_estimate(float(np.log(counts) @ [1, -1, -1, 1]), math.sqrt((1 / counts).sum()))
    return measure, replace(ratio, p_value=float(stats.fisher_exact(counts.reshape(2, 2)).pvalue))


def _tables(result: StudyResult, found: Associations) -> Iterator[Table]:
    description = "Only validation patients give a P; q is over the scores, for each variable."
    yield Table("associations", "Scores against markers and clinical columns", found.table, description)


def _figures(result: StudyResult, found: Associations) -> Iterator[Entry]:
    """Each variable in the validation patients if they have it, and otherwise in the training patients."""
    table = found.table
    for name in dict.fromkeys(plot.variable for plot in found.plots):
        plot = next(plot for plot in found.plots if plot.variable == name)
        rows = table[(table["variable"] == name) & (table["cohort"] == plot.sample.name)]
        build = partial(_against_chart, plot, rows)
        yield Entry(f"signature_against_{slug(name)}", f"Signature against {name}", build)
        categories = len(np.unique(plot.values[np.isfinite(plot.values + plot.score)])) if plot.levels else 0
        if categories in (0, 2) and rows["estimate"].iloc[1:].notna().any():
            title = f"Subnetworks against {name}"
            forest = partial(_forest_chart, rows.iloc[1:], categories == 2)
            yield Entry(f"subnetworks_against_{slug(name)}", title, forest, table="associations")


def _against_chart(plot: ScoreAgainst, rows: pd.DataFrame) -> PlotChart:
    record, known = rows.to_dict("records")[0], np.isfinite(plot.values)
    notes = [f"{record['measure']}: {estimate_text(estimate_in(record, 'estimate'))}"]
    notes += [] if np.isnan(record["p_value"]) else [p_phrase(record["p_value"])]
    mark: Mark = Points(plot.values[known], plot.score[known], size=3.0)
    x = Axis(plot.variable)
    if plot.levels:
        present = np.unique(plot.values[known]).astype(np.int64)
        samples = tuple(plot.score[plot.values == level] for level in present)
        labels = (f"{plot.levels[level]} (n = {(plot.values == level).sum()})" for level in present)
        mark, x = Boxes(np.arange(len(present), dtype=float), samples), Axis(plot.variable, tuple(labels))
    return PlotChart(
        title=f"Signature against {plot.variable}",
        subtitle=plot.sample.name,
        caption=f"Each patient’s score; higher means higher risk. {explain(plot.sample.basis)}",
        basis=plot.sample.basis,
        x=x,
        y=Axis("Signature score"),
        marks=(mark,),
        notes=tuple(notes),
    )


def _forest_chart(table: pd.DataFrame, ratio: bool) -> ForestChart:
    first = table.iloc[0]
    tested = first["basis"] == "validation"
    rows = []
    for record in table.dropna(subset="estimate").head(_MOST_IN_FOREST).to_dict("records"):
        estimate = estimate_in(record, "estimate")
        cells = estimate_text(estimate), p_text(record["p_value"]), p_text(record["q_value"])
        rows.append(ForestRow(record["score"], estimate, cells if tested else cells[:1]))
    return ForestChart(
        title=f"Subnetworks against {first['variable']}",
        subtitle=first["cohort"],
        caption=f"{first['measure']}, with 95% intervals, for the {len(rows)} leading subnetworks. "
        + explain(first["basis"]),
        basis=first["basis"],
        rows=tuple(rows),
        axis=Axis(_ODDS_RATIO if ratio else first["measure"], log=ratio),
        reference=float(ratio),
        columns=("Estimate (95% CI)", "P", "q")[: 3 if tested else 1],
    )


ANALYSIS = Analysis(
    name="associations",
    title="Scores against markers",
    description="The signature and each subnetwork against marker genes and clinical columns, such as "
    "response.",
    paper="Haider 2018, figure 2a, e and f",
    run=_run,
    tables=_tables,
    figures=_figures,
    methods=lambda *_: (
        "Scores were related to numbers by Spearman’s correlation, to two categories by the "
        "odds ratio between risk groups with Fisher’s test, and to more by the Kruskal-Wallis test."
    ),
    options=AssociationOptions,
    requirements=(has_subnetworks,),
    order=12,
    asked=lambda settings: (
        after_haider(settings) or AssociationOptions.of(settings.further) != AssociationOptions()
    ),
    follows_signature=True,
)
