"""One score from the standardised subnetwork scores."""

import numpy as np

from prognet.arrays import FloatArray
from prognet.discovery.pool import Patients
from prognet.discovery.split_weights import fitting_outcome
from prognet.discovery.terms import Terms
from prognet.runtime.parallel import random_stream
from prognet.runtime.progress import Progress
from prognet.settings.analysis import AnalysisSettings
from prognet.survival.cox import fit_cox
from prognet.survival.elastic_net import cross_validated_elastic_net
from prognet.survival.folds import stratified_folds
from prognet.survival.forest import Forest, grow_forest
from prognet.survival.stepwise import stepwise

_INNER_FOLDS = 10


def combine(
    terms: Terms,
    scores: FloatArray,
    spread: FloatArray,
    patients: Patients,
    settings: AnalysisSettings,
    progress: Progress,
) -> tuple[FloatArray, Forest | None]:
    """Coefficients of the standardised `scores`, whose SD was `spread`; or zeros and a forest."""
    learner, count = settings.chosen_learner, scores.shape[1]
    outcome = fitting_outcome(patients.outcome, settings)
    if not scores.any() or not outcome.events:
        return np.zeros(count), None
    if learner == "forest":
        return np.zeros(count), grow_forest(scores, outcome, seed=settings.seed, progress=progress)

    design = np.hstack([scores, patients.covariates]) if settings.clinical_terms else scores
    clinical = np.arange(design.shape[1]) >= count
    if learner == "ridge":
        penalty = np.append(ridge_penalties(terms, spread, outcome.events), np.zeros(clinical.sum()))
        return fit_cox(design, outcome, ridge=penalty).coefficients[:count], None
    if learner in ("forward", "backward"):
        return stepwise(design, outcome, direction=learner, forced=clinical, progress=progress).coefficients[
            :count
        ], None

    # SIMMS penalises the scores as they are, which favours the modules with more weight.
    unit = np.ones(design.shape[1])
    unit[:count] = spread if settings.published else 1.0
    folds = stratified_folds(outcome, _INNER_FOLDS, random_stream(settings.seed, "learner"))
    alpha = 1.0 if learner == "lasso" else 0.5
    fit = cross_validated_elastic_net(
        design * unit, outcome, folds, alpha=alpha, standardise=False, unpenalised=clinical, progress=progress
    )
    return (fit.coefficients * unit)[:count], None


def ridge_penalties(terms: Terms, spread: FloatArray, events: int) -> FloatArray:
    """A penalty for each standardised score, set by rule.

    The scores were fitted to these same outcomes, so all look strong and an inner cross-validation would
    choose too little shrinkage. What tells a real subnetwork is the `spread` of its raw score, which is large
    where strong genes move together. One whose genes also stand in others shares its say with them.
    """
    squares = terms.weight**2
    uses = np.bincount(terms.first)[terms.first]
    total = np.bincount(terms.subnetwork, squares, terms.count)
    overlap = np.bincount(terms.subnetwork, squares * uses, terms.count) / np.where(total > 0, total, 1.0)
    prior_variance = spread / np.maximum(overlap, 1.0) ** 2
    return events * prior_variance[total > 0].sum() / prior_variance
