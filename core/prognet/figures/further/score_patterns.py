"""Haider's figures 2 and 4a-b: clustered scores, and scores against markers and clinical columns."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from prognet.arrays import IntArray
from prognet.evidence.association import ODDS_RATIO, RANK_VARIANCE, rank_correlations
from prognet.figures.charts import ForestChart, ForestRow, HeatMap, PlotChart, Track
from prognet.figures.entry import Entry
from prognet.figures.formatting import estimate_text, p_phrase, p_text
from prognet.figures.further.pieces import estimate_in, evenly_spaced, patients_label
from prognet.figures.glossary import explain
from prognet.figures.heat_maps import category_track, clinical_track
from prognet.figures.marks import Axis, Boxes, Mark, Points
from prognet.figures.palette import RISK_COLOURS, SIGNED_RAMP, ColourScale
from prognet.study.explore.characteristics import described_columns
from prognet.study.explore.curves import labels_in
from prognet.study.further.results import Associations, ScoreAgainst, ScoreClusters
from prognet.study.further.samples import population_of
from prognet.study.result import StudyResult
from prognet.study.sections import FURTHER, slug

_CLINICAL_TRACKS = 3
_MOST_IN_FOREST = 12
_FEWEST_FOR_PROFILES = 5
_CORRELATION = ColourScale("Spearman’s ρ", -1.0, 1.0, SIGNED_RAMP)


def score_cluster_entries(result: StudyResult, found: tuple[ScoreClusters, ...]) -> Iterator[Entry]:
    for one in found:
        basis, name = one.sample.basis, one.sample.name
        yield Entry(
            f"clustered_scores_{basis}", FURTHER, f"Clustered scores: {name}", partial(_scores, result, one)
        )
        title, build = f"Correlation of scores: {name}", partial(_correlation, one)
        yield Entry(f"score_correlation_{basis}", FURTHER, title, build, table="score_correlations")
    last = found[-1]
    if len(last.names) - last.markers >= _FEWEST_FOR_PROFILES:
        title = f"Correlation of patients: {last.sample.name}"
        yield Entry("patient_correlation", FURTHER, title, partial(_patients, result, last))


def _tracks(result: StudyResult, found: ScoreClusters, order: IntArray) -> tuple[Track, ...]:
    population, settings = population_of(result, found.sample), result.settings.analysis
    scores, count = population.joined(result.scores), result.signature.group_count
    assert scores is not None
    asked = [name for name in (settings.further.subtype_column, *settings.further.score_columns) if name]
    clinical = list(dict.fromkeys([*asked, *described_columns(population.cohorts, settings.covariates)]))
    table = population.clinical
    return (
        category_track(
            "Risk group",
            scores.groups(count)[order],
            labels_in(result, population, count),
            RISK_COLOURS[count],
        ),
        *(
            clinical_track(name, table[name].iloc[order])
            for name in clinical[:_CLINICAL_TRACKS]
            if name in table
        ),
    )


def _scores(result: StudyResult, found: ScoreClusters) -> HeatMap:
    names = tuple(found.names[row] for row in found.name_order)
    return HeatMap(
        title="Clustered subnetwork scores",
        subtitle=found.sample.name,
        caption="Scores in SD of the training patients’ scores. Rows and patients are ordered by Ward’s "
        "clustering. " + explain(found.sample.basis),
        basis=found.sample.basis,
        values=found.values[np.ix_(found.patient_order, found.name_order)].T,
        scale=ColourScale("Score", -2.5, 2.5, SIGNED_RAMP),
        row_labels=names,
        x_label=f"{len(found.values):,} patients",
        tracks=_tracks(result, found, found.patient_order),
        row_keys=names,
        column_index=found.patient_order,
    )


def _correlation(found: ScoreClusters) -> HeatMap:
    names = tuple(found.names[row] for row in found.name_order)
    return HeatMap(
        title="Correlation between scores",
        subtitle=found.sample.name,
        caption="Spearman’s correlation over the patients, ordered by Ward’s clustering. A block is a "
        "group of subnetworks that tell much the same.",
        basis=found.sample.basis,
        values=found.correlation[np.ix_(found.name_order, found.name_order)],
        scale=_CORRELATION,
        row_labels=names,
        x_label="The same scores, in the same order",
        row_keys=names,
    )


def _patients(result: StudyResult, found: ScoreClusters) -> HeatMap:
    order = evenly_spaced(found.patient_order)
    return HeatMap(
        title="Correlation between patients",
        subtitle=found.sample.name,
        caption="Spearman’s correlation between patients’ profiles of subnetwork scores. Rows and columns "
        "are in the same order, that of Ward’s clustering.",
        basis=found.sample.basis,
        values=rank_correlations(found.values[order, : len(found.names) - found.markers].T),
        scale=_CORRELATION,
        x_label=patients_label(len(order), len(found.values)),
        tracks=_tracks(result, found, order),
        column_index=order,
    )


def association_entries(result: StudyResult, found: Associations) -> Iterator[Entry]:
    """Each variable in the validation patients if they have it, and otherwise in the training patients."""
    table = found.table
    for name in dict.fromkeys(plot.variable for plot in found.plots):
        plot = next(plot for plot in found.plots if plot.variable == name)
        rows = table[(table["variable"] == name) & (table["cohort"] == plot.sample.name)]
        yield Entry(
            f"signature_against_{slug(name)}",
            FURTHER,
            f"Signature against {name}",
            partial(_against, plot, rows),
        )
        if rows["measure"].iloc[0] != RANK_VARIANCE and rows["estimate"].iloc[1:].notna().any():
            title, build = f"Subnetworks against {name}", partial(_forest, rows.iloc[1:])
            yield Entry(f"subnetworks_against_{slug(name)}", FURTHER, title, build, table="associations")


def _against(plot: ScoreAgainst, rows: pd.DataFrame) -> PlotChart:
    record, known = rows.to_dict("records")[0], np.isfinite(plot.values)
    notes = [f"{record['measure']}: {estimate_text(estimate_in(record, 'estimate'))}"]
    notes += [] if np.isnan(record["p_value"]) else [p_phrase(record["p_value"])]
    mark: Mark = Points(plot.values[known], plot.score[known], size=3.0)
    x = Axis(plot.variable)
    if plot.levels:
        present = np.unique(plot.values[known]).astype(np.int64)
        samples = tuple(plot.score[plot.values == level] for level in present)
        labels = (
            f"{plot.levels[level]} (n = {len(part)})" for level, part in zip(present, samples, strict=True)
        )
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


def _forest(table: pd.DataFrame) -> ForestChart:
    first = table.iloc[0]
    tested, ratio = first["basis"] == "validation", first["measure"].startswith(ODDS_RATIO)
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
        axis=Axis(ODDS_RATIO if ratio else first["measure"], log=ratio),
        reference=float(ratio),
        columns=("Estimate (95% CI)", "P", "q")[: 3 if tested else 1],
    )
