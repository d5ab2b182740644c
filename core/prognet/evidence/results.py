"""What cross-validation, the two tests and the validation cohorts found."""

from dataclasses import dataclass
from typing import Literal

import pandas as pd

from prognet.signature.groups import RiskScores
from prognet.survival.curves import GroupComparison
from prognet.survival.estimate import Estimate

ModelKind = Literal["signature", "clinical", "combined", "baseline"]
MODEL_LABELS: dict[ModelKind, str] = {
    "signature": "Signature",
    "clinical": "Clinical variables",
    "combined": "Clinical + signature",
    "baseline": "Genes without a network",
}


@dataclass(frozen=True)
class Performance:
    """One model on held-out patients: means over the folds, with intervals that allow for training.

    `lead` is the signature's paired advantage in Harrell's C over this model; for the combined model it is
    that model's gain over the clinical variables. A measure is None where follow-up is too short for it.
    """

    kind: ModelKind
    harrell_c: Estimate
    uno_c: Estimate | None
    brier: Estimate | None
    lead: Estimate | None

    @property
    def model(self) -> str:
        return MODEL_LABELS[self.kind]


@dataclass(frozen=True, eq=False)
class HeldOut:
    """`models` starts with the signature. `folds` has one row for each repeat, fold and model.

    `scores` are the first repeat's out-of-fold scores and groups, by training cohort.
    """

    models: tuple[Performance, ...]
    folds: pd.DataFrame
    scores: dict[str, RiskScores]

    @property
    def c_index(self) -> Estimate:
        return self.models[0].harrell_c


@dataclass(frozen=True, eq=False)
class AtHorizon:
    """Prediction of an event by the horizon. Across different endpoints only `auc` and `roc` are given.

    The tables are those of `prognet.survival.prediction`. `measures` has the sensitivity, specificity, ppv
    and npv of a score above the median and, with an existing score, existing_auc, auc_difference and nri.
    """

    auc: Estimate
    roc: pd.DataFrame
    measures: dict[str, Estimate]
    calibration: pd.DataFrame | None = None
    risk_by_score: pd.DataFrame | None = None
    existing_roc: pd.DataFrame | None = None


@dataclass(frozen=True)
class Adjustment:
    """The clinical variables that an estimate allows for, and the patients who have them all."""

    variables: tuple[str, ...]
    patients: int
    events: int


@dataclass(frozen=True, eq=False)
class Validation:
    """The signature in one validation cohort, or in all of them, with their `pooled_endpoints`.

    `coverage` is the share of the signature's weight that the average patient has values for. Where genes
    are missing the results are those of weights `refitted` on the training patients, and
    `unchanged_c_index` is that of the stored weights. A panel then takes in `replacements` for its gaps.
    `relative` means another scale, so that features and groups are relative to this cohort.
    The adjusted hazard ratios are under the `adjustment`; `adjusted_groups` has one for each curve. The
    clinical and combined C-indices, of the training patients' models, are under the `comparison`.
    """

    name: str
    endpoint: str
    patients: int
    events: int
    coverage: float
    relative: bool
    c_index: Estimate
    unchanged_c_index: Estimate
    groups: GroupComparison
    hazard_ratio_per_sd: Estimate | None
    adjusted_per_sd: Estimate | None
    adjusted_groups: tuple[Estimate | None, ...]
    clinical_c_index: Estimate | None
    combined_c_index: Estimate | None
    cox_table: pd.DataFrame
    at_horizon: AtHorizon | None
    notes: tuple[str, ...]
    refitted: bool = False
    adjustment: Adjustment | None = None
    comparison: Adjustment | None = None
    pooled_endpoints: tuple[str, ...] = ()
    replacements: tuple[str, ...] = ()


@dataclass(frozen=True)
class SubnetworkValidation:
    """One subnetwork in one validation cohort. `hazard_ratio` is per SD, and `q_value` is across subnetworks.

    `beats_random` is the share of random gene sets of its size, weighted in the same way, with a lower C.
    """

    cohort: str
    genes_measured: int
    c_index: Estimate
    hazard_ratio: Estimate | None
    q_value: float | None
    beats_random: float | None
