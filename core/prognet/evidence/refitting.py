"""Scoring a validation cohort, with the weights refitted where it lacks features."""

from collections.abc import Sequence
from dataclasses import dataclass

from prognet.cohort.model import Cohort
from prognet.discovery.matching import shared_features
from prognet.discovery.search_space import SearchSpace
from prognet.discovery.subnetwork import Candidate
from prognet.discovery.weights import Weighing
from prognet.evidence.validation import ScoredCohort
from prognet.runtime.progress import Progress
from prognet.settings.analysis import ScaleChoice
from prognet.signature.applying import Applied, apply_formula
from prognet.signature.freezing import layer_scalings
from prognet.signature.learning import Model, fit_model


@dataclass(frozen=True, eq=False)
class Fitted:
    """A model of all the training patients, with what it takes to refit its weights."""

    space: SearchSpace
    weighing: Weighing
    candidates: Sequence[Candidate]
    model: Model

    def apply(self, model: Model, cohort: Cohort, scale: ScaleChoice) -> Applied:
        scalings = layer_scalings(self.space, model.scoring)
        return apply_formula(model.formula, scalings, cohort.layers, name=cohort.name, scale=scale)


def score_cohort(fitted: Fitted, cohort: Cohort, progress: Progress) -> ScoredCohort:
    """Where the cohort lacks features, refit the weights on the training patients. Reads no outcome."""
    space = fitted.space
    unchanged = fitted.apply(fitted.model, cohort, space.settings.validation_scale)
    measured = shared_features(space.pool.layers, cohort.layers)
    scoring = fitted.model.scoring
    if measured[scoring.features[scoring.terms.features]].all():
        return ScoredCohort(cohort, unchanged, unchanged)
    model = fit_model(
        space, space.pool.patients, fitted.weighing, fitted.candidates, progress, measured=measured
    )
    return ScoredCohort(cohort, unchanged, fitted.apply(model, cohort, space.settings.validation_scale))
