"""Haider's clustered scores: which subnetworks and marker genes go together, and which patients."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from prognet.analyses.analysis import Analysis, after_haider, has_several_subnetworks
from prognet.analyses.exhibits import Entry, Table
from prognet.analyses.further.associations import AssociationOptions, MarkerOptions, markers_of, varies
from prognet.analyses.further.common.samples import Sample, population_of, sample_of
from prognet.analyses.further.subtypes import SubtypeOptions
from prognet.analyses.main.heat_maps import SCORE_SCALE, clinical_tracks, risk_track
from prognet.analyses.main.patients import described_columns
from prognet.arrays import FloatArray, IntArray
from prognet.errors import InputError
from prognet.figures.charts import HeatMap, Track
from prognet.figures.glossary import explain
from prognet.figures.palette import SIGNED_RAMP, ColourScale
from prognet.figures.patient_columns import evenly_spaced, patients_label
from prognet.results.model import StudyResult
from prognet.results.populations import whole_populations
from prognet.runtime.late_import import late_import
from prognet.runtime.progress import Progress

_MOST_CLUSTERED = 50
_CLINICAL_TRACKS = 3
_FEWEST_FOR_PROFILES = 5
_CORRELATION = ColourScale("Spearman’s ρ", -1.0, 1.0, SIGNED_RAMP)


@dataclass(frozen=True, eq=False)
class ScoreClusters:
    """`values` is patients by `names`: subnetworks' scores, then `markers`. The orders are Ward's."""

    sample: Sample
    names: tuple[str, ...]
    markers: int
    values: FloatArray
    correlation: FloatArray
    name_order: IntArray
    patient_order: IntArray


def _run(result: StudyResult, progress: Progress) -> tuple[ScoreClusters, ...]:
    found = []
    with ANALYSIS.stage(progress):
        for population in whole_populations(result):
            scores = {
                item.subnetwork.name: joined.values
                for item in result.subnetworks[:_MOST_CLUSTERED]
                if (joined := population.joined(item.scores)) and varies(joined.values)
            }
            markers = {m.name: v for m in markers_of(result) if varies(v := m.of(population))}
            if len(scores) < 2:
                continue
            values = np.column_stack([*scores.values(), *markers.values()])
            correlation = rank_correlations(values)
            progress.check()
            orders = _ward_order(correlation), _ward_order(values[:, : len(scores)])
            sample, names = sample_of(population), (*scores, *markers)
            found.append(ScoreClusters(sample, names, len(markers), values, correlation, *orders))
    if not found:
        raise InputError("It takes at least two subnetworks whose scores vary.")
    return tuple(found)


def _ward_order(rows: FloatArray) -> IntArray:
    hierarchy = late_import("scipy.cluster.hierarchy")
    return hierarchy.leaves_list(hierarchy.linkage(np.nan_to_num(rows), "ward")).astype(np.int64)


def rank_correlations(values: FloatArray) -> FloatArray:
    """Spearman's correlation between the columns, each pair on the rows that have both."""
    return pd.DataFrame(values).corr(method="spearman").to_numpy()


def _tables(result: StudyResult, found: tuple[ScoreClusters, ...]) -> Iterator[Table]:
    rows = [
        (one.sample.name, one.names[first], one.names[second], one.correlation[first, second])
        for one in found
        for first, second in zip(*np.triu_indices(len(one.names), 1), strict=True)
    ]
    frame = pd.DataFrame(rows, columns=["cohort", "score", "against", "correlation"])
    yield Table("score_correlations", "Spearman’s correlation between scores", frame)


def _figures(result: StudyResult, found: tuple[ScoreClusters, ...]) -> Iterator[Entry]:
    for one in found:
        basis, name = one.sample.basis, one.sample.name
        title, build = f"Clustered scores: {name}", partial(_scores_chart, result, one)
        yield Entry(f"clustered_scores_{basis}", title, build)
        title, build = f"Correlation of scores: {name}", partial(_correlation_chart, one)
        yield Entry(f"score_correlation_{basis}", title, build, table="score_correlations")
    last = found[-1]
    if len(last.names) - last.markers >= _FEWEST_FOR_PROFILES:
        title = f"Correlation of patients: {last.sample.name}"
        yield Entry("patient_correlation", title, partial(_patients_chart, result, last))


def _tracks(result: StudyResult, found: ScoreClusters, order: IntArray) -> tuple[Track, ...]:
    population, settings = population_of(result, found.sample), result.settings.analysis
    scores, count = population.joined(result.scores), result.signature.group_count
    assert scores is not None
    subtype, against = SubtypeOptions.of(settings.further), AssociationOptions.of(settings.further)
    asked = [name for name in (subtype.subtype_column, *against.score_columns) if name]
    clinical = list(dict.fromkeys([*asked, *described_columns(population.cohorts, settings.covariates)]))
    risk = risk_track(result, population, scores.groups(count)[order], count)
    return risk, *clinical_tracks(population, clinical[:_CLINICAL_TRACKS], order)


def _scores_chart(result: StudyResult, found: ScoreClusters) -> HeatMap:
    names = tuple(found.names[row] for row in found.name_order)
    return HeatMap(
        title="Clustered subnetwork scores",
        subtitle=found.sample.name,
        caption="Scores in SD of the training patients’ scores. Rows and patients are ordered by Ward’s "
        "clustering. " + explain(found.sample.basis),
        basis=found.sample.basis,
        values=found.values[np.ix_(found.patient_order, found.name_order)].T,
        scale=SCORE_SCALE,
        row_labels=names,
        x_label=f"{len(found.values):,} patients",
        tracks=_tracks(result, found, found.patient_order),
        row_keys=names,
        column_index=found.patient_order,
    )


def _correlation_chart(found: ScoreClusters) -> HeatMap:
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


def _patients_chart(result: StudyResult, found: ScoreClusters) -> HeatMap:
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


ANALYSIS = Analysis(
    name="score_clusters",
    title="Clustered scores",
    description="Heat maps of the subnetworks’ scores and of their correlation, with like placed beside "
    "like.",
    paper="Haider 2018, figures 2a, 4a and 4b",
    run=_run,
    tables=_tables,
    figures=_figures,
    methods=lambda *_: "Scores and their Spearman correlations were clustered by Ward’s method.",
    options=MarkerOptions,
    requirements=(has_several_subnetworks,),
    order=11,
    asked=after_haider,
    follows_signature=True,
)
