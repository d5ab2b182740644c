"""Files as streams of bytes.

A path may lead into an archive (`study.tar.gz/study/data_cna.txt`) or name a sheet (`study.xlsx/Patients`).
"""

import gzip
import io
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from pathlib import Path
from typing import IO, cast

from prognet.errors import InputError

ARCHIVE_ENDINGS = (".zip", ".tar", ".tar.gz", ".tgz")
MAX_FILES = 20_000
_DAMAGE = (EOFError, zlib.error, gzip.BadGzipFile, tarfile.TarError, zipfile.BadZipFile)


def is_archive(path: Path) -> bool:
    return path.name.lower().endswith(ARCHIVE_ENDINGS) and path.is_file()


def is_workbook(path: Path) -> bool:
    return path.suffix.lower() in (".xlsx", ".xlsm", ".xls", ".ods") and path.is_file()


def file_on_disk(path: Path) -> Path:
    """The archive or workbook that `path` leads into, or else `path` itself."""
    if is_workbook(path.parent):
        return path.parent
    return next((parent for parent in path.parents if is_archive(parent)), path)


@contextmanager
def explaining_read_failures(path: Path) -> Iterator[None]:
    """Turn what can go wrong with a file into a message for the user."""
    try:
        yield
    except _DAMAGE as error:
        raise InputError(f"{path.name} is cut short or damaged. Download or save it again.") from error
    except FileNotFoundError as error:
        raise InputError(f"{path} does not exist. Check its name and folder.") from error
    except OSError as error:
        cause = "it is a folder" if path.is_dir() else error.strerror
        raise InputError(f"{path} cannot be read: {cause}. Choose a file that you can open.") from error


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    """The file's content, without its gzip compression."""
    with explaining_read_failures(path), ExitStack() as stack:
        stream = _open_stored(path, stack)
        if stream.peek(2).startswith(b"\x1f\x8b"):
            yield cast(IO[bytes], stack.enter_context(gzip.open(stream)))
        else:
            yield stream


def _open_stored(path: Path, stack: ExitStack) -> io.BufferedReader:
    archive = file_on_disk(path)
    if not is_archive(archive) or archive == path:
        return stack.enter_context(archive.open("rb"))
    member = _members(archive, archive.stat().st_mtime_ns).get(path)
    stream: IO[bytes] | None = None
    if isinstance(member, zipfile.ZipInfo):
        if member.flag_bits & 1:
            raise InputError(f"{archive.name} has a password. Unpack it, and add its folder.")
        stream = stack.enter_context(zipfile.ZipFile(archive)).open(member)
    elif member:
        stream = stack.enter_context(tarfile.open(archive)).extractfile(member)  # noqa: SIM115
    if stream is None:
        raise FileNotFoundError
    return cast(io.BufferedReader, stack.enter_context(stream))


@lru_cache(maxsize=4)
def _members(archive: Path, _modified: int) -> dict[Path, zipfile.ZipInfo | tarfile.TarInfo]:
    named: dict[str, zipfile.ZipInfo | tarfile.TarInfo]
    if archive.suffix.lower() == ".zip":
        with zipfile.ZipFile(archive) as zipped:
            named = {member.filename: member for member in zipped.infolist() if not member.is_dir()}
    else:
        with tarfile.open(archive) as tarred:
            named = {member.name: member for member in tarred if member.isfile()}
    return {archive / name.lstrip("/"): m for name, m in named.items() if ".." not in Path(name).parts}


def files_within(folder: Path) -> list[Path]:
    """The visible files at any depth of a folder, an archive, or a folder in an archive."""
    archive = file_on_disk(folder)
    found: list[Path] = []
    with explaining_read_failures(archive):
        paths = _members(archive, archive.stat().st_mtime_ns) if is_archive(archive) else folder.rglob("*")
        for count, path in enumerate(paths):
            if count > 2 * MAX_FILES or len(found) > MAX_FILES:
                raise InputError(
                    f"{folder.name} holds more than {MAX_FILES:,} files. Choose the study's own folder."
                )
            if path.is_relative_to(folder) and not path.is_dir():
                hidden = any(part.startswith((".", "~$", "__")) for part in path.relative_to(folder).parts)
                found += [] if hidden else [path]
    return sorted(found)


def files_in(folder: Path) -> list[Path]:
    """The visible files directly in a folder, which may be in an archive; none if there is no such folder."""
    if is_archive(file_on_disk(folder)):
        return [path for path in files_within(folder) if path.parent == folder]
    with explaining_read_failures(folder):
        return sorted(path for path in folder.glob("[!.]*") if path.is_file())


def expanded_size(path: Path) -> float:
    """About how many bytes `open_bytes` will give, judged from how well the start is compressed."""
    with explaining_read_failures(path), ExitStack() as stack:
        start = _open_stored(path, stack).read(1 << 18)
        archive = file_on_disk(path)
        packed = archive != path and is_archive(archive)
        member = _members(archive, archive.stat().st_mtime_ns)[path] if packed else None
        if member is None:
            size = archive.stat().st_size
        else:
            size = member.file_size if isinstance(member, zipfile.ZipInfo) else member.size
        if not start.startswith(b"\x1f\x8b"):
            return size
        inflater = zlib.decompressobj(wbits=31)
        expanded = len(inflater.decompress(start, 1 << 22))
        return size * expanded / (len(start) - len(inflater.unconsumed_tail) - len(inflater.unused_data))
