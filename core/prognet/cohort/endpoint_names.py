"""Which columns of a clinical table make an endpoint, and what that endpoint is called."""

import re
from dataclasses import dataclass
from typing import Any

import pandas as pd

from prognet.cohort.levels import is_numeric, name_words
from prognet.cohort.status import MAX_STATES, records_death

OVERALL = "overall survival"
UNNAMED = "survival"
DEATHS = (OVERALL, "disease-specific survival")

_NAMES = {
    OVERALL: r"os|overall( survival)?|death|dead|died|deceased|vital|alive|mortality",
    "disease-specific survival": r"dss|css|bcss|(disease|cancer|breast cancer) specific( survival)?",
    "progression-free survival": r"pfs|progression( free( survival)?)?|progressed",
    "progression-free interval": r"pfi|progression free interval",
    "disease-free survival": r"dfs|disease free( survival)?",
    "disease-free interval": r"dfi|disease free interval",
    "relapse-free survival": r"rfs|(tumor )?(relapse|recurrence)( free( survival)?)?|relapsed|recurred",
    "distant metastasis-free survival": r"dmfs|drfs|mfs|(distant )?metastasis( free( survival)?)?"
    r"|distant (relapse|recurrence)( free( survival)?)?",
    "event-free survival": r"efs|event free( survival)?",
}
_TIME_WORDS = r"time|futime|t|days?|weeks?|months?|mos?|mths|years?|yrs?|duration|aval"
_STATUS_WORDS = r"status|fustat|stat|event|e|ind|indicator|cens|censor|censored|censoring|cnsr|outcome"
_FILLERS = rf"\b({_TIME_WORDS}|{_STATUS_WORDS}|to|in|diagnoses|demographic|cdr|patient|s|[012].*)\b(?! free)"
_GENERAL = re.compile(r"|surv|survival|follow ?up|fu|(at )?last follow ?up")
_LAST_SEEN = re.compile(r"(last )?(follow ?up|fu)|last (contact|seen|visit)")
_EVENT_TIME = re.compile(r"death|(tumor )?(relapse|recurrence|progression)|(distant )?metastasis")
_STARTS = (r"diagnos|\bdx\b", r"surg|operat|resect", r"start|entry|enrol|random|baseline|inclusion")
_DATE = re.compile(r"\d{1,4}[-/. ]+\w{1,9}[-/. ]+\d{2,4}\b.*|[A-Za-z]{3,9}\.? \d{1,2},? \d{4}")


@dataclass(frozen=True)
class EndpointColumns:
    """With two `time` columns, the first is the time of the event and the second that of last follow-up."""

    name: str
    time: tuple[str, ...]
    event: str
    start: str | None = None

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


def _stem(name: str) -> str:
    """A column's name without the words for time and status: `OS_MONTHS` is "os"."""
    words = re.sub(r"^(os|dss|pfs|dfs|rfs|surv)(?=time|stat|event|months|days)", r"\1 ", name_words(name))
    return " ".join(re.sub(_FILLERS, "", re.sub(r"\bdate( of)?\b", "", words)).split())


def endpoint_kind(name: str) -> str | None:
    stem = _stem(name)
    readings = (stem, stem.removeprefix("survival "), stem.rpartition("survival ")[2])
    return next((kind for kind, p in _NAMES.items() if any(re.fullmatch(p, text) for text in readings)), None)


def names_event_time(name: str) -> bool:
    """Whether a time is named for its event, as `days_to_death` is and `survival_time` is not."""
    return _EVENT_TIME.fullmatch(_stem(name)) is not None


def names_outcome(name: str) -> bool:
    return bool(name_words(name)) and bool(endpoint_kind(name) or _GENERAL.fullmatch(_stem(name)))


def standard_name(name: str) -> str:
    """One spelling for each endpoint: `OS` and `Overall Survival` are both "overall survival"."""
    return endpoint_kind(name) or " ".join(name.casefold().split())


