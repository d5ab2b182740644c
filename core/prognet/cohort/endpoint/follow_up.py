"""Follow-up in months and status for every patient of a clinical table, under any of its endpoints."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd

from prognet.arrays import BoolArray, FloatArray, IntArray
from prognet.cohort.endpoint.finding import EndpointColumns, find_endpoints
from prognet.cohort.endpoint.status import ask_if_reversed, event_levels, without_unknown
from prognet.cohort.endpoint.times import LIFETIME_MONTHS, read_times
from prognet.cohort.levels import has_level
from prognet.cohort.model import Cohort, Note, Outcome
from prognet.cohort.outcome_names import names_event_time
from prognet.cohort.questions import Answer, asking, tally
from prognet.errors import InputError
from prognet.readers.cells import some
from prognet.runtime.once_each import once_each
from prognet.settings.cohort import DateOrder, TimeUnit

# So many patients make a habit of the table, where fewer make a slip.
_HABIT = 3


@dataclass(frozen=True, eq=False)
class FollowUp:
    """`faults` marks, for each reason, the patients whose time or status cannot be used."""

    months: FloatArray
    event: BoolArray
    faults: dict[str, BoolArray]
    note: Note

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
            ask_if_reversed(table, columns.event, event, source)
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
    text = f'{columns.name} is {some(columns.time)} in {unit}; {coding} in "{columns.event}" is an event.'
    return FollowUp(months, event, faults, Note(source, text))


def _ask_unless_a_pair(
    columns: EndpointColumns, times: list[FloatArray], event: BoolArray, censored: BoolArray, source: str
) -> None:
    """The censored have no time of the event, so two different times are something else: entry and exit."""
    both = censored & ~np.isnan(times[0]) & ~np.isnan(times[1])
    different = (both & ~np.isclose(times[0], times[1])).sum()
    if different < max(_HABIT, censored.sum() / 2):
        return
    answers = []
    for name, months in zip(columns.time, times, strict=True):
        counts = tally(event[(event | censored) & (months >= 0)])
        answers.append(Answer(name, f"{counts}, median {np.nanmedian(months):.1f} months", {"time": name}))
    text = (
        f"{source}: {different:,} censored patients have two different times in {some(columns.time)}, so "
        "these are not the time of the event and the last follow-up. Which one ends the follow-up? "
        "It is then counted from 0, with no allowance for late entry."
    )
    raise asking(text, answers)


def endpoints(cohort: Cohort) -> dict[str, tuple[IntArray, Outcome]]:
    """Each endpoint by name, with the rows that have it; the cohort's own first.

    Another endpoint has its full follow-up, and is left out if its coding or unit would need asking.
    """
    own = {cohort.endpoint: (np.arange(len(cohort.patients)), cohort.outcome)}
    return own | _recorded_endpoints(cohort) | own


def full_follow_up(cohort: Cohort) -> Outcome:
    """The cohort's outcome before any limit on follow-up, where the clinical table still shows it."""
    own = cohort.outcome
    for rows, outcome in _recorded_endpoints(cohort).values():
        cut = np.minimum(outcome.time, own.time.max())
        if len(rows) == len(own) and np.allclose(cut, own.time) and outcome.event[own.event].all():
            return outcome if (outcome.time > cut).any() else own
    return own


@once_each
def _recorded_endpoints(cohort: Cohort) -> dict[str, tuple[IntArray, Outcome]]:
    found: dict[str, tuple[IntArray, Outcome]] = {}
    for columns in find_endpoints(cohort.clinical):
        with suppress(InputError):
            follow_up = read_follow_up(cohort.clinical, columns, cohort.name)
            rows = np.flatnonzero(follow_up.usable)
            if len(rows) and columns.name not in found:
                outcome = Outcome(follow_up.months, follow_up.event, cohort.outcome.strata)
                found[columns.name] = rows, outcome.take(rows)
    return found
