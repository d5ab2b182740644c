"""Haider's weighted score of a module, against simpler ways to score it."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from prognet.analyses.analysis import Analysis, after_haider, has_pathway_subnetworks
from prognet.analyses.exhibits import Entry
from prognet.analyses.further.common.module_scores import VALIDATED, ModuleScores, all_modules
from prognet.analyses.further.common.samples import unseen_trial
from prognet.arrays import BoolArray, FloatArray, IntArray
from prognet.cohort.model import Outcome
from prognet.discovery.patient_scores import subnetwork_terms
from prognet.discovery.subnetwork import Candidate
from prognet.evidence.unseen_patients import Trial, features_of, standardised_design, weighted_terms
from prognet.figures.charts import PlotChart
from prognet.figures.marks import Axis, Bars, Points
from prognet.figures.palette import ORANGE
from prognet.results.model import StudyResult
from prognet.results.subnetworks import training_fit
from prognet.runtime.parallel import parallel_map, random_stream
from prognet.runtime.progress import Progress
from prognet.signature.learning import Model, plain_model
from prognet.survival.concordance import harrell_c
from prognet.survival.elastic_net import cross_validated_elastic_net
from prognet.survival.folds import stratified_folds

_WAYS = "by its weighted score, mean, first principal component and a lasso"


def _run(result: StudyResult, progress: Progress) -> ModuleScores:
    with ANALYSIS.stage(progress, 4):
        sample, trial = unseen_trial(result, training_fit(result, progress), progress)
        modules, outcome = all_modules(trial.space), trial.training.outcome
        folds = stratified_folds(outcome, 5, random_stream(trial.space.settings.seed, "module lasso"))
        methods: dict[str, Callable[[FloatArray], FloatArray]] = {
            "Mean": lambda design: _towards_risk(np.ones(design.shape[1]), design, outcome),
            "First principal component": lambda design: _towards_risk(_component(design), design, outcome),
            "Lasso on its genes": lambda design: (
                cross_validated_elastic_net(design, outcome, folds, alpha=1.0, progress=progress).coefficients
            ),
        }
        scores = {"Weighted score": trial.sums(subnetwork_terms(trial.space, trial.weighing, modules))}
        progress.advance()
        for name, weigh in methods.items():
            scores[name] = trial.scores(partial(_reweighted, trial, modules, weigh, progress))
            progress.advance()
        return ModuleScores.judged(sample, trial, scores)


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


def _figures(result: StudyResult, found: ModuleScores) -> Iterator[Entry]:
    if len(found.modules):
        build = partial(_validated_chart, found)
        yield Entry("scoring_methods_validated", "Validated modules", build, table="scoring_methods")
        yield found.ranked_figure("scoring_methods", "Modules under each way of scoring")


def _validated_chart(found: ModuleScores) -> PlotChart:
    summary = found.summary
    at, scored = np.arange(len(summary), dtype=float), summary["modules_scored"].to_numpy()
    return PlotChart(
        title="Validated modules, by way of scoring",
        subtitle=found.sample.name,
        caption=f"{VALIDATED} By chance alone, one in 40 of the modules that get a score would be. Modules "
        "share genes, so the counts swing together.",
        basis=found.sample.basis,
        x=Axis("Validated modules", whole=True),
        y=Axis("Method", tuple(summary["method"])),
        marks=(
            Bars(at, summary["validated"].to_numpy(float), horizontal=True),
            Points(scored / 40, at, "Expected by chance", ORANGE, "D"),
        ),
    )


ANALYSIS = Analysis(
    name="scoring_methods",
    title="Ways to score a module",
    description="How many modules hold up in other patients with the weighted score, and with simpler ones.",
    paper="Haider 2018, figure 1a to h",
    run=_run,
    tables=lambda _, found: found.tables("scoring_methods", "Ways to score a module"),
    figures=_figures,
    methods=lambda found, cite: found.methods(_WAYS, cite),
    requirements=(has_pathway_subnetworks,),
    order=8,
    asked=after_haider,
)
