"""Everything that one run of a study found."""

from dataclasses import dataclass, field, replace
from typing import Annotated, Any, NamedTuple

import pandas as pd

from prognet.cohort.model import Cohort
from prognet.discovery.subnetwork import Subnetwork
from prognet.evidence.answers import Verdict
from prognet.evidence.panel import Panel
from prognet.evidence.results import HeldOut, SubnetworkValidation, Validation
from prognet.figures.survival import RiskCurves
from prognet.network.consensus import Consensus
from prognet.network.graph import Network
from prognet.network.hotnet2 import HotNet2Result
from prognet.network.modules import ModuleCollection
from prognet.settings.study_file import StudySettings
from prognet.signature.groups import RiskScores
from prognet.signature.model import Signature

# Marks a field whose values each have the type that the analysis of their name returns.
BY_ANALYSIS = object()


class EnrichedSet(NamedTuple):
    gene_set: str
    collection: str
    overlap: int
    size: int
    genes: str
    p_value: float
    q_value: float


@dataclass(frozen=True, eq=False)
class Reported:
    """Statistics that only the report needs. A finished run keeps them, so that no update can change them.

    `follow_up` is the median, in months and by cohort. `curves` are those of the first page.
    """

    characteristics: pd.DataFrame
    follow_up: dict[str, float | None]
    cox_table: pd.DataFrame
    curves: RiskCurves


@dataclass(frozen=True, eq=False)
class SubnetworkResult:
    """`scores` are by cohort name; in training cohorts they are apparent, as is `apparent_c_index`.

    `stability` is the share of folds that found it again. `p_value` allows for its selection.
    `chance_stability` is that of the leading subnetwork from the same source in shuffled data.
    `coefficient` is its weight in the signature, per SD; None beside a panel or a score that is not linear,
    and for one's own. `enrichment` and `curves` are kept for the report, as the run's `Reported` is; None if
    not computed.
    """

    subnetwork: Subnetwork
    scores: dict[str, RiskScores]
    apparent_c_index: float
    coefficient: float | None = None
    stability: float | None = None
    p_value: float | None = None
    validation: tuple[SubnetworkValidation, ...] = ()
    chance_stability: float | None = None
    enrichment: tuple[EnrichedSet, ...] | None = None
    curves: tuple[RiskCurves, ...] | None = None


@dataclass(frozen=True, eq=False)
class StudyResult:
    """The fields with defaults fill in as the stages end; `finished` says that all have.

    `features` has gene, layer, feature, hazard_ratio (per SD), lower, upper, p_value, q_value, z, weight,
    patients and flag ("" if none). `genes` has gene, name, band and heat, hottest first.
    `subnetworks` are ranked by evidence, and `search_order` names them as the search gave them. `scores` are
    the signature's, by cohort name: apparent in training cohorts, whose honest scores are in `held_out`.
    `thresholds` and `betas` are by network name. `empty_reason` names the stage that left no subnetwork.
    `horizon` is in months. `gene_sets` are the user's own, by collection. By the name of each further
    analysis, `further` has its result and `further_options` what it ran with, or `left_out` says why it could
    not run. An `outdated` result comes from a release that had faults which could have changed it.
    """

    settings: StudySettings
    cohorts: tuple[Cohort, ...]
    networks: tuple[Network, ...]
    collections: tuple[ModuleCollection, ...]
    features: pd.DataFrame
    genes: pd.DataFrame
    subnetworks: tuple[SubnetworkResult, ...]
    search_order: tuple[str, ...]
    signature: Signature
    scores: dict[str, RiskScores]
    thresholds: dict[str, float]
    betas: dict[str, float]
    horizon: float
    versions: dict[str, str]
    input_hashes: dict[str, str]
    notes: tuple[str, ...] = ()
    empty_reason: str | None = None
    consensus: Consensus | None = None
    hotnet2: tuple[HotNet2Result, ...] = ()
    panel: Panel | None = None
    held_out: HeldOut | None = None
    verdict: Verdict | None = None
    validation: tuple[Validation, ...] = ()
    pooled_validation: Validation | None = None
    further: Annotated[dict[str, Any], BY_ANALYSIS] = field(default_factory=dict)
    further_options: dict[str, dict[str, Any]] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)
    gene_sets: dict[str, dict[str, tuple[str, ...]]] = field(default_factory=dict)
    reported: Reported | None = None
    seconds: dict[str, float] = field(default_factory=dict)
    finished: bool = False
    outdated: bool = False

    @property
    def training(self) -> tuple[Cohort, ...]:
        return tuple(cohort for cohort in self.cohorts if cohort.role == "training")

    @property
    def validation_cohorts(self) -> tuple[Cohort, ...]:
        return tuple(cohort for cohort in self.cohorts if cohort.role == "validation")

    def is_ranked(self, *cohorts: Cohort) -> bool:
        """Whether any of these was on another scale, so that its groups are only ranks within it."""
        relative = {validation.name for validation in self.validation if validation.relative}
        return any(cohort.name in relative for cohort in cohorts)

    def with_analysis(self, **changes: object) -> "StudyResult":
        """The same findings under changed settings, for the caller to bring up to date."""
        analysis = self.settings.analysis.model_copy(update=changes)
        return replace(self, settings=self.settings.model_copy(update={"analysis": analysis}))
