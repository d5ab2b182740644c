"""Where compiled kernels and diffused networks are kept. Nothing about a patient is ever cached.

A file is named after the code that made it, so any releases can share the folder, even while they run.
"""

import hashlib
import os
import sys
import time
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path

import llvmlite
import numba
import numpy as np
import platformdirs

_UNUSED_FOR_SECONDS = 30 * 24 * 3600


def cache_folder(part: str) -> Path:
    """In the user's cache folder, or in the one that `PROGNET_CACHE` names."""
    return Path(os.environ.get("PROGNET_CACHE") or platformdirs.user_cache_dir("prognet"), "by-source", part)


def source_hash(files: Iterable[Path]) -> str:
    """Of these files and the libraries' versions. Take it on import: an update may replace the files later.

    A bundle has no source files. Its executable, which holds the code, stands in for them.
    """
    versions = sys.version, np.__version__, numba.__version__, llvmlite.__version__
    if getattr(sys, "frozen", False):
        files = [Path(sys.executable)]
    digests = [_digest(path, path.stat().st_mtime_ns) for path in files]
    return hashlib.sha256(repr((versions, digests)).encode()).hexdigest()[:32]


@cache
def _digest(path: Path, modified: int) -> str:
    """`modified` makes it read the file again after a change."""
    return hashlib.sha256(path.read_bytes()).hexdigest()


def mark_used(path: Path) -> None:
    with suppress(OSError):
        os.utime(path)


def trim(part: str, max_bytes: int) -> None:
    """Remove the files that have long been unused, and the least recently used beyond `max_bytes`."""
    stale, total = time.time() - _UNUSED_FOR_SECONDS, 0
    with suppress(OSError):  # another program may be trimming too
        for path in sorted(cache_folder(part).iterdir(), key=os.path.getmtime, reverse=True):
            status = path.stat()
            total += status.st_size
            if status.st_mtime < stale or total > max_bytes:
                with suppress(OSError):  # on Windows, it may be open
                    path.unlink()
