"""Scoring patients who had no part in the weights, which are refitted where those patients lack features."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from prognet.arrays import BoolArray, FloatArray, IntArray
from prognet.cohort.model import Cohort, Outcome
from prognet.discovery.heat import SIGNIFICANCE, screen_layers
from prognet.discovery.matching import shared_features
from prognet.discovery.patient_scores import Terms, fit_scoring, subnetwork_terms
from prognet.discovery.search import weigh
from prognet.discovery.search_space import SearchSpace
from prognet.discovery.subnetwork import Candidate
from prognet.discovery.training_pool import Patients, pooled_outcome
from prognet.discovery.weights import Weighing
from prognet.evidence.validation import ScoredCohort
from prognet.runtime.parallel import random_stream
from prognet.runtime.progress import Progress
from prognet.settings.analysis import ScaleChoice
from prognet.signature.applying import Applied, apply_formula
from prognet.signature.groups import RiskScores
from prognet.signature.learning import Model, combine_subnetworks, layer_scalings, panel_model, plain_model
from prognet.signature.placing import Placed, place
from prognet.survival.concordance import harrell_c_columns
from prognet.survival.estimate import FEWEST_EVENTS, q_values
from prognet.survival.folds import stratified_folds
from prognet.survival.split_fits import fit_nodes

# Makes a model of the training patients from the features that the judging patients have (None: all).
_Builder = Callable[[BoolArray | None], Model]
_Judges = Patients | tuple[Cohort, ...]


@dataclass(frozen=True, eq=False)
class Fitted:
    """A model of all the training patients, with what it takes to refit its weights."""

    space: SearchSpace
    weighing: Weighing
    candidates: Sequence[Candidate]
    model: Model

    @classmethod
    def plain(
        cls,
        space: SearchSpace,
        weighing: Weighing,
        candidates: Sequence[Candidate],
        measured: BoolArray | None = None,
    ) -> "Fitted":
        """The subnetworks' own scores, with no learner."""
        terms = subnetwork_terms(space, weighing, candidates)
        return cls(
            space,
            weighing,
            candidates,
            plain_model(space, space.pool.patients, terms, measured, weighing=weighing),
        )

    def training_scores(self) -> dict[str, RiskScores]:
        """By cohort. They are apparent."""
        pool = self.space.pool
        scores = self.model.predict(pool, pool.patients)
        return {name: scores.take(rows) for name, rows in pool.rows_by_cohort().items()}

    def of_subnetworks(self) -> "Fitted":
        """A fit whose model scores each candidate, which a panel's does not."""
        return self.plain(self.space, self.weighing, self.candidates) if self.model.formula.is_panel else self

    def refitted(self, measured: BoolArray, progress: Progress) -> Model:
        """Subnetworks keep their members. A panel keeps its measured genes, and others fill its gaps."""
        space, patients, weighing = self.space, self.space.pool.patients, self.weighing
        if self.model.formula.is_panel:
            return panel_model(space, patients, weighing, measured=measured, kept=self.model.features)
        if not self.model.formula.learner:
            return self.plain(space, weighing, self.candidates, measured).model
        return combine_subnetworks(space, patients, weighing, self.candidates, progress, measured=measured)


def place_cohort(
    space: SearchSpace, model: Model, cohort: Cohort, scale: ScaleChoice | None = None
) -> Placed:
    scalings, scale = layer_scalings(space, model.scoring), scale or space.settings.validation_scale
    return place(scalings, cohort.layers, name=cohort.name, scale=scale)


def apply_model(
    space: SearchSpace, model: Model, cohort: Cohort, scale: ScaleChoice | None = None
) -> Applied:
    return apply_formula(model.formula, place_cohort(space, model, cohort, scale))


def score_cohort(fitted: Fitted, cohort: Cohort, progress: Progress) -> ScoredCohort:
    """Where the cohort lacks features, refit the weights on the training patients. Reads no outcome."""
    space = fitted.space
    unchanged = apply_model(space, fitted.model, cohort)
    measured = shared_features(space.pool.layers, cohort.layers)
    if measured[fitted.model.features].all():
        return ScoredCohort(cohort, unchanged, unchanged)
    model = fitted.refitted(measured, progress)
    taken_in = space.pool.named(model.features[~np.isin(model.features, fitted.model.features)])
    return ScoredCohort(
        cohort, unchanged, apply_model(space, model, cohort), tuple(gene for _, gene, _ in taken_in)
    )


@dataclass(frozen=True, eq=False)
class Scores:
    """A model's score, and its subnetworks' as patients by subnetworks. `high` is above the median."""

    model: FloatArray
    subnetworks: FloatArray
    high: BoolArray


