"""Heat maps of patients in the order of a score, and the strips and scales of any map of patients."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from prognet.analyses.exhibits import Entry
from prognet.analyses.main.patients import described_columns
from prognet.analyses.main.risk_curves import labels_in
from prognet.arrays import IntArray
from prognet.cohort.levels import is_numeric
from prognet.figures.charts import HeatMap, Track
from prognet.figures.glossary import explain
from prognet.figures.palette import RISK_COLOURS, SIGNED_RAMP, ColourScale, level_colours
from prognet.figures.patient_columns import category_track, clinical_track
from prognet.results.gene_lookup import gene_features, layer_names, standardised_values
from prognet.results.model import StudyResult, SubnetworkResult
from prognet.results.populations import Population, whole_populations
from prognet.signature.groups import RiskScores

_MOST_FEATURES = 45
_MOST_SUBNETWORKS = 20
_CLINICAL_TRACKS, _MOST_LEVELS = 4, 6
SD_FROM_MEAN = ColourScale("SD from mean", -2.5, 2.5, SIGNED_RAMP)
SCORE_SCALE = replace(SD_FROM_MEAN, label="Score")


def subnetwork_heat_map(
    result: StudyResult, item: SubnetworkResult, population: Population, *, groups: int | None = None
) -> HeatMap | None:
    """The genes' values, by layer and from harmful to protective; None where none was measured."""
    scores, features = population.joined(item.scores), gene_features(result, item.subnetwork.genes)
    values = standardised_values(population.cohorts, features)
    measured = np.flatnonzero(np.isfinite(values).any(axis=0))
    if scores is None or not len(measured):
        return None
    kept = measured[np.argsort(features["p_value"].to_numpy()[measured], kind="stable")[:_MOST_FEATURES]]
    genes, layers = features["gene"].to_numpy(), features["layer"].to_numpy()
    layer_order = np.array([layer_names(result).index(layer) for layer in layers[kept]])
    kept = kept[np.lexsort((-features["z"].to_numpy()[kept], layer_order))]
    several = len(layer_names(result)) > 1
    shown = f" The {len(kept)} strongest of {len(measured)} are shown." if len(kept) < len(measured) else ""
    chart = HeatMap(
        title=item.subnetwork.name,
        caption=f"Each gene’s values, standardised within the cohort.{shown}",
        values=values[:, kept].T,
        scale=SD_FROM_MEAN,
        row_labels=tuple(f"{genes[row]} · {layers[row]}" if several else genes[row] for row in kept),
        row_keys=tuple(genes[kept]),
    )
    return _by_score(chart, result, population, scores, groups)


def score_heat_map(
    result: StudyResult,
    population: Population,
    *,
    own: Sequence[SubnetworkResult] = (),
    groups: int | None = None,
) -> HeatMap | None:
    """The leading subnetworks' scores, with patients in the order of the signature's."""
    items = (*result.subnetworks[:_MOST_SUBNETWORKS], *own)
    rows = {item.subnetwork.name: found.values for item in items if (found := population.joined(item.scores))}
    if not rows or (scores := population.joined(result.scores)) is None:
        return None
    chart = HeatMap(
        title="Subnetwork scores",
        caption=f"Scores of the {len(rows)} leading subnetworks, in SD of the training patients’ scores.",
        values=np.array(list(rows.values())),
        scale=SCORE_SCALE,
        row_labels=tuple(rows),
        row_keys=tuple(rows),
    )
    return _by_score(chart, result, population, scores, groups, _track_columns(result, population))


def _track_columns(result: StudyResult, population: Population) -> list[str]:
    """The first few variables, without those of so many categories that their colours would blur."""
    table, covariates = population.clinical, result.settings.analysis.covariates
    names = (name for name in described_columns(population.cohorts, covariates) if name in table)
    clear = [name for name in names if is_numeric(table[name]) or table[name].nunique() <= _MOST_LEVELS]
    return clear[:_CLINICAL_TRACKS]


def _by_score(
    chart: HeatMap,
    result: StudyResult,
    population: Population,
    scores: RiskScores,
    group_count: int | None,
    clinical: Sequence[str] = (),
) -> HeatMap:
    """The chart with its patients in the order of these scores, under their risk groups."""
    count = group_count or result.signature.group_count
    groups = scores.groups(count)
    order = np.lexsort((scores.values, groups))
    order = order[groups[order] >= 0]
    events = population.outcome.event[order].astype(int)
    return replace(
        chart,
        subtitle=population.name,
        caption=f"{chart.caption} Each column is a patient; blank means missing. {explain(population.basis)}",
        basis=population.basis,
        values=chart.values[:, order],
        x_label=f"{len(order):,} patients, from lowest to highest score",
        tracks=(
            risk_track(result, population, groups[order], count),
            category_track("Event", events, ("No", "Yes"), ("#d5d9dd", "#4a525b")),
            *cohort_tracks(population, order),
            *clinical_tracks(population, clinical, order),
        ),
        column_index=order,
        breaks=breaks_between(groups[order]),
    )


def risk_track(result: StudyResult, population: Population, groups: IntArray, count: int) -> Track:
    return category_track("Risk group", groups, labels_in(result, population, count), RISK_COLOURS[count])


def cohort_tracks(population: Population, order: IntArray) -> Iterator[Track]:
    names = [cohort.name for cohort in population.cohorts]
    if len(names) > 1:
        yield category_track("Cohort", population.cohort_numbers[order], names, level_colours(len(names)))


def clinical_tracks(population: Population, names: Sequence[str], order: IntArray) -> list[Track]:
    table = population.clinical
    return [clinical_track(name, table[name].iloc[order]) for name in names if name in table]


def breaks_between(groups: IntArray) -> tuple[int, ...]:
    return tuple((np.flatnonzero(np.diff(groups)) + 1).tolist())


def figures(result: StudyResult, own: Sequence[SubnetworkResult]) -> Iterator[Entry]:
    for population in whole_populations(result):
        if chart := score_heat_map(result, population, own=own):
            yield Entry(f"scores_{population.role}", f"Scores: {population.name}", partial(replace, chart))
