"""The models on held-out training patients."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from prognet.analyses.exhibits import Entry, Table, estimate_columns
from prognet.analyses.main.risk_curves import cohort_curves, signature_curves
from prognet.citations import References
from prognet.evidence.adjusting import with_needed_bends
from prognet.evidence.validation import per_sd
from prognet.figures.charts import ForestChart, ForestRow
from prognet.figures.formatting import estimate_text
from prognet.figures.marks import Axis
from prognet.figures.survival import RiskCurves, survival_chart
from prognet.results.model import StudyResult
from prognet.results.populations import populations
from prognet.survival.estimate import Estimate, out_of_fold
from prognet.wording import count_text, listed

_BELOW_CHANCE = " A model of no use often falls below 0.5 in cross-validation, which is no inverse effect."
_HELD_OUT_CURVES, _COHORT_CURVE, _MODELS = "held_out_curves", "cohort_curve", "held_out_models"
FIRST_PAGE_FIGURES = (_HELD_OUT_CURVES, _COHORT_CURVE, _MODELS)


def performance_chart(result: StudyResult) -> ForestChart:
    analysis, models = result.settings.analysis, result.held_out.models if result.held_out else ()
    below = _BELOW_CHANCE * any(m.harrell_c.value < 0.5 for m in models)
    return ForestChart(
        title="Signature and alternatives",
        subtitle=f"{count_text(analysis.repeats, 'repeat')} of {analysis.folds} folds",
        caption="Harrell’s C-index of each model on the same held-out patients, with 95% intervals that "
        f"allow for the training sets’ variation. 0.5 is chance, and 1 is perfect.{below}",
        basis="held out",
        rows=tuple(
            ForestRow(m.model, m.harrell_c, (estimate_text(m.harrell_c),), summary=m.kind == "signature")
            for m in models
        ),
        axis=Axis("C-index"),
        reference=0.5,
        columns=("C-index (95% CI)",),
        wide=False,
    )


def performance_table(result: StudyResult) -> pd.DataFrame:
    """The models on held-out patients; empty until cross-validation has run."""
    return pd.DataFrame(
        {"model": model.model}
        | estimate_columns("c_index", model.harrell_c)
        | estimate_columns("uno_c", model.uno_c)
        | estimate_columns("brier", model.brier)
        | estimate_columns("lead", model.lead)
        for model in (result.held_out.models if result.held_out else ())
    )


def held_out_cox_table(result: StudyResult) -> pd.DataFrame:
    """The out-of-fold score beside the covariates. Folds share patients, so the score has no ordinary P."""
    if result.reported:
        return result.reported.cox_table
    training, coding = populations(result)[0], result.signature.covariates
    if not result.held_out or (scores := training.joined(result.held_out.scores)) is None:
        return pd.DataFrame()
    covariates = np.vstack([coding.design(cohort.clinical) for cohort in training.cohorts])
    outcome = training.outcome
    clinical = with_needed_bends(coding, covariates, outcome)
    table = clinical.cox_table("Signature (held out), per SD", per_sd(scores.values, outcome), outcome)
    for model in ("univariable", "multivariable"):
        columns = [f"{model}_{part}" for part in ("hazard_ratio", "lower", "upper", "p")]
        widened = out_of_fold(Estimate(*table[columns].to_numpy()[0]))
        table.loc[0, columns] = [widened.value, widened.lower, widened.upper, np.nan]
    return table


def first_curves(result: StudyResult) -> RiskCurves:
    """The held-out risk groups or, without any, all the patients of the first cohort."""
    if result.reported:
        return result.reported.curves
    curves = signature_curves(result, populations(result)[0]) if result.held_out else None
    return curves or cohort_curves(result.training[0])


def tables(result: StudyResult) -> Iterator[Table]:
    yield Table("held_out", "Models on held-out patients", performance_table(result))
    yield Table("held_out_cox", "Cox models of the held-out score", held_out_cox_table(result))
    if result.held_out:
        yield Table("folds", "Held-out results of every fold", result.held_out.folds)


def figures(result: StudyResult) -> Iterator[Entry]:
    curves = first_curves(result)
    if curves.basis:
        yield Entry(_HELD_OUT_CURVES, "Held-out survival", partial(survival_chart, curves))
    else:
        yield Entry(_COHORT_CURVE, "Survival of all patients", partial(survival_chart, curves))
    if result.held_out:
        yield Entry(_MODELS, "Signature and alternatives", partial(performance_chart, result))


def cross_validation_methods(result: StudyResult, cite: References) -> Iterator[str]:
    if not result.held_out:
        return
    analysis = result.settings.analysis
    strata = "event and cohort or batch" if len(result.signature.cohorts) > 1 else "event"
    yield (
        f"Performance was estimated by {analysis.folds}-fold cross-validation, stratified by {strata}, with "
        f"{count_text(analysis.repeats, 'repeat')}. The whole procedure, from the screen to the risk "
        "groups, was redone within each fold, so that held-out patients had no part in it."
    )
    yield (
        f"Harrell’s C-index {cite('harrell')}, and Uno’s C {cite('uno')} and the Brier score {cite('graf')} "
        f"at {result.horizon:g} months, were computed within each fold and averaged, with corrected "
        f"resampled t intervals {cite('nadeau')}."
    )
    if result.held_out.folds.query("repeat > 1")["brier"].isna().all() and analysis.repeats > 1:
        yield "The Brier score is that of the first repeat."
    yield "A baseline, the sum of all genes with P < 0.05 weighted by their z, used the same folds."
    if analysis.covariates:
        yield (
            f"So did a Cox model of {listed(analysis.covariates)}, alone and with the signature, whose "
            "weight was fitted to scores from an inner cross-validation."
        )
    if result.signature.covariates.ranges:
        yield "In that model, numbers entered as linear splines, and all terms had weak normal priors."
    yield "Held-out survival curves show the first repeat’s out-of-fold risk groups."
