"""Subtypes of the training patients, by consensus NMF of the features that the analysis chose."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from prognet.arrays import FloatArray, IntArray
from prognet.errors import InputError
from prognet.evidence.consensus_nmf import consensus_nmf, most_stable
from prognet.runtime.progress import Progress
from prognet.signature.scale_check import SMALLEST_COHORT
from prognet.study.explore.genes import gene_features, standardised_values
from prognet.study.explore.populations import Population, whole_populations
from prognet.study.further.columns import subtype_column, variable
from prognet.study.further.results import GroupSurvival, Subtypes, subtype_labels
from prognet.study.further.samples import sample_of, stage
from prognet.study.result import StudyResult
from prognet.study.sections import Basis
from prognet.survival.curves import compare_groups

SUBJECT = "Subtypes"
_RANKS = (2, 3, 4, 5)
_FEWEST_FEATURES = 5
_MEASURED_SHARE = 0.9
_MOST_KEPT, _STRONGEST = 500, 200


def subtypes(result: StudyResult, progress: Progress) -> Subtypes:
    settings, (training, *others) = result.settings.analysis, whole_populations(result)
    count, runs = settings.further.subtype_count, settings.further.subtype_runs
    features, source = _features(result)
    if len(features) < _FEWEST_FEATURES:
        raise InputError(
            f"Subtypes take at least {_FEWEST_FEATURES} features that all the training patients have, and "
            f"there are {len(features)}."
        )
    ranks = sorted({*_RANKS, count or _RANKS[0]})
    with stage(progress, "subtypes", len(ranks) * runs):
        values = np.nan_to_num(standardised_values(training.cohorts, features))
        tried = [
            consensus_nmf(values, rank, runs=runs, seed=settings.seed, progress=progress) for rank in ranks
        ]
        chosen = tried[ranks.index(count)] if count else most_stable(tried)
        labels = subtype_labels(chosen)
        survival = list(_survival(SUBJECT, training, "apparent", chosen.clusters, labels))
        centroids = np.array(
            [values[chosen.clusters == number].mean(axis=0) for number in range(len(labels))]
        )
        for population in others:
            nearest = _nearest_subtype(population, features, centroids)
            survival += _survival(SUBJECT, population, "validation", nearest, labels)
        table = pd.DataFrame(
            {"subtypes": found.rank, "cophenetic_correlation": found.cophenetic}
            | {"mean_agreement": found.agreement.mean(), "chosen": found is chosen}
            for found in tried
        )
        made = Subtypes(sample_of(training), features, source, table, chosen, tuple(survival))
        return _with_existing(made, training, column) if (column := subtype_column(result)) else made


def _features(result: StudyResult) -> tuple[pd.DataFrame, str]:
    """Zhang's, where the Monte Carlo splits have been run; otherwise the subnetworks' most significant."""
    genes = list(dict.fromkeys(gene for item in result.subnetworks for gene in item.subnetwork.genes))
    features = gene_features(result, genes).dropna(subset="p_value").sort_values("p_value", kind="stable")
    # A feature that a cohort or a batch lacks would make a subtype of those patients.
    known = [np.isfinite(standardised_values([cohort], features)).mean(axis=0) for cohort in result.training]
    features = features.loc[np.min(known, axis=0) >= _MEASURED_SHARE, ["layer", "gene", "feature"]]
    if ranking := result.further.monte_carlo:
        table = ranking.subnetworks
        good = ranking.features["subnetwork"].isin(table.loc[table["apparent_c_index"] > 0.5, "subnetwork"])
        kept = features.merge(
            ranking.features.loc[good & ranking.features["kept"], list(features)].drop_duplicates()
        )
        if len(kept) >= _FEWEST_FEATURES:
            return kept.head(
                _MOST_KEPT
            ), "kept by the Monte Carlo splits of subnetworks with a C-index over 0.5"
    return features.head(_STRONGEST).reset_index(drop=True), "of the subnetworks’ genes with the smallest P"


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
        rows, outcome = population.follow_up(endpoint)
        comparison = compare_groups(groups[rows], labels, outcome, tested=basis != "apparent")
        if len(comparison.curves) > 1:
            yield GroupSurvival(subject, population.name, endpoint, basis, comparison)


def _with_existing(found: Subtypes, training: Population, column: str) -> Subtypes:
    from sklearn.metrics import adjusted_rand_score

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
        cross_table=table,
        rand_index=float(adjusted_rand_score(clusters[codes >= 0], codes[codes >= 0])),
    )
