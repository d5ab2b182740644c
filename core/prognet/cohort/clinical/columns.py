"""What the columns of a clinical table are: ids, numbers or categories."""

import math
import re
from collections.abc import Iterable
from difflib import get_close_matches

import numpy as np
import pandas as pd

from prognet.cohort.clinical.identifiers import is_barcode
from prognet.cohort.levels import as_categories, level_key, name_words
from prognet.cohort.outcome_names import names_outcome
from prognet.errors import InputError
from prognet.readers.cells import DecimalMark, is_missing, is_number, proven_mark, some, to_number
from prognet.readers.tables import unnamed_column

_ID = r"( ?(id|ids|identifier|barcode|number|no|nr|code|name))?"
_PATIENT = re.compile(
    rf"(bcr |case )?(patient|case|subject|participant|individual|donor|pat|pt|submitter){_ID}|mrn"
    r"|u?subjid|cases submitter id"
)
_SAMPLE = re.compile(rf".*\b(samples?|array|specimen|accession){_ID}")
_OTHER_ID = re.compile(r"(.* )?(id|identifier|barcode|uuid)")
_DATE = re.compile(r"\d+[-/.]\w+[-/.]\d")
_BOUND = re.compile(
    r"([<>]=?|[≤≥]|over|under) ?([\d.,]+)|([\d.,]+) ?(\+|(?:or|and) (?:older|over|above))", re.I
)
_NOT_ASSESSED = re.compile(r"stage x|gx", re.IGNORECASE)


def is_counter(cells: list[str]) -> bool:
    return any(cells == list(map(str, range(first, first + len(cells)))) for first in (0, 1))


def id_columns(frame: pd.DataFrame) -> list[str]:
    """The columns of text cells that could name patients or samples; the likeliest patient column first."""
    ranked = []
    for position, name in enumerate(frame.columns):
        cells = [cell for cell in frame[name] if not is_missing(cell)]
        words, variety = name_words(name), len(set(cells)) / max(len(cells), 1)
        many_rows_each = _PATIENT.fullmatch(words) and len(set(cells)) > 10
        if len(cells) < 0.5 * len(frame) or (variety < 0.2 and not many_rows_each):
            continue
        full = len(cells) >= 0.9 * len(frame)
        if all(map(is_barcode, cells[:20])):
            rank = 0
        elif _PATIENT.fullmatch(words):
            rank = 1
        elif variety > 0.5 and (_SAMPLE.fullmatch(words) or _OTHER_ID.fullmatch(words)):
            rank = 2
        elif variety > 0.9 and not any(is_number(cell) or _DATE.match(cell) for cell in cells[:20]):
            rank = 3
        elif variety > 0.9 and all(map(str.isdigit, cells)) and not names_outcome(name):
            rank = 4 + (position > 0 or (name == unnamed_column(0) and is_counter(cells)))
        else:
            continue
        ranked.append((not full, rank, position, name))
    # Row numbers and other unnamed numbers would match numbered samples by chance: they are a last resort.
    likely = [name for _, rank, _, name in sorted(ranked) if rank < 5]
    return likely or [name for *_, name in ranked] or [frame.columns[0]]


def names_patients(column: str) -> bool:
    return _PATIENT.fullmatch(name_words(column)) is not None


def names_samples(column: str) -> bool:
    return _SAMPLE.fullmatch(name_words(column)) is not None


def typed_column(cells: pd.Series, mark: DecimalMark) -> tuple[pd.Series, list[str]]:
    """Cells as numbers or as categories, with a note of each repair."""
    filled = [cell for cell in cells.unique() if cell != ""]
    if not any(isinstance(cell, str) for cell in filled) and any(map(math.isfinite, filled)):
        return pd.to_numeric(cells).astype(np.float64).where(np.isfinite), []
    cells = cells.astype(str)
    counts = cells.value_counts()
    distinct = list(map(str, counts.index))
    mark = proven_mark(distinct) or mark
    numbers = {cell: to_number(cell, mark) for cell in distinct}
    values = sum(number is not None and not math.isnan(number) for number in numbers.values())
    texts = [cell for cell, number in numbers.items() if number is None]
    bounds = _bounds(texts, mark, str(cells.name)) if values > 10 else {}
    numbers |= bounds
    words = sorted(set(texts) - bounds.keys())
    # A few words among many different numbers are slips; among a few numbers they are categories.
    if (not words and values) or (values > 10 and counts[words].sum() <= 0.1 * len(cells)):
        notes = [f"{some(words)} among its numbers count as missing"] if words else []
        notes += [f'"{cell}" is read as {number:g}' for cell, number in list(bounds.items())[:5]]
        if grouped := [cell for cell in distinct if ("," if mark == "." else ".") in cell and numbers[cell]]:
            notes.append(f'"{grouped[0]}" is read as {numbers[grouped[0]]:.12g}')
        return cells.map(numbers).astype(np.float64), notes
    unassessed = [cell for cell in distinct if _NOT_ASSESSED.fullmatch(cell)]
    gaps = [cell for cell in distinct if is_missing(cell) or (cell == "-" and "+" not in distinct)]
    present = cells.where(~cells.isin(gaps + unassessed))
    column = as_categories(_signs_as_words(present))
    notes = [f"{some(unassessed)} counts as missing"] if unassessed else []
    if respelled := sorted(set(present.dropna()) - set(column.cat.categories)):
        notes.append(f"{some(respelled)} joined the same category in another spelling")
    return column, notes


def _bounds(texts: list[str], mark: DecimalMark, column: str) -> dict[str, float]:
    """`<0.1` and `90+` count as their limits. Ages are whole years, so one of `>89` is at least 90."""
    bounds = {}
    for found in filter(None, map(_BOUND.fullmatch, texts)):
        if (limit := to_number(found[2] or found[3], mark)) is not None:
            older = (found[1] or "").casefold() in (">", "over") and "age" in name_words(column).split()
            bounds[found[0]] = limit + older
    return bounds


def _signs_as_words(cells: pd.Series) -> pd.Series:
    """+ and - join "positive" and "negative", but not beside ++ or 2+: HER2 "+" is then a negative grade."""
    keys = {cell: level_key(cell) for cell in cells.value_counts().index}
    if any(re.search(r"\+\+|\d", key) for key in keys.values()):
        return cells
    commonest = {key: cell for cell, key in reversed(keys.items())}
    words = {"+": commonest.get("positive"), "-": commonest.get("negative")}
    return cells.map({cell: words.get(key) or cell for cell, key in keys.items()})


def spellings(name: str, columns: Iterable[str]) -> list[str]:
    """The columns that differ from this name in no more than letter case or punctuation."""
    return [column for column in columns if name_words(column) == name_words(name)]


def named_column(table: pd.DataFrame, name: str, source: str) -> str:
    """The column of this name, in whatever spelling."""
    alike = spellings(name, table.columns)
    if name in table.columns or len(alike) == 1:
        return name if name in table.columns else alike[0]
    lowered = {column.casefold(): column for column in table.columns}
    nearest = [lowered[key] for key in get_close_matches(name.casefold(), lowered, cutoff=0)]
    raise InputError(
        f'{source} has no column "{name}". Choose one that it has; the nearest are {some(nearest)}.'
    )
