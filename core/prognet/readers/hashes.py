"""Fingerprints of input files."""

import hashlib
from pathlib import Path

from prognet.readers.files import explaining_failures, file_on_disk, files_within
from prognet.runtime.progress import Progress


def file_hash(path: Path, progress: Progress | None = None) -> str:
    """SHA-256 of the file as stored; of its archive, if it is in one; or of all the files of a folder."""
    digest = hashlib.sha256()
    for file in files_within(path) if path.is_dir() else [file_on_disk(path)]:
        with explaining_failures(file), file.open("rb") as stream:
            while block := stream.read(1 << 22):
                digest.update(block)
                if progress:
                    progress.check()
    return digest.hexdigest()
