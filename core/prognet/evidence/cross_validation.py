"""The whole discovery redone without each fold's patients, and the models measured on those held out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd

from prognet.arrays import BoolArray, FloatArray, IntArray
from prognet.discovery.search_space import SearchSpace
from prognet.discovery.subnetwork import Candidate
from prognet.discovery.training_pool import Patients, Pool
from prognet.evidence.panel import PanelInFold, panel_in_fold
from prognet.evidence.results import MODEL_LABELS, HeldOut, ModelKind, Performance
from prognet.runtime.parallel import parallel_map, random_stream
from prognet.runtime.progress import Progress
from prognet.signature.groups import RiskScores
from prognet.signature.learning import baseline_model, learn
from prognet.signature.model import Signature
from prognet.signature.risk import fit_predictor, fit_risk, risk_design
from prognet.survival.concordance import harrell_c
from prognet.survival.folds import fold_mean, stratified_folds
from prognet.survival.prediction import brier_score, uno_c

# With fewer, a held-out fold has next to no pairs of patients to compare.
EVENTS_PER_FOLD = 2
_MEASURES = ("harrell_c", "uno_c", "brier")


@dataclass(frozen=True, eq=False)
class Prediction:
    """A model's scores for the patients in `rows`, none of whom it saw."""

    rows: IntArray
    signature: RiskScores
    baseline: FloatArray | None = None
    candidates: tuple[Candidate, ...] = ()
    panel: PanelInFold | None = None


@dataclass(frozen=True, eq=False)
class Fold:
    """`inner` scores the fold's training patients by models that saw neither them nor the held-out ones.

    They show how strong a score really is, which its weight against clinical variables must reflect.
    """

    held_out: Prediction
    training: IntArray
    inner: FloatArray | None

    def parts(self, patients: Patients) -> tuple[Patients, Patients]:
        """The training and the held-out patients, both with the knots of the former's covariates."""
        patients = replace(patients, coding=patients.coding.among(patients.covariates[self.training]))
        return patients.take(self.training), patients.take(self.held_out.rows)


def assign_folds(space: SearchSpace, patients: Patients, repeat: int) -> IntArray:
    rng = random_stream(space.settings.seed, "folds", repeat)
    return stratified_folds(patients.outcome, space.settings.folds, rng)


def _predict_without(
    space: SearchSpace, patients: Patients, left_out: BoolArray, progress: Progress, *, reported: bool = False
) -> Prediction:
    """Learn from all patients but those `left_out`, and score those. Only a `reported` fit gives more."""
    rows = np.flatnonzero(left_out)
    training, held_out = patients.take(~left_out), patients.take(rows)
    discovery, model = learn(space, training, progress, score_only=not reported)
    scores = model.predict(space.pool, held_out)
    if not reported:
        return Prediction(rows, scores)
    baseline = baseline_model(space, training, discovery.weighing).predict(space.pool, held_out)
    ranking = model.ranking
    panel = panel_in_fold(space, training, discovery.weighing, ranking, held_out) if ranking else None
    return Prediction(rows, scores, baseline.values, discovery.candidates, panel)


def plain_repeat(space: SearchSpace, patients: Patients, repeat: int, progress: Progress) -> list[Prediction]:
    folds = assign_folds(space, patients, repeat)
    return [_predict_without(space, patients, folds == fold, progress) for fold in np.unique(folds)]


def planned_fits(space: SearchSpace, patients: Patients) -> list[tuple[int, tuple[int, ...]]]:
    """The repeat of each fit in `nested_repeats`, and the folds that it leaves out.

    A model that leaves out two folds gives inner scores to both, which halves the usual cost of nesting.
    Without covariates only the Brier score needs them, and makes do with the first repeat.
    """
    return [
        (repeat, left_out)
        for repeat in range(space.settings.repeats)
        for count in ((1, 2) if patients.covariates.size or not repeat else (1,))
        for left_out in combinations(range(space.settings.folds), count)
    ]


def nested_repeats(space: SearchSpace, patients: Patients, progress: Progress) -> list[list[Fold]]:
    """Every repeat's folds. Each of the `planned_fits` advances `progress`."""
    assigned = [assign_folds(space, patients, repeat) for repeat in range(space.settings.repeats)]
    planned = planned_fits(space, patients)

    def predict(fit: tuple[int, tuple[int, ...]]) -> Prediction:
        repeat, left_out = fit
        return _predict_without(
            space, patients, np.isin(assigned[repeat], left_out), progress, reported=len(left_out) == 1
        )

    predictions = dict(zip(planned, parallel_map(predict, planned, progress), strict=True))

    def fold(repeat: int, number: int) -> Fold:
        training, inner = np.flatnonzero(assigned[repeat] != number), np.zeros(len(patients))
        nested = [
            one for (own, out), one in predictions.items() if own == repeat and number in out and len(out) > 1
        ]
        for prediction in nested:
            inner[prediction.rows] = prediction.signature.values
        return Fold(predictions[repeat, (number,)], training, inner[training] if nested else None)

    return [
        [fold(repeat, number) for number in range(space.settings.folds)] for repeat in range(len(assigned))
    ]


