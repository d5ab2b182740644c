"""Ridge regression with penalties set by rule."""

import numpy as np

from prognet.arrays import FloatArray
from prognet.discovery.patient_scores import Terms
from prognet.signature.learner import Fit, Learner, Training
from prognet.survival.cox import fit_cox


def _penalties(terms: Terms, spread: FloatArray, events: int) -> FloatArray:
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


def _fit(training: Training) -> Fit:
    penalties = _penalties(training.terms, training.spread, training.outcome.events)
    penalties = np.append(penalties, np.zeros(training.clinical.sum()))
    return Fit(fit_cox(training.design, training.outcome, ridge=penalties).coefficients)


_MODEL = (
    "a ridge Cox model. Each standardised score had the penalty events × Σv / v, where v is the SD of the "
    "raw score over the squared mean number of subnetworks that hold its features"
)
LEARNERS = (Learner("ridge", _fit, lambda _: _MODEL),)
