"""A signature as plain data: everything needed to score a patient, and nothing about any one patient."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from prognet.arrays import FloatArray
from prognet.cohort.covariates.coding import CovariateCoding
from prognet.discovery.patient_scores import Terms
from prognet.discovery.reference_genes import sample_levels
from prognet.settings.analysis import PANEL
from prognet.signature.learner import Parameters, learners
from prognet.signature.risk import RiskModel
from prognet.wording import count_text


@dataclass(frozen=True, eq=False)
class Formula:
    """From standardised features to subnetwork scores, and from those to one score.

    Subnetwork scores and the final score have mean 0 and SD 1 in the training patients. The cuts are the
    twelfths of those patients' scores. With `parameters`, the `learner`'s own score of them replaces the
    sum over `coefficients`. A panel's terms, best first, make up a single subnetwork.
    """

    terms: Terms
    subnetwork_mean: FloatArray
    subnetwork_sd: FloatArray
    subnetwork_cuts: FloatArray
    coefficients: FloatArray
    learner: str
    parameters: Parameters
    mean: float
    sd: float
    cuts: FloatArray

    @property
    def linear(self) -> bool:
        return not self.parameters

    @property
    def is_panel(self) -> bool:
        return self.learner == PANEL

    def subnetwork_scores(self, standardised: FloatArray) -> FloatArray:
        return (self.terms.sums(standardised) - self.subnetwork_mean) / self.subnetwork_sd

    def score(self, subnetwork_scores: FloatArray) -> FloatArray:
        own = learners()[self.learner].score if self.parameters else None
        combined = own(self.parameters, subnetwork_scores) if own else subnetwork_scores @ self.coefficients
        return (combined - self.mean) / self.sd

    def term_weights(self) -> FloatArray:
        """Each term's weight in the final score. Unless it is linear, as if all subnetworks counted alike."""
        coefficients = self.coefficients / self.sd if self.linear else np.ones_like(self.coefficients)
        return self.terms.weight * (coefficients / self.subnetwork_sd)[self.terms.subnetwork]

    def feature_weights(self, count: int) -> FloatArray:
        """Each of the `count` features' share of the absolute weight. An edge's is split between its ends."""
        terms, weight = self.terms, np.abs(self.term_weights())
        other = np.where(terms.second >= 0, terms.second, terms.first)
        both = np.bincount(terms.first, weight, count) + np.bincount(other, weight, count)
        return both / (both.sum() or 1.0)


@dataclass(frozen=True, eq=False)
class LayerScaling:
    """One layer's features in a signature. `centre` and `spread` are strata by features.

    `reference` numbers the features that tell a sample's level, which is subtracted if the layer is
    `levelled`. The ranges, the limit and `stretch_spread` describe the training patients in the measures of
    `scale_check`. The `centred` strata had their genes centred beforehand, so that no new patient can be on
    their scale. Categorical calls have no `method` of scaling.
    """

    name: str
    transform: str
    method: Literal["mean", "median", "none"]
    features: tuple[str, ...]
    genes: tuple[str, ...]
    centre: FloatArray
    spread: FloatArray
    shift_range: tuple[float, float]
    distance_range: tuple[float, float]
    reference: tuple[int, ...] = ()
    reference_limit: float = 0.0
    levelled: bool = False
    stretch_range: tuple[float, float] = (0.0, 0.0)
    stretch_spread: float = 0.0
    centred: tuple[int, ...] = ()

    def standardised(self, values: FloatArray, centre: FloatArray, spread: FloatArray) -> FloatArray:
        """Patients by features, in SDs from the centres."""
        deviations = values - centre
        if self.levelled:
            deviations -= sample_levels(deviations[:, list(self.reference)])[:, None]
        return deviations / spread


@dataclass(frozen=True, eq=False)
class Signature:
    """The formula's columns are the features of `layers`, in order, and its subnetworks are `subnetworks`.

    `risk` and `combined_risk` (with the covariates) turn a score into absolute risk. They are fitted to
    out-of-fold scores, so they are None until cross-validation has run. `clinical_risk` is their comparator.
    `cohorts` names the strata: the training cohorts, or their batches. Each has its own scaling and baseline.
    """

    endpoint: str
    subnetworks: dict[str, tuple[str, ...]]
    layers: tuple[LayerScaling, ...]
    formula: Formula
    group_count: int
    horizon: float
    keep_ids: bool
    covariates: CovariateCoding
    risk: RiskModel | None = None
    clinical_risk: RiskModel | None = None
    combined_risk: RiskModel | None = None
    verdict: str = "not tested"
    cohorts: tuple[str, ...] = ()

    @property
    def empty(self) -> bool:
        """Whether its study found nothing to build on."""
        return not len(self.formula.terms.weight)

    @property
    def makeup(self) -> str:
        """What the score is made of, in a few words."""
        if self.formula.is_panel:
            return f"a panel of {count_text(len(self.formula.terms.weight), 'gene')}"
        return f"a signature of {count_text(len(self.subnetworks), 'subnetwork')}"

    def reference_table(self) -> pd.DataFrame:
        rows = [(one.name, one.genes[at], one.features[at]) for one in self.layers for at in one.reference]
        return pd.DataFrame(rows, columns=["layer", "gene", "feature"])

    def formula_table(self) -> pd.DataFrame:
        """One row for each term. A linear score is a constant plus the sum of weight × term."""
        terms = self.formula.terms
        layers = np.array([layer.name for layer in self.layers for _ in layer.features], dtype=object)
        genes = np.array([gene for layer in self.layers for gene in layer.genes], dtype=object)
        features = np.array([name for layer in self.layers for name in layer.features], dtype=object)
        return pd.DataFrame(
            {
                "subnetwork": np.array(list(self.subnetworks), dtype=object)[terms.subnetwork],
                "layer": layers[terms.first],
                "gene": genes[terms.first],
                "feature": features[terms.first],
                "times_feature": np.where(terms.second >= 0, features[terms.second], ""),
                "equals_call": terms.level,
                "weight_in_subnetwork": terms.weight,
                "weight_in_score": self.formula.term_weights() if self.formula.linear else np.nan,
            }
        )
