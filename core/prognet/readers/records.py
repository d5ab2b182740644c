"""Files with a row for each gene and sample."""

from array import array
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from prognet.arrays import FloatArray
from prognet.readers.input_file import InputFile
from prognet.readers.layout import find_column
from prognet.readers.rows import Row
from prognet.readers.tables import check_size

_GENE = ("hugo symbol", "gene", "gene symbol", "symbol", "gene id", "entrez gene id")
_SAMPLE = ("tumor sample barcode", "sample id", "sample", "patient id", "patient")


def has_records(file: InputFile, value: tuple[str, ...]) -> bool:
    return all(find_column(file.layout.header, *names) is not None for names in (_GENE, _SAMPLE, value))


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
