"""Zhang's figure 6: the subtypes' features, consensus and survival."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from prognet.arrays import IntArray
from prognet.evidence.consensus_nmf import consensus_matrix
from prognet.figures.charts import HeatMap, PlotChart, SurvivalChart, Track
from prognet.figures.entry import Entry
from prognet.figures.further.pieces import LINE_COLOURS, evenly_spaced, group_curves, patients_label
from prognet.figures.heat_maps import category_track, clinical_track
from prognet.figures.marks import Axis, Bars, Line, Points, Rule
from prognet.figures.palette import AMOUNT_RAMP, SIGNED_RAMP, ColourScale, level_colours
from prognet.study.explore.genes import standardised_values
from prognet.study.further.results import GroupSurvival, Subtypes
from prognet.study.further.samples import population_of
from prognet.study.result import StudyResult
from prognet.study.sections import PATIENTS, slug

_MOST_FEATURES = 45
_LIMIT = 2.5


def subtype_entries(result: StudyResult, found: Subtypes) -> Iterator[Entry]:
    yield Entry("subtype_features", PATIENTS, "Subtypes: features", partial(_features, result, found))
    build = partial(_consensus, result, found)
    yield Entry("subtype_consensus", PATIENTS, "Subtypes: consensus", build)
    yield Entry(
        "subtype_ranks", PATIENTS, "Subtypes: how many", partial(_ranks, found), table="subtype_ranks"
    )
    for one in found.survival:
        key, title = (
            f"subtype_survival_{slug(one.endpoint)}",
            f"{one.subject}: {one.endpoint}, {one.population}",
        )
        yield Entry(key, PATIENTS, title, partial(_survival, found, one))
    if found.cross_table is not None:
        title = f"Subtypes against {found.column}"
        yield Entry(
            "subtype_cross_table", PATIENTS, title, partial(_cross_table, found), table="subtype_counts"
        )


def _order(found: Subtypes) -> IntArray:
    """By subtype, and within it with those who always fall together side by side."""
    clustering = found.clustering
    return np.lexsort((*clustering.memberships, -clustering.agreement.round(6), clustering.clusters))


def _tracks(result: StudyResult, found: Subtypes, order: IntArray) -> tuple[Track, ...]:
    population = population_of(result, found.sample)
    tracks = [category_track("NMF subtype", found.clustering.clusters[order], found.labels, LINE_COLOURS)]
    if len(population.cohorts) > 1:
        names = found.sample.cohorts
        tracks.append(
            category_track("Cohort", population.cohort_numbers[order], names, level_colours(len(names)))
        )
    if found.column:
        tracks.append(clinical_track(found.column, population.clinical[found.column].iloc[order]))
    return tuple(tracks)


def _breaks(found: Subtypes, order: IntArray) -> tuple[int, ...]:
    return tuple((np.flatnonzero(np.diff(found.clustering.clusters[order])) + 1).tolist())


def _features(result: StudyResult, found: Subtypes) -> HeatMap:
    values = standardised_values(population_of(result, found.sample).cohorts, found.features)
    clusters, order = found.clustering.clusters, _order(found)
    means = np.array([np.nan_to_num(values[clusters == c]).mean(axis=0) for c in range(len(found.labels))])
    telling = np.argsort(-(np.bincount(clusters) @ means**2), kind="stable")[:_MOST_FEATURES]
    rows = telling[np.lexsort((-means.max(axis=0)[telling], means.argmax(axis=0)[telling]))]
    features, several = found.features.iloc[rows], found.features["layer"].nunique() > 1
    return HeatMap(
        title="Subtypes",
        subtitle=found.sample.name,
        caption=f"The patients were clustered on the {len(found.features)} features {found.feature_source}. "
        f"These {len(rows)} differ most between the subtypes. The outcome chose the features, so the "
        "subtypes differ in survival even on noise.",
        basis="apparent",
        values=values[np.ix_(order, rows)].T,
        scale=ColourScale("SD from mean", -_LIMIT, _LIMIT, SIGNED_RAMP),
        row_labels=tuple(features["gene"] + " · " + features["layer"] if several else features["gene"]),
        x_label=f"{len(order):,} patients, by subtype",
        tracks=_tracks(result, found, order),
        row_keys=tuple(features["gene"]),
        column_index=order,
        breaks=_breaks(found, order),
    )


def _consensus(result: StudyResult, found: Subtypes) -> HeatMap:
    order, memberships = evenly_spaced(_order(found)), found.clustering.memberships
    return HeatMap(
        title="Consensus of the subtypes",
        subtitle=found.sample.name,
        caption=f"The share of {len(memberships)} factorisations that put two patients in the same subtype. "
        "Rows and columns are in the same order; sharp blocks mean stable subtypes.",
        values=consensus_matrix(memberships[:, order]),
        scale=ColourScale("Share together", 0.0, 1.0, AMOUNT_RAMP),
        x_label=patients_label(len(order), memberships.shape[1]),
        tracks=_tracks(result, found, order),
        column_index=order,
    )


def _ranks(found: Subtypes) -> PlotChart:
    ranks, stability = (found.ranks[name].to_numpy(float) for name in ("subtypes", "cophenetic_correlation"))
    return PlotChart(
        title="Number of subtypes",
        subtitle=found.sample.name,
        caption="The cophenetic correlation is 1 where all factorisations agree. Unless a number is set, "
        "the most stable is taken. Some number is always chosen, even where the patients form no groups.",
        x=Axis("Subtypes", whole=True),
        y=Axis("Cophenetic correlation"),
        marks=(Rule("x", found.clustering.rank, "Chosen"), Line(ranks, stability), Points(ranks, stability)),
    )


def _survival(found: Subtypes, one: GroupSurvival) -> SurvivalChart:
    chart = group_curves(one, one.subject)
    assigned = " Each patient was given the nearest subtype of the training patients." * (
        one.basis == "validation"
    )
    colours = dict(zip(found.labels, LINE_COLOURS, strict=False))
    curves = tuple(
        replace(styled, colour=colours.get(styled.curve.label, LINE_COLOURS[place % len(LINE_COLOURS)]))
        for place, styled in enumerate(chart.curves)
    )
    return replace(chart, curves=curves, caption=chart.caption + assigned)


def _cross_table(found: Subtypes) -> PlotChart:
    assert found.cross_table is not None
    counts = found.cross_table.drop(columns="subtype")
    values, at = counts.to_numpy(float), np.arange(counts.shape[1], dtype=float)
    return PlotChart(
        title=f"Subtypes against {found.column}",
        subtitle=found.sample.name,
        caption="The patients of each category, by subtype. The adjusted Rand index is "
        f"{found.rand_index:.2f}, where 0 is chance and 1 is full agreement.",
        x=Axis("Patients", whole=True),
        y=Axis(str(found.column), tuple(name.removeprefix(f"{found.column}: ") for name in counts.columns)),
        marks=tuple(
            Bars(at, values[row], label, LINE_COLOURS[row], horizontal=True, base=values[:row].sum(axis=0))
            for row, label in enumerate(found.labels)
        ),
    )
