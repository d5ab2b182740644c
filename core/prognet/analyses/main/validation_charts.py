"""Figures of a signature in validation cohorts."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Literal

import pandas as pd

from prognet.analyses.exhibits import Entry
from prognet.analyses.main.risk_curves import SIGNATURE_SUBJECT, risk_labels
from prognet.analyses.main.validation import validations
from prognet.evidence.results import Adjustment, AtHorizon, Validation
from prognet.figures.charts import Chart, ForestChart, ForestRow, PlotChart, SurvivalChart
from prognet.figures.cox_forest import cox_forest
from prognet.figures.formatting import estimate_text, p_text
from prognet.figures.marks import Axis, Line, Points, Rule
from prognet.figures.palette import ORANGE
from prognet.figures.survival import GroupSurvival, survival_chart
from prognet.results.model import StudyResult
from prognet.signature.groups import GROUP_LABELS
from prognet.survival.estimate import Estimate
from prognet.wording import listed, slug


def validation_forest(
    validations: Sequence[Validation],
    pooled: Validation | None = None,
    *,
    measure: Literal["hazard ratio", "c-index"] = "hazard ratio",
) -> ForestChart:
    everything = [v for v in (*validations, pooled) if v]
    ratios = measure == "hazard ratio"

    def row(validation: Validation, estimate: Estimate | None, counts: Validation | Adjustment) -> ForestRow:
        p_value = estimate.p_value if estimate else None
        cells = (f"{counts.events}/{counts.patients}", estimate_text(estimate), p_text(p_value))
        return ForestRow(validation.name, estimate, cells, summary=validation is pooled)

    shown = [row(v, v.hazard_ratio_per_sd if ratios else v.c_index, v) for v in everything]
    adjusted: dict[tuple[str, ...], list[ForestRow]] = {}
    for v in everything if ratios else ():
        if v.adjusted_per_sd and v.adjustment:
            adjusted.setdefault(v.adjustment.variables, []).append(row(v, v.adjusted_per_sd, v.adjustment))
    if adjusted:
        shown.insert(0, ForestRow("Alone", heading=True))
    for variables, rows in adjusted.items():
        shown += [ForestRow(f"Adjusted for {listed(variables)}", heading=True), *rows]
    what = "Hazard ratio per SD" if ratios else "C-index"
    return ForestChart(
        title="Signature in validation cohorts",
        caption=f"{what} of the signature, with 95% intervals."
        + (" In the pooled result each cohort has its own baseline hazard." if pooled else ""),
        basis="validation",
        rows=tuple(shown),
        axis=Axis(what, log=ratios),
        reference=1.0 if ratios else 0.5,
        columns=("Events/patients", "HR (95% CI)" if ratios else "C-index (95% CI)", "P"),
    )


def validation_curves(validation: Validation) -> SurvivalChart:
    groups = validation.groups
    present = {curve.label for curve in groups.curves}
    labels = next(labels for labels in GROUP_LABELS.values() if present <= set(labels))
    names = dict(zip(labels, risk_labels(len(labels), ranked=validation.relative), strict=True))
    named = replace(groups, curves=tuple(replace(curve, label=names[curve.label]) for curve in groups.curves))
    found = GroupSurvival(
        subject=SIGNATURE_SUBJECT,
        population=validation.name,
        endpoint=validation.endpoint,
        basis="validation",
        comparison=named,
        labels=tuple(names.values()),
        pooled_endpoints=validation.pooled_endpoints,
    )
    return survival_chart(found)


def _roc_chart(name: str, found: AtHorizon, horizon: float) -> PlotChart:
    def line(table: pd.DataFrame, label: str) -> Line:
        return Line(table["false_positive_rate"].to_numpy(), table["sensitivity"].to_numpy(), label)

    lines = [line(found.roc, f"Signature, AUC {estimate_text(found.auc)}")]
    if found.existing_roc is not None:
        lines.append(replace(line(found.existing_roc, "Existing score"), colour=ORANGE, style="dashed"))
    return PlotChart(
        title=f"ROC curve at {horizon:g} months",
        subtitle=name,
        caption="Time-dependent ROC curve, allowing for censoring. The diagonal is chance.",
        basis="validation",
        x=Axis("1 − specificity", percent=True),
        y=Axis("Sensitivity", percent=True),
        x_range=(0, 1),
        y_range=(0, 1.01),
        marks=(Rule("diagonal"), *lines),
        square=True,
    )


def _calibration_chart(name: str, table: pd.DataFrame, horizon: float) -> PlotChart:
    predicted, observed, lower, upper = table[["predicted", "observed", "lower", "upper"]].to_numpy(float).T
    shown = (0.0, min(math.ceil(table[["predicted", "upper"]].max().max() * 10 + 0.2) / 10, 1.02))
    return PlotChart(
        title=f"Calibration at {horizon:g} months",
        subtitle=name,
        caption=f"Predicted risk against Kaplan-Meier risk, in {len(table)} groups of rising "
        "score, with 95% intervals. On the diagonal the two agree.",
        basis="validation",
        x=Axis("Predicted risk", percent=True),
        y=Axis("Observed risk", percent=True),
        x_range=shown,
        y_range=shown,
        marks=(Rule("diagonal"), Points(predicted, observed, size=5.0, lower=lower, upper=upper)),
        square=True,
    )


def _risk_chart(name: str, table: pd.DataFrame, horizon: float) -> PlotChart:
    score, risk, lower, upper = table[["score", "risk", "lower", "upper"]].to_numpy(float).T
    return PlotChart(
        title=f"Risk by {horizon:g} months",
        subtitle=name,
        caption="Risk of an event against the score, from a Cox model of these patients, with its 95% band.",
        basis="validation",
        x=Axis("Signature score"),
        y=Axis("Risk of an event", percent=True),
        y_range=(0, 1),
        marks=(Line(score, risk, lower=lower, upper=upper),),
    )


def validation_entries(validation: Validation, horizon: float) -> list[Entry]:
    name, found = validation.name, validation.at_horizon

    def entry(key: str, title: str, build: Callable[[], Chart]) -> Entry:
        return Entry(f"validation_{slug(name)}_{key}", title, build, subject=name)

    entries = [entry("curves", "Survival", partial(validation_curves, validation))]
    if found:
        entries.append(entry("roc", "ROC curve", partial(_roc_chart, name, found, horizon)))
    if found and (table := found.calibration) is not None and len(table.dropna()):
        entries.append(entry("calibration", "Calibration", partial(_calibration_chart, name, table, horizon)))
    if found and (table := found.risk_by_score) is not None and len(table):
        entries.append(entry("risk", "Risk by score", partial(_risk_chart, name, table, horizon)))
    if len(table := validation.cox_table) > 1:
        cox = partial(cox_forest, table, title="Multivariable Cox model", subtitle=name, basis="validation")
        entries.append(entry("cox", "Cox model", cox))
    return entries


def figures(result: StudyResult) -> Iterator[Entry]:
    if not (result.validation and not result.signature.empty):
        return
    if len(result.validation) > 1:
        forest = partial(validation_forest, result.validation, result.pooled_validation)
        yield Entry("validation_forest", "Hazard ratios across cohorts", forest)
    for validation in validations(result):
        for entry in validation_entries(validation, result.horizon):
            yield replace(entry, title=f"{entry.title}: {validation.name}")
