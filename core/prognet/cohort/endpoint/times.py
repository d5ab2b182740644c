"""Columns of times or dates, as months."""

import re
from typing import get_args

import numpy as np
import pandas as pd

from prognet.arrays import FloatArray
from prognet.cohort.levels import is_numeric, name_words
from prognet.cohort.questions import Answer, asking
from prognet.errors import InputError
from prognet.readers.cells import is_number, some
from prognet.settings.cohort import DateOrder, TimeUnit

DAYS_PER_MONTH = 365.25 / 12
_MONTHS = {"days": 1 / DAYS_PER_MONTH, "weeks": 7 / DAYS_PER_MONTH, "months": 1, "years": 12}
_UNIT_WORDS: dict[TimeUnit, str] = {
    "days": r"days?\b|\bd$",
    "weeks": r"weeks?\b|\bwks?\b",
    "months": r"months?\b|\b(mos?|mths?|mon)\b|\bm$",
    "years": r"years?\b|\byrs?\b|\by$",
}
LIFETIME_MONTHS = 1200
_DAY_AND_MONTH = re.compile(r"^(\d{1,2})[-/. ]+(\d{1,2})[-/. ]+(\d{4}|\d\d)\b.*")
_DATE = re.compile(r"\d{1,4}[-/. ]+\w{1,9}[-/. ]+\d{2,4}\b.*|[A-Za-z]{3,9}\.? \d{1,2},? \d{4}")


def read_times(
    table: pd.DataFrame,
    names: tuple[str, ...],
    start: str | None,
    source: str,
    time_unit: TimeUnit | None,
    date_order: DateOrder | None,
) -> tuple[list[FloatArray], str]:
    """Each column of times in months, and what they were given in."""
    if start:
        return _months_between(table, start, names, date_order, source), f'dates, counted from "{start}"'
    units = [time_unit or _unit(table, name, names, source) for name in names]
    times = [_numbers(table[n], source) * _MONTHS[u] for n, u in zip(names, units, strict=True)]
    return times, " and ".join(dict.fromkeys(units))


def _numbers(column: pd.Series, source: str) -> FloatArray:
    if column.notna().any() and holds_dates(column):
        raise InputError(f'{source}: "{column.name}" holds dates. Set start to the column of start dates.')
    if is_numeric(column) and _are_calendar_numbers(column):
        raise InputError(
            f'{source}: "{column.name}" runs from {column.min():.12g} to {column.max():.12g}, as dates or '
            "calendar years do. Give the length of follow-up, or write dates as year-month-day and set start."
        )
    if is_numeric(column) or column.isna().all():
        return column.astype(object).to_numpy(np.float64)
    words = [level for level in column.cat.categories if not is_number(level)]
    raise InputError(
        f'{source}: "{column.name}" holds {some(words)}, where times should be plain numbers. '
        "Choose another column, or correct those cells."
    )


def _are_calendar_numbers(column: pd.Series) -> bool:
    """Years, or numbers that as days would give nearly everyone over 27 years."""
    years = column.min() >= 1950 and column.max() <= 2100 and column.nunique() < column.count()
    return bool(column.count() >= 5 and (years or column.quantile(0.1) > 10_000))


def _unit(table: pd.DataFrame, name: str, together: tuple[str, ...], source: str) -> TimeUnit:
    """From the column's name, a column of units beside it, or times too long to be anything but days."""
    values = np.concatenate([_numbers(table[column], source) for column in together])
    values = values[~np.isnan(values)]
    longest = np.percentile(values, 95) if len(values) else 0
    texts = [name_words(name)]
    for other in table.columns:
        if name_words(other) in (f"{texts[0]} unit", f"{texts[0].removesuffix(' time')} unit", "time unit"):
            texts += map(name_words, table[other].dropna().unique())
    told = [unit for unit, words in _UNIT_WORDS.items() if any(re.search(words, text) for text in texts)]
    if len(told) == 1 and longest * _MONTHS[told[0]] <= LIFETIME_MONTHS:
        return told[0]
    if not len(values) or (not told and longest > LIFETIME_MONTHS):
        return "days"
    answers = []
    for unit, months in _MONTHS.items():
        median, most = np.median(values) * months / 12, values.max() * months / 12
        lengths = f"median {median:.1f} years, longest {most:.1f} years"
        answers.append(Answer(unit.capitalize(), lengths, {"time_unit": unit}))
    raise asking(f'{source}: in which unit is "{name}"?', answers)


