"""Kaplan-Meier curves by risk group."""

from collections.abc import Sequence

from prognet.figures.charts import StyledCurve, SurvivalChart
from prognet.figures.formatting import count_text, estimate_text, p_phrase, sentence_case
from prognet.figures.glossary import explain
from prognet.figures.palette import BLUE, CATEGORY_COLOURS, LINE_STYLES, RISK_COLOURS
from prognet.study.explore.curves import RiskCurves
from prognet.study.explore.populations import POOLED_NAMES
from prognet.study.sections import Basis
from prognet.survival.curves import GroupComparison
from prognet.survival.estimate import bare

_HELD_OUT_P = (
    "These first-repeat groups are not independent, so the interval is widened and there is no log-rank "
    "test; the evidence is the verdict’s permutation test."
)


def survival_chart(curves: RiskCurves) -> SurvivalChart:
    return comparison_chart(
        curves.comparison,
        title=curves.subject,
        population=curves.population,
        endpoint=curves.endpoint,
        basis=curves.basis,
        ordered_labels=curves.labels,
        permutation_p=curves.permutation_p,
    )


def comparison_chart(
    comparison: GroupComparison,
    *,
    title: str,
    population: str,
    endpoint: str,
    basis: Basis | None,
    ordered_labels: Sequence[str] = (),
    permutation_p: float | None = None,
) -> SurvivalChart:
    """`ordered_labels` name ordered groups, lowest first; without them, groups are plain categories."""
    labels = list(ordered_labels) or [curve.label for curve in comparison.curves]
    colours = RISK_COLOURS.get(len(labels), (BLUE,)) if ordered_labels else CATEGORY_COLOURS
    styled = []
    for curve in comparison.curves:
        place = labels.index(curve.label)
        label = f"{curve.label} ({count_text(int(curve.events.sum()), 'event')})"
        styled.append(StyledCurve(curve, label, colours[place % len(colours)], LINE_STYLES[place % 4]))
    pooled = population in POOLED_NAMES.values()
    patients = population.lower() if pooled else population
    caption = [
        f"Kaplan-Meier curves of {endpoint} in {patients}, with 95% bands; ticks mark censoring.",
        "Patients are weighted so that every curve has the same mix of cohorts or batches."
        * comparison.balanced,
        explain(basis or ""),
        _HELD_OUT_P if basis == "held out" else "",
    ]
    return SurvivalChart(
        title=title,
        subtitle=population,
        caption=" ".join(filter(None, caption)),
        basis=basis,
        curves=tuple(styled),
        y_label="Event-free (mixed endpoints)" if pooled and " or " in endpoint else sentence_case(endpoint),
        notes=_notes(comparison, basis, permutation_p),
    )


def _notes(comparison: GroupComparison, basis: Basis | None, permutation_p: float | None) -> tuple[str, ...]:
    curves, name = comparison.curves, "Apparent HR" if basis == "apparent" else "HR"
    notes = []
    for curve, ratio in list(zip(curves, comparison.hazard_ratios, strict=True))[1:]:
        contrast = "" if len(curves) == 2 else f"{curve.label}: "
        text = estimate_text(bare(ratio) if basis == "apparent" else ratio) if ratio else "not estimable"
        notes.append(f"{contrast}{name} {text}")
    if permutation_p is not None:
        notes.append(p_phrase(permutation_p, "Permutation P"))
    elif comparison.log_rank_p is not None and basis not in ("apparent", "held out"):
        notes.append(p_phrase(comparison.log_rank_p, "Log-rank P"))
    return tuple(notes)
