"""Tables as text files and as a workbook, in which text is never taken for a formula, link or number."""

import io
import math
from collections.abc import Sequence
from pathlib import Path

import pandas as pd
import xlsxwriter
from xlsxwriter.worksheet import Worksheet

from prognet.analyses.exhibits import Table
from prognet.errors import InputError
from prognet.runtime.atomic import atomic_write, explaining_write_failures
from prognet.runtime.progress import Progress
from prognet.wording import distinct, slug

# Beyond this a sheet takes minutes to write and to open. Tables this long are sorted, strongest first.
MOST_ROWS = 100_000
_SHEET_NAME = 27
_ROWS_AT_ONCE = 2000
_SEPARATORS = {".tsv": "\t", ".csv": ","}


def export_table(frame: pd.DataFrame, path: Path, progress: Progress | None = None) -> None:
    """The file's ending chooses the format: .tsv, .csv or .xlsx."""
    suffix = path.suffix.lower()
    if suffix == ".xlsx":
        write_workbook([Table(slug(path.stem), path.stem, frame)], path, progress)
    elif separator := _SEPARATORS.get(suffix):
        with explaining_write_failures(path), atomic_write(path) as file:
            for start in range(0, max(len(frame), 1), 5 * _ROWS_AT_ONCE):
                (progress or Progress()).check()
                part = frame.iloc[start : start + 5 * _ROWS_AT_ONCE]
                text = part.to_csv(sep=separator, index=False, header=not start, lineterminator="\n")
                file.write(text.encode())
    else:
        raise InputError(
            f"{path.name}: a table is saved as text or Excel. End the name in .tsv, .csv or .xlsx."
        )


def write_workbook(tables: Sequence[Table], path: Path, progress: Progress | None = None) -> None:
    """A sheet for each table, after a list of them if there are several or one had to be cut short."""
    progress = progress or Progress()
    names = distinct(["contents", *(_sheet_name(table.name) for table in tables)])[1:]
    sheets = {name: table.frame.head(MOST_ROWS) for name, table in zip(names, tables, strict=True)}
    if len(tables) != 1 or len(tables[0].frame) > MOST_ROWS:
        rows = [(name, t.title, len(t.frame), _note(t)) for name, t in zip(names, tables, strict=True)]
        sheets = {"contents": pd.DataFrame(rows, columns=["sheet", "title", "rows", "note"])} | sheets
    content = io.BytesIO()
    with explaining_write_failures(path):
        with xlsxwriter.Workbook(content, {"constant_memory": True}) as workbook:
            bold = workbook.add_format({"bold": True, "bottom": 1})
            for name, frame in sheets.items():
                _fill(workbook.add_worksheet(name), frame, bold, progress)
        with atomic_write(path) as file:
            file.write(content.getbuffer())


def _sheet_name(name: str) -> str:
    """Excel allows 31 characters. The ends of a long name say the most."""
    return name if len(name) <= _SHEET_NAME else f"{name[:14]}…{name[15 - _SHEET_NAME :]}"


def _note(table: Table) -> str:
    cut = f"Only the first {MOST_ROWS:,} rows are here; the text file has all. "
    return cut * (len(table.frame) > MOST_ROWS) + table.description


def _fill(sheet: Worksheet, frame: pd.DataFrame, bold: object, progress: Progress) -> None:
    sheet.freeze_panes(1, 0)
    for column, (name, values) in enumerate(frame.items()):
        texts = [str(name), *(value for value in values.head(50).tolist() if isinstance(value, str))]
        sheet.set_column(column, column, min(max(*map(len, texts), 9) + 2, 50))
        sheet.write_string(0, column, str(name), bold)
    for row, cells in enumerate(frame.itertuples(index=False, name=None), 1):
        if row % _ROWS_AT_ONCE == 1:
            progress.check()
        for column, value in enumerate(cells):
            if isinstance(value, bool):
                sheet.write_boolean(row, column, value)
            elif isinstance(value, float | int) and math.isfinite(value):
                sheet.write_number(row, column, value)
            elif not (value is None or value is pd.NA or value != value or value == ""):
                sheet.write_string(row, column, str(value))
