"""Where a table's header is, beneath titles and comments, and where its data begin."""

import re
from dataclasses import dataclass

from prognet.errors import InputError
from prognet.readers.cells import is_missing, is_number
from prognet.readers.tables import Head, Row

_SAMPLE_ROWS = 60
_NAMES_IDS = re.compile(
    r"^$|^\D*(gene|hugo|symbol|probe|patient|sample|case|name|code|\bnr|\bno\b|id\b|\bid|ref)\D*$",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Layout:
    """`start` is the first row of data, from 0, and `body` a sample of them.

    `measures` is Firehose's second header row, and `series` the `!` rows of a GEO file.
    """

    header: Row
    start: int
    body: list[Row]
    measures: Row
    series: list[Row]

    def series_value(self, key: str) -> str:
        return next((row[1] for row in self.series if row[0] == key and len(row) > 1), "")


def find_layout(head: Head) -> Layout:
    rows = head.rows
    top = _header_row(head)
    header, start = rows[top], top + 1
    measures: Row = []
    while start < len(rows) and _continues_header(header, rows, start):
        measures = rows[start] if header[0] == "Hybridization REF" else measures
        start += 1
    if rows[0][:1] == ["#1.3"] and len(rows[1]) > 3 and rows[1][3].isdigit():
        start += int(rows[1][3])  # GCT 1.3 counts its rows of sample annotations.
    if _lacks_header(header):
        above = [cell for row in rows[:top] for cell in row if cell]
        header, start = ["", above[0] if len(above) == 1 else ""], top
    body = [row for row in rows[start : start + _SAMPLE_ROWS] if any(row)]
    if body and all(len(row) == len(header) + 1 for row in body[:5]):
        # Either each row ends in a separator, or R wrote no name above its row names.
        header = ["", *header] if any(row[-1] for row in body) else [*header, ""]
    elif body and not header[-1] and not _NAMES_IDS.search(header[0]) and _ends_in_values(body, len(header)):
        header = ["", *header[:-1]]  # R's short header again, after a spreadsheet has padded it.
    series = [row for row in rows[:top] if row and row[0].startswith("!")]
    return Layout(header, start, body, measures, series)


def _ends_in_values(body: list[Row], width: int) -> bool:
    return 2 * sum(len(row) == width and bool(row[-1]) for row in body) > len(body)


def _filled(row: Row) -> int:
    """The corner above the ids may be empty, and still counts."""
    return sum(map(bool, row[1:])) + 1 if any(row) else 0


def _is_comment(row: Row) -> bool:
    return bool(row) and row[0].startswith(("#", "!", "^"))


def _has_numbers(row: Row) -> bool:
    return any(map(is_number, row[1:200]))


def _header_row(head: Head) -> int:
    rows = head.rows
    skipped = 2 if rows[0][:1] in (["#1.2"], ["#1.3"]) else 0
    # An Illumina manifest has a heading of its own above "[Assay]".
    skipped = next(
        (i + 1 for i, row in enumerate(rows[:20]) if row[:1] in (["[Assay]"], ["[Probes]"])), skipped
    )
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
    if len(wide) > 1 and _filled(rows[top]) < _filled(rows[wide[1]]) and _is_words(rows[wide[1]]):
        top = wide[1]
    above = rows[top - 1] if top > skipped else []
    commented = bool(above) and above[0].startswith("#") and _filled(above) >= max(_filled(rows[top]), widest)
    return top - 1 if commented and _has_numbers(rows[top]) and not _has_numbers(above) else top


def _is_words(row: Row) -> bool:
    return not _has_numbers(row) and not any(map(is_missing, row[1:200]))


def _continues_header(header: Row, rows: list[Row], at: int) -> bool:
    row = rows[at]
    if len(row) < 2:
        return False
    if header[0] == "Hybridization REF" and not _has_numbers(row) and len(set(row[1:])) <= 5:
        return _is_words(row)
    # Biotab: other names for the columns, then their CDE codes.
    return any(later[:1] and later[0].startswith("CDE_ID:") for later in rows[at : at + 2])


def _lacks_header(first: Row) -> bool:
    """As in HTSeq's counts: an id and a number, where a header would name its first column."""
    return len(first) == 2 and is_number(first[1]) and not _NAMES_IDS.search(first[0])
