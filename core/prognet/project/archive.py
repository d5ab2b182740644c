"""The zip archive behind a project: format.json, records.jsonl, arrays/N.npy and tables/N.parquet."""

import json
import os
from typing import IO, BinaryIO
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

import numpy as np

from prognet import __version__
from prognet.project.codec import Encoded
from prognet.project.migrations import FORMAT_VERSION
from prognet.project.parquet import expanded_size, read_table, table_bytes
from prognet.runtime.progress import Progress

# A project may expand to the larger of these. Real ones expand a few times at most.
MAX_EXPANDED_BYTES = 10**9
MAX_EXPANSION = 50

# Large matrices are mostly noise to a compressor, which would take far longer than the disk.
_COMPRESS_BELOW_BYTES = 2 << 20
_REPORT_EVERY_BYTES = 4 << 20


class UnreadableError(Exception):
    """The archive is sound, but cannot be opened. The message follows the file's name."""


def write_archive(encoded: Encoded, file: BinaryIO, progress: Progress) -> None:
    header = {"format_version": FORMAT_VERSION, "written_by": __version__}
    total = sum(array.nbytes for array in encoded.arrays)
    with progress.stage("save", "Saving the project", total), ZipFile(file, "w", compresslevel=1) as archive:
        archive.writestr("format.json", json.dumps(header))
        archive.writestr("records.jsonl", "\n".join(encoded.records), ZIP_DEFLATED)
        for place, table in enumerate(encoded.tables):
            progress.check()
            archive.writestr(f"tables/{place}.parquet", table_bytes(table))
        for place, array in enumerate(encoded.arrays):
            archive.compression = ZIP_DEFLATED if array.nbytes < _COMPRESS_BELOW_BYTES else ZIP_STORED
            with archive.open(f"arrays/{place}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(_Metered(member, progress), array, allow_pickle=False)


def read_archive(file: BinaryIO, progress: Progress) -> tuple[Encoded, int]:
    """The contents and their format version. Nothing is extracted to disk, and each checksum is verified."""
    with ZipFile(file) as archive:
        expanded = sum(member.file_size for member in archive.infolist())
        _check_expansion(file, expanded)
        version = _format_version(archive)
        tables = []
        for name in _numbered(archive, "tables", "parquet"):
            progress.check()
            content = _read(archive, name)
            expanded += expanded_size(content)
            _check_expansion(file, expanded)
            tables.append(read_table(content))
        names = _numbered(archive, "arrays", "npy")
        with progress.stage("open", "Opening the project", sum(archive.getinfo(n).file_size for n in names)):
            arrays = [_read_array(archive, name, progress) for name in names]
        return Encoded(_read(archive, "records.jsonl").decode().splitlines(), arrays, tables), version


def _check_expansion(file: BinaryIO, expanded: int) -> None:
    if expanded > max(MAX_EXPANDED_BYTES, MAX_EXPANSION * os.fstat(file.fileno()).st_size):
        raise UnreadableError(
            f"would expand to more than {MAX_EXPANDED_BYTES / 1e9:g} GB and more than {MAX_EXPANSION} "
            "times its size, which is the limit for a project. Open a copy that Prognet saved."
        )


def _format_version(archive: ZipFile) -> int:
    if "format.json" not in archive.namelist():
        raise UnreadableError(
            "is a zip archive, but not a Prognet project. Choose a file that Prognet saved."
        )
    header = json.loads(_read(archive, "format.json"))
    if header["format_version"] > FORMAT_VERSION:
        raise UnreadableError(
            f"was saved by a newer Prognet ({header['written_by']!s:.20}) than this one ({__version__}). "
            "Update Prognet to open it."
        )
    return int(header["format_version"])


def _numbered(archive: ZipFile, folder: str, suffix: str) -> list[str]:
    count = sum(name.startswith(f"{folder}/") and name.endswith(suffix) for name in archive.namelist())
    return [f"{folder}/{place}.{suffix}" for place in range(count)]


def _open(archive: ZipFile, name: str) -> IO[bytes]:
    # With any other method, zipfile may expand a member past the size that it declares.
    if archive.getinfo(name).compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        raise ValueError(f"{name} has an unknown compression")
    return archive.open(name)


def _read(archive: ZipFile, name: str) -> bytes:
    with _open(archive, name) as member:
        return member.read(archive.getinfo(name).file_size)


def _read_array(archive: ZipFile, name: str, progress: Progress) -> np.ndarray:
    with _open(archive, name) as member:
        array = np.lib.format.read_array(_Metered(member, progress), allow_pickle=False)
        # The checksum is verified only at the member's end.
        if member.read(1):
            raise ValueError(f"{name} is longer than its header says")
    return array


class _Metered:
    """A member that reports progress, a few megabytes at a time, as NumPy reads or writes it in chunks."""

    def __init__(self, member: IO[bytes], progress: Progress) -> None:
        self._member, self._progress, self._unreported = member, progress, 0

    def read(self, size: int = -1) -> bytes:
        self._count(size)
        return self._member.read(size)

    def write(self, chunk: bytes) -> int:
        self._count(len(chunk))
        return self._member.write(chunk)

    def _count(self, size: int) -> None:
        self._progress.check()
        self._unreported += size
        if self._unreported >= _REPORT_EVERY_BYTES:
            self._progress.advance(self._unreported)
            self._unreported = 0
