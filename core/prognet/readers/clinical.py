"""Small tables with named columns: clinical tables, sample sheets, and the samples of a GEO series."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Self

import pandas as pd

from prognet.errors import InputError
from prognet.readers.cells import DecimalMark, decimal_mark
from prognet.readers.layout import Layout, find_layout
from prognet.readers.tables import Head, Row, all_rows, read_head
from prognet.runtime.progress import Progress

MAX_CELLS = 5_000_000
_MAX_TEXT = 100_000_000


@dataclass(frozen=True, eq=False)
class Table:
    """`rows` are text, each as long as `header`."""

    path: Path
    header: Row
    rows: list[Row]
    mark: DecimalMark = "."
    notes: tuple[str, ...] = ()

    def transposed(self) -> Self:
        header, *rows = map(list, zip(self.header, *self.rows, strict=True))
        note = f"{self.path.name}: patients are in columns."
        return replace(self, header=header, rows=rows, notes=(*self.notes, note))

    def frame(self) -> pd.DataFrame:
        """The cells under unique names. A repeated name becomes "name (2)", unless the cells repeat too."""
        columns: dict[str, tuple[str, ...]] = {}
        for number, (given, *rest) in enumerate(zip(self.header, *self.rows, strict=True), 1):
            stem = name = " ".join(given.split()) or f"column {number}"
            cells, copy = tuple(rest), 1
            while columns.get(name, cells) != cells:
                copy += 1
                name = f"{stem} ({copy})"
            if given or any(cells):
                columns[name] = cells
        return pd.DataFrame(columns, dtype=object)


def read_table(path: Path, progress: Progress | None = None) -> Table:
    head = read_head(path)
    layout = find_layout(head)
    if layout.series_value("!Sample_geo_accession"):
        header, rows = _series_samples(layout.series)
    else:
        header, rows = layout.header, _body(head, layout, progress)
    if not rows:
        raise InputError(f"{path.name} has a header and no rows. Download or save it again.")
    cells = {cell for row in rows[:200] for cell in row[:200]}
    return Table(path, header, rows, decimal_mark(cells, head.separator), head.notes)


def _body(head: Head, layout: Layout, progress: Progress | None) -> list[Row]:
    name, width = head.path.name, len(layout.header)
    rows: list[Row] = []
    short = []
    source = islice(all_rows(head, limit=_MAX_TEXT, progress=progress), layout.start, None)
    for line, row in enumerate(source, layout.start + 1):
        if (sum(map(bool, row)) < 2 and " " in "".join(row)) or not any(row) or row == layout.header:
            continue
        if any(row[width:]):
            raise InputError(uneven_row(name, line, row, width))
        if 1 < len(row) < width:
            short.append((len(rows), line, row))
        rows.append(row[:width] + [""] * (width - len(row)))
        if len(rows) * width > MAX_CELLS:
            raise InputError(
                f"{name} has more than {MAX_CELLS:,} cells, the limit for a clinical table. "
                "If it holds omics values, add it as a layer."
            )
    # Editors trim empty cells from many rows; a download that broke off shortens only the last.
    if len(short) == 1 and short[0][0] == len(rows) - 1 and all(row[-1] for row in rows[:-1]):
        raise InputError(uneven_row(name, *short[0][1:], width))
    return rows


def uneven_row(name: str, line: int, row: Row, width: int) -> str:
    fix = "The file may be cut short: download or save it again."
    if len(row) > width:
        fix = "Look for a separator inside a value, and put that value in quotation marks."
    return f'{name}, line {line} ("{row[0][:40]}"), has {len(row)} cells, but the header has {width}. {fix}'


def _series_samples(series: Sequence[Row]) -> tuple[Row, list[Row]]:
    """GEO gives each trait as `name: value`, and not always on the same row for every sample."""
    fields = {row[0]: row[1:] for row in series}
    samples = [{"geo_accession": accession} for accession in fields["!Sample_geo_accession"] if accession]
    for key, *cells in series:
        for sample, cell in zip(samples, cells, strict=False):
            if key in ("!Sample_title", "!Sample_source_name_ch1"):
                sample[key.removeprefix("!Sample_")] = cell
            elif key.startswith("!Sample_characteristics"):
                for name, value in _traits(cell):
                    sample.setdefault(name, value)
    header = list(dict.fromkeys(name for sample in samples for name in sample))
    return header, [[sample.get(name, "") for name in header] for sample in samples]


def _traits(cell: str) -> Iterator[tuple[str, str]]:
    parts = cell.split(";")
    for part in parts if all(":" in part for part in parts) else [cell]:
        name, colon, value = part.rpartition(": ") if ": " in part else part.partition(":")
        if colon:
            yield name.strip(), value.strip()


def read_columns(head: Head, layout: Layout, columns: Sequence[int], progress: Progress) -> Iterator[Row]:
    """Some columns of a long table, row by row; "" where a row is too short."""
    for row in islice(all_rows(head, limit=5_000_000_000, progress=progress), layout.start, None):
        if any(row):
            yield [row[column] if column < len(row) else "" for column in columns]


def find_column(header: Row, *names: str) -> int | None:
    """Where the first of these lower-case names stands; spaces, dots and underscores are alike."""
    keys = [cell.casefold().replace("_", " ").replace(".", " ") for cell in header]
    return next((keys.index(name) for name in names if name in keys), None)
