"""The quick half of loading: which patients are analysed, and why the others are not."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from prognet.arrays import BoolArray, FloatArray, IntArray
from prognet.cohort.columns import named_column
from prognet.cohort.contacts import conflict_notes, with_kept_rows, with_last_contacts
from prognet.cohort.covariates import covariate_problems
from prognet.cohort.endpoint_choice import choose_endpoint
from prognet.cohort.endpoint_names import EndpointColumns
from prognet.cohort.follow_up import read_follow_up
from prognet.cohort.identifiers import loose_key, sort_key
from prognet.cohort.levels import as_categories, is_numeric, level_counts, level_key, level_keys, name_words
from prognet.cohort.missing_codes import MissingCodes, ask_about_codes
from prognet.cohort.model import Cohort, FlowStep, Outcome
from prognet.cohort.notes import Note
from prognet.cohort.patients import Patients
from prognet.cohort.replicates import ask_about_replicates, matching
from prognet.cohort.sources import Sources
from prognet.errors import InputError
from prognet.readers.cells import some
from prognet.settings.cohort import CohortSettings

_OFFERED_MUTATIONS = 20


def build_cohort(sources: Sources, settings: CohortSettings, *, covariates: Sequence[str] = ()) -> Cohort:
    """The cohort with its layers. It may have no patients or no events; `load_cohorts` refuses those."""
    cohort = select_patients(sources, settings, covariates=covariates)
    _refuse_equal_times(cohort, sources.patients.source)
    kept = sources.patients.table.index.get_indexer(cohort.clinical.index)
    layers = {
        name: replace(
            source.layer,
            values=_take(source.layer.values, source.rows[kept]),
            min_detected=settings.min_detected.get(name, source.layer.min_detected),
        )
        for name, source in sources.layers.items()
    }
    filters = tuple(
        f"{name}: a feature is used if it is other than 0 in at least {layer.min_detected:.0%} of patients."
        for name, layer in layers.items()
        if layer.min_detected
    )
    return replace(cohort, layers=layers, notes=cohort.notes + filters)


def _refuse_equal_times(cohort: Cohort, source: str) -> None:
    """Survival analysis rests on the order of the times."""
    times = np.unique(cohort.outcome.time)
    if len(times) == 1 and cohort.outcome.events and (times[0] == 0 or len(cohort.patients) > 2):
        raise InputError(
            f"{source}: every patient of {cohort.name} has a follow-up time of {times[0]:g} months, so no "
            "event comes before another. Choose the column with each patient's own time."
        )


def _take(values: FloatArray, rows: IntArray) -> FloatArray:
    """`rows` ascend, so as many as there are means all of them, and needs no copy."""
    return values if len(rows) == len(values) else values[rows]


def select_patients(sources: Sources, settings: CohortSettings, *, covariates: Sequence[str] = ()) -> Cohort:
    """As `build_cohort`, but with no layers, which makes it quick enough for live counts."""
    columns = choose_endpoint(sources, settings)
    patients = with_kept_rows(sources.patients, settings)
    _ask_about_codes(patients, columns, settings, covariates)
    patients = with_last_contacts(
        patients, columns, settings, sources.endpoints if patients.conflicts else ()
    )
    follow_up = read_follow_up(
        patients.table,
        columns,
        patients.source,
        event_values=settings.event_values,
        time_unit=settings.time_unit,
        date_order=settings.date_order,
    )
    table = clinical_table(replace(sources, patients=patients), settings, covariates=covariates)
    outcome_columns = (*columns.time, columns.event, columns.start or "")
    disputed = [patient for name in outcome_columns for patient in patients.conflicts.get(name, ())]
    faults = {"Rows that disagree on the outcome": table.index.isin(disputed), **follow_up.faults}
    exclusions = {
        **{f"No tumour sample in {name}": source.rows < 0 for name, source in sources.layers.items()},
        "A further sample of a patient": matching(list(table.index), settings.further_samples or ()),
        **faults,
        **dict(_filters(table, settings, patients.source)),
    }
    if settings.further_samples is None:
        left = ~np.logical_or.reduce(list(exclusions.values()))
        ask_about_replicates(
            list(table.index[left]), follow_up.months[left], follow_up.event[left], patients.source
        )
    if settings.role == "training":
        for name in covariates:
            exclusions[f"No value for {name}"] = (
                table[named_column(table, name, patients.source)].isna().to_numpy()
            )
    flow, kept = _flow(sources, exclusions)
    used = {*outcome_columns, *covariates, *settings.keep, *settings.between}
    limit = settings.follow_up_limit or np.inf
    months, event = follow_up.months[kept], follow_up.event[kept]
    notes: list[Note | str] = [
        *patients.notes,
        *conflict_notes(patients),
        *patients.repair_notes(used),
        *(note for source in sources.layers.values() for note in source.notes),
        follow_up.note,
    ]
    notes += [
        f"Left out. {step.reason}: {some(step.left_out, 20)}." for step in flow if step.reason in faults
    ]
    if (months > limit).any():
        notes.append(
            f"Follow-up is cut at {limit:g} months, which censors {event[months > limit].sum()} events."
        )
    cohort = Cohort(
        name=settings.name,
        role=settings.role,
        endpoint=columns.name,
        patients=tuple(table.index[kept]),
        outcome=Outcome.of(months, event).until(limit),
        clinical=_rows_of(table, kept),
        layers={},
        patient_flow=flow,
        gene_flow={name: source.gene_flow for name, source in sources.layers.items()},
        input_hashes=sources.hashes,
    )
    return replace(cohort, notes=(*map(str, notes), *covariate_problems(cohort, covariates)))


def _ask_about_codes(
    patients: Patients, columns: EndpointColumns, settings: CohortSettings, covariates: Sequence[str]
) -> None:
    """Only in the columns that are analysed."""
    codes = MissingCodes(settings.missing, settings.missing_in)
    analysed = set(map(name_words, (*columns.time, columns.event, *covariates, *settings.between)))
    for name in (name for name in patients.table.columns if name_words(name) in analysed):
        ask_about_codes(
            patients.overview[name],
            codes,
            patients.source,
            sure=patients.guessed_codes.get(name, ()),
            role="time" if name in columns.time else "status" if name == columns.event else "other",
            real=settings.event_values if name == columns.event else (),
        )


def clinical_table(
    sources: Sources, settings: CohortSettings, *, covariates: Sequence[str] = ()
) -> pd.DataFrame:
    """Every patient's columns for filters and covariates: merged categories, and commonly mutated genes."""
    table = sources.patients.table
    added = dict(_mutation_columns(sources, [*covariates, *settings.keep]))
    for given, merges in settings.merge.items():
        name = named_column(table, given, sources.patients.source)
        into = {level_key(old): new for new, olds in merges.items() for old in olds}
        added[name] = as_categories(
            level_keys(table[name]).map(into).where(pd.notna, table[name].astype(object))
        )
    table = _with_columns(table, added)
    # Cohorts spell one covariate differently ("AGE", "Age"), and meet under the name that was asked for.
    spelled = {
        name: other for name in covariates for other in table.columns if name_words(other) == name_words(name)
    }
    return _with_columns(table, {name: table[other] for name, other in spelled.items() if name not in table})


