"""Which columns of a clinical table make an endpoint."""

import re
from dataclasses import dataclass
from typing import Any

import pandas as pd

from prognet.cohort.endpoint.status import MAX_STATES, records_death
from prognet.cohort.endpoint.times import holds_dates
from prognet.cohort.levels import is_numeric, name_words
from prognet.cohort.outcome_names import (
    EVENT_TIME,
    GENERAL,
    LAST_SEEN,
    OVERALL,
    STATUS_WORDS,
    TIME_WORDS,
    UNNAMED,
    endpoint_kind,
    name_stem,
)

_STARTS = (r"diagnos|\bdx\b", r"surg|operat|resect", r"start|entry|enrol|random|baseline|inclusion")


@dataclass(frozen=True)
class EndpointColumns:
    """With two `time` columns, the first is the time of the event and the second that of last follow-up."""

    name: str
    time: tuple[str, ...]
    event: str
    start: str | None = None

    @property
    def time_and_event(self) -> tuple[str, ...]:
        return (*self.time, self.event)

    @property
    def status_is_a_time(self) -> bool:
        """Whether having a time of the event is what marks the event."""
        return self.event in self.time and len(self.time) > 1

    @property
    def changes(self) -> dict[str, Any]:
        """What `CohortSettings.updated` needs to choose this endpoint and forget the answers for another."""
        time = self.time[0] if len(self.time) == 1 else self.time
        forgotten = {"event_values": (), "time_unit": None, "endpoint": None}
        return {"time": time, "event": self.event, "start": self.start, **forgotten}


def endpoint_name(table: pd.DataFrame, time: str, event: str) -> str:
    if known := endpoint_kind(event) or endpoint_kind(time):
        return known
    if GENERAL.fullmatch(name_stem(event)):
        return OVERALL if records_death(table[event]) else UNNAMED
    return name_stem(event)


def with_partner(table: pd.DataFrame, time: str, event: str) -> tuple[str, ...]:
    """A time of death alone would drop the living, and a last follow-up the dead: find the other column."""

    def alike(pattern: re.Pattern[str]) -> list[str]:
        named = [name for name in table.columns if pattern.fullmatch(name_stem(name)) and name != time]
        filled = [name for name in named if table[name].notna().any() and _is_time(table[name])]
        return [name for name in filled if holds_dates(table[name]) == holds_dates(table[time])]

    def is_sparse(first: str, last: str) -> bool:
        return bool((table[first].isna() & table[last].notna()).sum() > 0.1 * table[first].count())

    stem = name_stem(time)
    if EVENT_TIME.fullmatch(stem):
        return (time, *[last for last in alike(LAST_SEEN) if is_sparse(time, last)][:1])
    if LAST_SEEN.fullmatch(stem) and (stem.startswith("last") or table[time].isna().any()):
        kind = endpoint_kind(event) or OVERALL
        firsts = [name for name in alike(EVENT_TIME) if endpoint_kind(name) == kind and is_sparse(name, time)]
        return (*firsts[:1], time)
    return (time,)


def _is_time(column: pd.Series) -> bool:
    if holds_dates(column):
        return True
    says_time = re.search(rf"\b({TIME_WORDS})\b|time$", name_words(column.name))
    return is_numeric(column) and (column.nunique() > MAX_STATES or bool(says_time and column.max() > 2))


def find_endpoints(table: pd.DataFrame) -> tuple[EndpointColumns, ...]:
    """Every endpoint that the names of the columns reveal; overall survival first."""
    named = [name for name in table.columns if table[name].notna().any()]
    stems = {name: name_stem(name) for name in named}
    kinds = {name: endpoint_kind(name) for name in named}
    general = {name for name in named if GENERAL.fullmatch(stems[name]) or LAST_SEEN.fullmatch(stems[name])}

    def says(name: str, words: str) -> bool:
        return bool(kinds[name] or name in general or re.search(rf"\b({words})\b", name_words(name)))

    times = [name for name in named if says(name, TIME_WORDS) and _is_time(table[name])]
    others = [name for name in named if name not in times]
    events = [name for name in others if says(name, STATUS_WORDS) and table[name].nunique() <= MAX_STATES]
    pairs: list[tuple[int, str, str]] = []
    for time in times:
        for event in events:
            vague = GENERAL.fullmatch(stems[event])
            if kinds[time] and kinds[time] == kinds[event]:
                pairs.append((stems[time] != stems[event], time, event))
            elif stems[time] == stems[event] or (time in general and (vague or kinds[event] == OVERALL)):
                pairs.append((2, time, event))
            elif kinds[time] and vague and len({kinds[name] for name in times} - {None}) == 1:
                pairs.append((3, time, event))
        if holds_dates(table[time]) and EVENT_TIME.fullmatch(stems[time]):
            pairs.append((4, time, time))
    return _best_of_each(table, pairs)


def start_column(table: pd.DataFrame) -> str | None:
    named = (name for pattern in _STARTS for name in table.columns if re.search(pattern, name_words(name)))
    return next((name for name in named if table[name].notna().any() and holds_dates(table[name])), None)


def _best_of_each(table: pd.DataFrame, pairs: list[tuple[int, str, str]]) -> tuple[EndpointColumns, ...]:
    found: dict[str, EndpointColumns] = {}
    for _, time, event in sorted(pairs, key=lambda pair: (holds_dates(table[pair[1]]), pair[0])):
        name = endpoint_name(table, time, event)
        dated = holds_dates(table[time])
        start = start_column(table) if dated else None
        repeated = name == UNNAMED and any(table[time].equals(table[c.time[0]]) for c in found.values())
        if name not in found and not repeated and dated == bool(start):
            times = with_partner(table, time, event)
            if 2 * table[list(times)].notna().any(axis=1).sum() > table[event].count():
                found[name] = EndpointColumns(name, times, event, start)
    return tuple(sorted(found.values(), key=lambda columns: columns.name != OVERALL))
