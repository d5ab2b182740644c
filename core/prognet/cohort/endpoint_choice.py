"""The endpoint that the settings name, completed from the table."""

from prognet.cohort.columns import named_column
from prognet.cohort.endpoint_names import (
    EndpointColumns,
    endpoint_name,
    holds_dates,
    standard_name,
    start_column,
    with_partner,
)
from prognet.cohort.follow_up import read_follow_up
from prognet.cohort.questions import AmbiguousInputError, Answer, Question
from prognet.cohort.sources import Sources
from prognet.errors import InputError
from prognet.readers.cells import some
from prognet.settings.cohort import CohortSettings


def choose_endpoint(sources: Sources, settings: CohortSettings) -> EndpointColumns:
    table, source = sources.patients.table, sources.patients.source

    def column(name: str) -> str:
        name = named_column(table, name, source)
        if f"{name} (2)" in table:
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
        fitting = [c for c in sources.endpoints if set(time) <= set(c.time) and event in (None, c.event)]
        found = _only(sources, [columns for columns in fitting if columns.name == named] or fitting)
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
    return EndpointColumns(named or endpoint_name(table, time[0], event), time, event, start)


def _only(sources: Sources, candidates: list[EndpointColumns]) -> EndpointColumns:
    table, source = sources.patients.table, sources.patients.source
    if not candidates:
        raise InputError(
            f"{source} has no survival columns that can be recognised among {some(list(table.columns), 8)}. "
            "Choose the time and the event, or add the table that has them."
        )
    if len(candidates) == 1:
        return candidates[0]
    answers = []
    for columns in candidates:
        try:
            follow_up = read_follow_up(table, columns, source, time_unit="months")
            counts = (
                f"{follow_up.usable.sum():,} patients, {follow_up.event[follow_up.usable].sum():,} events"
            )
        except InputError:
            counts = f"{table[columns.event].count():,} patients"
        answers.append(Answer(columns.name.capitalize(), counts, columns.changes))
    raise AmbiguousInputError(
        Question(f"{source} has several endpoints. Which should be analysed?", tuple(answers))
    )