def endpoint_name(table: pd.DataFrame, time: str, event: str) -> str:
    if known := endpoint_kind(event) or endpoint_kind(time):
        return known
    if _GENERAL.fullmatch(_stem(event)):
        return OVERALL if records_death(table[event]) else UNNAMED
    return _stem(event)


def holds_dates(column: pd.Series) -> bool:
    if is_numeric(column):
        # A spreadsheet's day numbers, from 1954 to 2064. No cohort's shortest follow-up is 55 years.
        return bool(column.min() >= 20_000 and column.max() <= 60_000) or holds_compact_dates(column)
    levels = column.cat.categories[:20]
    return 2 * sum(bool(_DATE.fullmatch(level)) for level in levels) > len(levels)


def holds_compact_dates(column: pd.Series) -> bool:
    """As 20080115."""
    return bool(column.min() > 19_000_000 and column.max() < 21_000_000)


def with_partner(table: pd.DataFrame, time: str, event: str) -> tuple[str, ...]:
    """A time of death alone would drop the living, and a last follow-up the dead: find the other column."""

    def alike(pattern: re.Pattern[str]) -> list[str]:
        named = [name for name in table.columns if pattern.fullmatch(_stem(name)) and name != time]
        filled = [name for name in named if table[name].notna().any() and _is_time(table[name])]
        return [name for name in filled if holds_dates(table[name]) == holds_dates(table[time])]

    def is_sparse(first: str, last: str) -> bool:
        return bool((table[first].isna() & table[last].notna()).sum() > 0.1 * table[first].count())

    if _EVENT_TIME.fullmatch(_stem(time)):
        return (time, *[last for last in alike(_LAST_SEEN) if is_sparse(time, last)][:1])
    if _LAST_SEEN.fullmatch(_stem(time)) and (_stem(time).startswith("last") or table[time].isna().any()):
        kind = endpoint_kind(event) or OVERALL
        firsts = [
            name for name in alike(_EVENT_TIME) if endpoint_kind(name) == kind and is_sparse(name, time)
        ]
        return (*firsts[:1], time)
    return (time,)


def _is_time(column: pd.Series) -> bool:
    if holds_dates(column):
        return True
    says_time = re.search(rf"\b({_TIME_WORDS})\b|time$", name_words(column.name))
    return is_numeric(column) and (column.nunique() > MAX_STATES or bool(says_time and column.max() > 2))


def find_endpoints(table: pd.DataFrame) -> tuple[EndpointColumns, ...]:
    """Every endpoint that the names of the columns reveal; overall survival first."""
    named = [name for name in table.columns if table[name].notna().any()]
    stems = {name: _stem(name) for name in named}
    kinds = {name: endpoint_kind(name) for name in named}

    def says(name: str, words: str) -> bool:
        general = _GENERAL.fullmatch(stems[name]) or _LAST_SEEN.fullmatch(stems[name])
        return bool(kinds[name] or general or re.search(rf"\b({words})\b", name_words(name)))

    times = [name for name in named if says(name, _TIME_WORDS) and _is_time(table[name])]
    events = [
        n for n in named if n not in times and says(n, _STATUS_WORDS) and table[n].nunique() <= MAX_STATES
    ]
    pairs: list[tuple[int, str, str]] = []
    for time in times:
        general = _GENERAL.fullmatch(stems[time]) or _LAST_SEEN.fullmatch(stems[time])
        for event in events:
            vague = _GENERAL.fullmatch(stems[event])
            if kinds[time] and kinds[time] == kinds[event]:
                pairs.append((stems[time] != stems[event], time, event))
            elif stems[time] == stems[event] or (general and (vague or kinds[event] == OVERALL)):
                pairs.append((2, time, event))
            elif kinds[time] and vague and len({kinds[name] for name in times} - {None}) == 1:
                pairs.append((3, time, event))
        if holds_dates(table[time]) and _EVENT_TIME.fullmatch(stems[time]):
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
