"""Heat maps with a column for each patient, under strips of clinical variables."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from prognet.analyses.exhibits import Entry
from prognet.analyses.main.patients import described_columns
from prognet.analyses.main.risk_curves import labels_in
from prognet.arrays import FloatArray
from prognet.cohort.levels import is_numeric
from prognet.figures.charts import HeatMap
from prognet.figures.glossary import explain
from prognet.figures.palette import (
    RISK_COLOURS,
    SIGNED_RAMP,
    ColourScale,
    level_colours,
)
from prognet.figures.patient_columns import category_track, clinical_track
from prognet.results.gene_lookup import gene_features, layer_names, standardised_values
from prognet.results.model import StudyResult, SubnetworkResult
from prognet.results.populations import Population, basis_in, whole_populations
from prognet.signature.groups import RiskScores

_MOST_FEATURES = 45
_MOST_SUBNETWORKS = 20
_CLINICAL_TRACKS, _MOST_LEVELS = 4, 6
_LIMIT = 2.5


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
    return _by_patient(
        population,
        scores,
        labels_in(result, population, groups or result.signature.group_count),
        values[:, kept],
        title=item.subnetwork.name,
        caption=f"Each gene’s values, standardised within the cohort.{shown}",
        unit="SD from mean",
        labels=[f"{genes[row]} · {layers[row]}" if several else genes[row] for row in kept],
        keys=genes[kept].tolist(),
    )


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
    return _by_patient(
        population,
        scores,
        labels_in(result, population, groups or result.signature.group_count),
        np.column_stack(list(rows.values())),
        title="Subnetwork scores",
        caption=f"Scores of the {len(rows)} leading subnetworks, in SD of the training patients’ scores.",
        unit="Score",
        labels=list(rows),
        keys=list(rows),
        clinical=_track_columns(population, result.settings.analysis.covariates),
    )


def _track_columns(population: Population, covariates: Sequence[str]) -> pd.DataFrame:
    """The first few variables, without those of so many categories that their colours would blur."""
    table = population.clinical
    names = (name for name in described_columns(population.cohorts, covariates) if name in table)
    clear = [name for name in names if is_numeric(table[name]) or table[name].nunique() <= _MOST_LEVELS]
    return table[clear[:_CLINICAL_TRACKS]]


def _by_patient(
    population: Population,
    scores: RiskScores,
    group_labels: Sequence[str],
    values: FloatArray,
    *,
    title: str,
    caption: str,
    unit: str,
    labels: Sequence[str],
    keys: Sequence[str],
    clinical: pd.DataFrame | None = None,
) -> HeatMap:
    count = len(group_labels)
    groups, outcome = scores.groups(count), population.outcome
    order = np.lexsort((scores.values, groups))
    order = order[groups[order] >= 0]
    tracks = [
        category_track("Risk group", groups[order], group_labels, RISK_COLOURS[count]),
        category_track("Event", outcome.event[order].astype(int), ("No", "Yes"), ("#d5d9dd", "#4a525b")),
    ]
    if len(population.cohorts) > 1:
        names = [cohort.name for cohort in population.cohorts]
        tracks.append(
            category_track("Cohort", population.cohort_numbers[order], names, level_colours(len(names)))
        )
    if clinical is not None:
        tracks += [clinical_track(str(name), column.iloc[order]) for name, column in clinical.items()]
    basis = basis_in(population)
    return HeatMap(
        title=title,
        subtitle=population.name,
        caption=f"{caption} Each column is a patient; blank means missing. {explain(basis)}",
        basis=basis,
        values=values[order].T,
        scale=ColourScale(unit, -_LIMIT, _LIMIT, SIGNED_RAMP),
        row_labels=tuple(labels),
        x_label=f"{len(order):,} patients, from lowest to highest score",
        tracks=tuple(tracks),
        row_keys=tuple(keys),
        column_index=order,
        breaks=tuple((np.flatnonzero(np.diff(groups[order])) + 1).tolist()),
    )


def figures(result: StudyResult, own: Sequence[SubnetworkResult]) -> Iterator[Entry]:
    for population in whole_populations(result):
        if chart := score_heat_map(result, population, own=own):
            yield Entry(f"scores_{population.role}", f"Scores: {population.name}", partial(replace, chart))
