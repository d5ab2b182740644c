"""The endpoint that the settings name, completed from the table."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from prognet.cohort.clinical.columns import named_column
from prognet.cohort.clinical.patients import JoinedPatients
from prognet.cohort.endpoint.contacts import with_last_contacts
from prognet.cohort.endpoint.finding import EndpointColumns, endpoint_name, start_column, with_partner
from prognet.cohort.endpoint.follow_up import read_follow_up
from prognet.cohort.endpoint.status import states_in_words
from prognet.cohort.endpoint.times import holds_dates
from prognet.cohort.levels import is_numeric
from prognet.cohort.outcome_names import DEATHS, OVERALL, UNNAMED, endpoint_kind, standard_name
from prognet.cohort.questions import AmbiguousInputError, Answer, Question
from prognet.errors import InputError
from prognet.readers.cells import some
from prognet.readers.tables import numbered
from prognet.settings.cohort import CohortSettings


def choose_endpoint(
    patients: JoinedPatients, settings: CohortSettings, offered: Sequence[EndpointColumns]
) -> EndpointColumns:
    """`offered` are the endpoints that were found in the table."""
    table, source = patients.overview, patients.source

    def column(name: str) -> str:
        name = named_column(table, name, source)
        if numbered(name, 2) in table:
            raise InputError(f'{source} has two different columns called "{name}". Rename or remove one.')
        return name

    time = tuple(map(column, settings.time_columns))
    event = column(settings.event) if settings.event else None
    named = standard_name(settings.endpoint) if settings.endpoint else None
    if len(time) > 2:
        raise InputError(
            f"{source}: time names {len(time)} columns. Give the event's, then the last follow-up's."
        )
    if not time or not event:
        fitting = [c for c in offered if set(time) <= set(c.time) and event in (None, c.event)]
        if named and not time and not event:
            fitting = _called(patients, settings, named, fitting)
        found = _only(
            patients, settings, [columns for columns in fitting if columns.name == named] or fitting
        )
        time, event = time or found.time, found.event
    if len(time) == 1:
        time = with_partner(table, time[0], event)
    else:
        # The order in which two columns are given is not trusted where their names tell it.
        time = next(
            (pair for name in time if set(pair := with_partner(table, name, event)) == set(time)), time
        )
    start = column(settings.start) if settings.start else None
    if not start and holds_dates(table[time[-1]]):
        start = start_column(table)
    columns = EndpointColumns(named or endpoint_name(table, time[0], event), time, event, start)
    _ask_if_mismatched(patients, settings, columns, offered)
    return columns


def _called(
    patients: JoinedPatients, settings: CohortSettings, name: str, found: list[EndpointColumns]
) -> list[EndpointColumns]:
    """The endpoints that may go by this name: not those that the table itself calls something else."""

    def may_be(columns: EndpointColumns) -> bool:
        open_to_choice = bool(settings.event_values) and not endpoint_kind(columns.time[0])
        return UNNAMED in (name, columns.name) or columns.name in name or open_to_choice

    fitting = list(filter(may_be, found))
    if found and not fitting:
        text = f"{patients.source} has no columns for {name}. Should one of these be analysed?"
        raise AmbiguousInputError(Question(text, _answers(patients, settings, found)))
    return fitting


def _only(
    patients: JoinedPatients, settings: CohortSettings, candidates: list[EndpointColumns]
) -> EndpointColumns:
    table, source = patients.table, patients.source
    if not candidates:
        raise InputError(
            f"{source} has no survival columns that can be recognised among {some(list(table.columns), 8)}. "
            "Choose the time and the event, or add the table that has them."
        )
    if len(candidates) == 1:
        return candidates[0]
    text = f"{source} has several endpoints. Which should be analysed?"
    raise AmbiguousInputError(Question(text, _answers(patients, settings, candidates)))


def _ask_if_mismatched(
    patients: JoinedPatients,
    settings: CohortSettings,
    columns: EndpointColumns,
    offered: Sequence[EndpointColumns],
) -> None:
    """Raises a question if the time, the status and the endpoint's name do not belong together."""
    table, source = patients.overview, patients.source
    time, event, own_name = columns.time[0], columns.event, f"{columns.event} by {columns.time[0]}"
    time_kind, status_kind = endpoint_kind(time), _status_kind(table[event])
    if settings.endpoint == own_name or time_kind == status_kind == columns.name:
        return
    of_time = [each for each in offered if each.time[0] == time]
    of_status = [each for each in offered if each.event == event]
    if of_time and of_status and not set(of_time) & set(of_status):
        time_kind, status_kind = time_kind or of_time[0].name, status_kind or of_status[0].name
    if time_kind and status_kind and time_kind != status_kind:
        has_own_time = any(not _same_times(table[time], table[each.time[0]]) for each in of_status)
        if has_own_time or (time_kind in DEATHS) != (status_kind in DEATHS):
            text = (
                f'{source}: "{time}" is the time of {time_kind}, but "{event}" is the status of '
                f"{status_kind}. Which endpoint is meant?"
            )
            others = [
                each
                for each in dict.fromkeys(of_time + of_status)
                if (each.time[0], each.event) != (time, event)
            ]
            as_given = Answer(
                "These two all the same", _counts(patients, settings, columns), {"endpoint": own_name}
            )
            raise AmbiguousInputError(Question(text, (*_answers(patients, settings, others), as_given)))
    named = endpoint_kind(columns.name)
    if named and time_kind and time_kind == status_kind and (named in DEATHS) != (time_kind in DEATHS):
        text = f'{source}: "{time}" and "{event}" are {time_kind}, not {named}. Which endpoint is meant?'
        meant = [replace(columns, name=time_kind), *(each for each in offered if each.name == named)]
        raise AmbiguousInputError(Question(text, _answers(patients, settings, meant)))


def _status_kind(status: pd.Series) -> str | None:
    """By its name or, for a plain `status` that holds only dead and alive, by its words."""
    if kind := endpoint_kind(str(status.name)):
        return kind
    words = set() if is_numeric(status) else set(states_in_words(status).values())
    return OVERALL if words == {"death", "censored"} else None


def _same_times(one: pd.Series, other: pd.Series) -> bool:
    """In whatever units."""
    if not (is_numeric(one) and is_numeric(other)) or min(one.nunique(), other.nunique()) < 2:
        return one.equals(other)
    return bool(one.corr(other) > 0.9999)


def _answers(
    patients: JoinedPatients, settings: CohortSettings, endpoints: Sequence[EndpointColumns]
) -> tuple[Answer, ...]:
    answers = []
    for columns in endpoints:
        # A name that was given must be replaced, or the answer would be analysed under it.
        changes = columns.changes | ({"endpoint": columns.name} if settings.endpoint else {})
        counts = _counts(patients, settings.updated(**changes), columns)
        answers.append(Answer(columns.name.capitalize(), counts, changes))
    return tuple(answers)


def _counts(patients: JoinedPatients, settings: CohortSettings, columns: EndpointColumns) -> str:
    try:
        # The unit changes no count, so the smallest spares a question.
        table = with_last_contacts(patients, columns, settings.updated(time_unit="days")).table
        follow_up = read_follow_up(
            table, columns, patients.source, event_values=settings.event_values, time_unit="days"
        )
    except InputError:
        return f"{patients.overview[columns.event].count():,} patients"
    return f"{follow_up.usable.sum():,} patients, {follow_up.event[follow_up.usable].sum():,} events"
