"""Any container as rows of text cells, with no header assumed."""

import csv
import io
import math
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import clevercsv
import pandas as pd

from prognet.errors import InputError
from prognet.readers.frames import row_blocks, text_rows
from prognet.readers.text import MAX_TEXT, text_blocks
from prognet.runtime.progress import Progress

Row = list[str]

_SEPARATORS = "\t;,| "
_HEAD_ROWS = 60
_CELLS_AT_ONCE = 100_000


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
    sample = frame.head(min(_HEAD_ROWS, 3 + _CELLS_AT_ONCE // frame.shape[1]))
    return Head(path, [list(frame.columns), *text_rows(sample)], None, frame=frame)


def text_head(path: Path) -> Head:
    lines: list[str] = []
    body: list[str] = []
    with closing(text_blocks(path, limit=math.inf, size=1 << 16)) as blocks:
        for block in blocks:
            added = block.removesuffix("\n").split("\n")
            lines += added
            body += [line for line in added if line.strip() and line[0] not in "#!"]
            if len(body) > _HEAD_ROWS or len(lines) > 10_000 or sum(map(len, body[2:])) > 2_000_000:
                break
    dialect = clevercsv.Sniffer().sniff("\n".join(line[:4000] for line in body[:20]), _SEPARATORS)
    separator = (dialect and dialect.delimiter) or "\t"
    return Head(path, list(split_lines(path, lines, separator)), separator)


def split_lines(path: Path, lines: Iterable[str], separator: str) -> Iterator[Row]:
    try:
        for row in csv.reader(lines, delimiter=separator, skipinitialspace=True):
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
