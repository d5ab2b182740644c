"""What a signature is set against in Haider 2018: models without modules."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from prognet.analyses.analysis import Analysis, after_haider, has_pathway_subnetworks
from prognet.analyses.exhibits import Entry, Table, estimate_columns, estimate_in
from prognet.analyses.further.common.module_scores import all_modules, pathway_signature
from prognet.analyses.further.common.samples import trial_in
from prognet.arrays import BoolArray, FloatArray
from prognet.discovery.patient_scores import Terms, subnetwork_terms
from prognet.evidence.cross_validation import assign_folds
from prognet.evidence.unseen_patients import Trial, features_of, standardised_design, weighted_terms
from prognet.evidence.validation import c_estimate
from prognet.figures.charts import ForestChart, ForestRow
from prognet.figures.formatting import estimate_text
from prognet.figures.marks import Axis
from prognet.results.model import StudyResult
from prognet.results.populations import whole_populations
from prognet.results.subnetworks import training_fit
from prognet.runtime.parallel import parallel_map, random_stream
from prognet.runtime.progress import Progress
from prognet.signature.learning import Model, plain_model
from prognet.survival.concordance import concordance_influence, harrell_c
from prognet.survival.elastic_net import cross_validated_elastic_net
from prognet.survival.estimate import Estimate, given_events, normal_estimate
from prognet.survival.folds import fold_mean, stratified_folds
from prognet.wording import sentence_case

_COMPARED = ("Pathway signature", "Lasso on all genes", "One gene set")


def _run(result: StudyResult, progress: Progress) -> pd.DataFrame:
    """On the folds of the first repeat, and in the validation patients. `lead` is the signature's."""
    count, (training, *others) = result.settings.analysis.folds, whole_populations(result)
    rows = []
    with ANALYSIS.stage(progress, count + len(others)):
        fitted = training_fit(result, progress)
        space, patients = fitted.space, fitted.space.pool.patients
        folds = assign_folds(space, patients, 0)

        def in_fold(fold: int) -> list[float]:
            trial = Trial.of(space, patients.take(folds != fold), patients.take(folds == fold), progress)
            return [harrell_c(score, trial.outcome) for score in _compared_scores(trial, progress)]

        by_model = np.array(parallel_map(in_fold, range(count), progress)).T
        for name, c in zip(_COMPARED, by_model, strict=True):
            lead = fold_mean(by_model[0] - c, count, lowest=-1)
            rows.append(_row(training.name, "held out", name, fold_mean(c, count), lead))
        for population in others:
            outcome, scores = population.outcome, _compared_scores(trial_in(fitted, population), progress)
            first, first_influence = concordance_influence(scores[0], outcome)
            for name, score in zip(_COMPARED, scores, strict=True):
                c, influence = concordance_influence(score, outcome)
                error = float(np.linalg.norm(first_influence - influence))
                lead = given_events(normal_estimate(first - c, error), outcome.events)
                rows.append(_row(population.name, "validation", name, c_estimate(score, outcome), lead))
            progress.advance()
    return pd.DataFrame(rows)


def _row(cohort: str, basis: str, model: str, c_index: Estimate | None, lead: Estimate | None) -> dict:
    row = {"cohort": cohort, "basis": basis, "model": model} | estimate_columns("c_index", c_index)
    return row | estimate_columns("lead", None if model == _COMPARED[0] else lead)


def _compared_scores(trial: Trial, progress: Progress) -> list[FloatArray]:
    return [
        pathway_signature(trial, progress).model,
        trial.scores(partial(_lasso_on_genes, trial, progress)).model,
        trial.sums(_one_set(trial)).model,
    ]


def _lasso_on_genes(trial: Trial, progress: Progress, measured: BoolArray | None) -> Model:
    space, training = trial.space, trial.training
    features = features_of(trial.weighing, np.unique(space.modules.gene_members.indices), measured)
    weights: FloatArray = np.empty(0)
    if len(features):
        folds = stratified_folds(training.outcome, 10, random_stream(space.settings.seed, "learner"))
        design = standardised_design(space, training, features)
        fit = cross_validated_elastic_net(design, training.outcome, folds, alpha=1.0, progress=progress)
        weights = fit.coefficients
    return plain_model(space, training, weighted_terms([features], [weights]))


def _one_set(trial: Trial) -> Terms:
    """Every term of every module, once."""
    terms = subnetwork_terms(trial.space, trial.weighing, all_modules(trial.space))
    repeats = pd.DataFrame({"first": terms.first, "second": terms.second, "level": terms.level}).duplicated()
    once = terms.take(~repeats.to_numpy())
    return Terms(1, np.zeros_like(once.subnetwork), once.first, once.second, once.level, once.weight)


def _figures(result: StudyResult, table: pd.DataFrame) -> Iterator[Entry]:
    build = partial(_comparators_chart, table)
    yield Entry("comparators_c_index", "Models without modules", build, table="comparators")


def _comparators_chart(table: pd.DataFrame) -> ForestChart:
    rows = []
    for basis, part in table.groupby("basis", sort=False):
        rows.append(ForestRow(sentence_case(str(basis)), heading=True))
        for record in part.to_dict("records"):
            c_index, lead = estimate_in(record, "c_index"), estimate_in(record, "lead")
            cells = estimate_text(c_index), estimate_text(lead, difference=True)
            rows.append(ForestRow(record["model"], c_index, cells))
    return ForestChart(
        title="The pathway signature and models without modules",
        subtitle="; ".join(table["cohort"].unique()),
        caption="C-indices with 95% intervals. Both other models take all the genes of all the modules: "
        "one selects among them, and one scores them as a single module. Held-out values are means over "
        "the folds of the first repeat.",
        rows=tuple(rows),
        axis=Axis("C-index"),
        reference=0.5,
        columns=("C-index (95% CI)", "Signature’s lead"),
    )


ANALYSIS = Analysis(
    name="comparators",
    title="Models without modules",
    description="The pathway signature against a lasso on all the modules’ genes, and against those genes "
    "as one set.",
    paper="Haider 2018, supplementary figure 21",
    run=_run,
    tables=lambda _, table: [
        Table("comparators", "Models without modules", table, "The difference is the signature’s lead.")
    ],
    figures=_figures,
    methods=lambda *_: (
        "The pathway signature was compared with a lasso on all the modules’ genes, and with them as one set."
    ),
    requirements=(has_pathway_subnetworks,),
    order=7,
    asked=after_haider,
)
