"""The tables of the further analyses. Summaries are printed in the report, and the rest exported."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from prognet.discovery.module_count import ModuleCount
from prognet.study.further.results import (
    AcrossStudies,
    Associations,
    GenomeWide,
    ModuleScores,
    MonteCarlo,
    ScoreClusters,
    SubnetworkRisk,
    Subtypes,
)
from prognet.study.further.samples import population_of
from prognet.study.result import StudyResult
from prognet.study.sections import FURTHER
from prognet.study.tables.frames import Table

VALIDATED = "Validated means a higher hazard above the training median, with a Wald P below 0.05."


def _monte_carlo(result: StudyResult, found: MonteCarlo) -> Iterator[Table]:
    yield Table(
        "monte_carlo",
        "Monte Carlo cross-validation (apparent)",
        found.subnetworks,
        "The median C-index of each subnetwork over the splits. All these patients chose the subnetworks, "
        "and neither the splits nor the shuffled outcomes choose them anew: the C-index and its P look "
        "good even on noise, and are not evidence.",
        FURTHER,
    )
    yield Table("monte_carlo_features", "How many splits chose each feature (apparent)", found.features)


def _risk_scores(result: StudyResult, found: SubnetworkRisk) -> Iterator[Table]:
    yield Table(
        "snrs",
        "Subnetwork risk scores (snRS)",
        found.performance,
        "Hazard ratios are of high against low risk. Apparent rows have no P, and are not evidence.",
    )
    yield Table(
        "snrs_cox",
        "Each snRS beside the clinical factors",
        found.cox,
        "In the training patients, no model that holds the score has a P, as the score was fitted to them.",
    )
    yield Table(
        "snrs_weights",
        "Terms of each snRS",
        found.coefficients,
        "Log hazard ratios per SD. A ridge was added where the plain Cox model has no finite fit.",
    )


def _genome_wide(result: StudyResult, found: GenomeWide) -> Iterator[Table]:
    yield Table("genome_wide", "Genome-wide models", found.models)
    yield Table(
        "genome_wide_comparisons",
        "Genome-wide models compared",
        found.comparisons,
        "The mean difference in C-index on the same splits. Its interval allows for the splits sharing "
        "patients. The paper’s Wilcoxon test does not, so its P is far too small and is not evidence; nor "
        "is an apparent row.",
        FURTHER,
    )


def _subtypes(result: StudyResult, found: Subtypes) -> Iterator[Table]:
    yield Table("subtype_ranks", "Stability of each number of subtypes", found.ranks)
    if found.cross_table is not None:
        agreement = f"Adjusted Rand index {found.rand_index:.2f}, where 0 is chance and 1 is full agreement."
        yield Table("subtype_counts", f"Subtypes against {found.column}", found.cross_table, agreement)
    yield Table("subtype_feature_list", "Features behind the subtypes", found.features)
    cohorts = population_of(result, found.sample).cohorts
    patients = pd.DataFrame(
        [(cohort.name, patient) for cohort in cohorts for patient in cohort.patients],
        columns=["cohort", "patient"],
    )
    yield Table(
        "subtype_patients",
        "Each patient’s subtype (has patient ids)",
        patients.assign(
            subtype=np.array(found.labels)[found.clustering.clusters], agreement=found.clustering.agreement
        ),
    )


def _module_scores(name: str, title: str) -> Callable[[StudyResult, ModuleScores], Iterator[Table]]:
    def tables(result: StudyResult, found: ModuleScores) -> Iterator[Table]:
        where = f"Judged in: {found.sample.name} ({found.sample.basis}). {VALIDATED}"
        yield Table(name, title, found.summary, where, FURTHER)
        yield Table(f"{name}_by_module", f"{title}, module by module", found.modules, where)

    return tables


def _module_count(result: StudyResult, found: ModuleCount) -> Iterator[Table]:
    columns = {"modules": found.sizes, "apparent_c_index": found.c_indices.mean(axis=0)}
    frame = pd.DataFrame(columns | {"chosen": found.sizes == found.chosen})
    yield Table("module_count", "Random sets of modules, by size (apparent)", frame)


def _across_studies(result: StudyResult, found: AcrossStudies) -> Iterator[Table]:
    yield Table(
        "across_studies_overlap",
        "Subnetworks validated in several studies",
        found.overlap,
        f"{VALIDATED} The permutation P asks whether the same ones are validated more often than under "
        "shuffled outcomes. Studies that share patients, or that give each other’s weights, have none.",
        FURTHER,
    )
    yield Table("across_studies", "Each subnetwork in each study", found.subnetworks, VALIDATED)


def _score_clusters(result: StudyResult, found: tuple[ScoreClusters, ...]) -> Iterator[Table]:
    rows = [
        (one.sample.name, one.names[first], one.names[second], one.correlation[first, second])
        for one in found
        for first, second in zip(*np.triu_indices(len(one.names), 1), strict=True)
    ]
    frame = pd.DataFrame(rows, columns=["cohort", "score", "against", "correlation"])
    yield Table("score_correlations", "Spearman’s correlation between scores", frame)


def _associations(result: StudyResult, found: Associations) -> Iterator[Table]:
    description = "Only validation patients give a P; q is over the scores, for each variable."
    yield Table("associations", "Scores against markers and clinical columns", found.table, description)


def _whole(name: str, title: str, description: str) -> Callable[[StudyResult, pd.DataFrame], list[Table]]:
    return lambda result, frame: [Table(name, title, frame, description)]


_TABLES: dict[str, Callable[[StudyResult, Any], Any]] = {
    "monte_carlo": _monte_carlo,
    "risk_scores": _risk_scores,
    "genome_wide": _genome_wide,
    "subtypes": _subtypes,
    "module_models": _module_scores("module_models", "Node and edge models"),
    "module_count": _module_count,
    "comparators": _whole("comparators", "Models without modules", "The difference is the signature’s lead."),
    "scoring_methods": _module_scores("scoring_methods", "Ways to score a module"),
    "layers": _whole("layers", "Single layers against all", "Hazard ratios are of high against low risk."),
    "across_studies": _across_studies,
    "score_clusters": _score_clusters,
    "associations": _associations,
    "subgroups": _whole("subgroups", "The signature in subgroups", "Hazard ratios are per SD of the cohort."),
    "subgroup_models": _whole(
        "subgroup_models", "A model for each subgroup", "Hazard ratios are per SD within the subgroup."
    ),
}


def further_tables(result: StudyResult, name: str | None = None) -> list[Table]:
    """Those of one analysis, or of all that were run."""
    return [
        table
        for key, tables in _TABLES.items()
        if name in (None, key) and (found := getattr(result.further, key)) is not None
        for table in tables(result, found)
        if len(table.frame)
    ]
