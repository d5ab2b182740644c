"""Where compiled kernels and diffused networks are kept. Nothing about a patient is ever cached.

A file is named after the code that made it, so any releases can share the folder, even while they run.
"""

import os
import shutil
import time
from contextlib import suppress
from pathlib import Path

import platformdirs

_UNUSED_FOR_SECONDS = 30 * 24 * 3600
# This release named its folder after itself.
_EARLIER_FOLDER = "0.1.0"


def cache_folder(part: str) -> Path:
    """In the user's cache folder, or in the one that `PROGNET_CACHE` names."""
    return _root() / "by-source" / part


def mark_used(path: Path) -> None:
    with suppress(OSError):
        os.utime(path)


def trim(part: str, max_bytes: int) -> None:
    """Remove the files that have long been unused, and the least recently used beyond `max_bytes`."""
    stale, total = time.time() - _UNUSED_FOR_SECONDS, 0
    for used, size, path in _newest_first(cache_folder(part)):
        total += size
        if used < stale or total > max_bytes:
            with suppress(OSError):
                path.unlink()
    for earlier in (_root() / _EARLIER_FOLDER / name for name in ("kernels", "diffusion")):
        if all(used < stale for used, _, _ in _newest_first(earlier)):
            shutil.rmtree(earlier, ignore_errors=True)
    with suppress(OSError):
        (_root() / _EARLIER_FOLDER).rmdir()


def _root() -> Path:
    return Path(os.environ.get("PROGNET_CACHE") or platformdirs.user_cache_dir("prognet"))


def _newest_first(folder: Path) -> list[tuple[float, int, Path]]:
    files = []
    for parent, _, names in os.walk(folder):
        for path in (Path(parent, name) for name in names):
            with suppress(OSError):  # another program may be trimming too
                status = path.stat()
                files.append((status.st_mtime, status.st_size, path))
    return sorted(files, reverse=True)
