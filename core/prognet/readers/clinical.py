"""Small tables with named columns: clinical tables and sample sheets."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from prognet.errors import InputError
from prognet.readers.cells import decimal_mark
from prognet.readers.frames import typed_rows
from prognet.readers.input_file import NOTHING_GIVEN, Given, InputFile
from prognet.readers.rows import Row, all_rows, no_rows, uneven_row
from prognet.readers.tables import Cell, InputTable
from prognet.runtime.progress import Progress

MAX_CELLS = 5_000_000
_MAX_TEXT = 100_000_000


def read_table(path: Path, progress: Progress | None = None, given: Given = NOTHING_GIVEN) -> InputTable:
    file = InputFile(path, progress or Progress(), given)
    return (file.reader(lambda each: each.table) or plain_table)(file)


def plain_table(file: InputFile) -> InputTable:
    if (frame := file.head.frame) is None:
        return table_of(file, file.layout.header, _body(file))
    _check_cells(file.path, frame.size)
    return table_of(file, file.layout.header, [row for row in typed_rows(frame) if set(row) != {""}])


def table_of(file: InputFile, header: Row, rows: Sequence[Sequence[Cell]]) -> InputTable:
    if not rows:
        raise no_rows(file.path)
    cells = {str(cell) for row in rows[:200] for cell in row[:200]}
    return InputTable(file.path, header, rows, decimal_mark(cells, file.head.separator), file.head.notes)


def _check_cells(path: Path, count: int) -> None:
    if count > MAX_CELLS:
        raise InputError(
            f"{path.name} has more than {MAX_CELLS:,} cells, the limit for a clinical table. "
            "If it holds omics values, add it as a layer."
        )


def _body(file: InputFile) -> list[Row]:
    layout, name, width = file.layout, file.path.name, len(file.layout.header)
    rows: list[Row] = []
    short = []
    source = islice(all_rows(file.head, limit=_MAX_TEXT, progress=file.progress), layout.start, None)
    for line, row in enumerate(source, layout.start + 1):
        if (sum(map(bool, row)) < 2 and " " in "".join(row)) or not any(row) or row == layout.header:
            continue
        if any(row[width:]):
            raise InputError(uneven_row(name, line, row, width))
        if 1 < len(row) < width:
            short.append((len(rows), line, row))
        rows.append(row[:width] + [""] * (width - len(row)))
        _check_cells(file.path, len(rows) * width)
    # Editors trim empty cells from many rows; a download that broke off shortens only the last.
    if len(short) == 1 and short[0][0] == len(rows) - 1 and all(row[-1] for row in rows[:-1]):
        raise InputError(uneven_row(name, *short[0][1:], width))
    return rows
