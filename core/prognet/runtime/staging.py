"""Replacing a folder's outputs all at once, without touching anything else in it.

A manifest records the digest of each file that Prognet wrote there. Only a file that still has its digest is
ever replaced or deleted.
"""

import hashlib
import json
import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path

from prognet.errors import InputError
from prognet.runtime.atomic import atomic_write, explaining_write_failures

MANIFEST = ".prognet-outputs.json"
# Other programs look for these by name, so they cannot make way for a file of the user's.
FIXED_NAMES = (
    "summary.json",
    "signature.json",
    "study.prognet",
    "tables.xlsx",
    "report.pdf",
    "tables/features.tsv",
    "tables/monte_carlo.tsv",
)
# A file of such a name is refused before a run. Any other subfolder is written just as well.
_FIXED_FOLDERS = ("tables", "figures")
_STAGE = ".prognet-staging-"
_ABANDONED_SECONDS = 24 * 3600


def check_output_folder(folder: Path) -> None:
    """Raise `InputError`, before a long run, if its outputs could not go there."""
    with explaining_write_failures(folder):
        for path in (folder, *(folder / name for name in _FIXED_FOLDERS)):
            if path.exists() and not path.is_dir():
                raise InputError(
                    f"{path} is a file, and the outputs need a folder of that name. Choose another folder."
                )
        written = _read_manifest(folder)
        for name in FIXED_NAMES:
            if os.path.lexists(folder / name) and name not in written:
                raise InputError(
                    f"{folder / name} is not among the outputs that Prognet wrote there, and would be "
                    "overwritten. Move it away, or choose another folder."
                )
        nearest = next(path for path in (folder, *folder.resolve().parents) if path.exists())
        tempfile.TemporaryFile(dir=nearest).close()


@contextmanager
def staged(folder: Path) -> Iterator[Path]:
    """An empty folder to write into. If the block ends well, its files replace the earlier outputs."""
    check_output_folder(folder)
    with explaining_write_failures(folder):
        folder.mkdir(parents=True, exist_ok=True)
        for left in folder.glob(f"{_STAGE}*"):
            if time.time() - left.stat().st_mtime > _ABANDONED_SECONDS:
                shutil.rmtree(left, ignore_errors=True)
        with tempfile.TemporaryDirectory(prefix=_STAGE, dir=folder) as scratch:
            new, old = Path(scratch, "new"), Path(scratch, "old")
            new.mkdir()
            yield new
            check_output_folder(folder)
            _publish(new, old, folder)


def _publish(new: Path, old: Path, folder: Path) -> None:
    """All or none: on Windows, a file that is open elsewhere cannot be moved.

    The manifest changes between clearing and filling, so it is true wherever the process may be killed.
    """
    earlier = {name: digests for name, digests in _read_manifest(folder).items() if (folder / name).is_file()}
    with ExitStack() as undo:
        for name, digests in earlier.items():
            path = folder / name
            # A file that the user has changed since is their work, and stays under another name.
            _move(path, old / name if _digest(path) in digests else _other_name(path, "edited"), undo)
        sources = {}
        for path in filter(Path.is_file, new.rglob("*")):
            target = folder / path.relative_to(new)
            sources[_other_name(target, "Prognet") if os.path.lexists(target) else target] = path
        _write_manifest(folder, {to.relative_to(folder).as_posix(): [_digest(sources[to])] for to in sources})
        undo.callback(_write_manifest, folder, earlier)
        for target, path in sources.items():
            _move(path, target, undo)
        undo.pop_all()
    for within in sorted({parent for name in earlier for parent in Path(name).parents[:-1]}, reverse=True):
        if not (folder / within).is_symlink():
            with suppress(OSError):  # one that holds files stays
                (folder / within).rmdir()


def _move(source: Path, target: Path, undo: ExitStack) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    source.replace(target)
    undo.callback(target.replace, source)


def _other_name(path: Path, word: str) -> Path:
    choices = (path.with_stem(f"{path.stem} ({word}{f' {n}' if n > 1 else ''})") for n in count(1))
    return next(choice for choice in choices if not os.path.lexists(choice))


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _read_manifest(folder: Path) -> dict[str, list[str]]:
    """Without a readable manifest, every file counts as the user's. So does any outside the folder."""
    try:
        return {
            name: list(digests)
            for name, digests in json.loads((folder / MANIFEST).read_bytes()).items()
            if not Path(name).anchor and ".." not in Path(name).parts
        }
    except (FileNotFoundError, NotADirectoryError, ValueError, TypeError, AttributeError):
        return {}


def _write_manifest(folder: Path, digests: dict[str, list[str]]) -> None:
    with atomic_write(folder / MANIFEST) as file:
        file.write(json.dumps(digests, indent=1).encode())
