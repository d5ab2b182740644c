"""A download from the GDC: one file for each sample, and the sheet that lists them."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd

from prognet.errors import InputError
from prognet.readers.cells import some
from prognet.readers.clinical import read_table
from prognet.readers.files import files_within, is_archive
from prognet.readers.input_file import Format, InputFile
from prognet.readers.matrix import MEASURES, plain_matrix
from prognet.readers.rows import find_column, has_columns
from prognet.readers.tables import Matrix, check_size

_RECORDS = re.compile(r"manifest\.txt|gdc_(manifest|download)|annotations\.txt|.*\.parcel$", re.IGNORECASE)


def _sheets(files: list[Path]) -> list[Path]:
    return [path for path in files if "sample_sheet" in path.name.lower()]


def _companions(files: list[Path]) -> Iterator[Path]:
    yield from (path for path in files if _RECORDS.match(path.name))
    for sheet in _sheets(files):
        with suppress(InputError):  # The sheet's own card will meet the same fault.
            yield from (path for _, path in _listed_files(sheet))


def _sheet_in(folder: Path) -> Path:
    sheets = _sheets(files_within(folder))
    if len(sheets) != 1:
        raise InputError(
            f"{folder.name} holds {len(sheets)} GDC sample sheets, and a layer needs one. Name a matrix, "
            "or download the sample sheet from the GDC cart and name that."
        )
    return sheets[0]


def _listed_files(sheet: Path) -> list[tuple[str, Path]]:
    """Each sample of a GDC sheet, with its file. Names are looked up beneath the sheet, never followed.

    A TCGA barcode tells its patient and tissue. Other samples take their case's id, or "" if they are normal.
    Primary tumours come first, and so are chosen before a case's other samples.
    """
    table = read_table(sheet)

    def column(*names: str) -> list[str]:
        at = find_column(table.header, *names)
        return [str(row[at]) if at is not None else "" for row in table.rows]

    if len(kinds := sorted(set(column("data type")))) > 1:
        raise InputError(f"{sheet.name} lists {some(kinds)}. Download a sample sheet for each type of data.")
    described = zip(column("sample type"), column("tissue type"), column("tumor descriptor"), strict=True)
    tissues = [" ".join(cell.split(",")[0] for cell in cells).casefold() for cells in described]
    cases = column("case id", "sample id")
    entries = zip(tissues, column("sample id"), cases, column("file name"), strict=True)
    wanted = []
    for tissue, sample, case, file in sorted(entries, key=lambda row: ("primary" not in row[0], row[1:])):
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


def _read(file: InputFile) -> Matrix:
    sheet, listed = file.path, _listed_files(file.path)
    files = [(sample, path) for sample, path in listed if sample]
    if not files:
        raise InputError(f"{sheet.name} lists only normal tissue. Download the tumour samples.")
    for number, (_, path) in enumerate(files):
        one = plain_matrix(InputFile(path, file.progress))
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
    note = f"merged {len(files):,} files, one for each sample{used}."
    if len(files) < len(listed):
        note += f" {len(listed) - len(files):,} normal samples are left out."
    return Matrix(sheet, first.labels, [sample for sample, _ in files], values.T, (note,))


FORMAT = Format(
    "GDC sample sheet: one file for each sample",
    recognises=lambda file: has_columns(file.layout.header, ("file name",), ("sample id",)) and file.on_disk,
    matrix=_read,
    in_folder=_sheet_in,
    role="layer",
    companions=_companions,
)
