"""Who the patients are, and who was left out: the first table and figure of a clinical paper."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import pairwise

import numpy as np
import pandas as pd

from prognet.analyses.exhibits import Entry, Table
from prognet.citations import References
from prognet.cohort.covariates.suitability import repeats_outcome, usual_covariates
from prognet.cohort.levels import is_numeric, level_counts, name_words
from prognet.cohort.model import Cohort, Outcome
from prognet.evidence.batches import batch_sentence
from prognet.figures.charts import FlowChart
from prognet.results.model import StudyResult
from prognet.runtime.once_each import once_each
from prognet.survival.curves import kaplan_meier
from prognet.wording import count_text, listed, slug

_MOST_LEVELS = 8
_MOST_VARIABLES = 10
_PATIENTS_PER_LEVEL = 3

# A number is described unasked only if its name says that it is a measurement: it could be a record number.
_MEASUREMENT = re.compile(r"\b(age|size|diam\w*|nodes?|score|index|npi|ki ?67|psa|bmi|purity|percent\w*)\b")
_FOLLOW_UP = re.compile(
    r"\b(os|rfs|dfs|dss|pfs|pfi|dfi|dmfs|drfs|event|death|dead|vital|time|days|months|id)\b"
)


@once_each
def _describable(cohort: Cohort) -> tuple[str, ...]:
    def fits(name: str, column: pd.Series) -> bool:
        levels, known, words = column.nunique(), column.count(), name_words(name)
        if levels < 2 or known < len(column) / 2 or _FOLLOW_UP.search(words):
            return False
        few = levels <= min(_MOST_LEVELS, known / _PATIENTS_PER_LEVEL)
        measured = is_numeric(column) and bool(_MEASUREMENT.search(words))
        return (few or measured) and not repeats_outcome(column, cohort.outcome)

    fitting = [str(name) for name, column in cohort.clinical.items() if fits(str(name), column)]
    return tuple(dict.fromkeys([*(n for n in usual_covariates(cohort.clinical) if n in fitting), *fitting]))


def described_columns(cohorts: Sequence[Cohort], covariates: Sequence[str] = ()) -> tuple[str, ...]:
    """The covariates, then other clinical variables; never one that could name a patient."""
    chosen = [name for name in covariates if any(name in cohort.clinical for cohort in cohorts)]
    names = dict.fromkeys([*chosen, *(name for cohort in cohorts for name in _describable(cohort))])
    return tuple(names)[: max(_MOST_VARIABLES, len(chosen))]


def characteristics(clinical_by_group: Mapping[str, pd.DataFrame], names: Sequence[str]) -> pd.DataFrame:
    """Text: `variable`, `level`, and a column for each group."""
    tables = list(clinical_by_group.values())
    rows = [["Patients", "", *(str(len(table)) for table in tables)]]
    for name in names:
        rows += _variable_rows(name, tables)
    return pd.DataFrame(rows, columns=["variable", "level", *clinical_by_group])


def _variable_rows(name: str, tables: list[pd.DataFrame]) -> list[list[str]]:
    columns = [table.get(name, pd.Series(dtype=float)).dropna() for table in tables]
    present = [column for column in columns if len(column)]
    if not present:
        return []
    together = pd.concat([column.astype(object) for column in present])
    if all(map(is_numeric, present)) and together.nunique() > 5:
        rows = [[name, "median (quartiles)", *map(_quartiles, columns)]]
    else:
        counts = [level_counts(column.astype(object)) if len(column) else {} for column in columns]
        rows = [
            [name, level, *(_share(c.get(level, 0), sum(c.values())) for c in counts)]
            for level in level_counts(together)
        ]
    missing = [len(table) - len(column) for table, column in zip(tables, columns, strict=True)]
    return [*rows, [name, "missing", *map(str, missing)]] if any(missing) else rows


def _share(count: int, total: int) -> str:
    return f"{count} ({count / total:.0%})" if total else "–"


def _quartiles(column: pd.Series) -> str:
    if column.empty:
        return "–"
    low, middle, high = (
        np.format_float_positional(value, 3, fractional=False, trim="-")
        for value in np.quantile(column.to_numpy(float), [0.25, 0.5, 0.75])
    )
    return f"{middle} ({low} to {high})"


def follow_up_of(result: StudyResult, cohort: Cohort) -> float | None:
    """The median in months, by the reverse Kaplan-Meier method."""
    if result.reported:
        return result.reported.follow_up[cohort.name]
    return kaplan_meier(Outcome.of(cohort.outcome.time, ~cohort.outcome.event)).median


def characteristics_table(result: StudyResult) -> pd.DataFrame:
    """`characteristics` of the cohorts, under their outcomes; the variables are the training cohorts'."""
    if result.reported:
        return result.reported.characteristics
    cohorts = result.cohorts
    names = described_columns(result.training, result.settings.analysis.covariates)
    table = characteristics({cohort.name: cohort.clinical for cohort in cohorts}, names)
    medians = [follow_up_of(result, cohort) for cohort in cohorts]
    first, *rest = table.to_numpy().tolist()
    outcomes = [
        ["Role", "", *(cohort.role for cohort in cohorts)],
        ["Endpoint", "", *(cohort.endpoint for cohort in cohorts)],
        first,
        ["Events", "", *(_share(cohort.outcome.events, len(cohort.patients)) for cohort in cohorts)],
        ["Follow-up", "median, months", *("–" if months is None else f"{months:.1f}" for months in medians)],
    ]
    return pd.DataFrame(outcomes + rest, columns=table.columns)


