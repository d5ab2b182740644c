"""Kaplan-Meier curves by risk group."""

from collections.abc import Iterator
from dataclasses import dataclass

from prognet.arrays import IntArray
from prognet.figures.charts import Basis, StyledCurve, SurvivalChart
from prognet.figures.formatting import estimate_text, p_phrase
from prognet.figures.glossary import explain
from prognet.figures.palette import BLUE, CATEGORY_COLOURS, LINE_STYLES, RISK_COLOURS
from prognet.survival.curves import GroupComparison
from prognet.survival.estimate import bare
from prognet.wording import count_text, sentence_case

_HELD_OUT_P = (
    "These first-repeat groups are not independent, so the interval is widened and there is no log-rank "
    "test; the held-out C-index says how well the signature predicts."
)


@dataclass(frozen=True, eq=False, kw_only=True)
class GroupSurvival:
    """`labels` name ordered groups, lowest first; without them, groups are plain categories.

    Only validation cohorts have a log-rank P. Out-of-fold groups share training patients, so held-out curves
    have no P, or the `permutation_p` of a verdict that tested the held-out C-index.
    A pooled population has each cohort's `pooled_endpoints`.
    """

    subject: str
    population: str
    endpoint: str
    basis: Basis | None
    comparison: GroupComparison
    labels: tuple[str, ...] = ()
    permutation_p: float | None = None
    pooled_endpoints: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False, kw_only=True)
class RiskCurves(GroupSurvival):
    """`groups` indexes `labels` for each of the population's patients, and is -1 for one in no group."""

    groups: IntArray


def survival_chart(found: GroupSurvival) -> SurvivalChart:
    comparison, basis, endpoint = found.comparison, found.basis, found.endpoint
    labels = list(found.labels) or [curve.label for curve in comparison.curves]
    colours = RISK_COLOURS.get(len(labels), (BLUE,)) if found.labels else CATEGORY_COLOURS
    styled = []
    for curve in comparison.curves:
        place = labels.index(curve.label)
        label = f"{curve.label} ({count_text(int(curve.events.sum()), 'event')})"
        styled.append(StyledCurve(curve, label, colours[place % len(colours)], LINE_STYLES[place % 4]))
    patients = found.population.lower() if found.pooled_endpoints else found.population
    mixed = len(set(found.pooled_endpoints)) > 1
    notes = dict(_notes(found))
    caption = [
        f"Kaplan-Meier curves of {endpoint} in {patients}, with 95% bands; ticks mark censoring.",
        "Patients are weighted so that every curve has the same mix of cohorts or batches."
        * comparison.balanced,
        explain(basis or ""),
        _HELD_OUT_P if basis == "held out" else "",
    ]
    return SurvivalChart(
        title=found.subject,
        subtitle=found.population,
        caption=" ".join(filter(None, caption)),
        basis=basis,
        curves=tuple(styled),
        y_label="Event-free (mixed endpoints)" if mixed else sentence_case(endpoint),
        notes=tuple(notes),
        note_tips=tuple(notes.values()),
    )


def _notes(found: GroupSurvival) -> Iterator[tuple[str, str]]:
    """Each line of statistics, with its explanation."""
    comparison, apparent = found.comparison, found.basis == "apparent"
    tip = " ".join(map(explain, ["hazard_ratio", *["apparent"] * apparent]))
    for curve, ratio in list(zip(comparison.curves, comparison.hazard_ratios, strict=True))[1:]:
        contrast = "" if len(comparison.curves) == 2 else f"{curve.label}: "
        text = estimate_text(bare(ratio) if apparent else ratio) if ratio else "not estimable"
        yield f"{contrast}{'Apparent ' * apparent}HR {text}", tip
    if found.permutation_p is not None:
        yield p_phrase(found.permutation_p, "Permutation P"), explain("permutation_p")
    elif comparison.log_rank_p is not None and found.basis not in ("apparent", "held out"):
        yield p_phrase(comparison.log_rank_p, "Log-rank P"), explain("log_rank_p")
