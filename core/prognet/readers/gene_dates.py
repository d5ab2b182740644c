"""Gene symbols that a spreadsheet has turned into dates, such as SEPT2 into 2-Sep."""

import re
from datetime import date, timedelta

# The stems of the symbols that read as each month.
_STEMS = {
    2: ("FEB",),
    3: ("MARCH", "MARC"),
    4: ("APR", "APR-"),
    9: ("SEPT", "SEP"),
    10: ("OCT",),
    11: ("NOV",),
    12: ("DEC",),
}
_MONTHS = {
    "FEB": 2,
    "MAR": 3,
    "MRZ": 3,
    "APR": 4,
    "SEP": 9,
    "OCT": 10,
    "OKT": 10,
    "NOV": 11,
    "DEC": 12,
    "DEZ": 12,
}
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})(?:T|CH)?"
_TIME = r"(?:[ T]0?0:00(?::00)?)?"

_DAY_FIRST = re.compile(rf"X?(?P<number>\d\d?)[-./ ]+{_MONTH}\.?(?:[-./ ](?:\d\d)?\d\d)?")
_MONTH_FIRST = re.compile(rf"{_MONTH}[-./ ](?P<number>\d\d?)")
_YEAR_FIRST = re.compile(rf"X?(\d{{4}})[-./](\d\d?)[-./](\d\d?){_TIME}")
_YEAR_LAST = re.compile(rf"X?(\d\d?)[-./](\d\d?)[-./]((?:\d\d)?\d\d){_TIME}")
_SERIAL = re.compile(r"(3[6-9]\d{3}|4\d{4})(?:\.0)?")  # the years 1998 to 2036
_SERIAL_ZERO = date(1899, 12, 30)


def symbols_behind_date(text: str) -> list[str]:
    """Every spelling that could have become this upper-case text; none if it is not a date."""
    return [f"{stem}{number}" for month, number in _readings(text) for stem in _STEMS.get(month, ())]


def _readings(text: str) -> list[tuple[int, int]]:
    """The months and numbers that may have been typed."""
    if match := _DAY_FIRST.fullmatch(text) or _MONTH_FIRST.fullmatch(text):
        return [(_MONTHS[match["month"]], int(match["number"]))]
    if match := _YEAR_FIRST.fullmatch(text):
        return _full_date(*map(int, match.groups()))
    if match := _YEAR_LAST.fullmatch(text):
        first, second, year = map(int, match.groups())
        return _full_date(year, first, second) + _full_date(year, second, first)
    if match := _SERIAL.fullmatch(text):
        day = _SERIAL_ZERO + timedelta(int(match[1]))
        return _full_date(day.year, day.month, day.day)
    return []


def _full_date(year: int, month: int, day: int) -> list[tuple[int, int]]:
    # Some locales take the number for a year: SEPT2 becomes the first of September 2002.
    return [(month, day), (month, year % 100)] if day == 1 else [(month, day)]
