"""What readers hand on: a table of cells, a matrix, or pairs or sets of genes. Notes do not name the file."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import pandas as pd

from prognet.arrays import FloatArray
from prognet.errors import InputError
from prognet.readers.cells import DecimalMark

# A number where the source knows it for one, and otherwise text; "" if it is empty.
Cell = str | float

MAX_VALUES = 1_000_000_000
MAX_IDS = 2_000_000


@dataclass(frozen=True, eq=False)
class InputTable:
    """`rows` are each as long as `header`. `turned` says that its format has the patients in columns."""

    path: Path
    header: list[str]
    rows: Sequence[Sequence[Cell]]
    mark: DecimalMark = "."
    notes: tuple[str, ...] = ()
    turned: bool = False

    def transposed(self) -> Self:
        header, *rows = zip(self.header, *self.rows, strict=True)
        notes = (*self.notes, "patients are in columns.")
        return replace(self, header=list(map(str, header)), rows=rows, notes=notes)

    def take(self, columns: Sequence[int]) -> Self:
        rows = [[row[column] for column in columns] for row in self.rows]
        return replace(self, header=[self.header[column] for column in columns], rows=rows)

    def frame(self) -> pd.DataFrame:
        """The cells under unique names. A repeated name is numbered, unless the cells repeat too."""
        columns: dict[str, tuple[Cell, ...]] = {}
        for at, (given, *rest) in enumerate(zip(self.header, *self.rows, strict=True)):
            stem = name = " ".join(given.split()) or unnamed_column(at)
            cells, copy = tuple(rest), 1
            while columns.get(name, cells) != cells:
                copy += 1
                name = numbered(stem, copy)
            if given or set(cells) - {""}:
                columns[name] = cells
        return pd.DataFrame(columns, dtype=object)


def unnamed_column(position: int) -> str:
    return f"column {position + 1}"


def numbered(name: str, copy: int) -> str:
    return f"{name} ({copy})"


@dataclass(frozen=True, eq=False)
class MutationList:
    """What a file with a row for each mutation leaves open.

    `unlisted` is each sample's value for a gene that has no row: 0, or NaN if the sample was on a panel.
    `unknown_classes` counts the rows of each class that may or may not change the protein.
    """

    unlisted: FloatArray
    unknown_classes: dict[str, int]
    panels_without_genes: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Matrix:
    """Numbers as the file lays them out. `labels` holds each column of text beside them, by its name."""

    path: Path
    labels: dict[str, list[str]]
    columns: list[str]
    values: FloatArray
    notes: tuple[str, ...] = ()
    platform: str = ""
    mutations: MutationList | None = None


def check_size(path: Path, rows: float, columns: int) -> None:
    if rows * columns > MAX_VALUES or max(rows, columns) > MAX_IDS:
        raise InputError(
            f"{path.name} is too large: it has {rows:,.0f} rows or more, of {columns:,} values each. "
            f"The limit is {MAX_VALUES:,} values, and {MAX_IDS:,} rows or columns. "
            "Keep fewer probes or patients."
        )


@dataclass
class GenePairs:
    """`ends` holds each edge's two ids in turn. `dropped` counts the rows that were left out, by reason."""

    ends: list[str] = field(default_factory=list)
    dropped: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class GeneSet:
    """`edges` is None where the file gives only members."""

    title: str
    genes: tuple[str, ...]
    edges: tuple[tuple[str, str], ...] | None = None