def _counts(cohort: Cohort) -> str:
    return f"{count_text(len(cohort.patients), 'patient')}, {count_text(cohort.outcome.events, 'event')}"


def flow_chart(cohort: Cohort) -> FlowChart:
    steps = [(step.public_reason or step.reason, step.remaining) for step in cohort.patient_flow]
    steps = steps or [("In the files", len(cohort.patients))]
    losses = [step for before, step in pairwise(steps) if step[1] != before[1]]
    return FlowChart(
        title="Patient flow",
        subtitle=cohort.name,
        caption=f"{'Who was left out of' if losses else 'Nobody was left out of'} {cohort.name}.",
        steps=(steps[0], *losses),
        ending=f"Analysed: {_counts(cohort)}",
    )


def _flow_table(result: StudyResult) -> pd.DataFrame:
    rows = [
        (cohort.name, counted, step.reason, step.remaining)
        for cohort in result.cohorts
        for counted, steps in [("patients", cohort.patient_flow), *cohort.gene_flow.items()]
        for step in steps
    ]
    return pd.DataFrame(rows, columns=["cohort", "counted", "step", "remaining"])


def cohorts_text(result: StudyResult, cohorts: Sequence[Cohort]) -> str:
    def text(cohort: Cohort) -> str:
        months = follow_up_of(result, cohort)
        follow_up = "" if months is None else f", median follow-up {months:.0f} months"
        return f"{cohort.name} ({_counts(cohort)}{follow_up})"

    return listed([*map(text, cohorts)])


def tables(result: StudyResult) -> Iterator[Table]:
    yield Table("characteristics", "Patient characteristics", characteristics_table(result))
    yield Table("flow", "Patients and genes left out", _flow_table(result))


def figures(result: StudyResult) -> Iterator[Entry]:
    for cohort in result.cohorts:
        name = cohort.name
        yield Entry(f"flow_{slug(name)}", f"Patient flow: {name}", partial(flow_chart, cohort), name)


def methods(result: StudyResult, _: References) -> Iterator[str]:
    analysis = result.settings.analysis
    yield (
        f"The endpoint was {result.signature.endpoint}, and the signature was trained on "
        f"{cohorts_text(result, result.training)}."
    )
    for cohort in result.cohorts:
        layers = []
        for name, layer in cohort.layers.items():
            facts = [count_text(len(set(layer.genes)), "gene")]
            if len(layer.features) > len(set(layer.genes)):
                facts.append(count_text(len(layer.features), "probe"))
            if layer.transform != "none":
                facts.append(f"transform: {layer.transform}")
            if layer.min_detected and cohort.role == "training":
                facts.append(f"used if detected in {layer.min_detected:.0%} of patients")
            layers.append(f"{name} ({'; '.join(facts)})")
        yield f"{cohort.name} had {listed(layers)}."
        if cohort.batches:
            yield batch_sentence(cohort)
    for settings in result.settings.cohort:
        if settings.follow_up_limit:
            yield f"Follow-up in {settings.name} was censored at {settings.follow_up_limit:g} months."
    needed = ["the endpoint", "every layer", *["every covariate"] * bool(analysis.covariates)]
    yield f"Training patients were analysed if they had {listed(needed)}."
    yield "Gene names were left as given." if analysis.keep_ids else "Gene names were mapped to HGNC symbols."
