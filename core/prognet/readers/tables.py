"""Any container as rows of text cells, with no header assumed."""

import csv
import datetime
import io
import math
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import clevercsv
from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from prognet.errors import InputError
from prognet.readers.cells import some
from prognet.readers.files import explaining_failures, is_workbook, open_bytes
from prognet.readers.text import MAX_TEXT, text_blocks
from prognet.runtime.progress import Progress

Row = list[str]

MAX_WORKBOOK = 200_000_000
_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_SEPARATORS = "\t;,| "
_HEAD_ROWS = 60


@dataclass(frozen=True)
class Head:
    """The first rows of a file, one for each line. A workbook has no separator, and all its rows are here."""

    path: Path
    rows: list[Row]
    separator: str | None
    notes: tuple[str, ...] = ()


def read_head(path: Path) -> Head:
    with open_bytes(path) as stream:
        start = stream.read(4)
        if start in _WORKBOOK_SIGNATURES:
            return _read_workbook(path, start + stream.read(MAX_WORKBOOK))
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


def sheet_paths(workbook: Path) -> list[Path]:
    """A path for each visible sheet whose name can end one."""
    with open_bytes(workbook) as stream, _opened(workbook, stream.read(MAX_WORKBOOK + 1)) as book:
        return [workbook / name for name in _visible(book) if Path(name).name == name not in ("", "..")]


def _visible(book: CalamineWorkbook) -> list[str]:
    shown = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
    return shown or book.sheet_names


@contextmanager
def _opened(path: Path, content: bytes) -> Iterator[CalamineWorkbook]:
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


def _read_workbook(path: Path, content: bytes) -> Head:
    named = is_workbook(path.parent)
    with _opened(path.parent if named else path, content) as book:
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
        f'{path.name}: only the largest sheet, "{sheet.name}", is read, and not {", ".join(unread)}. '
        "To use another, save it as a file of its own."
    )
    notes: tuple[str, ...] = (note,) if unread else ()
    if hidden:
        notes += (f"{path.name}: hidden sheets are not read: {some(hidden)}.",)
    return Head(path, [[_cell_text(cell) for cell in row] for row in sheet.iter_rows()], None, notes)


def _unpacked_size(path: Path, content: bytes) -> int:
    if not content.startswith(b"PK"):
        return len(content)
    with explaining_failures(path), zipfile.ZipFile(io.BytesIO(content)) as parts:
        return sum(part.file_size for part in parts.infolist())


def _cell_text(cell: object) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    if isinstance(cell, datetime.date):
        return f"{cell:%Y-%m-%d}"
    return str(cell).strip()


def all_rows(head: Head, *, limit: int = MAX_TEXT, progress: Progress | None = None) -> Iterator[Row]:
    """Every row of the file that `head` begins."""

    def lines() -> Iterator[str]:
        for block in text_blocks(head.path, limit=limit, size=500_000):
            if progress:
                progress.check()
            yield from io.StringIO(block)

    return split_lines(head.path, lines(), head.separator) if head.separator else iter(head.rows)