def _with_columns(table: pd.DataFrame, columns: dict[str, pd.Series]) -> pd.DataFrame:
    return pd.DataFrame(dict(table.items()) | columns, table.index, copy=False) if columns else table


def _mutation_columns(sources: Sources, asked: Sequence[str]) -> Iterator[tuple[str, pd.Series]]:
    table = sources.patients.table
    for source in sources.layers.values():
        layer = source.layer
        if layer.kind == "mutation":
            wanted = {
                f"{layer.features[at]} mutation": at for at in source.most_often_altered[:_OFFERED_MUTATIONS]
            }
            for name in asked:
                if (gene := name.removesuffix(" mutation")) in layer.features:
                    wanted[name] = layer.features.index(gene)
            for name, at in wanted.items():
                values = np.where(source.rows >= 0, layer.values[source.rows, at], np.nan)
                if name not in table:
                    yield name, pd.Series(values, table.index, np.float64)


def _filters(table: pd.DataFrame, settings: CohortSettings, source: str) -> Iterator[tuple[str, BoolArray]]:
    for name, values in settings.keep.items():
        column = table[named_column(table, name, source)]
        keys = level_keys(column)
        if unknown := [value for value in values if not keys.eq(level_key(value)).any()]:
            raise InputError(
                f'{source}: no patient has {some(unknown)} in "{name}". '
                f"Keep some of {some(list(level_counts(column)), 10)}."
            )
        yield (
            f"Filter: {name} is not {' or '.join(values)}",
            ~keys.isin(list(map(level_key, values))).to_numpy(),
        )
    for name, (low, high) in settings.between.items():
        column = table[named_column(table, name, source)]
        if not is_numeric(column):
            raise InputError(f'{source}: "{name}" holds categories, not numbers. Filter it with keep.')
        yield f"Filter: {name} is not between {low:g} and {high:g}", ~column.between(low, high).to_numpy()


def _flow(sources: Sources, exclusions: dict[str, BoolArray]) -> tuple[tuple[FlowStep, ...], BoolArray]:
    """A patient leaves at the first reason that applies, so the counts add up."""
    patients = sources.patients.table.index
    strangers = {loose_key(name): name for source in sources.layers.values() for name in source.strangers}
    flow = [FlowStep("In the files", len(patients) + len(strangers))]
    if strangers:
        flow.append(
            FlowStep("No clinical row", len(patients), tuple(sorted(strangers.values(), key=sort_key)))
        )
    kept = np.ones(len(patients), bool)
    for reason, excluded in exclusions.items():
        if (leaving := kept & excluded).any():
            kept &= ~excluded
            flow.append(FlowStep(reason, int(kept.sum()), tuple(patients[leaving])))
    return tuple(flow), kept


def _rows_of(table: pd.DataFrame, kept: BoolArray) -> pd.DataFrame:
    columns = {}
    for name, column in table.items():
        values = column.array[kept]
        columns[name] = values.remove_unused_categories() if isinstance(values, pd.Categorical) else values
    return pd.DataFrame(columns, table.index[kept])
