"""Haider's three models of a module: by its genes, its interactions, or both."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from prognet.analyses.analysis import Analysis, after_haider, has_pathway_subnetworks
from prognet.analyses.exhibits import Entry, estimate_columns
from prognet.analyses.further.common.module_scores import ModuleScores, all_modules, pathway_signature
from prognet.analyses.further.common.samples import unseen_trial
from prognet.discovery.patient_scores import subnetwork_terms
from prognet.discovery.weights import split_weights
from prognet.evidence.validation import c_estimate
from prognet.figures.charts import PlotChart
from prognet.figures.glossary import explain
from prognet.figures.marks import Axis, Boxes, Points, Rule
from prognet.figures.palette import ORANGE
from prognet.results.model import StudyResult
from prognet.results.subnetworks import training_fit
from prognet.runtime.progress import Progress

_MODELS = {"node": "Nodes", "edge": "Edges", "node+edge": "Nodes and edges"}


def _run(result: StudyResult, progress: Progress) -> ModuleScores:
    """All three take SIMMS' median-split weights, whatever the protocol, so that only the model differs."""
    scores, signatures = {}, []
    with ANALYSIS.stage(progress, len(_MODELS)):
        sample, base = unseen_trial(result, training_fit(result, progress), progress)
        for model, name in _MODELS.items():
            settings = base.space.settings.model_copy(update={"module_model": model})
            space = replace(base.space, settings=settings)
            weights = split_weights(space, base.training, base.weighing.genes)
            trial = replace(base, space=space, weighing=replace(base.weighing, module_weights=weights))
            progress.check()
            scores[name] = trial.sums(subnetwork_terms(space, trial.weighing, all_modules(space)))
            signature = c_estimate(pathway_signature(trial, progress).model, trial.outcome)
            signatures.append(estimate_columns("signature_c_index", signature))
            progress.advance()
        found = ModuleScores.judged(sample, base, scores)
    return replace(found, summary=found.summary.join(pd.DataFrame(signatures)))


def _figures(result: StudyResult, found: ModuleScores) -> Iterator[Entry]:
    if len(found.modules):
        build = partial(_c_indices_chart, found)
        yield Entry("module_models_c_index", "Node and edge models", build, table="module_models_by_module")
        yield found.ranked_figure("module_models", "Modules under the three models")


def _c_indices_chart(found: ModuleScores) -> PlotChart:
    summary, at = found.summary, np.arange(len(found.summary), dtype=float)
    c_indices, methods = found.modules["c_index"].to_numpy(), found.modules["method"]
    samples = tuple(c_indices[methods == method] for method in summary["method"])
    signatures = summary["signature_c_index"].to_numpy()
    return PlotChart(
        title="Node and edge models",
        subtitle=found.sample.name,
        caption="The C-index of every pathway module when scored by its genes (nodes), by its interactions "
        f"(edges) or by both, and of the signature that each model gives. {explain(found.sample.basis)}",
        basis=found.sample.basis,
        x=Axis("C-index"),
        y=Axis("Model", tuple(summary["method"])),
        marks=(
            Rule("x", 0.5, "Chance"),
            Boxes(at, samples, "Single modules", horizontal=True),
            Points(signatures, at, "Signature", ORANGE, "D", 5.5),
        ),
    )


ANALYSIS = Analysis(
    name="module_models",
    title="Node and edge models",
    description="Scores every pathway module by its genes, its interactions and both, and compares the "
    "three.",
    paper="Haider 2018, supplementary figure 5",
    run=_run,
    tables=lambda _, found: found.tables("module_models", "Node and edge models"),
    figures=_figures,
    methods=lambda found, cite: found.methods("under the node, edge and node + edge models", cite),
    requirements=(has_pathway_subnetworks,),
    order=5,
    asked=after_haider,
)
