"""The signature, the clinical variables, both, and the baseline, measured on the same held-out patients."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from prognet.arrays import FloatArray
from prognet.discovery.pool import Patients, Pool
from prognet.evidence.cross_validation import Fold
from prognet.evidence.results import BASELINE, CLINICAL, COMBINED, SIGNATURE, HeldOut, Performance
from prognet.signature.groups import RiskScores
from prognet.signature.model import Signature
from prognet.signature.risk import fit_risk
from prognet.survival.concordance import harrell_c
from prognet.survival.estimate import Estimate
from prognet.survival.prediction import brier_score, uno_c

# A model's scores for a fold's held-out patients, and their risks by the horizon.
_Predicted = tuple[FloatArray, FloatArray]


def held_out_performance(pool: Pool, repeats: Sequence[Sequence[Fold]], horizon: float) -> HeldOut:
    patients = pool.patients
    rows = []
    for repeat, folds in enumerate(repeats, 1):
        for number, fold in enumerate(folds, 1):
            tested, training = patients.outcome.take(fold.held_out.rows), patients.outcome.take(fold.training)
            for model, (score, risk) in _predict(patients, fold, horizon).items():
                uno, brier = (
                    uno_c(score, tested, training, horizon),
                    brier_score(risk, tested, training, horizon),
                )
                rows.append((repeat, number, model, harrell_c(score, tested), uno, brier))
    table = pd.DataFrame(rows, columns=["repeat", "fold", "model", "harrell_c", "uno_c", "brier"])

    first = [fold.held_out for fold in repeats[0]]
    order = np.argsort(np.concatenate([prediction.rows for prediction in first]))
    scores = RiskScores.joined([prediction.signature for prediction in first]).take(order)
    by_cohort = {name: scores.take(members) for name, members in pool.rows_by_cohort().items()}
    return HeldOut(_summarise(table, len(first)), table, by_cohort)


def clinical_gain(patients: Patients, folds: Sequence[Fold], horizon: float) -> float:
    """The mean gain in held-out C from adding the signature to the clinical variables."""
    gains = []
    for fold in folds:
        tested = patients.outcome.take(fold.held_out.rows)
        predicted = _predict_clinical(patients, fold, horizon)
        gains.append(harrell_c(predicted[COMBINED][0], tested) - harrell_c(predicted[CLINICAL][0], tested))
    return float(np.mean(gains))


def with_absolute_risk(
    signature: Signature, patients: Patients, repeats: Sequence[Sequence[Fold]]
) -> Signature:
    """The signature with its risk models, fitted to every repeat's held-out scores."""
    predictions = [fold.held_out for folds in repeats for fold in folds]
    stacked = patients.take(np.concatenate([prediction.rows for prediction in predictions]))
    score = np.concatenate([prediction.signature.values for prediction in predictions])
    signature = replace(signature, risk=fit_risk(score, stacked.outcome, signature.horizon))
    if not stacked.covariates.size:
        return signature
    return replace(
        signature,
        clinical_risk=fit_risk(np.zeros(len(score)), stacked.outcome, signature.horizon, stacked.covariates),
        combined_risk=fit_risk(score, stacked.outcome, signature.horizon, stacked.covariates),
    )


def fold_mean(values: FloatArray, folds: int, *, lowest: float = 0.0) -> Estimate | None:
    """The mean over folds, with the corrected resampled t interval of Nadeau and Bengio (2003).

    Folds share most of their training patients, so more repeats cannot shrink the interval to nothing.
    """
    values = values[np.isfinite(values)]
    if len(values) < 2:
        return None
    error = np.sqrt(values.var(ddof=1) * (1 / len(values) + 1 / (folds - 1)))
    mean, margin = float(values.mean()), float(stdtrit(len(values) - 1, 0.975) * error)
    return Estimate(mean, max(mean - margin, lowest), min(mean + margin, 1.0))


def _predict(patients: Patients, fold: Fold, horizon: float) -> dict[str, _Predicted]:
    def alone(inner: FloatArray, score: FloatArray) -> _Predicted:
        model = fold.risk_model(patients, inner, horizon, clinical=False)
        return score, model.risk(model.predictor(score), horizon)

    assert fold.held_out.baseline is not None
    return {
        SIGNATURE: alone(fold.inner_signature, fold.held_out.signature.values),
        **(_predict_clinical(patients, fold, horizon) if patients.covariates.size else {}),
        BASELINE: alone(fold.inner_baseline, fold.held_out.baseline),
    }


def _predict_clinical(patients: Patients, fold: Fold, horizon: float) -> dict[str, _Predicted]:
    predicted = {}
    for name, inner in ((CLINICAL, np.zeros(len(fold.training))), (COMBINED, fold.inner_signature)):
        model = fold.risk_model(patients, inner, horizon, clinical=True)
        predictor = model.predictor(fold.held_out.signature.values, patients.covariates[fold.held_out.rows])
        predicted[name] = predictor, model.risk(predictor, horizon)
    return predicted


def _summarise(table: pd.DataFrame, folds: int) -> tuple[Performance, ...]:
    by_model = {str(model): rows for model, rows in table.groupby("model", sort=False)}
    c = {model: rows["harrell_c"].to_numpy() for model, rows in by_model.items()}
    performances = []
    for model, rows in by_model.items():
        lead = c[COMBINED] - c[CLINICAL] if model == COMBINED else c[SIGNATURE] - c[model]
        harrell, uno, brier = (
            fold_mean(rows[key].to_numpy(), folds) for key in ("harrell_c", "uno_c", "brier")
        )
        assert harrell is not None
        paired = None if model == SIGNATURE else fold_mean(lead, folds, lowest=-1.0)
        performances.append(Performance(model, harrell, uno, brier, paired))
    return tuple(performances)
