"""What a cell of text means: missing, a number, or neither."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import Literal

DecimalMark = Literal[".", ","]

_MISSING_WORDS = (
    "|NA|N/A|N.A.|NaN|<NA>|NaT|Null|--|'--|---|?|.|#N/A|#NUM!|#VALUE!|#DIV/0!|#REF!|#NULL!|Missing|Unknown|Unk"
    "|Not Available|Not Reported|Not Applicable|Not Evaluated|Not Known|[Not Available]|[Not Applicable]"
    "|[Not Evaluated]|[Not Reported]|[Unknown]|[Discrepancy]|[Pending]|[Completed]"
)
MISSING = frozenset(_MISSING_WORDS.casefold().split("|"))
_INFINITE = frozenset(sign + word for sign in ("", "+", "-") for word in ("inf", "infinity"))
# Among words these are answers (ER "-", treatment "none"); among numbers they are gaps.
_MISSING_AMONG_NUMBERS = MISSING | {"-", "–", "—", "none", "nd", "-nan", "+nan", "-nan(ind)"} | _INFINITE
_TOTALS = ("total", "totals", "grand total", "sum", "mean", "average", "median")

_PLAIN = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
_GROUPED = {
    ".": re.compile(r"[+-]?[1-9]\d{0,2}([,'’\s]\d{3})+(\.\d*)?"),
    ",": re.compile(r"[+-]?[1-9]\d{0,2}([.'’\s]\d{3})+(,\d*)?"),
}


def is_missing(cell: str) -> bool:
    return cell.casefold() in MISSING


def is_total(cell: str) -> bool:
    """Whether a row with this label sums up the others, as at the foot of a spreadsheet."""
    return cell.casefold().rstrip(":") in _TOTALS


def to_number(cell: str, mark: DecimalMark) -> float | None:
    """The cell's value; NaN if it is missing, and None if it is text."""
    if mark == "," or not _PLAIN.fullmatch(cell):
        cell = unicodedata.normalize("NFKC", cell).replace("−", "-")
        if _GROUPED[mark].fullmatch(cell):
            cell = re.sub(rf"[^\d{mark}-]", "", cell)
        cell = cell.replace(mark, ".")
        if not _PLAIN.fullmatch(cell):
            return math.nan if cell.casefold() in _MISSING_AMONG_NUMBERS else None
    value = float(cell)
    return value if math.isfinite(value) else math.nan


def to_measurement(cell: str, mark: DecimalMark) -> float | None:
    """As `to_number`, but an infinite value stays so, for the reader to count."""
    value = to_number(cell, mark)
    return math.inf if value != value and cell.casefold() in _INFINITE else value


def is_number(cell: str) -> bool:
    if _PLAIN.fullmatch(cell):
        return True
    values = to_number(cell, "."), to_number(cell, ",")
    return any(value is not None and not math.isnan(value) for value in values)


def _mark_of(cell: str) -> tuple[DecimalMark, bool]:
    """The last mark in a number, and whether it is surely decimal: in `1,234` it may group thousands."""
    mark: DecimalMark = "," if cell.rfind(",") > cell.rfind(".") else "."
    return mark, not _GROUPED["," if mark == "." else "."].fullmatch(cell)


def _marks(cells: Iterable[str]) -> Counter[tuple[DecimalMark, bool]]:
    return Counter(_mark_of(cell) for cell in cells if ("." in cell or "," in cell) and is_number(cell))


def proven_mark(cells: Iterable[str]) -> DecimalMark | None:
    marks = _marks(cells)
    points, commas = marks[".", True], marks[",", True]
    return "," if commas > points else "." if points else None


def decimal_mark(cells: Collection[str], separator: str | None) -> DecimalMark:
    """The proven mark. Failing that, `1,234` is a thousand where whole numbers such as `567` stand beside it.

    Semicolons between cells are the custom of countries that write decimal commas.
    """
    if proven := proven_mark(cells):
        return proven
    marks, hundreds = _marks(cells), any(len(cell) == 3 and cell.isdigit() for cell in cells)
    if separator == ";":
        return "." if marks[".", False] and not hundreds else ","
    return "," if marks[",", False] and not hundreds else "."


def some(items: Sequence[object], count: int = 3) -> str:
    """The first few items, for a message."""
    shown = ", ".join(f'"{str(item)[:60]}"' for item in items[:count])
    return shown + (f" and {len(items) - count:,} more" if len(items) > count else "")
