"""The quick half of loading: which patients are analysed, and why the others are not."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from prognet.arrays import BoolArray, FloatArray, IntArray
from prognet.cohort.clinical.columns import named_column
from prognet.cohort.clinical.identifiers import loose_key, sort_key
from prognet.cohort.clinical.patients import conflict_notes
from prognet.cohort.clinical.replicates import ask_about_replicates, matching
from prognet.cohort.covariates.suitability import covariate_problems
from prognet.cohort.endpoint.reading import read_endpoint
from prognet.cohort.files import CohortFiles
from prognet.cohort.levels import (
    as_categories,
    has_level,
    is_numeric,
    level_counts,
    level_key,
    level_keys,
    name_words,
)
from prognet.cohort.model import Cohort, FlowStep, Outcome
from prognet.cohort.notes import Note
from prognet.errors import InputError
from prognet.readers.cells import some
from prognet.settings.cohort import CohortSettings

_OFFERED_MUTATIONS = 20
# A filter that lists more values may be a list of patients.
_MOST_PUBLIC_VALUES = 6


def build_cohort(files: CohortFiles, settings: CohortSettings, *, covariates: Sequence[str] = ()) -> Cohort:
    """The cohort with its layers. It may have no patients or no events; loading refuses those."""
    cohort = select_patients(files, settings, covariates=covariates)
    kept = files.patients.table.index.get_indexer(cohort.clinical.index)
    layers = {
        name: replace(
            source.layer,
            values=_take(source.layer.values, source.rows[kept]),
            min_detected=settings.min_detected.get(name, source.layer.min_detected),
        )
        for name, source in files.layers.items()
    }
    filters = tuple(
        f"{name}: a feature is used if it is other than 0 in at least {layer.min_detected:.0%} of patients."
        for name, layer in layers.items()
        if layer.min_detected
    )
    return replace(cohort, layers=layers, notes=cohort.notes + filters)


def _take(values: FloatArray, rows: IntArray) -> FloatArray:
    """`rows` ascend, so as many as there are means all of them, and needs no copy."""
    return values if len(rows) == len(values) else values[rows]


def select_patients(
    files: CohortFiles, settings: CohortSettings, *, covariates: Sequence[str] = ()
) -> Cohort:
    """As `build_cohort`, but with no layers, which makes it quick enough for live counts."""
    patients, columns, follow_up = read_endpoint(files.patients, settings, files.endpoints, covariates)
    table = clinical_table(replace(files, patients=patients), settings, covariates=covariates)
    outcome_columns = (*columns.time, columns.event, columns.start or "")
    disputed = [patient for name in outcome_columns for patient in patients.conflicts.get(name, ())]
    faults = {"Rows that disagree on the outcome": table.index.isin(disputed), **follow_up.faults}
    exclusions = {
        **{f"No tumour sample in {name}": source.rows < 0 for name, source in files.layers.items()},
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
    flow, kept = _flow(files, settings, exclusions)
    used = {*outcome_columns, *covariates, *settings.keep, *settings.between}
    limit = settings.follow_up_limit or np.inf
    months, event = follow_up.months[kept], follow_up.event[kept]
    notes: list[Note | str] = [
        *patients.notes,
        *conflict_notes(patients),
        *patients.repair_notes(used),
        *(note for source in files.layers.values() for note in source.notes),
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
        gene_flow={name: source.gene_flow for name, source in files.layers.items()},
        input_hashes=files.hashes,
    )
    return replace(cohort, notes=(*map(str, notes), *covariate_problems(cohort, covariates)))


def clinical_table(
    files: CohortFiles, settings: CohortSettings, *, covariates: Sequence[str] = ()
) -> pd.DataFrame:
    """Every patient's columns for filters and covariates: merged categories, and commonly mutated genes."""
    table = files.patients.table
    added = dict(_mutation_columns(files, [*covariates, *settings.keep]))
    for given, merges in settings.merge.items():
        name = named_column(table, given, files.patients.source)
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


def _mutation_columns(files: CohortFiles, asked: Sequence[str]) -> Iterator[tuple[str, pd.Series]]:
    table = files.patients.table
    for source in files.layers.values():
        layer = source.layer
        if layer.kind == "mutation":
            names = [f"{gene} mutation" for gene in layer.features]
            wanted = {names[at]: at for at in source.most_often_altered[:_OFFERED_MUTATIONS]}
            wanted |= {
                name: own.index(name) for name in asked for own in (names, layer.features) if name in own
            }
            for name, at in wanted.items():
                values = np.where(source.rows >= 0, layer.values[source.rows, at], np.nan)
                if name not in table:
                    yield name, pd.Series(values, table.index, np.float64)


def _not_kept(column: str, wanted: str) -> str:
    return f"Filter: {column} is not {wanted}"


def _filters(table: pd.DataFrame, settings: CohortSettings, source: str) -> Iterator[tuple[str, BoolArray]]:
    for name, values in settings.keep.items():
        column = table[named_column(table, name, source)]
        present = set(level_keys(column))
        if unknown := [value for value in values if level_key(value) not in present]:
            raise InputError(
                f'{source}: no patient has {some(unknown)} in "{name}". '
                f"Keep some of {some(list(level_counts(column)), 10)}."
            )
        yield _not_kept(name, " or ".join(values)), ~has_level(column, values)
    for name, (low, high) in settings.between.items():
        column = table[named_column(table, name, source)]
        if not is_numeric(column):
            raise InputError(f'{source}: "{name}" holds categories, not numbers. Filter it with keep.')
        yield _not_kept(name, f"between {low:g} and {high:g}"), ~column.between(low, high).to_numpy()


def _flow(
    files: CohortFiles, settings: CohortSettings, exclusions: dict[str, BoolArray]
) -> tuple[tuple[FlowStep, ...], BoolArray]:
    """A patient leaves at the first reason that applies, so the counts add up."""
    patients = files.patients.table.index
    strangers = {loose_key(name): name for source in files.layers.values() for name in source.strangers}
    flow = [FlowStep("In the files", len(patients) + len(strangers))]
    if strangers:
        flow.append(
            FlowStep("No clinical row", len(patients), tuple(sorted(strangers.values(), key=sort_key)))
        )
    public = {
        _not_kept(name, " or ".join(values)): _not_kept(name, f"among the {len(values)} listed")
        for name, values in settings.keep.items()
        if len(values) > _MOST_PUBLIC_VALUES
    }
    kept = np.ones(len(patients), bool)
    for reason, excluded in exclusions.items():
        if (leaving := kept & excluded).any():
            kept &= ~excluded
            flow.append(FlowStep(reason, int(kept.sum()), tuple(patients[leaving]), public.get(reason, "")))
    return tuple(flow), kept


def _rows_of(table: pd.DataFrame, kept: BoolArray) -> pd.DataFrame:
    columns = {}
    for name, column in table.items():
        values = column.array[kept]
        columns[name] = values.remove_unused_categories() if isinstance(values, pd.Categorical) else values
    return pd.DataFrame(columns, table.index[kept])
