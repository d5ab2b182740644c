"""The signature in validation cohorts, as tables and sentences. Its charts are in `validation_charts`."""

import math
from collections.abc import Iterator
from dataclasses import astuple

import pandas as pd

from prognet.analyses.exhibits import Table, estimate_columns, or_nan, stacked
from prognet.citations import References
from prognet.evidence.results import Adjustment, AtHorizon, Validation
from prognet.evidence.subnetwork_tests import RANDOM_SETS
from prognet.figures.formatting import estimate_text, number_text, tested_text
from prognet.results.model import StudyResult
from prognet.survival.estimate import FEWEST_EVENTS, Estimate
from prognet.wording import count_text, listed

_MEASURES = {
    "auc": "AUC",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "ppv": "PPV",
    "npv": "NPV",
    "existing_auc": "AUC of the existing score",
    "auc_difference": "Difference in AUC",
    "nri": "Net reclassification index",
}


def validations(result: StudyResult) -> tuple[Validation, ...]:
    """Each validation cohort, then all of them together."""
    return (*result.validation, *filter(None, [result.pooled_validation]))


def _validation_table(result: StudyResult) -> pd.DataFrame:
    return pd.DataFrame(
        {"cohort": v.name, "endpoint": v.endpoint, "patients": v.patients, "events": v.events}
        | {"coverage": v.coverage, "relative": v.relative}
        | estimate_columns("c_index", v.c_index, tested=True)
        | estimate_columns("hazard_ratio", v.hazard_ratio_per_sd, tested=True)
        | estimate_columns("adjusted_hazard_ratio", v.adjusted_per_sd, tested=True)
        | _adjustment_columns("adjusted", v.adjustment)
        | {"log_rank_p": or_nan(v.groups.log_rank_p)}
        | estimate_columns("unchanged_c_index", v.unchanged_c_index)
        | estimate_columns("clinical_c_index", v.clinical_c_index)
        | estimate_columns("combined_c_index", v.combined_c_index)
        | _adjustment_columns("combined", v.comparison)
        for v in validations(result)
    )


def _adjustment_columns(name: str, adjustment: Adjustment | None) -> dict[str, object]:
    variables, patients, events = astuple(adjustment) if adjustment else ((), 0, 0)
    return {f"{name}_variables": ", ".join(variables), f"{name}_patients": patients, f"{name}_events": events}


def _group_table(result: StudyResult) -> pd.DataFrame:
    return pd.DataFrame(
        {"cohort": v.name, "group": curve.label, "patients": curve.patients, "events": curve.events.sum()}
        | {"median_months": or_nan(curve.median)}
        | estimate_columns("hazard_ratio", ratio, tested=True)
        | estimate_columns("adjusted_hazard_ratio", adjusted, tested=True)
        | _adjustment_columns("adjusted", v.adjustment)
        for v in validations(result)
        for curve, ratio, adjusted in zip(
            v.groups.curves, v.groups.hazard_ratios, v.adjusted_groups, strict=True
        )
    )


def horizon_measures(found: AtHorizon | None) -> list[tuple[str, str, Estimate]]:
    """Each measure's term in the glossary, its label and its estimate."""
    measures = {"auc": found.auc} | found.measures if found else {}
    return [(term, _MEASURES[term], estimate) for term, estimate in measures.items()]


def _horizon_table(result: StudyResult) -> pd.DataFrame:
    return pd.DataFrame(
        {"cohort": v.name, "months": result.horizon, "measure": measure}
        | estimate_columns("estimate", estimate, tested=True)
        for v in validations(result)
        for _, measure, estimate in horizon_measures(v.at_horizon)
    )


def tables(result: StudyResult) -> Iterator[Table]:
    yield Table("validation", "The signature in validation cohorts", _validation_table(result))
    yield Table("validation_groups", "Risk groups in validation cohorts", _group_table(result))
    cox = stacked("cohort", {v.name: v.cox_table for v in validations(result)})
    yield Table("validation_cox", "Cox models in validation cohorts", cox)
    yield Table("validation_horizon", "Prediction at the horizon", _horizon_table(result))


def adjustment_text(adjustment: Adjustment, patients: int) -> str:
    """The variables, and who has them if not all of these `patients` do."""
    who = f" in the {count_text(adjustment.patients, 'patient')} with values"
    return listed(adjustment.variables) + who * (adjustment.patients < patients)


def headline_sentence(validation: Validation) -> str:
    """For places that do not show the validation's notes."""
    replaced = f", and on {count_text(len(validation.replacements), 'gene')} in place of the missing ones"
    partial = (
        f" This rests on {validation.coverage:.0%} of the signature’s "
        f"weight{replaced * bool(validation.replacements)}."
    )
    return validation_sentence(validation) + partial * (validation.coverage < 0.995)


def validation_sentence(validation: Validation) -> str:
    if math.isnan(validation.c_index.value):
        return f"For {validation.endpoint}, no two patients can be compared, so there is no C-index."
    text = f"For {validation.endpoint}, the C-index is {estimate_text(validation.c_index)}"
    if ratio := validation.hazard_ratio_per_sd:
        text += f", and the hazard ratio per SD is {tested_text(ratio)}"
    if (ratio := validation.adjusted_per_sd) and validation.adjustment:
        variables = adjustment_text(validation.adjustment, validation.patients)
        text += f"; allowing for {variables}, it is {tested_text(ratio)}"
    if validation.comparison and validation.clinical_c_index and validation.combined_c_index:
        alone = number_text(validation.clinical_c_index.value)
        both = number_text(validation.combined_c_index.value)
        variables = adjustment_text(validation.comparison, validation.patients)
        text += f". The model of {variables} has a C-index of {alone} alone, and {both} with the signature"
    if validation.events < FEWEST_EVENTS:
        text += f". With only {count_text(validation.events, 'event')}, this is no evidence either way"
    return f"{text}."


def methods(result: StudyResult, cite: References) -> Iterator[str]:
    if not (result.validation and not result.signature.empty):
        return
    yield f"No outcome of {listed([v.name for v in result.validation])} was used to fit the signature."
    if relative := [v.name for v in result.validation if v.relative]:
        yield f"Features were standardised, and risk groups cut, within {listed(relative)}."
    partial = [f"{v.name} ({v.coverage:.0%} of the weight measured)" for v in result.validation if v.refitted]
    if partial:
        members = (
            "the panel kept its measured genes and took in the next best,"
            if result.panel
            else "the subnetworks kept their members,"
        )
        yield (
            f"For {listed(partial)}, {members} and the weights were refitted on "
            "the training patients from the features that both have."
        )
    yield (
        "Risk groups were compared by the log-rank test, with Greenwood’s bands on the log-log scale. "
        f"Proportional hazards were checked by the test of Grambsch and Therneau {cite('grambsch')}. "
        f"Measures at {result.horizon:g} months are weighted for censoring. Each subnetwork was compared "
        f"with {RANDOM_SETS} random gene sets of its size, weighted in the same way."
    )
    if result.pooled_validation and result.outdated:
        yield "Pooled hazard ratios and C-indices are stratified by cohort."
    elif result.pooled_validation:
        yield (
            "Pooled results count each patient once and compare patients only within a cohort; pooled "
            "curves are weighted to one mix of the cohorts."
        )
    if result.settings.analysis.covariates and not result.outdated:
        yield "Each adjusted estimate allows for the variables named with it, coded among its own patients."
    if existing := result.settings.analysis.existing_score:
        yield (
            f"Where recorded, {existing} was compared by the difference in AUC and the net reclassification "
            "index."
        )
