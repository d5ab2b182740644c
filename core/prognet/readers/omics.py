"""Any file of omics values as a matrix: wide, one value per row, mutations, or one file per sample."""

from array import array
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from prognet.errors import InputError
from prognet.readers.cells import decimal_mark, some, to_number
from prognet.readers.clinical import find_column, read_columns, read_table
from prognet.readers.files import files_within, is_archive
from prognet.readers.layout import Layout, find_layout
from prognet.readers.matrix import MEASURES, Matrix, check_size, read_matrix
from prognet.readers.tables import Head, Row, read_head
from prognet.runtime.progress import Progress

Form = Literal["matrix", "long", "mutations", "sample sheet"]

_GENE = ("hugo symbol", "gene", "gene symbol", "symbol", "gene id", "entrez gene id")
_SAMPLE = ("tumor sample barcode", "sample id", "sample", "patient id", "patient")
_EFFECT = ("variant classification", "effect")
# The classes of the MAF specification that change the protein, and the Sequence Ontology's words for them.
_NON_SILENT = (
    "missense", "nonsense", "nonstop", "frame_shift", "in_frame", "splice_site", "translation_start_site",
    "frameshift", "inframe", "stop_gained", "stop_lost", "start_lost", "splice_acceptor", "splice_donor",
)  # fmt: skip


def omics_form(header: Row) -> Form:
    def has(*names: str) -> bool:
        return find_column(header, *names) is not None

    if has("file name") and has("sample id"):
        return "sample sheet"
    if has(*_GENE) and has(*_SAMPLE) and has(*_EFFECT, "value"):
        return "mutations" if has(*_EFFECT) else "long"
    return "matrix"


def read_omics(path: Path, progress: Progress) -> Matrix:
    """`path` may also be a GDC download's folder or archive, with the sample sheet inside."""
    if path.is_dir() or is_archive(path):
        path = _sample_sheet_in(path)
    matrix = _read_form(read_head(path), progress)
    if not matrix.values.size:
        raise InputError(f"{path.name} has a header and no rows of values. Download or save it again.")
    return matrix


def _read_form(head: Head, progress: Progress) -> Matrix:
    layout = find_layout(head)
    match omics_form(layout.header):
        case "sample sheet":
            return _read_samples(head.path, progress)
        case "mutations":
            return _read_mutations(head, layout, progress)
        case "long":
            return _read_long(head, layout, progress)
    return read_matrix(head, layout, progress)


def _records(head: Head, layout: Layout, value: tuple[str, ...], progress: Progress) -> Iterable[Row]:
    columns = [find_column(layout.header, *names) or 0 for names in (_GENE, _SAMPLE, value)]
    return read_columns(head, layout, columns, progress)


def _pivot(path: Path, records: Iterable[tuple[str, str, float]], *, mutations: bool, note: str) -> Matrix:
    genes: dict[str, int] = {}
    samples: dict[str, int] = {}
    rows, columns, numbers = array("i"), array("i"), array("f")
    for gene, sample, value in records:
        rows.append(genes.setdefault(gene, len(genes)))
        columns.append(samples.setdefault(sample, len(samples)))
        numbers.append(value)
    check_size(path, len(genes), len(samples))
    values = np.full((len(genes), len(samples)), 0 if mutations else np.nan, np.float32)
    np.fmax.at(values, (np.asarray(rows), np.asarray(columns)), np.asarray(numbers))
    return Matrix(
        path, {"gene": list(genes)}, list(samples), values, (f"{path.name}: {note}",), "", mutations
    )


def _read_mutations(head: Head, layout: Layout, progress: Progress) -> Matrix:
    records = (
        (gene, sample, float(any(word in effect.casefold() for word in _NON_SILENT)))
        for gene, sample, effect in _records(head, layout, _EFFECT, progress)
        if sample
    )
    note = "a gene is 1 where the sample has a mutation that changes the protein, and otherwise 0."
    return _pivot(head.path, records, mutations=True, note=note)