@dataclass(frozen=True, eq=False)
class Trial:
    """`training` patients give the weights. The `judges` are patients of the same pool, or other cohorts."""

    space: SearchSpace
    training: Patients
    weighing: Weighing
    judges: _Judges

    @classmethod
    def of(cls, space: SearchSpace, training: Patients, judges: _Judges, progress: Progress) -> "Trial":
        screens = screen_layers(space.pool, training, exact_below=1.0, progress=progress)
        return cls(space, training, weigh(space, training, screens), judges)

    @property
    def outcome(self) -> Outcome:
        return self.judges.outcome if isinstance(self.judges, Patients) else pooled_outcome(self.judges)

    def scores(self, build: _Builder) -> Scores:
        space = self.space
        if isinstance(self.judges, Patients):
            model = build(None)
            sums = model.formula.subnetwork_scores(model.scoring.standardised(space.pool, self.judges))
            parts = list(map(RiskScores.cut_at, sums.T, model.formula.subnetwork_cuts.T))
            return _scores(model.formula.score(sums), parts)
        by_cohort = []
        for cohort in self.judges:
            applied = apply_model(space, build(shared_features(space.pool.layers, cohort.layers)), cohort)
            by_cohort.append(_scores(applied.score.values, applied.subnetworks))
        fields = zip(*((part.model, part.subnetworks, part.high) for part in by_cohort), strict=True)
        return Scores(*map(np.concatenate, fields))

    def sums(self, terms: Terms) -> Scores:
        """The scores of fixed terms, without those that the judging patients lack."""
        return self.scores(
            lambda measured: plain_model(self.space, self.training, terms, measured, weighing=self.weighing)
        )


def _scores(model: FloatArray, subnetworks: Sequence[RiskScores]) -> Scores:
    shape = len(subnetworks), len(model)
    values = np.array([part.values for part in subnetworks], dtype=np.float64).reshape(shape).T
    high = np.array([part.groups(2) for part in subnetworks], dtype=np.bool_).reshape(shape).T
    return Scores(model, values, high)


def held_out_third(space: SearchSpace, progress: Progress) -> Trial:
    """One split, not several: P values then hold, which they don't for patients pooled over folds."""
    patients = space.pool.patients
    held_out = stratified_folds(patients.outcome, 3, random_stream(space.settings.seed, "third")) == 0
    return Trial.of(space, patients.take(~held_out), patients.take(held_out), progress)


def judge_subnetworks(scores: Scores, outcome: Outcome, *, tested: bool = True) -> pd.DataFrame:
    """Each subnetwork's `c_index`, and `hazard_ratio` of high against low risk; NaN if it is constant.

    `validated` means a higher hazard in the high-risk group with a Wald P below 0.05, as in Haider 2018.
    """
    varies = np.zeros(scores.subnetworks.shape[1], dtype=np.bool_)
    for stratum in np.unique(outcome.strata):
        varies |= np.ptp(scores.subnetworks[outcome.strata == stratum], axis=0) > 1e-12
    fits = fit_nodes(np.ascontiguousarray(scores.high.T, dtype=np.int8), outcome)
    p_values = fits.p_value if tested and outcome.events >= FEWEST_EVENTS else np.full(len(varies), np.nan)
    return pd.DataFrame(
        {
            "c_index": np.where(varies, harrell_c_columns(scores.subnetworks, outcome), np.nan),
            "hazard_ratio": 2.0**fits.log2_hazard_ratio,
            "p_value": p_values,
            "q_value": q_values(p_values),
            "validated": (p_values < SIGNIFICANCE) & (fits.log2_hazard_ratio > 0),
        }
    )


def features_of(weighing: Weighing, genes: IntArray, measured: BoolArray | None = None) -> IntArray:
    """The genes' most significant feature in each layer, sorted."""
    features = np.setdiff1d(weighing.genes.feature[:, genes], [-1])
    return features if measured is None else features[measured[features]]


def standardised_design(space: SearchSpace, patients: Patients, features: IntArray) -> FloatArray:
    """Patients by the sorted `features`, scaled as in a patient's score; a missing value is 0."""
    _, values = fit_scoring(space, patients, weighted_terms([features], [np.ones(len(features))]))
    return np.ascontiguousarray(np.nan_to_num(values))


def weighted_terms(features: Sequence[IntArray], weights: Sequence[FloatArray]) -> Terms:
    """One subnetwork for each array of features."""
    owners = np.repeat(np.arange(len(features)), [len(part) for part in features])
    return Terms.of(len(features), owners, np.concatenate(features), np.concatenate(weights))
