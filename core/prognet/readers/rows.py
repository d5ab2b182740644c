"""Any container as rows of text cells, and where the header and the data are among titles and comments."""

import csv
import io
import math
import re
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import pandas as pd

from prognet.errors import InputError
from prognet.readers.cells import is_missing, is_number
from prognet.readers.files import MAX_TEXT, text_blocks
from prognet.readers.frames import row_blocks, text_rows
from prognet.runtime.late_import import late_import
from prognet.runtime.progress import Progress

Row = list[str]
# The name of each column of labels, by its position; and the positions of the values.
ColumnSplit = tuple[dict[int, str], list[int]]

_SEPARATORS = "\t;,| "
_SAMPLE_ROWS = 60
_CELLS_AT_ONCE = 100_000
NAMES_IDS = re.compile(
    r"^$|^\D*(gene|hugo|symbol|probe|patient|sample|case|name|code|\bnr|\bno\b|id\b|\bid|ref)\D*$",
    re.IGNORECASE,
)


@dataclass(frozen=True, eq=False)
class Head:
    """The first rows of a file, one for each line. Only text has a `separator`.

    All of a workbook's rows are here. Those of a `frame` follow its header, and are a sample of it.
    """

    path: Path
    rows: list[Row]
    separator: str | None
    notes: tuple[str, ...] = ()
    frame: pd.DataFrame | None = None


def frame_head(path: Path, frame: pd.DataFrame) -> Head:
    sample = frame.head(min(_SAMPLE_ROWS, 3 + _CELLS_AT_ONCE // frame.shape[1]))
    return Head(path, [list(frame.columns), *text_rows(sample)], None, frame=frame)


def text_head(path: Path) -> Head:
    lines: list[str] = []
    body: list[str] = []
    with closing(text_blocks(path, limit=math.inf, size=1 << 16)) as blocks:
        for block in blocks:
            added = block.removesuffix("\n").split("\n")
            lines += added
            body += [line for line in added if line.strip() and line[0] not in "#!"]
            if len(body) > _SAMPLE_ROWS or len(lines) > 10_000 or sum(map(len, body[2:])) > 2_000_000:
                break
    separator = _separator(body[:20])
    return Head(path, list(split_lines(path, lines, separator)), separator)


def _separator(lines: list[str]) -> str:
    """CleverCSV is slow to import, so it is not asked about a plain table of tabs."""
    in_header = set("".join(lines[:1]).strip()) & set(_SEPARATORS) - {" "}
    if in_header == {"\t"} and len({line.count("\t") for line in lines}) == 1:
        return "\t"
    dialect = late_import("clevercsv").Sniffer().sniff("\n".join(line[:4000] for line in lines), _SEPARATORS)
    return (dialect and dialect.delimiter) or "\t"


def split_lines(path: Path, lines: Iterable[str], separator: str) -> Iterator[Row]:
    reader, read, width = csv.reader(lines, delimiter=separator, skipinitialspace=True), 0, 0
    try:
        for row in reader:
            # A cell may hold several lines, but not a whole row of the table.
            inner = (line for cell in row for line in cell.split("\n")[1:])
            if reader.line_num > read + 1 and any(0 < line.count(separator) == width - 1 for line in inner):
                raise csv.Error(f"a cell in line {read + 1:,} takes in the rows after it")
            read, width = reader.line_num, len(row) or width
            yield [cell.strip() for cell in row]
    except csv.Error as error:
        raise InputError(
            f"{path.name} cannot be split into cells ({error}). Look for a quotation mark that is never "
            "closed, or save the file as CSV, TSV or xlsx."
        ) from error


def all_rows(head: Head, *, limit: int = MAX_TEXT, progress: Progress | None = None) -> Iterator[Row]:
    """Every row of the file that `head` begins."""

    def lines() -> Iterator[str]:
        for block in text_blocks(head.path, limit=limit, size=500_000):
            if progress:
                progress.check()
            yield from io.StringIO(block)

    if head.frame is not None:
        return chain(head.rows[:1], chain.from_iterable(map(text_rows, row_blocks(head.frame, progress))))
    return split_lines(head.path, lines(), head.separator) if head.separator else iter(head.rows)


def uneven_row(name: str, line: int, row: Row, width: int) -> str:
    fix = "The file may be cut short: download or save it again."
    if len(row) > width:
        fix = "Look for a separator inside a value, and put that value in quotation marks."
    return f'{name}, line {line} ("{row[0][:40]}"), has {len(row)} cells, but the header has {width}. {fix}'


def no_rows(path: Path) -> InputError:
    return InputError(f"{path.name} has a header and no rows. Download or save it again.")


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


def has_columns(header: Row, *columns: tuple[str, ...]) -> bool:
    """Whether each column is there under one of its names."""
    return all(find_column(header, *names) is not None for names in columns)
