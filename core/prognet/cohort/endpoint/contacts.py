"""One outcome from a patient's several rows: visits, later follow-up tables, or one row for each endpoint."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from prognet.arrays import BoolArray, FloatArray, IntArray
from prognet.cohort.clinical.patients import JoinedPatients, with_kept_rows
from prognet.cohort.endpoint.finding import EndpointColumns
from prognet.cohort.endpoint.status import MAX_STATES, event_levels, without_unknown
from prognet.cohort.endpoint.times import holds_dates, read_times
from prognet.cohort.levels import has_level, is_numeric, level_counts, name_words
from prognet.cohort.model import Note
from prognet.cohort.outcome_names import DEATHS
from prognet.cohort.questions import Answer, asking
from prognet.errors import InputError
from prognet.readers.cells import some
from prognet.settings.cohort import CohortSettings

_NAMES_CONTACT = re.compile(
    r"\ba?visit|follow ?ups?\b|\b(fu|time ?point|instance|contact|encounter|assessment|cycle)\b|redcap event"
)
# If more of the patients disagree with themselves, that is the table's layout and no slip.
_MANY, _AT_LEAST = 0.2, 3


@dataclass(frozen=True, eq=False)
class _Series:
    """By position in the table: each patient's rows in order and, by column, the row with their outcome.

    `odd` counts the patients who have the event at two times, or are seen without it afterwards.
    """

    in_order: dict[int, IntArray]
    deciding: dict[str, dict[int, int]]
    odd: int


def with_last_contacts(
    patients: JoinedPatients, columns: EndpointColumns, settings: CohortSettings, *others: EndpointColumns
) -> JoinedPatients:
    """Where rows are successive contacts: the outcome of the first with the event, or else of the last.

    The `others` endpoints are settled likewise. Any other cell that changes is that of the first contact.
    """
    disputed = patients.in_dispute(columns.time_and_event)
    if not disputed or settings.repeated_rows == "mistakes":
        return patients
    series = _series(patients, columns, settings)
    if not settings.repeated_rows and not _are_contacts(patients, columns, settings, series):
        return patients
    settled = dict(series.deciding)
    unasked = settings.updated(event_values=(), time_unit=None)
    for other in others:
        with suppress(InputError):
            settled = _series(patients, other, unasked).deciding | settled
    never = {name for each in (columns, *others) for name in each.time_and_event}
    for name in patients.conflicts.keys() - never:
        known = patients.rows[name].notna().to_numpy()
        settled[name] = {at: own[known[own]][0] for at, own in series.in_order.items() if known[own].any()}
    table, conflicts = patients.table.copy(), dict(patients.conflicts)
    for name, row_of in settled.items():
        cells = table[name].array.copy()
        cells[list(row_of)] = patients.rows[name].array[list(row_of.values())]
        table[name] = cells
        resolved = set(table.index[list(row_of)])
        conflicts[name] = tuple(patient for patient in conflicts.get(name, ()) if patient not in resolved)
    note = Note(
        patients.source,
        f"{len(disputed):,} patients have a row for each contact. The first with the event, or else the "
        "last, gives the outcome; the first gives any other value that changes.",
    )
    conflicts = {name: names for name, names in conflicts.items() if names}
    return replace(patients, table=table, conflicts=conflicts, notes=(*patients.notes, note))


def _series(patients: JoinedPatients, columns: EndpointColumns, settings: CohortSettings) -> _Series:
    rows = patients.rows
    if columns.start:
        rows = rows.assign(**{columns.start: patients.overview[columns.start].array[rows.index]})
    named = rows.set_axis(patients.table.index[rows.index])
    # The unit and the order of day and month are judged on everyone, as they will be afterwards.
    everyone = pd.concat([named, patients.table.drop(index=named.index)])
    units = settings.time_unit, settings.date_order
    times, _ = read_times(everyone, columns.time, columns.start, patients.source, *units)
    times = [months[: len(rows)] for months in times]
    event, censored = _states(patients, columns, settings)
    groups = {int(at): np.flatnonzero(rows.index == at) for at in np.unique(rows.index)}
    # A status that never changes within a patient is their final one, repeated on every row.
    changes = any(event[own].any() and censored[own].any() for own in groups.values())
    in_order: dict[int, IntArray] = {}
    time_row, status_row, odd = {}, {}, 0
    seen = np.nan_to_num(np.fmax(times[0], times[-1]), nan=-np.inf)
    for at, own in groups.items():
        ordered = own[np.argsort(seen[own], kind="stable")]
        in_order[at], stated = ordered, ordered[(event | censored)[ordered]]
        if not event[own].any():
            time_row[at] = _latest(ordered, times[-1])
            status_row[at] = stated[-1] if len(stated) else ordered[-1]
            continue
        with_event = ordered[event[ordered]]
        timed = with_event[~np.isnan(times[0][with_event])]
        if len(timed):
            row = timed[np.argmin(times[0][timed])] if changes or len(times) > 1 else timed[-1]
        else:
            row = _latest(np.append(with_event[:1], ordered[~(event | censored)[ordered]]), times[0])
        seen_later = (times[-1][own[censored[own]]] > times[0][row]).any()
        twice = len(set(times[0][timed])) > 1
        odd += bool(seen_later or twice)
        if columns.name not in DEATHS or not (seen_later or (twice and len(times) > 1)):
            time_row[at], status_row[at] = row, with_event[0]
    return _Series(in_order, {columns.event: status_row} | dict.fromkeys(columns.time, time_row), odd)


def _latest(rows: IntArray, months: FloatArray) -> int:
    return int(rows[np.argmax(np.nan_to_num(months[rows], nan=-np.inf))])


def _states(
    patients: JoinedPatients, columns: EndpointColumns, settings: CohortSettings
) -> tuple[BoolArray, BoolArray]:
    """The rows with the event, and those that say there was none."""
    status = without_unknown(patients.rows[columns.event])
    if columns.status_is_a_time:
        return status.notna().to_numpy(), np.zeros(len(status), bool)
    each = patients.overview[columns.event]
    every_state = pd.concat([each, status[~status.isin(each)].drop_duplicates()], ignore_index=True)
    levels = event_levels(every_state, settings.event_values, patients.source)
    event = has_level(status, levels)
    return event, status.notna().to_numpy() & ~event


def _are_contacts(
    patients: JoinedPatients, columns: EndpointColumns, settings: CohortSettings, series: _Series
) -> bool:
    """False where a few rows disagree by mistake. Asks where many do, and the table does not say why."""
    outcome = columns.time_and_event
    disputed = patients.in_dispute(outcome)
    rows = patients.rows[patients.table.index.isin(disputed)[patients.rows.index]]
    by_patient = rows.drop(columns=list(set(outcome))).groupby(level=0)
    varies = (by_patient.nunique(dropna=False) > 1).mean() > 0.5
    markers = [str(name) for name in varies.index[varies] if _NAMES_CONTACT.search(name_words(name))]
    marked = bool(markers) or "visit" in name_words(columns.time[-1])
    if not marked and len(disputed) <= max(_AT_LEAST, _MANY * len(patients.table)):
        return False
    differs = (by_patient.nunique() > 1).mean() > 0.5
    telling = [str(name) for name in differs.index[differs] if name not in markers]
    tidy = series.odd <= 0.1 * len(disputed)
    only_numbers_differ = all(is_numeric(rows[name]) or holds_dates(rows[name]) for name in telling)
    # Any two of these three signs make a series of contacts.
    if marked + tidy + only_numbers_differ >= 2:
        return True
    agreed = len(patients.table) - len(disputed)
    settled = sum(patients.table.index[at] in disputed for at in series.deciding[columns.event])
    answers = [Answer("Successive contacts", f"{agreed + settled:,} patients", {"repeated_rows": "contacts"})]
    for name in [name for name in telling if rows[name].nunique() <= MAX_STATES][:2]:
        for level in level_counts(rows[name]):
            keep = {"keep": settings.keep | {name: (level,)}}
            chosen = with_kept_rows(patients, settings.updated(**keep)).table[name]
            count = has_level(chosen, [level]).sum()
            answers.append(Answer(f"Only those where {name} is {level}", f"{count:,} patients", keep))
    answers.append(Answer("Mistakes: leave them out", f"{agreed:,} patients", {"repeated_rows": "mistakes"}))
    text = (
        f"{patients.source}: {len(disputed):,} patients, such as {some(sorted(disputed)[:2])}, have rows "
        f"that disagree on {some(outcome)}. What are these rows, and which should be used?"
    )
    raise asking(text, answers)
