"""What a cell of text means: missing, a number, or neither."""

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Literal

DecimalMark = Literal[".", ","]

_MISSING_WORDS = (
    "|NA|N/A|N.A.|NaN|<NA>|NaT|Null|--|'--|---|?|.|#N/A|#NUM!|#VALUE!|#DIV/0!|#REF!|#NULL!|Missing|Unknown|Unk"
    "|Not Available|Not Reported|Not Applicable|Not Evaluated|Not Known|[Not Available]|[Not Applicable]"
    "|[Not Evaluated]|[Not Reported]|[Unknown]|[Discrepancy]|[Pending]|[Completed]"
)
MISSING = frozenset(_MISSING_WORDS.casefold().split("|"))
# Among words these are answers (ER "-", treatment "none"); among numbers they are gaps.
MISSING_AMONG_NUMBERS = MISSING | {"-", "–", "—", "none", "nd", "inf", "-inf", "+inf"}
MISSING_SPELLINGS = sorted({*_MISSING_WORDS.split("|"), *MISSING_AMONG_NUMBERS, *map(str.upper, MISSING)})

_PLAIN = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
_GROUPED = {
    ".": re.compile(r"[+-]?[1-9]\d{0,2}([,'’\s]\d{3})+(\.\d*)?"),
    ",": re.compile(r"[+-]?[1-9]\d{0,2}([.'’\s]\d{3})+(,\d*)?"),
}


def is_missing(cell: str) -> bool:
    return cell.casefold() in MISSING


def is_total(cell: str) -> bool:
    """Whether a row with this label sums up the others, as at the foot of a spreadsheet."""
    return cell.casefold().rstrip(":") in ("total", "totals", "grand total", "sum", "mean", "average", "median")


def to_number(cell: str, mark: DecimalMark) -> float | None:
    """The cell's value; NaN if it is missing, and None if it is text."""
    cell = unicodedata.normalize("NFKC", cell).replace("−", "-")
    if _GROUPED[mark].fullmatch(cell):
        cell = re.sub(rf"[^\d{mark}-]", "", cell)
    cell = cell.replace(mark, ".")
    if _PLAIN.fullmatch(cell):
        return float(cell) if math.isfinite(float(cell)) else math.nan
    return math.nan if cell.casefold() in MISSING_AMONG_NUMBERS else None


def is_number(cell: str) -> bool:
    values = to_number(cell, "."), to_number(cell, ",")
    return any(value is not None and not math.isnan(value) for value in values)


def decimal_mark(cells: Iterable[str], otherwise: DecimalMark = ".") -> DecimalMark:
    """The mark that these cells prove. `1,234` proves nothing, unless counts such as `567` stand beside it."""
    points = commas = 0
    doubtful_comma = hundreds = False
    for cell in cells:
        hundreds |= len(cell) == 3 and cell.isdigit()
        if ("." in cell or "," in cell) and is_number(cell):
            mark: DecimalMark = "," if cell.rfind(",") > cell.rfind(".") else "."
            if not _GROUPED["," if mark == "." else "."].fullmatch(cell):
                points, commas = points + (mark == "."), commas + (mark == ",")
            else:
                doubtful_comma |= mark == ","
    if points or commas:
        return "," if commas > points else "."
    if doubtful_comma:
        return "." if hundreds and otherwise == "." else ","
    return otherwise if hundreds else "."


def some(items: Sequence[object], count: int = 3) -> str:
    """The first few items, for a message."""
    shown = ", ".join(f'"{str(item)[:60]}"' for item in items[:count])
    return shown + (f" and {len(items) - count:,} more" if len(items) > count else "")
