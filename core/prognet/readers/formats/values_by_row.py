"""Long tables: a gene, a sample and a value on each row. A MAF is laid out so too."""

from array import array
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from prognet.arrays import FloatArray
from prognet.errors import InputError
from prognet.readers.cells import decimal_mark, to_measurement
from prognet.readers.input_file import Format, InputFile
from prognet.readers.matrix import blank_infinite, infinite_note
from prognet.readers.rows import Row, find_column, has_columns
from prognet.readers.tables import Matrix, check_size

_GENE = ("hugo symbol", "gene", "gene symbol", "symbol", "gene id", "entrez gene id")
_SAMPLE = ("tumor sample barcode", "sample id", "sample", "patient id", "patient")
_VALUE = ("value",)


def has_records(file: InputFile, value: tuple[str, ...]) -> bool:
    return has_columns(file.layout.header, _GENE, _SAMPLE, value)


def read_records(file: InputFile, value: tuple[str, ...]) -> Iterable[Row]:
    """Each row's gene, its sample, and its cell in the column that has one of the names in `value`."""
    return file.columns([find_column(file.layout.header, *names) or 0 for names in (_GENE, _SAMPLE, value)])


def pivot(path: Path, records: Iterable[tuple[str, str, float]]) -> tuple[list[str], list[str], FloatArray]:
    """The genes, the samples, and each pair's largest value; NaN for a pair that is not listed."""
    genes: dict[str, int] = {}
    samples: dict[str, int] = {}
    rows, columns, numbers = array("i"), array("i"), array("f")
    for gene, sample, value in records:
        rows.append(genes.setdefault(gene, len(genes)))
        columns.append(samples.setdefault(sample, len(samples)))
        numbers.append(value)
    check_size(path, len(genes), len(samples))
    values = np.full((len(genes), len(samples)), np.nan, np.float32)
    np.fmax.at(values, (np.asarray(rows), np.asarray(columns)), np.asarray(numbers))
    return list(genes), list(samples), values


def _read(file: InputFile) -> Matrix:
    mark = decimal_mark([cell for row in file.layout.body for cell in row], file.head.separator)

    def records() -> Iterator[tuple[str, str, float]]:
        for gene, sample, cell in read_records(file, _VALUE):
            value = to_measurement(cell, mark)
            if value is None:
                raise InputError(
                    f'{file.path.name}: "{cell[:40]}", the value of {gene} in {sample}, is not a number. '
                    "Correct it, or leave the cell empty."
                )
            yield gene, sample, value

    genes, samples, values = pivot(file.path, records())
    infinite = blank_infinite(values)
    note = "one value per row. A pair that is not listed is missing; one listed twice takes the larger value."
    return Matrix(file.path, {"gene": genes}, samples, values, (note, *infinite_note(infinite)))


FORMAT = Format(
    "Omics values, one in each row",
    recognises=lambda file: has_records(file, _VALUE),
    matrix=_read,
    role="layer",
)
