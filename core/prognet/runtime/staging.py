"""Replacing a folder's outputs all at once, without touching anything else in it.

A manifest records the digest of each file that Prognet wrote there. Only a file that still has its digest is
ever replaced or deleted.
"""

import hashlib
import json
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from prognet.errors import InputError
from prognet.runtime.atomic import atomic_write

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
_SUBFOLDERS = ("tables", "figures")
_STAGE = ".prognet-staging-"
_ABANDONED_SECONDS = 24 * 3600


@contextmanager
def explaining_failures(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Cannot write {path}: {error.strerror or error}. Close any of its files that are open in "
            "another program, free some space, or choose another place."
        ) from error


def check_output_folder(folder: Path) -> None:
    """Raise `InputError`, before a long run, if its outputs could not go there."""
    with explaining_failures(folder):
        for path in (folder, *(folder / name for name in _SUBFOLDERS)):
            if path.exists() and not path.is_dir():
                raise InputError(
                    f"{path} is a file, and the outputs need a folder of that name. Choose another folder."
                )
        written = _read_manifest(folder)
        for name in FIXED_NAMES:
            if _is_taken(folder / name) and name not in written:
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
    with explaining_failures(folder):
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
    earlier, digests = _read_manifest(folder), {}
    moves: list[tuple[Path, Path]] = []
    replaced = {name: path for name, path in _files(folder).items() if name in earlier}
    for name, path in replaced.items():
        # A file that the user has changed since is their work, and stays under another name.
        moves.append((path, old / name if _digest(path) in earlier[name] else _free_name(path, "edited")))
    for name, path in _files(new).items():
        target = folder / name
        if name not in replaced and _is_taken(target):
            target = _free_name(target, "Prognet", replaced=set(replaced.values()))
        digests[target.relative_to(folder).as_posix()] = [_digest(path)]
        moves.append((path, target))
    # Should the process be killed among the moves, the next run knows the files of both runs.
    _write_manifest(
        folder, {name: earlier.get(name, []) + digests.get(name, []) for name in earlier | digests}
    )
    _move_all(moves)
    _write_manifest(folder, digests)
    for subfolder in {path.parent for path in replaced.values()} - {folder}:
        if not subfolder.is_symlink() and not any(subfolder.iterdir()):
            subfolder.rmdir()


def _move_all(moves: list[tuple[Path, Path]]) -> None:
    """All or none: on Windows, a file that is open elsewhere cannot be moved."""
    done: list[tuple[Path, Path]] = []
    try:
        for source, target in moves:
            target.parent.mkdir(parents=True, exist_ok=True)
            source.replace(target)
            done.append((source, target))
    except BaseException:
        for source, target in reversed(done):
            target.replace(source)
        raise


def _files(folder: Path) -> dict[str, Path]:
    """Names come from the disk, never from the manifest, so none can lead out of the folder."""
    paths = (path for within in (".", *_SUBFOLDERS) for path in sorted((folder / within).glob("*")))
    return {path.relative_to(folder).as_posix(): path for path in paths if path.is_file()}


def _is_taken(path: Path) -> bool:
    return path.exists() or path.is_symlink()


def _free_name(path: Path, word: str, *, replaced: set[Path] | None = None) -> Path:
    choices = (path.with_stem(f"{path.stem} ({word}{f' {n}' if n > 1 else ''})") for n in count(1))
    return next(choice for choice in choices if not _is_taken(choice) or choice in (replaced or ()))


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _read_manifest(folder: Path) -> dict[str, list[str]]:
    """Without a readable manifest, every file counts as the user's."""
    try:
        return {name: list(digests) for name, digests in json.loads((folder / MANIFEST).read_bytes()).items()}
    except (FileNotFoundError, NotADirectoryError, ValueError, TypeError, AttributeError):
        return {}


def _write_manifest(folder: Path, digests: dict[str, list[str]]) -> None:
    with atomic_write(folder / MANIFEST) as file:
        file.write(json.dumps(digests, indent=1).encode())
