"""Tables as text files and as a workbook, in which text is never taken for a formula, link or number."""

import io
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.csv import WriteOptions, write_csv
from rustpy_xlsxwriter import Format, write_worksheets

from prognet.analyses.exhibits import Table
from prognet.errors import InputError
from prognet.runtime.atomic import atomic_write, explaining_write_failures
from prognet.runtime.progress import Progress
from prognet.wording import distinct, slug

# Beyond this a sheet takes minutes to write and to open. Tables this long are sorted, strongest first.
MOST_ROWS = 100_000
_SHEET_NAME = 27
_LONGEST_CELL = 32_767  # Excel's limit
_ROWS_AT_ONCE = 50_000
_SEPARATORS = {".tsv": "\t", ".csv": ","}


def export_table(frame: pd.DataFrame, path: Path, progress: Progress | None = None) -> None:
    """The file's ending chooses the format: .tsv, .csv or .xlsx."""
    suffix = path.suffix.lower()
    if suffix == ".xlsx":
        write_workbook([Table(slug(path.stem), path.stem, frame)], path, progress)
    elif separator := _SEPARATORS.get(suffix):
        with explaining_write_failures(path), atomic_write(path) as file:
            file.write(frame.head(0).to_csv(sep=separator, index=False, lineterminator="\n").encode())
            for start in range(0, len(frame), _ROWS_AT_ONCE):
                (progress or Progress()).check()
                file.write(_lines(frame.iloc[start : start + _ROWS_AT_ONCE], separator))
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
    with explaining_write_failures(path), _naming_draft_failures():
        write_worksheets(
            [(name, _sheet(frame, progress)) for name, frame in sheets.items()],
            content,
            freeze_panes={"general": {"row": 1}},
            column_widths={name: _widths(frame) for name, frame in sheets.items()},
            header_format={"general": Format().set_bold().set_border_bottom("thin")},
            inf_value="inf",
        )
        with atomic_write(path) as file:
            file.write(content.getbuffer())


@contextmanager
def _naming_draft_failures() -> Iterator[None]:
    """The writer keeps its rows in temporary files, and raises no `OSError` if it cannot."""
    try:
        yield
    except BaseException as error:
        if type(error).__name__ in ("RuntimeError", "PanicException"):  # no module exports the second
            raise OSError(f"its draft in {tempfile.gettempdir()} failed ({error})") from error
        raise


def _sheet_name(name: str) -> str:
    """Excel allows 31 characters. The ends of a long name say the most."""
    return name if len(name) <= _SHEET_NAME else f"{name[:14]}…{name[15 - _SHEET_NAME :]}"


def _note(table: Table) -> str:
    cut = f"Only the first {MOST_ROWS:,} rows are here; the text file has all. "
    return cut * (len(table.frame) > MOST_ROWS) + table.description


def _widths(frame: pd.DataFrame) -> list[float]:
    texts = ([str(name), *cells.head(50).tolist()] for name, cells in frame.items())
    longest = (max(len(text) for text in column if isinstance(text, str)) for column in texts)
    return [min(max(length, 9) + 2, 50) for length in longest]


def _lines(frame: pd.DataFrame, separator: str) -> bytes:
    """Arrow is much quicker than pandas here, but quotes either all text or none."""
    # It would print 1.0 as 1, and a column of such values would be read back as integers.
    whole = [name for name, column in frame.select_dtypes(float).items() if (column == column.round()).all()]
    cells = _cells(frame.astype(dict.fromkeys([*frame.select_dtypes(bool), *whole], str)))

    def written(quoting: str) -> bytes:
        lines = io.BytesIO()
        write_csv(
            cells, lines, WriteOptions(include_header=False, delimiter=separator, quoting_style=quoting)
        )
        return lines.getvalue()

    try:
        return written("none")
    except pa.ArrowInvalid:  # a cell has a separator, a quotation mark or a line break
        return written("needed")


def _cells(frame: pd.DataFrame) -> pa.Table:
    """A column holds numbers, truth values or else text. What is missing or empty is null."""
    columns = []
    for _, column in frame.infer_objects().items():
        if not pd.api.types.is_numeric_dtype(column):
            text = column.astype(str)
            columns.append(pa.array(text, pa.string(), mask=(column.isna() | (text == "")).to_numpy()))
        else:
            columns.append(pa.array(column, from_pandas=True))
    names = list(map(str, frame.columns))
    return pa.table(columns, names=names if len(set(names)) == len(names) else distinct(names))


def _sheet(frame: pd.DataFrame, progress: Progress) -> pa.Table:
    progress.check()
    cells = _cells(frame)
    cut = [
        pc.utf8_slice_codeunits(one, 0, _LONGEST_CELL) if one.type == pa.string() else one
        for one in cells.columns
    ]
    return pa.table(cut, names=cells.column_names)
