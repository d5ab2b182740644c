"""The endpoint that the settings name, completed from the table, and each patient's outcome by it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from prognet.cohort.clinical.columns import named_column
from prognet.cohort.clinical.missing_codes import ColumnRole, MissingCodes
from prognet.cohort.clinical.patients import JoinedPatients, with_kept_rows
from prognet.cohort.endpoint.contacts import with_last_contacts
from prognet.cohort.endpoint.finding import EndpointColumns, endpoint_name, start_column, with_partner
from prognet.cohort.endpoint.follow_up import FollowUp, read_follow_up
from prognet.cohort.endpoint.status import states_in_words
from prognet.cohort.endpoint.times import holds_dates
from prognet.cohort.levels import is_numeric, name_words
from prognet.cohort.outcome_names import DEATHS, OVERALL, UNNAMED, endpoint_kind, standard_name
from prognet.cohort.questions import Answer, asking, tally
from prognet.errors import InputError
from prognet.readers.cells import some
from prognet.readers.tables import numbered
from prognet.settings.cohort import CohortSettings


def read_endpoint(
    patients: JoinedPatients,
    settings: CohortSettings,
    offered: Sequence[EndpointColumns],
    covariates: Sequence[str],
) -> tuple[JoinedPatients, EndpointColumns, FollowUp]:
    """The patients come back with their repeated rows settled."""
    columns = choose_endpoint(patients, settings, offered)
    patients = with_kept_rows(patients, settings)
    _ask_about_codes(patients, columns, settings, covariates)
    patients = with_last_contacts(patients, columns, settings, *offered)
    told = settings.event_values, settings.time_unit, settings.date_order
    return patients, columns, read_follow_up(patients.table, columns, patients.source, *told)


def _ask_about_codes(
    patients: JoinedPatients, columns: EndpointColumns, settings: CohortSettings, covariates: Sequence[str]
) -> None:
    """Only in the columns that are analysed."""
    codes = MissingCodes(settings.missing, settings.missing_in)
    analysed = set(map(name_words, (*columns.time_and_event, *covariates, *settings.between)))
    for name in (name for name in patients.table.columns if name_words(name) in analysed):
        role: ColumnRole = "time" if name in columns.time else "status" if name == columns.event else "other"
        sure = patients.guessed_codes.get(name, ())
        real = settings.event_values if name == columns.event else ()
        codes.ask_if_doubtful(patients.overview[name], patients.source, role, sure=sure, real=real)


def choose_endpoint(
    patients: JoinedPatients, settings: CohortSettings, offered: Sequence[EndpointColumns]
) -> EndpointColumns:
    """`offered` are the endpoints that were found in the table."""
    table, source = patients.overview, patients.source
    choice = _Choice(patients, settings, offered)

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
            fitting = choice.called(named)
        found = choice.only([columns for columns in fitting if columns.name == named] or fitting)
        time, event = time or found.time, found.event
    if len(time) == 1:
        time = with_partner(table, time[0], event)
    else:
        # The order in which two columns are given is not trusted where their names tell it.
        pairs = (with_partner(table, name, event) for name in time)
        time = next((pair for pair in pairs if set(pair) == set(time)), time)
    start = column(settings.start) if settings.start else None
    if not start and holds_dates(table[time[-1]]):
        start = start_column(table)
    columns = EndpointColumns(named or endpoint_name(table, time[0], event), time, event, start)
    choice.ask_if_mismatched(columns)
    return columns


@dataclass(frozen=True, eq=False)
class _Choice:
    """Chooses among the `offered` endpoints, and asks where it cannot."""

    patients: JoinedPatients
    settings: CohortSettings
    offered: Sequence[EndpointColumns]

    def called(self, name: str) -> list[EndpointColumns]:
        """The endpoints that may go by this name: not those that the table itself calls something else."""

        def may_be(columns: EndpointColumns) -> bool:
            open_to_choice = bool(self.settings.event_values) and not endpoint_kind(columns.time[0])
            return UNNAMED in (name, columns.name) or columns.name in name or open_to_choice

        fitting = list(filter(may_be, self.offered))
        if self.offered and not fitting:
            text = f"{self.patients.source} has no columns for {name}. Should one of these be analysed?"
            raise asking(text, map(self._answer, self.offered))
        return fitting

    def only(self, candidates: list[EndpointColumns]) -> EndpointColumns:
        names, source = list(self.patients.table.columns), self.patients.source
        if not candidates:
            raise InputError(
                f"{source} has no survival columns that can be recognised among {some(names, 8)}. "
                "Choose the time and the event, or add the table that has them."
            )
        if len(candidates) > 1:
            text = f"{source} has several endpoints. Which should be analysed?"
            raise asking(text, map(self._answer, candidates))
        return candidates[0]

    def ask_if_mismatched(self, columns: EndpointColumns) -> None:
        """Raises a question if the time, the status and the endpoint's name do not belong together."""
        table, source, offered = self.patients.overview, self.patients.source, self.offered
        time, event, own_name = columns.time[0], columns.event, f"{columns.event} by {columns.time[0]}"
        time_kind, status_kind = endpoint_kind(time), _status_kind(table[event])
        if self.settings.endpoint == own_name or time_kind == status_kind == columns.name:
            return
        of_time = [each for each in offered if each.time[0] == time]
        of_status = [each for each in offered if each.event == event]
        if of_time and of_status and not set(of_time) & set(of_status):
            time_kind, status_kind = time_kind or of_time[0].name, status_kind or of_status[0].name
        if time_kind and status_kind and time_kind != status_kind:
            has_own_time = any(not _same_times(table[time], table[each.time[0]]) for each in of_status)
            if has_own_time or (time_kind in DEATHS) != (status_kind in DEATHS):
                text = f'"{time}" is the time of {time_kind}, but "{event}" is the status of {status_kind}'
                others = [each for each in of_time + of_status if (each.time[0], each.event) != (time, event)]
                counts = _counts(self.patients, self.settings, columns)
                as_given = Answer("These two all the same", counts, {"endpoint": own_name})
                answers = [*map(self._answer, others), as_given]
                raise asking(f"{source}: {text}. Which endpoint is meant?", answers)
        named = endpoint_kind(columns.name)
        if named and time_kind and time_kind == status_kind and (named in DEATHS) != (time_kind in DEATHS):
            text = f'{source}: "{time}" and "{event}" are {time_kind}, not {named}. Which endpoint is meant?'
            meant = [replace(columns, name=time_kind), *(each for each in offered if each.name == named)]
            raise asking(text, map(self._answer, meant))

    def _answer(self, columns: EndpointColumns) -> Answer:
        # A name that was given must be replaced, or the answer would be analysed under it.
        changes = columns.changes | ({"endpoint": columns.name} if self.settings.endpoint else {})
        counts = _counts(self.patients, self.settings.updated(**changes), columns)
        return Answer(columns.name.capitalize(), counts, changes)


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


def _counts(patients: JoinedPatients, settings: CohortSettings, columns: EndpointColumns) -> str:
    try:
        # The unit changes no count, so the smallest spares a question.
        table = with_last_contacts(patients, columns, settings.updated(time_unit="days")).table
        follow_up = read_follow_up(table, columns, patients.source, settings.event_values, "days")
    except InputError:
        return f"{patients.overview[columns.event].count():,} patients"
    return tally(follow_up.event[follow_up.usable])
