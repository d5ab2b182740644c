"""Spreadsheets: xlsx, xls and ods. A sheet may hold any of the formats that text can."""

import datetime
import io
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from prognet.errors import InputError
from prognet.readers.cells import some
from prognet.readers.files import explaining_read_failures, is_workbook, open_bytes
from prognet.readers.input_file import Format, InputFile
from prognet.readers.rows import Head

MAX_WORKBOOK = 200_000_000


def sheet_paths(workbook: Path) -> list[Path]:
    """A path for each visible sheet whose name can end one."""
    with _opened(workbook) as book:
        return [workbook / name for name in _visible(book) if Path(name).name == name not in ("", "..")]


def _visible(book: CalamineWorkbook) -> list[str]:
    shown = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
    return shown or book.sheet_names


@contextmanager
def _opened(path: Path) -> Iterator[CalamineWorkbook]:
    with open_bytes(path) as stream:
        content = stream.read(MAX_WORKBOOK + 1)
    if len(content) > MAX_WORKBOOK or _unpacked_size(path, content) > 5 * MAX_WORKBOOK:
        raise InputError(
            f"{path.name} is over the limit for workbooks ({MAX_WORKBOOK // 10**6} MB, or five times that "
            "unpacked). Save it as CSV."
        )
    try:
        yield CalamineWorkbook.from_filelike(io.BytesIO(content))
    except CalamineError as error:
        raise InputError(
            f"{path.name} is not a workbook that can be read ({error}). Save it as xlsx, with no password."
        ) from error


def _read_sheet(file: InputFile) -> Head:
    path, named = file.path, is_workbook(file.path.parent)
    with _opened(path.parent if named else path) as book:
        if named and path.name not in book.sheet_names:
            raise InputError(
                f'{path.parent.name} has no sheet "{path.name}". Choose one of {some(book.sheet_names)}.'
            )
        names = [path.name] if named else _visible(book)
        hidden = [] if named else [name for name in book.sheet_names if name not in names]
        sheets = [book.get_sheet_by_name(name, load_merged_cells=False) for name in names]
    sheet = max(sheets, key=lambda sheet: sheet.height * sheet.width)
    if not sheet.height:
        raise InputError(f"{path.name} is empty. Download or save it again.")
    unread = [f'"{each.name}" ({each.height:,} rows)' for each in sheets if each.height and each is not sheet]
    note = (
        f'only the largest sheet, "{sheet.name}", is read, and not {", ".join(unread)}. '
        "To use another, save it as a file of its own."
    )
    notes: tuple[str, ...] = (note,) if unread else ()
    if hidden:
        notes += (f"hidden sheets are not read: {some(hidden)}.",)
    return Head(path, [[_cell_text(cell) for cell in row] for row in sheet.iter_rows()], None, notes)


def _unpacked_size(path: Path, content: bytes) -> int:
    if not content.startswith(b"PK"):
        return len(content)
    with explaining_read_failures(path), zipfile.ZipFile(io.BytesIO(content)) as parts:
        return sum(part.file_size for part in parts.infolist())


def _cell_text(cell: object) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    if isinstance(cell, datetime.date):
        return f"{cell:%Y-%m-%d}"
    return str(cell).strip()


FORMAT = Format("workbook", signature=rb"\A(PK\x03\x04|\xd0\xcf\x11\xe0)", rows=_read_sheet)
