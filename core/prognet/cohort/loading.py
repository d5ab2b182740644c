"""From settings to cohorts that are fit to analyse: who is in them, and why the others are not."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from prognet.arrays import BoolArray
from prognet.cohort.clinical.columns import named_column, spellings
from prognet.cohort.clinical.identifiers import loose_key, sort_key
from prognet.cohort.clinical.replicates import ask_about_replicates, matching
from prognet.cohort.covariates.suitability import MAX_CATEGORIES, covariate_problems, repeats_outcome
from prognet.cohort.endpoint.choice import read_endpoint
from prognet.cohort.files import CohortFiles, read_cohort_files
from prognet.cohort.identity.overlap import without_overlap
from prognet.cohort.levels import as_categories, has_level, is_numeric, level_counts, level_key, level_keys
from prognet.cohort.model import Cohort, FlowStep, Layer, Note, Outcome
from prognet.cohort.omics.layers import JoinedLayer
from prognet.errors import InputError
from prognet.readers.cells import some
from prognet.readers.input_file import NOTHING_GIVEN, Given
from prognet.runtime.parallel import parallel_map
from prognet.runtime.progress import Progress
from prognet.settings.cohort import CohortSettings

_OFFERED_MUTATIONS = 20
# A filter that lists more values may be a list of patients.
_MOST_PUBLIC_VALUES = 6


def load_cohorts(
    settings: Sequence[CohortSettings],
    *,
    covariates: Sequence[str] = (),
    keep_ids: bool = False,
    progress: Progress | None = None,
    given: Given = NOTHING_GIVEN,
) -> tuple[Cohort, ...]:
    """Training cohorts lose the patients who lack a covariate; validation cohorts keep them.

    A path that is a key of `given` is taken from that DataFrame or AnnData, and not from disk.
    """
    loader = CohortLoader(tuple(covariates), keep_ids, progress or Progress(), given)
    if any(len(one.layers) > 1 for one in settings):
        return loader.load(settings)  # the threads go to each cohort's layers instead
    return without_overlap(parallel_map(loader.build, settings))


@dataclass(eq=False)
class CohortLoader:
    """The steps of `load_cohorts`. A subclass may remember what `read` and `build` gave."""

    covariates: tuple[str, ...]
    keep_ids: bool
    progress: Progress
    given: Given

    def load(self, settings: Sequence[CohortSettings]) -> tuple[Cohort, ...]:
        return without_overlap([self.build(one) for one in settings])

    def read(self, settings: CohortSettings) -> CohortFiles:
        return read_cohort_files(settings, keep_ids=self.keep_ids, progress=self.progress, given=self.given)

    def build(self, settings: CohortSettings) -> Cohort:
        files = self.read(settings)
        self.progress.check()
        cohort = build_cohort(files, settings, covariates=self.covariates)
        _refuse_unusable(cohort, files.patients.source, self.covariates)
        return cohort


def _refuse_unusable(cohort: Cohort, source: str, covariates: Sequence[str]) -> None:
    if not cohort.patients:
        steps = "; ".join(f"{step.reason}: {len(step.left_out):,}" for step in cohort.patient_flow[1:])
        raise InputError(
            f"{source}: no patient of {cohort.name} is left ({steps}). Check the files and filters."
        )
    if not cohort.outcome.events:
        raise InputError(
            f"{source}: there are no events among the {len(cohort.patients):,} patients of {cohort.name}. "
            "Check the status column and event_values, or choose another endpoint."
        )
    times = np.unique(cohort.outcome.time)
    if len(times) == 1 and (times[0] == 0 or len(cohort.patients) > 2):
        raise InputError(
            f"{source}: every patient of {cohort.name} has a follow-up time of {times[0]:g} months, so no "
            "event comes before another. Choose the column with each patient's own time."
        )
    for name in covariates if cohort.role == "training" else ():
        column = cohort.clinical[name]
        if repeats_outcome(column, cohort.outcome) or (
            not is_numeric(column) and column.nunique() > MAX_CATEGORIES
        ):
            raise InputError(f"{source}: {covariate_problems(cohort, [name])[0]}")


class _Exclusion(NamedTuple):
    """A reason to leave, and whom it fits. The import summary names those who leave for a `fault`."""

    reason: str
    patients: BoolArray
    fault: bool = False
    public_reason: str = ""


def build_cohort(files: CohortFiles, settings: CohortSettings, *, covariates: Sequence[str] = ()) -> Cohort:
    """The quick half of loading. The cohort may have no patients or no events, which the loader refuses."""
    patients, columns, follow_up = read_endpoint(files.patients, settings, files.endpoints, covariates)
    table = clinical_table(replace(files, patients=patients), settings, covariates=covariates)
    outcome_columns = (*columns.time_and_event, columns.start or "")
    disputed = table.index.isin(patients.in_dispute(outcome_columns))
    further = matching(list(table.index), settings.further_samples or ())
    exclusions = [
        *(_Exclusion(f"No tumour sample in {name}", each.rows < 0) for name, each in files.layers.items()),
        _Exclusion("A further sample of a patient", further),
        _Exclusion("Rows that disagree on the outcome", disputed, fault=True),
        *(_Exclusion(reason, faulty, fault=True) for reason, faulty in follow_up.faults.items()),
        *_filters(table, settings, patients.source),
    ]
    months, event = follow_up.months, follow_up.event
    if settings.further_samples is None:
        left = ~np.logical_or.reduce([exclusion.patients for exclusion in exclusions])
        ask_about_replicates(list(table.index[left]), months[left], event[left], patients.source)
    for name in covariates if settings.role == "training" else ():
        column = table[named_column(table, name, patients.source)]
        exclusions.append(_Exclusion(f"No value for {name}", column.isna().to_numpy()))
    flow, fault_notes, kept = _flow(files, exclusions)
    notes: list[Note | str] = [
        *patients.summary({*outcome_columns, *covariates, *settings.keep, *settings.between}),
        *(note for source in files.layers.values() for note in source.notes),
        follow_up.note,
        *fault_notes,
    ]
    limit = settings.follow_up_limit or np.inf
    if (beyond := kept & (months > limit)).any():
        notes.append(f"Follow-up is cut at {limit:g} months, which censors {event[beyond].sum()} events.")
    layers = parallel_map(lambda source: _layer_of(source, kept, settings), files.layers.values())
    cohort = Cohort(
        name=settings.name,
        role=settings.role,
        endpoint=columns.name,
        patients=tuple(table.index[kept]),
        outcome=Outcome.of(months[kept], event[kept]).until(limit),
        clinical=_rows_of(table, kept),
        layers=dict(zip(files.layers, layers, strict=True)),
        patient_flow=tuple(flow),
        gene_flow={name: source.gene_flow for name, source in files.layers.items()},
        input_hashes=files.hashes,
    )
    notes += covariate_problems(cohort, covariates)
    notes += [
        f"{name}: a feature is used if it is other than 0 in at least {layer.min_detected:.0%} of patients."
        for name, layer in cohort.layers.items()
        if layer.min_detected
    ]
    return replace(cohort, notes=tuple(map(str, notes)))


def _layer_of(source: JoinedLayer, kept: BoolArray, settings: CohortSettings) -> Layer:
    layer, rows = source.layer, source.rows[kept]
    # The rows ascend, so as many as there are means all of them, and needs no copy.
    values = layer.values if len(rows) == len(layer.values) else layer.values[rows]
    min_detected = settings.min_detected.get(layer.name, layer.min_detected)
    return replace(layer, values=values, min_detected=min_detected)


def clinical_table(
    files: CohortFiles, settings: CohortSettings, *, covariates: Sequence[str] = ()
) -> pd.DataFrame:
    """Every patient's columns for filters and covariates: merged categories, and commonly mutated genes."""
    table = files.patients.table
    added = dict(_mutation_columns(files, [*covariates, *settings.keep]))
    for given, merges in settings.merge.items():
        name = named_column(table, given, files.patients.source)
        into = {level_key(old): new for new, olds in merges.items() for old in olds}
        merged = level_keys(table[name]).map(into)
        added[name] = as_categories(merged.where(pd.notna, table[name].astype(object)))
    table = _with_columns(table, added)
    # Cohorts spell one covariate differently ("AGE", "Age"), and meet under the name that was asked for.
    spelled = {name: spellings(name, table.columns) for name in covariates if name not in table}
    for name, alike in spelled.items():
        if any(not table[other].equals(table[alike[0]]) for other in alike):
            raise InputError(
                f'{files.patients.source}: "{name}" could be {some(alike)}, which differ. Name one exactly.'
            )
    return _with_columns(table, {name: table[alike[0]] for name, alike in spelled.items() if alike})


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