def held_out_performance(pool: Pool, repeats: Sequence[Sequence[Fold]], horizon: float) -> HeldOut:
    patients = pool.patients
    rows = []
    for repeat, folds in enumerate(repeats, 1):
        for number, fold in enumerate(folds, 1):
            parts = fold.parts(patients)
            for name, model in _models(patients, fold).items():
                rows.append((repeat, number, name, *_measure(*parts, model, horizon, len(pool.strata))))
    table = pd.DataFrame(rows, columns=["repeat", "fold", "model", *_MEASURES])

    first = [fold.held_out for fold in repeats[0]]
    order = np.argsort(np.concatenate([prediction.rows for prediction in first]))
    scores = RiskScores.joined([prediction.signature for prediction in first]).take(order)
    by_cohort = {name: scores.take(members) for name, members in pool.rows_by_cohort().items()}
    return HeldOut(_summarise(table, len(first)), table.replace({"model": MODEL_LABELS}), by_cohort)


def with_absolute_risk(
    signature: Signature, patients: Patients, repeats: Sequence[Sequence[Fold]]
) -> Signature:
    """The signature with its risk models, fitted to each patient's mean held-out score."""
    score = np.zeros(len(patients))
    for fold in (fold for folds in repeats for fold in folds):
        score[fold.held_out.rows] += fold.held_out.signature.values / len(repeats)
    fit = partial(fit_risk, patients=patients, horizon=signature.horizon, strata=len(signature.cohorts))
    if patients.covariates.size:
        clinical, combined = fit(0 * score, clinical=True), fit(score, clinical=True)
        signature = replace(signature, clinical_risk=clinical, combined_risk=combined)
    return replace(signature, risk=fit(score, clinical=False))


class _Model(NamedTuple):
    """A score in a fold's training and held-out patients, and whether the clinical variables join it.

    Without `inner` scores it only ranks, and gives no risks.
    """

    inner: FloatArray | None
    held_out: FloatArray
    clinical: bool


def _models(patients: Patients, fold: Fold) -> dict[ModelKind, _Model]:
    score = fold.held_out.signature.values
    models: dict[ModelKind, _Model] = {"signature": _Model(fold.inner, score, clinical=False)}
    if patients.covariates.size:
        models["clinical"] = _Model(np.zeros(len(fold.training)), score, clinical=True)
        models["combined"] = _Model(fold.inner, score, clinical=True)
    if fold.held_out.baseline is not None:
        models["baseline"] = _Model(None, fold.held_out.baseline, clinical=False)
    return models


def _predictor(training: Patients, tested: Patients, model: _Model) -> FloatArray:
    """What ranks the held-out patients over the whole follow-up."""
    if model.inner is None or not model.clinical:
        return model.held_out
    coefficients, _ = fit_predictor(model.inner, training, clinical=True)
    return risk_design(model.held_out, tested, clinical=True) @ coefficients


def _measure(training: Patients, tested: Patients, model: _Model, horizon: float, strata: int) -> list[float]:
    """Each of the `_MEASURES` in the tested patients."""
    score, outcome = _predictor(training, tested, model), tested.outcome
    ranking = [harrell_c(score, outcome), uno_c(score, outcome, training.outcome, horizon)]
    if model.inner is None:
        return [*ranking, np.nan]
    fitted = fit_risk(model.inner, training, horizon, strata, clinical=model.clinical)
    columns = tested.coding.with_bends(tested.covariates)
    risk = fitted.risks(model.held_out, columns, outcome.strata, horizon)[:, 0]
    return [*ranking, brier_score(risk, outcome, training.outcome, horizon)]


def _summarise(table: pd.DataFrame, folds: int) -> tuple[Performance, ...]:
    by_model = {kind: rows for kind in MODEL_LABELS if len(rows := table[table["model"] == kind])}
    c = {model: rows["harrell_c"].to_numpy() for model, rows in by_model.items()}
    performances = []
    for model, rows in by_model.items():
        lead = c["combined"] - c["clinical"] if model == "combined" else c["signature"] - c[model]
        harrell, uno, brier = (fold_mean(rows[key].to_numpy(), folds) for key in _MEASURES)
        assert harrell is not None
        paired = None if model == "signature" else fold_mean(lead, folds, lowest=-1.0)
        performances.append(Performance(model, harrell, uno, brier, paired))
    return tuple(performances)