def _read_long(head: Head, layout: Layout, progress: Progress) -> Matrix:
    mark = decimal_mark([cell for row in layout.body for cell in row], head.separator)

    def number(gene: str, sample: str, cell: str) -> tuple[str, str, float]:
        value = to_number(cell, mark)
        if value is None:
            raise InputError(
                f'{head.path.name}: "{cell[:40]}", the value of {gene} in {sample}, is not a number. '
                "Correct it, or leave the cell empty."
            )
        return gene, sample, value

    records = (number(*record) for record in _records(head, layout, ("value",), progress))
    note = "one value per row. A pair that is not listed is missing; one listed twice takes the larger value."
    return _pivot(head.path, records, mutations=False, note=note)


def _sample_sheet_in(folder: Path) -> Path:
    sheets = [path for path in files_within(folder) if "sample_sheet" in path.name.lower()]
    if len(sheets) != 1:
        raise InputError(
            f"{folder.name} holds {len(sheets)} GDC sample sheets, and a layer needs one. Name a matrix, "
            "or download the sample sheet from the GDC cart and name that."
        )
    return sheets[0]


def sheet_files(sheet: Path) -> list[tuple[str, Path]]:
    """Each sample of a GDC sheet, with its file. Names are looked up beneath the sheet, never followed.

    A TCGA barcode tells its patient and tissue. Other samples take their case's id, or "" if they are normal.
    """
    table = read_table(sheet)

    def column(*names: str) -> list[str]:
        at = find_column(table.header, *names)
        return [row[at] if at is not None else "" for row in table.rows]

    if len(kinds := sorted(set(column("data type")))) > 1:
        raise InputError(f"{sheet.name} lists {some(kinds)}. Download a sample sheet for each type of data.")
    tissues = [tissue.split(",")[0] for tissue in column("sample type", "tissue type")]
    entries = zip(
        tissues, column("sample id"), column("case id", "sample id"), column("file name"), strict=True
    )
    wanted = []
    for tissue, sample, case, file in sorted(
        entries, key=lambda entry: ("Primary" not in entry[0], entry[1:])
    ):
        name = sample if sample.startswith("TCGA-") else "" if "Normal" in tissue else case
        wanted.append((name.split(",")[0], file.removesuffix(".gz")))
    present = files_within(sheet.parent)
    archives = [path for path in present if is_archive(path) and path.name.startswith("gdc_download")]
    present += [path for archive in archives for path in files_within(archive)]
    files = {path.name.removesuffix(".gz"): path for path in reversed(present)}
    if absent := [file for _, file in wanted if file not in files]:
        raise InputError(
            f"{sheet.name} lists files that are not in its folder: {some(absent)}. "
            "Put the sheet beside the folders of the download."
        )
    return [(sample, files[file]) for sample, file in wanted]


def _read_samples(sheet: Path, progress: Progress) -> Matrix:
    listed = sheet_files(sheet)
    files = [(sample, path) for sample, path in listed if sample]
    if not files:
        raise InputError(f"{sheet.name} lists only normal tissue. Download the tumour samples.")
    for number, (_, path) in enumerate(files):
        head = read_head(path)
        one = read_matrix(head, find_layout(head), progress)
        column = find_column(one.columns, *MEASURES) or 0
        ids = next(iter(one.labels.values()))
        if number == 0:
            first, first_ids, measure = one, ids, one.columns[column]
            check_size(sheet, len(ids), len(files))
            values = np.empty((len(files), len(ids)), np.float32)
        if ids == first_ids:
            values[number] = one.values[:, column]
        elif sorted(ids) == sorted(first_ids) and len(set(ids)) == len(ids):
            values[number] = one.values[pd.Index(ids).get_indexer(pd.Index(first_ids)), column]
        else:
            raise InputError(
                f"{path.name} lists other genes than {first.path.name}: {len(ids):,} and {len(first_ids):,}. "
                "It may be cut short, or from another workflow. Download the files of one workflow again."
            )
    used = f', using "{measure}"' if len(first.columns) > 1 else ""
    note = f"{sheet.name}: merged {len(files):,} files, one for each sample{used}."
    if len(files) < len(listed):
        note += f" {len(listed) - len(files):,} normal samples are left out."
    return Matrix(sheet, first.labels, [sample for sample, _ in files], values.T, (note,))
