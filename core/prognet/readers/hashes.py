"""Fingerprints of inputs."""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from prognet.readers.files import explaining_read_failures, file_on_disk, files_within
from prognet.readers.frames import row_blocks, text_rows
from prognet.runtime.progress import Progress


def file_hash(path: Path, progress: Progress | None = None) -> str:
    """SHA-256 of the file as stored; of its archive, if it is in one; or of all the files of a folder."""
    digest = hashlib.sha256()
    for file in files_within(path) if path.is_dir() else [file_on_disk(path)]:
        with explaining_read_failures(file), file.open("rb") as stream:
            while block := stream.read(1 << 22):
                digest.update(block)
                if progress:
                    progress.check()
    return digest.hexdigest()


def content_hash(frames: Iterable[pd.DataFrame], progress: Progress) -> str:
    """SHA-256 of the names and cells, however they lie in memory."""
    digest = hashlib.sha256()
    for frame in frames:
        digest.update(json.dumps(list(frame.columns)).encode())
        numeric = np.array([dtype.kind in "iuf" for dtype in frame.dtypes])
        for block in row_blocks(frame, progress):
            numbers = block.iloc[:, numeric].to_numpy("<f8", na_value=np.nan)
            digest.update(numbers.tobytes() + json.dumps(text_rows(block.iloc[:, ~numeric])).encode())
    return digest.hexdigest()
