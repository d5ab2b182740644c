"""The results of the further analyses that were run. A P that would be apparent is NaN, or named so."""

from dataclasses import dataclass, field

import pandas as pd

from prognet.arrays import FloatArray, IntArray
from prognet.discovery.module_count import ModuleCount
from prognet.evidence.consensus_nmf import Clustering
from prognet.study.sections import Basis
from prognet.survival.curves import GroupComparison

ALL_LAYERS = "All layers"


@dataclass(frozen=True)
class Sample:
    """The patients behind a result. `cohorts` are named, as the study may gain others later."""

    name: str
    basis: Basis
    cohorts: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class GroupSurvival:
    subject: str
    population: str
    endpoint: str
    basis: Basis | None
    comparison: GroupComparison


@dataclass(frozen=True, eq=False)
class MonteCarlo:
    """`subnetworks` is ranked, and `c_indices` is its rows by splits. `features` counts the selections."""

    subnetworks: pd.DataFrame
    c_indices: FloatArray
    features: pd.DataFrame
    permutations: int


@dataclass(frozen=True, eq=False)
class SubnetworkRisk:
    """Zhang's snRS. `curves` are those of the subnetworks that lead the Monte Carlo ranking."""

    coefficients: pd.DataFrame
    performance: pd.DataFrame
    cox: pd.DataFrame
    curves: tuple[GroupSurvival, ...]


@dataclass(frozen=True, eq=False)
class GenomeWide:
    """`c_indices` is the rows of `models` by splits. `comparisons` are paired over the splits."""

    models: pd.DataFrame
    c_indices: FloatArray
    comparisons: pd.DataFrame


@dataclass(frozen=True, eq=False)
class Subtypes:
    """Of the training patients. `features` are rows of the study's features, from the `feature_source`.

    `cross_table` counts patients by subtype (its first column) and by the levels of the clinical `column`.
    """

    sample: Sample
    features: pd.DataFrame
    feature_source: str
    ranks: pd.DataFrame
    clustering: Clustering
    survival: tuple[GroupSurvival, ...]
    column: str | None = None
    cross_table: pd.DataFrame | None = None
    rand_index: float | None = None

    @property
    def labels(self) -> tuple[str, ...]:
        return subtype_labels(self.clustering)


def subtype_labels(clustering: Clustering) -> tuple[str, ...]:
    return tuple(f"Subtype {number + 1}" for number in range(clustering.clusters.max() + 1))


@dataclass(frozen=True, eq=False)
class ModuleScores:
    """`modules` has a row for each method of scoring and module, and `summary` one for each method."""

    sample: Sample
    modules: pd.DataFrame
    summary: pd.DataFrame


@dataclass(frozen=True, eq=False)
class AcrossStudies:
    """`subnetworks` has a row for each subnetwork and study, and `overlap` one for each group of studies."""

    subnetworks: pd.DataFrame
    overlap: pd.DataFrame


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


@dataclass(frozen=True, eq=False)
class FurtherResults:
    """One field for each analysis; None where it was not run. `gene_sets` are the user's, by collection.

    `notes` says, by analysis, why one that the run was to include was left out.
    """

    gene_sets: dict[str, dict[str, tuple[str, ...]]] = field(default_factory=dict)
    notes: dict[str, str] = field(default_factory=dict)
    monte_carlo: MonteCarlo | None = None
    risk_scores: SubnetworkRisk | None = None
    genome_wide: GenomeWide | None = None
    subtypes: Subtypes | None = None
    module_models: ModuleScores | None = None
    module_count: ModuleCount | None = None
    comparators: pd.DataFrame | None = None
    scoring_methods: ModuleScores | None = None
    layers: pd.DataFrame | None = None
    across_studies: AcrossStudies | None = None
    score_clusters: tuple[ScoreClusters, ...] | None = None
    associations: Associations | None = None
    subgroups: pd.DataFrame | None = None
    subgroup_models: pd.DataFrame | None = None