def _days(column: pd.Series, order: DateOrder) -> FloatArray:
    """Days since 1899-12-30, where spreadsheets start counting; NaN where there is no such date."""
    if is_numeric(column) and _holds_compact_dates(column):
        return _day_numbers(pd.Index(column).map("{:.0f}".format), "%Y%m%d")
    if is_numeric(column):
        return column.to_numpy(np.float64)

    def year_first(found: re.Match[str]) -> str:
        day, month = (found[1], found[2]) if order == "day first" else (found[2], found[1])
        century = "" if len(found[3]) == 4 else "20" if int(found[3]) < 50 else "19"
        return f"{century}{found[3]}-{month:0>2}-{day:0>2}" if int(month) <= 12 else ""

    texts = column.cat.categories.astype(str).str.replace(_DAY_AND_MONTH, year_first, regex=True)
    return np.append(_day_numbers(texts, "mixed"), np.nan)[column.cat.codes]


def _day_numbers(texts: pd.Index, form: str) -> FloatArray:
    dates = pd.to_datetime(texts, format=form, errors="coerce", utc=True)
    return (dates - pd.Timestamp("1899-12-30", tz="UTC")).days.to_numpy(np.float64)


def _months_between(
    table: pd.DataFrame, start: str, ends: tuple[str, ...], order: DateOrder | None, source: str
) -> list[FloatArray]:
    names = [start, *ends]
    if others := [name for name in names if table[name].notna().any() and not holds_dates(table[name])]:
        raise InputError(
            f"{source}: {some(others)} holds no dates. Choose columns of dates, or remove start."
        )
    given = table[names].notna().to_numpy().T
    orders = [order] if order else get_args(DateOrder)
    days = {order: np.array([_days(table[name], order) for name in names]) for order in orders}
    unread = {order: given & np.isnan(days[order]) for order in orders}
    months = {o: (days[o][1:] - days[o][0]) / DAYS_PER_MONTH for o in orders if not unread[o].any()}
    if not months:
        column, row = np.argwhere(min(unread.values(), key=np.sum))[0]
        cells = table[names[column]]
        raise InputError(
            f'{source}: "{cells.iloc[row]}" in "{cells.name}" (patient {table.index[row]}) '
            "is not a date in the same form as the others. Write every date as year-month-day."
        )
    first, *rest = months.values()
    if rest and not np.array_equal(first, rest[0], equal_nan=True):
        answers = []
        for form, times in months.items():
            lengths = f"median {np.nanmedian(times):.1f} months, {(times < 0).sum()} negative times"
            answers.append(Answer(form.capitalize(), lengths, {"date_order": form}))
        example = table[start].dropna().iloc[0]
        text = f'{source}: in dates such as "{example}", does the day or the month come first?'
        raise asking(text, answers)
    return list(first)


def holds_dates(column: pd.Series) -> bool:
    if is_numeric(column):
        # A spreadsheet's day numbers, from 1954 to 2064. No cohort's shortest follow-up is 55 years.
        return bool(column.min() >= 20_000 and column.max() <= 60_000) or _holds_compact_dates(column)
    levels = column.cat.categories[:20]
    return 2 * sum(bool(_DATE.fullmatch(level)) for level in levels) > len(levels)


def _holds_compact_dates(column: pd.Series) -> bool:
    """As 20080115."""
    return bool(column.min() > 19_000_000 and column.max() < 21_000_000)
