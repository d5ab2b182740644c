"""Any file of omics values as a matrix: wide, one value per row, mutations, or one file per sample."""

from collections.abc import Collection
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from prognet.errors import InputError
from prognet.readers.cells import decimal_mark, some, to_measurement
from prognet.readers.clinical import find_column, read_table
from prognet.readers.files import files_within, is_archive
from prognet.readers.layout import Layout, find_layout
from prognet.readers.matrix import MEASURES, Matrix, check_size, infinite_note, read_matrix
from prognet.readers.mutations import EFFECT, read_mutations
from prognet.readers.records import GENE, SAMPLE, pivot, read_records
from prognet.readers.tables import Head, Row, read_head
from prognet.runtime.progress import Progress

Form = Literal["matrix", "long", "mutations", "sample sheet"]


def omics_form(header: Row) -> Form:
    def has(*names: str) -> bool:
        return find_column(header, *names) is not None

    if has("file name") and has("sample id"):
        return "sample sheet"
    if has(*GENE) and has(*SAMPLE) and has(*EFFECT, "value"):
        return "mutations" if has(*EFFECT) else "long"
    return "matrix"


def read_omics(path: Path, progress: Progress, *, mutation_classes: Collection[str] = ()) -> Matrix:
    """`path` may also be a GDC download's folder or archive, with the sample sheet inside."""
    if path.is_dir() or is_archive(path):
        path = _sample_sheet_in(path)
    matrix = _read_form(read_head(path), mutation_classes, progress)
    if not matrix.values.size:
        raise InputError(f"{path.name} has a header and no rows of values. Download or save it again.")
    return matrix


def _read_form(head: Head, mutation_classes: Collection[str], progress: Progress) -> Matrix:
    layout = find_layout(head)
    match omics_form(layout.header):
        case "sample sheet":
            return _read_samples(head.path, progress)
        case "mutations":
            return read_mutations(head, layout, mutation_classes, progress)
        case "long":
            return _read_long(head, layout, progress)
    return read_matrix(head, layout, progress)


def _read_long(head: Head, layout: Layout, progress: Progress) -> Matrix:
    mark = decimal_mark([cell for row in layout.body for cell in row], head.separator)

    def number(gene: str, sample: str, cell: str) -> tuple[str, str, float]:
        value = to_measurement(cell, mark)
        if value is None:
            raise InputError(
                f'{head.path.name}: "{cell[:40]}", the value of {gene} in {sample}, is not a number. '
                "Correct it, or leave the cell empty."
            )
        return gene, sample, value

    records = (number(*record) for record in read_records(head, layout, ("value",), progress))
    genes, samples, values = pivot(head.path, records)
    infinite = np.isinf(values)
    values[infinite] = np.nan
    note = "one value per row. A pair that is not listed is missing; one listed twice takes the larger value."
    notes = (f"{head.path.name}: {note}", *infinite_note(head.path, int(infinite.sum())))
    return Matrix(head.path, {"gene": genes}, samples, values, notes)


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
    Primary tumours come first, and so are chosen before a case's other samples.
    """
    table = read_table(sheet)

    def column(*names: str) -> list[str]:
        at = find_column(table.header, *names)
        return [row[at] if at is not None else "" for row in table.rows]

    if len(kinds := sorted(set(column("data type")))) > 1:
        raise InputError(f"{sheet.name} lists {some(kinds)}. Download a sample sheet for each type of data.")
    described = zip(column("sample type"), column("tissue type"), column("tumor descriptor"), strict=True)
    tissues = [" ".join(cell.split(",")[0] for cell in cells).casefold() for cells in described]
    entries = zip(
        tissues, column("sample id"), column("case id", "sample id"), column("file name"), strict=True
    )
    wanted = []
    for tissue, sample, case, file in sorted(
        entries, key=lambda entry: ("primary" not in entry[0], entry[1:])
    ):
        normal = {"normal", "peritumoral"} & set(tissue.split())
        name = sample if sample.startswith("TCGA-") else "" if normal else case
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
