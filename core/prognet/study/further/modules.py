"""Haider's benchmarks of single modules: the three models, and simpler ways to score a module."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from prognet.arrays import BoolArray, FloatArray, IntArray
from prognet.cohort.model import Outcome
from prognet.discovery.module_count import ModuleCount, count_modules
from prognet.discovery.scoring import subnetwork_terms
from prognet.discovery.search import Candidate, discover
from prognet.discovery.space import SearchSpace
from prognet.discovery.split_weights import split_weights
from prognet.evidence.trials import (
    Scores,
    Trial,
    features_of,
    judge_subnetworks,
    standardised_design,
    weighted_terms,
)
from prognet.evidence.validation import c_estimate
from prognet.runtime.parallel import parallel_map, random_stream
from prognet.runtime.progress import Progress
from prognet.signature.learning import Model, fit_model, plain_model
from prognet.study.further.results import ModuleScores, Sample
from prognet.study.further.samples import stage, unseen_trial
from prognet.study.result import StudyResult
from prognet.study.steps.rebuilding import rebuild
from prognet.study.tables.frames import estimate_columns, stacked
from prognet.survival.concordance import harrell_c
from prognet.survival.elastic_net import cross_validated_elastic_net
from prognet.survival.folds import stratified_folds

MODELS = {"node": "Nodes", "edge": "Edges", "node+edge": "Nodes and edges"}
WEIGHTED = "Weighted score"


def all_modules(space: SearchSpace) -> list[Candidate]:
    """One with too few measured genes stands empty, and so gets no score."""
    modules = space.modules
    return [
        Candidate("pathway", modules.genes_of(m)[: None if kept else 0], m)
        for m, kept in enumerate(modules.well_measured)
    ]


def pathway_signature(trial: Trial, progress: Progress) -> Scores:
    """The signature of the top modules alone; the trial's space has no network."""
    space, training, weighing = trial.space, trial.training, trial.weighing
    top = discover(space, training, weighing).candidates
    return trial.scores(
        lambda measured: fit_model(space, training, weighing, top, progress, measured=measured)
    )


def module_count(result: StudyResult, progress: Progress) -> ModuleCount:
    with stage(progress, "module_count"):
        fitted = rebuild(result, progress)
        return count_modules(fitted.space, fitted.space.pool.patients, fitted.weighing.genes)


def module_models(result: StudyResult, progress: Progress) -> ModuleScores:
    """All three take SIMMS' median-split weights, whatever the protocol, so that only the model differs."""
    scores, signatures = {}, []
    with stage(progress, "module_models", len(MODELS)):
        sample, base = unseen_trial(result, rebuild(result, progress), progress)
        for model, name in MODELS.items():
            space = replace(
                base.space, settings=base.space.settings.model_copy(update={"module_model": model})
            )
            weights = split_weights(space, base.training, base.weighing.genes)
            trial = replace(base, space=space, weighing=replace(base.weighing, module_weights=weights))
            progress.check()
            scores[name] = trial.sums(subnetwork_terms(space, trial.weighing, all_modules(space)))
            signature = c_estimate(pathway_signature(trial, progress).model, trial.outcome)
            signatures.append(estimate_columns("signature_c_index", signature))
            progress.advance()
        found = _judged(sample, base, scores)
    return replace(found, summary=found.summary.join(pd.DataFrame(signatures)))


def scoring_methods(result: StudyResult, progress: Progress) -> ModuleScores:
    with stage(progress, "scoring_methods", 4):
        sample, trial = unseen_trial(result, rebuild(result, progress), progress)
        modules, outcome = all_modules(trial.space), trial.training.outcome
        folds = stratified_folds(outcome, 5, random_stream(trial.space.settings.seed, "module lasso"))
        methods: dict[str, Callable[[FloatArray], FloatArray]] = {
            "Mean": lambda design: _towards_risk(np.ones(design.shape[1]), design, outcome),
            "First principal component": lambda design: _towards_risk(_component(design), design, outcome),
            "Lasso on its genes": lambda design: (
                cross_validated_elastic_net(design, outcome, folds, alpha=1.0, progress=progress).coefficients
            ),
        }
        scores = {WEIGHTED: trial.sums(subnetwork_terms(trial.space, trial.weighing, modules))}
        progress.advance()
        for name, weigh in methods.items():
            scores[name] = trial.scores(partial(_reweighted, trial, modules, weigh, progress))
            progress.advance()
        return _judged(sample, trial, scores)


def _component(design: FloatArray) -> FloatArray:
    if design.shape[1] <= len(design):
        return np.linalg.eigh(design.T @ design)[1][:, -1]
    return design.T @ np.linalg.eigh(design @ design.T)[1][:, -1]


def _towards_risk(weights: FloatArray, design: FloatArray, outcome: Outcome) -> FloatArray:
    """A mean or a component has no direction of its own, so the training patients give it one."""
    return weights if harrell_c(design @ weights, outcome) >= 0.5 else -weights


def _reweighted(
    trial: Trial,
    modules: list[Candidate],
    weigh: Callable[[FloatArray], FloatArray],
    progress: Progress,
    measured: BoolArray | None,
) -> Model:
    features = [features_of(trial.weighing, module.genes, measured) for module in modules]
    used = np.unique(np.concatenate(features))
    design = standardised_design(trial.space, trial.training, used)

    def weights(own: IntArray) -> FloatArray:
        progress.check()
        return weigh(design[:, np.searchsorted(used, own)]) if len(own) else np.empty(0)

    return plain_model(trial.space, trial.training, weighted_terms(features, parallel_map(weights, features)))


def _judged(sample: Sample, trial: Trial, scores: dict[str, Scores]) -> ModuleScores:
    tables = {}
    for method, found in scores.items():
        table = judge_subnetworks(found, trial.outcome)
        table.insert(0, "module", trial.space.modules.names)
        tables[method] = table.dropna(subset="c_index").sort_values("p_value", kind="stable")
    summary = pd.DataFrame(
        {"method": method, "modules_scored": len(table), "validated": int(table["validated"].sum())}
        | {"median_c_index": table["c_index"].median() if len(table) else np.nan}
        for method, table in tables.items()
    )
    return ModuleScores(sample, stacked("method", tables), summary)
