"""Zhang's subtypes of the training patients, by consensus NMF of the features that the analysis chose."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field

from prognet.analyses.analysis import Analysis, has_subnetworks
from prognet.analyses.exhibits import PATIENTS, Entry, Table, stacked
from prognet.analyses.further.common.samples import Sample, population_of, sample_of
from prognet.analyses.further.common.variables import column_problem, variable
from prognet.analyses.main.heat_maps import SD_FROM_MEAN, breaks_between, clinical_tracks, cohort_tracks
from prognet.analyses.main.risk_curves import group_survival
from prognet.arrays import FloatArray, IntArray
from prognet.citations import References
from prognet.cohort.levels import name_words
from prognet.errors import InputError
from prognet.evidence.consensus_nmf import (
    FEATURE_SHARE,
    Clustering,
    consensus_matrix,
    consensus_nmf,
    most_stable,
)
from prognet.figures.charts import Basis, HeatMap, PlotChart, SurvivalChart, Track
from prognet.figures.marks import Axis, Bars, Line, Points, Rule
from prognet.figures.palette import AMOUNT_RAMP, LINE_COLOURS, ColourScale
from prognet.figures.patient_columns import category_track, evenly_spaced, patients_label
from prognet.figures.survival import GroupSurvival, survival_chart
from prognet.results.gene_lookup import gene_features, standardised_values
from prognet.results.model import StudyResult
from prognet.results.populations import Population, whole_populations
from prognet.runtime.late_import import late_import
from prognet.runtime.progress import Progress
from prognet.settings.base import setting
from prognet.settings.further import Holds, Options
from prognet.signature.scale_check import SMALLEST_COHORT
from prognet.wording import slug

_BRUNET = (
    "Brunet JP, et al. Metagenes and molecular pattern discovery using matrix factorization. "
    "Proc Natl Acad Sci USA 101:4164 (2004)"
)
_SUBJECT = "Subtypes"
_RANKS = (2, 3, 4, 5)
_FEWEST_FEATURES = 5
_MEASURED_SHARE = 0.9
_MOST_KEPT, _STRONGEST = 500, 200
_SUBTYPE = re.compile(r"subtype|pam ?50|\bcms\b|intclust|lehmann")
_MOST_FEATURES = 45


class SubtypeOptions(Options):
    subtype_count: Annotated[int, Field(ge=2, le=8)] | None = setting(
        None, "Number of subtypes", "By default the most stable number from 2 to 5."
    )
    subtype_runs: int = setting(
        20, "Factorisations", "The random starts for each number of subtypes.", ge=5, le=200
    )
    subtype_column: Annotated[str | None, Holds.TRAINING_COLUMNS] = setting(
        None,
        "Existing subtypes",
        "A clinical column to compare with. By default one that is named like a subtype.",
    )


@dataclass(frozen=True, eq=False)
class Subtypes:
    """Of the training patients. `features` are rows of the study's features, from the `feature_source`.

    `cross_table` counts patients by subtype (its first column) and by the `levels` of the clinical `column`.
    """

    sample: Sample
    features: pd.DataFrame
    feature_source: str
    ranks: pd.DataFrame
    clustering: Clustering
    survival: tuple[GroupSurvival, ...]
    column: str | None = None
    levels: tuple[str, ...] = ()
    cross_table: pd.DataFrame | None = None
    rand_index: float | None = None

    @property
    def labels(self) -> tuple[str, ...]:
        return _subtype_labels(self.clustering)


def _run(result: StudyResult, progress: Progress) -> Subtypes:
    settings, (training, *others) = result.settings.analysis, whole_populations(result)
    options = SubtypeOptions.of(settings.further)
    count, runs = options.subtype_count, options.subtype_runs
    features, source = _features(result)
    if len(features) < _FEWEST_FEATURES:
        raise InputError(
            f"Subtypes take at least {_FEWEST_FEATURES} features that all the training patients have, and "
            f"there are {len(features)}."
        )
    ranks = sorted({*_RANKS, count or _RANKS[0]})
    with ANALYSIS.stage(progress, len(ranks) * runs):
        values = np.nan_to_num(standardised_values(training.cohorts, features))
        factorise = partial(consensus_nmf, values, runs=runs, seed=settings.seed, progress=progress)
        tried = [factorise(rank) for rank in ranks]
        chosen = tried[ranks.index(count)] if count else most_stable(tried)
        labels = _subtype_labels(chosen)
        survival = list(_survival(_SUBJECT, training, "apparent", chosen.clusters, labels))
        centroids = _centroids(values, chosen.clusters)
        for population in others:
            nearest = _nearest_subtype(population, features, centroids)
            survival += _survival(_SUBJECT, population, "validation", nearest, labels)
        table = pd.DataFrame(
            {"subtypes": found.rank, "cophenetic_correlation": found.cophenetic}
            | {"mean_agreement": found.agreement.mean(), "chosen": found is chosen}
            for found in tried
        )
        made = Subtypes(sample_of(training), features, source, table, chosen, tuple(survival))
        column = options.subtype_column or _column_like_a_subtype(result)
        return _with_existing(made, training, column) if column else made


def _features(result: StudyResult) -> tuple[pd.DataFrame, str]:
    """Zhang's, where the Monte Carlo splits have been run; otherwise the subnetworks' most significant."""
    genes = list(dict.fromkeys(gene for item in result.subnetworks for gene in item.subnetwork.genes))
    features = gene_features(result, genes).dropna(subset="p_value").sort_values("p_value", kind="stable")
    # A feature that a cohort or a batch lacks would make a subtype of those patients.
    known = [np.isfinite(standardised_values([cohort], features)).mean(axis=0) for cohort in result.training]
    features = features.loc[np.min(known, axis=0) >= _MEASURED_SHARE, ["layer", "gene", "feature"]]
    if ranking := result.further.get("monte_carlo"):
        table = ranking.subnetworks
        good = ranking.features["subnetwork"].isin(table.loc[table["apparent_c_index"] > 0.5, "subnetwork"])
        chosen = ranking.features.loc[good & ranking.features["kept"], list(features)]
        kept = features.merge(chosen.drop_duplicates()).head(_MOST_KEPT)
        if len(kept) >= _FEWEST_FEATURES:
            return kept, "kept by the Monte Carlo splits of subnetworks with a C-index over 0.5"
    return features.head(_STRONGEST).reset_index(drop=True), "of the subnetworks’ genes with the smallest P"


def _subtype_labels(clustering: Clustering) -> tuple[str, ...]:
    return tuple(f"Subtype {number + 1}" for number in range(clustering.clusters.max() + 1))


def _centroids(values: FloatArray, clusters: IntArray) -> FloatArray:
    return np.array([values[clusters == number].mean(axis=0) for number in range(clusters.max() + 1)])


def _nearest_subtype(population: Population, features: pd.DataFrame, centroids: FloatArray) -> IntArray:
    """By the features that each patient has; -1 with too few, or in a cohort too small to standardise."""
    values = standardised_values(population.cohorts, features)
    distances = np.column_stack([np.nansum((values - centroid) ** 2, axis=1) for centroid in centroids])
    sizes = np.bincount(population.cohort_numbers)[population.cohort_numbers]
    usable = (np.isfinite(values).sum(axis=1) >= _FEWEST_FEATURES) & (sizes >= SMALLEST_COHORT)
    return np.where(usable, distances.argmin(axis=1), -1)


def _survival(
    subject: str, population: Population, basis: Basis | None, groups: IntArray, labels: tuple[str, ...]
) -> Iterator[GroupSurvival]:
    for endpoint in population.endpoints if basis else population.endpoints[:1]:
        found = group_survival(subject, population, basis, groups, labels, endpoint)
        if len(found.comparison.curves) > 1:
            yield found


def _with_existing(found: Subtypes, training: Population, column: str) -> Subtypes:
    adjusted_rand_score = late_import("sklearn.metrics").adjusted_rand_score
    existing = variable(training.cohorts, column).in_groups()
    codes, clusters = existing.codes(training), found.clustering.clusters
    counts = np.zeros((len(found.labels), len(existing.levels)), dtype=np.int64)
    np.add.at(counts, (clusters[codes >= 0], codes[codes >= 0]), 1)
    table = pd.DataFrame(counts, columns=[f"{column}: {level}" for level in existing.levels])
    table.insert(0, "subtype", found.labels)
    return replace(
        found,
        survival=(*found.survival, *_survival(f"Recorded {column}", training, None, codes, existing.levels)),
        column=column,
        levels=existing.levels,
        cross_table=table,
        rand_index=float(adjusted_rand_score(clusters[codes >= 0], codes[codes >= 0])),
    )


def _column_like_a_subtype(result: StudyResult) -> str | None:
    names = (str(name) for cohort in result.training for name in cohort.clinical)
    found = (n for n in names if _SUBTYPE.search(name_words(n)) and not column_problem(result.training, n))
    return next(found, None)


def _tables(result: StudyResult, found: Subtypes) -> Iterator[Table]:
    yield Table("subtype_ranks", "Stability of each number of subtypes", found.ranks)
    if found.cross_table is not None:
        agreement = f"Adjusted Rand index {found.rand_index:.2f}, where 0 is chance and 1 is full agreement."
        yield Table("subtype_counts", f"Subtypes against {found.column}", found.cross_table, agreement)
    yield Table("subtype_feature_list", "Features behind the subtypes", found.features)
    cohorts = population_of(result, found.sample).cohorts
    patients = stacked("cohort", {one.name: pd.DataFrame({"patient": one.patients}) for one in cohorts})
    patients["subtype"] = np.array(found.labels)[found.clustering.clusters]
    patients["agreement"] = found.clustering.agreement
    yield Table("subtype_patients", "Each patient’s subtype (has patient ids)", patients)


def _figures(result: StudyResult, found: Subtypes) -> Iterator[Entry]:
    yield Entry("subtype_features", "Subtypes: features", partial(_features_chart, result, found))
    yield Entry("subtype_consensus", "Subtypes: consensus", partial(_consensus_chart, result, found))
    yield Entry("subtype_ranks", "Subtypes: how many", partial(_ranks_chart, found), table="subtype_ranks")
    for one in found.survival:
        title = f"{one.subject}: {one.endpoint}, {one.population}"
        yield Entry(f"subtype_survival_{slug(one.endpoint)}", title, partial(_survival_chart, found, one))
    if found.cross_table is not None:
        title = f"Subtypes against {found.column}"
        yield Entry("subtype_cross_table", title, partial(_cross_table_chart, found), table="subtype_counts")


def _order(found: Subtypes) -> IntArray:
    """By subtype, and within it with those who always fall together side by side."""
    clustering = found.clustering
    return np.lexsort((*clustering.memberships, -clustering.agreement.round(6), clustering.clusters))


def _tracks(result: StudyResult, found: Subtypes, order: IntArray) -> tuple[Track, ...]:
    population = population_of(result, found.sample)
    subtype = category_track("NMF subtype", found.clustering.clusters[order], found.labels, LINE_COLOURS)
    existing = clinical_tracks(population, [found.column] if found.column else [], order)
    return subtype, *cohort_tracks(population, order), *existing


def _features_chart(result: StudyResult, found: Subtypes) -> HeatMap:
    values = standardised_values(population_of(result, found.sample).cohorts, found.features)
    clusters, order = found.clustering.clusters, _order(found)
    means = _centroids(np.nan_to_num(values), clusters)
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
        scale=SD_FROM_MEAN,
        row_labels=tuple(features["gene"] + " · " + features["layer"] if several else features["gene"]),
        x_label=f"{len(order):,} patients, by subtype",
        tracks=_tracks(result, found, order),
        row_keys=tuple(features["gene"]),
        column_index=order,
        breaks=breaks_between(clusters[order]),
    )


def _consensus_chart(result: StudyResult, found: Subtypes) -> HeatMap:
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


def _ranks_chart(found: Subtypes) -> PlotChart:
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


def _survival_chart(found: Subtypes, one: GroupSurvival) -> SurvivalChart:
    chart = survival_chart(one)
    assigned = " Each patient was given the nearest subtype of the training patients."
    colours = dict(zip(found.labels, LINE_COLOURS, strict=False))
    curves = tuple(
        replace(styled, colour=colours.get(styled.curve.label, LINE_COLOURS[place % len(LINE_COLOURS)]))
        for place, styled in enumerate(chart.curves)
    )
    return replace(chart, curves=curves, caption=chart.caption + assigned * (one.basis == "validation"))


def _cross_table_chart(found: Subtypes) -> PlotChart:
    assert found.cross_table is not None
    counts = found.cross_table.drop(columns="subtype")
    values, at = counts.to_numpy(float), np.arange(counts.shape[1], dtype=float)
    return PlotChart(
        title=f"Subtypes against {found.column}",
        subtitle=found.sample.name,
        caption="The patients of each category, by subtype. The adjusted Rand index is "
        f"{found.rand_index:.2f}, where 0 is chance and 1 is full agreement.",
        x=Axis("Patients", whole=True),
        y=Axis(str(found.column), found.levels),
        marks=tuple(
            Bars(at, values[row], label, LINE_COLOURS[row], horizontal=True, base=values[:row].sum(axis=0))
            for row, label in enumerate(found.labels)
        ),
    )


def _methods(found: Subtypes, cite: References) -> str:
    return (
        f"{len(found.labels)} subtypes were found by consensus non-negative matrix factorisation "
        f"{cite(_BRUNET)} of the {len(found.features)} features {found.feature_source}, each standardised "
        f"and split into its positive and negative parts. Each of {len(found.clustering.memberships)} "
        f"least-squares factorisations took a random {FEATURE_SHARE:.0%} of the features, and the consensus "
        "was cut by average linkage."
    )


ANALYSIS = Analysis(
    name="subtypes",
    title="Subtypes",
    description="Clusters the training patients by the chosen features (consensus NMF).",
    paper="Zhang 2016, figure 6",
    run=_run,
    tables=_tables,
    figures=_figures,
    methods=_methods,
    options=SubtypeOptions,
    requirements=(has_subnetworks,),
    order=4,
    section=PATIENTS,
    standard=True,
)
