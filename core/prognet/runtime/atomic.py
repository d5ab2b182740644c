"""Writes that either complete or leave the earlier file as it was."""

import os
import time
import uuid
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from prognet.errors import InputError

_ABANDONED_AFTER_SECONDS = 30


@contextmanager
def atomic_write(path: Path) -> Iterator[BinaryIO]:
    """A binary file that takes the place of `path` only once the block has ended and it is on disk."""
    path.parent.mkdir(parents=True, exist_ok=True)
    prefix = f".{zlib.crc32(os.fsencode(path.name)):08x}-"
    # The draft of a writer that was killed may hold patient data.
    for abandoned in path.parent.glob(f"{prefix}*.part"):
        with suppress(OSError):
            if time.time() - abandoned.stat().st_mtime > _ABANDONED_AFTER_SECONDS:
                abandoned.unlink()
    draft = path.with_name(f"{prefix}{uuid.uuid4().hex}.part")
    try:
        with draft.open("xb") as file:
            if path.exists():
                draft.chmod(path.stat().st_mode)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def explaining_write_failures(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Cannot write {path}: {error.strerror or error}. Close any of its files that are open in "
            "another program, free some space, or choose another place."
        ) from error
