"""Fingerprints of input files."""

import hashlib
from pathlib import Path

from prognet.readers.files import explaining_failures, file_on_disk


def file_hash(path: Path) -> str:
    """SHA-256 of the file as stored; for a file within an archive, of the archive."""
    with explaining_failures(path), file_on_disk(path).open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
