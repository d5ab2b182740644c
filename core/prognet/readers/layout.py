"""Where a table's header is, beneath titles and comments, and where its data begin."""

import re
from dataclasses import dataclass

from prognet.errors import InputError
from prognet.readers.cells import is_missing, is_number
from prognet.readers.rows import Head, Row

_SAMPLE_ROWS = 60
NAMES_IDS = re.compile(
    r"^$|^\D*(gene|hugo|symbol|probe|patient|sample|case|name|code|\bnr|\bno\b|id\b|\bid|ref)\D*$",
    re.IGNORECASE,
)


# The name of each column of labels, by its position; and the positions of the values.
ColumnSplit = tuple[dict[int, str], list[int]]


@dataclass(frozen=True)
class Layout:
    """`start` is the first row of data, from 0, and `body` a sample of them.

    A format that knows which columns make its matrix gives their `split`, and `notes` on that choice.
    """

    header: Row
    start: int
    body: list[Row]
    split: ColumnSplit | None = None
    notes: tuple[str, ...] = ()


def find_layout(head: Head, *, skipped: int = 0, beneath: int = 0) -> Layout:
    """The header is not among the first `skipped` rows, and has `beneath` more rows before the data."""
    top = header_row(head, skipped)
    return layout_from(head, head.rows[top], top + 1 + beneath)


def layout_from(head: Head, header: Row, start: int) -> Layout:
    body = [row for row in head.rows[start : start + _SAMPLE_ROWS] if any(row)]
    if body and all(len(row) == len(header) + 1 for row in body[:5]):
        # Either each row ends in a separator, or R wrote no name above its row names.
        header = ["", *header] if any(row[-1] for row in body) else [*header, ""]
    elif body and not header[-1] and not NAMES_IDS.search(header[0]) and _ends_in_values(body, len(header)):
        header = ["", *header[:-1]]  # R's short header again, after a spreadsheet has padded it.
    return Layout(header, start, body)


def _ends_in_values(body: list[Row], width: int) -> bool:
    return 2 * sum(len(row) == width and bool(row[-1]) for row in body) > len(body)


def _filled(row: Row) -> int:
    """The corner above the ids may be empty, and still counts."""
    return sum(map(bool, row[1:])) + 1 if any(row) else 0


def _is_comment(row: Row) -> bool:
    return bool(row) and row[0].startswith(("#", "!", "^"))


def _has_numbers(row: Row) -> bool:
    return any(map(is_number, row[1:200]))


def header_row(head: Head, skipped: int = 0) -> int:
    rows = head.rows
    plain = [i for i in range(skipped, len(rows)) if any(rows[i]) and not _is_comment(rows[i])][:_SAMPLE_ROWS]
    widest = max((_filled(rows[i]) for i in plain), default=0)
    if widest < 2:
        seen = f'begins "{" ".join(rows[plain[0]])[:60]}" and has one column' if plain else "has no rows"
        raise InputError(
            f"{head.path.name} {seen}, so it is not a table. Check that it is the right file, and that "
            "every row has the same separators."
        )
    wide = [i for i in plain if _filled(rows[i]) >= max(2, min(widest - 1, 0.6 * widest))]
    top = wide[0]
    if len(wide) > 1 and _filled(rows[top]) < _filled(rows[wide[1]]) and is_words(rows[wide[1]]):
        top = wide[1]
    above = rows[top - 1] if top > skipped else []
    commented = bool(above) and above[0].startswith("#") and _filled(above) >= max(_filled(rows[top]), widest)
    return top - 1 if commented and _has_numbers(rows[top]) and not _has_numbers(above) else top


def is_words(row: Row) -> bool:
    return not _has_numbers(row) and not any(map(is_missing, row[1:200]))


def find_column(header: Row, *names: str) -> int | None:
    """Where the first of these lower-case names stands; spaces, dots and underscores are alike."""
    keys = [cell.casefold().replace("_", " ").replace(".", " ") for cell in header]
    return next((keys.index(name) for name in names if name in keys), None)
