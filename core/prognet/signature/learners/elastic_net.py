"""The lasso, which is the published protocol's learner (Haider 2018), and the elastic net."""

from functools import partial

import numpy as np

from prognet.citations import References
from prognet.runtime.parallel import random_stream
from prognet.signature.learner import Fit, Learner, Training
from prognet.survival.elastic_net import cross_validated_elastic_net
from prognet.survival.folds import stratified_folds

_INNER_FOLDS = 10


def _fit(alpha: float, training: Training) -> Fit:
    settings, outcome = training.settings, training.outcome
    # SIMMS penalises the scores as they are, which favours the modules with more weight.
    unit = np.ones(len(training.clinical))
    unit[~training.clinical] = training.spread if settings.published else 1.0
    folds = stratified_folds(outcome, _INNER_FOLDS, random_stream(settings.seed, "learner"))
    fit = cross_validated_elastic_net(
        training.design * unit,
        outcome,
        folds,
        alpha=alpha,
        standardise=False,
        unpenalised=training.clinical,
        progress=training.progress,
    )
    return Fit(fit.coefficients * unit)


def _describe(kind: str, cite: References) -> str:
    return (
        f"{kind} Cox model {cite('simon')}, with Breslow’s ties and the penalty chosen by "
        f"{_INNER_FOLDS}-fold cross-validation"
    )


LEARNERS = (
    Learner("lasso", partial(_fit, 1.0), partial(_describe, "a lasso")),
    Learner("elastic net", partial(_fit, 0.5), partial(_describe, "an elastic-net (α = 0.5)")),
)