def _filters(table: pd.DataFrame, settings: CohortSettings, source: str) -> Iterator[_Exclusion]:
    for name, values in settings.keep.items():
        column = table[named_column(table, name, source)]
        present = set(level_keys(column))
        if unknown := [value for value in values if level_key(value) not in present]:
            raise InputError(
                f'{source}: no patient has {some(unknown)} in "{name}". '
                f"Keep some of {some(list(level_counts(column)), 10)}."
            )
        reason = f"Filter: {name} is not"
        public = f"{reason} among the {len(values)} listed" if len(values) > _MOST_PUBLIC_VALUES else ""
        yield _Exclusion(f"{reason} {' or '.join(values)}", ~has_level(column, values), public_reason=public)
    for name, (low, high) in settings.between.items():
        column = table[named_column(table, name, source)]
        if not is_numeric(column):
            raise InputError(f'{source}: "{name}" holds categories, not numbers. Filter it with keep.')
        outside = ~column.between(low, high).to_numpy()
        yield _Exclusion(f"Filter: {name} is not between {low:g} and {high:g}", outside)


def _flow(files: CohortFiles, exclusions: list[_Exclusion]) -> tuple[list[FlowStep], list[str], BoolArray]:
    """The steps, their notes, and who stays. A patient leaves at the first reason, so the counts add up."""
    patients = files.patients.table.index
    strangers = {loose_key(name): name for source in files.layers.values() for name in source.strangers}
    flow = [FlowStep("In the files", len(patients) + len(strangers))]
    if strangers:
        names = tuple(sorted(strangers.values(), key=sort_key))
        flow.append(FlowStep("No clinical row", len(patients), names))
    notes, kept = [], np.ones(len(patients), bool)
    for reason, excluded, fault, public_reason in exclusions:
        if leaving := tuple(patients[kept & excluded]):
            kept &= ~excluded
            flow.append(FlowStep(reason, int(kept.sum()), leaving, public_reason))
            notes += [f"Left out. {reason}: {some(leaving, 20)}."] if fault else []
    return flow, notes, kept


def _rows_of(table: pd.DataFrame, kept: BoolArray) -> pd.DataFrame:
    columns = {}
    for name, column in table.items():
        values = column.array[kept]
        columns[name] = values.remove_unused_categories() if isinstance(values, pd.Categorical) else values
    return pd.DataFrame(columns, table.index[kept])
