"""Follow-up in months and status for every patient of a clinical table."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from prognet.arrays import BoolArray, FloatArray
from prognet.cohort.endpoint.finding import EndpointColumns
from prognet.cohort.endpoint.status import (
    MAX_STATES,
    event_levels,
    is_flag,
    states_in_words,
    status_question,
    without_unknown,
)
from prognet.cohort.endpoint.times import LIFETIME_MONTHS, read_times
from prognet.cohort.levels import YES, has_level, is_numeric, level_counts, name_words
from prognet.cohort.outcome_names import names_event_time
from prognet.cohort.questions import AmbiguousInputError, Answer, Question
from prognet.errors import InputError
from prognet.readers.cells import some
from prognet.settings.cohort import DateOrder, TimeUnit

# So many patients make a habit of the table, where fewer make a slip.
_HABIT = 3
_DEATH_FLAG = re.compile(r"(is |patient )?(death|dead|died|deceased)( (event|status|flag))?|os event")
_CHANCE = 0.01


@dataclass(frozen=True, eq=False)
class FollowUp:
    """`faults` marks, for each reason, the patients whose time or status cannot be used."""

    months: FloatArray
    event: BoolArray
    faults: dict[str, BoolArray]
    note: str

    @property
    def usable(self) -> BoolArray:
        return ~np.logical_or.reduce(list(self.faults.values()))


def read_follow_up(
    table: pd.DataFrame,
    columns: EndpointColumns,
    source: str,
    event_values: tuple[str, ...] = (),
    time_unit: TimeUnit | None = None,
    date_order: DateOrder | None = None,
) -> FollowUp:
    status = without_unknown(table[columns.event])
    if columns.status_is_a_time:
        event, unknown, coding = status.notna().to_numpy(), np.zeros(len(table), bool), "any value"
    else:
        levels = event_levels(status, event_values, source)
        event = has_level(status, levels)
        unknown, coding = status.isna().to_numpy(), some(levels, 6) or "no value"
        if not event_values:
            _ask_if_contradicted(table, columns, event, source)
    times, unit = read_times(table, columns.time, columns.start, source, time_unit, date_order)
    months = np.where(event, times[0], times[-1])
    censored = ~event & ~unknown
    contradicted = censored & ~np.isnan(times[0]) & (len(times) > 1)
    if contradicted.any():
        _ask_unless_a_pair(columns, times, event, censored, source)
        same = contradicted & np.isclose(times[0], times[-1])
        if not names_event_time(columns.time[0]):
            months, contradicted = np.where(censored, np.fmax(*times), months), np.zeros_like(same)
        elif same.sum() >= max(_HABIT, contradicted.sum() / 2):
            contradicted &= ~same
    if censored.sum() >= 5 and np.isnan(months[censored]).mean() > 0.9 and not np.isnan(months[event]).all():
        raise InputError(
            f"{source}: only patients with the event have a time in {some(columns.time)}. Give time as two "
            "columns: the time of the event, then the time of the last follow-up."
        )
    faults = {
        "No status": unknown,
        "Censored, yet with a time of the event": contradicted,
        "No follow-up time": np.isnan(months),
        "Negative follow-up time": months < 0,
        "Follow-up of over 100 years": months > LIFETIME_MONTHS,
    }
    note = (
        f"{source}: {columns.name} is {some(columns.time)} in {unit}; "
        f'{coding} in "{columns.event}" is an event.'
    )
    return FollowUp(months, event, faults, note)


def _ask_unless_a_pair(
    columns: EndpointColumns, times: list[FloatArray], event: BoolArray, censored: BoolArray, source: str
) -> None:
    """The censored have no time of the event, so two different times are something else: entry and exit."""
    both = censored & ~np.isnan(times[0]) & ~np.isnan(times[1])
    different = (both & ~np.isclose(times[0], times[1])).sum()
    if different < max(_HABIT, censored.sum() / 2):
        return
    answers = [
        Answer(
            name,
            f"{(usable := (event | censored) & (months >= 0)).sum():,} patients, {event[usable].sum():,} "
            f"events, median {np.nanmedian(months):.1f} months",
            {"time": name},
        )
        for name, months in zip(columns.time, times, strict=True)
    ]
    text = (
        f"{source}: {different:,} censored patients have two different times in {some(columns.time)}, so "
        "these are not the time of the event and the last follow-up. Which one ends the follow-up? "
        "It is then counted from 0, with no allowance for late entry."
    )
    raise AmbiguousInputError(Question(text, tuple(answers)))


def _ask_if_contradicted(
    table: pd.DataFrame, columns: EndpointColumns, event: BoolArray, source: str
) -> None:
    """Raises a question if those who died or relapsed are censored, while many of the others are not."""
    status = table[columns.event]
    if not is_flag(status):
        return
    known = status.notna().to_numpy()
    for name, worse, better in _witnesses(table, columns):
        ill, well = event[known & worse], event[known & better]
        if len(ill) and len(well) and ill.mean() <= 0.1 and (1 - well.mean()) ** len(ill) < _CHANCE:
            doubt = (
                f', and seems to be reversed: of the {len(ill):,} patients who died or relapsed by "{name}", '
                f"{(~ill).sum():,} would be censored"
            )
            raise AmbiguousInputError(status_question(status, list(level_counts(status)), source, doubt))


def _witnesses(table: pd.DataFrame, columns: EndpointColumns) -> Iterator[tuple[str, BoolArray, BoolArray]]:
    """Each other column that tells of death or relapse, with those who had it and those who did not."""
    for key, column in table.items():
        name = str(key)
        if name == columns.event:
            continue
        if _DEATH_FLAG.fullmatch(name_words(name)) and is_flag(column):
            died = has_level(column, YES)
            yield name, died, column.notna().to_numpy() & ~died
        elif not is_numeric(column) and column.nunique() <= MAX_STATES:
            states = states_in_words(column)
            if "censored" in states.values():
                worse = [level for level, state in states.items() if state in ("death", "relapse")]
                better = [level for level, state in states.items() if state == "censored"]
                yield name, column.isin(worse).to_numpy(), column.isin(better).to_numpy()
        elif "death" in name.casefold() and names_event_time(name) and column.nunique() > 2:
            yield name, column.notna().to_numpy(), column.isna().to_numpy()
