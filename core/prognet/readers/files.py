"""What a file holds: its bytes, its text and its hash.

A path may lead into an archive (`study.tar.gz/study/data_cna.txt`) or name a sheet (`study.xlsx/Patients`).
"""

import gzip
import hashlib
import io
import math
import tarfile
import zipfile
import zlib
from collections.abc import Generator, Iterator
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from pathlib import Path
from typing import IO, cast

import charset_normalizer

from prognet.errors import InputError
from prognet.runtime.progress import Progress

ARCHIVE_ENDINGS = (".zip", ".tar", ".tar.gz", ".tgz")
MAX_FILES = 20_000
MAX_TEXT = 1_000_000_000
MAX_LINE = 50_000_000
_GZIP = b"\x1f\x8b"
_DAMAGE = (EOFError, zlib.error, gzip.BadGzipFile, tarfile.TarError, zipfile.BadZipFile)
# The first that fits is taken: ids and numbers are no language, so how natural they look says nothing.
# UTF-16 with no byte-order mark also fits the others, but begins with NULs in them.
_ENCODINGS = ["utf_8", "utf_16", "cp1252", "utf_16_le"]
# On charset_normalizer's scale, above ids full of accents and below bytes that are no text.
_MOST_MESS = 5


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
        stream, _ = _open_stored(path, stack)
        if stream.peek(2).startswith(_GZIP):
            yield cast(IO[bytes], stack.enter_context(gzip.open(stream)))
        else:
            yield stream


def _open_stored(path: Path, stack: ExitStack) -> tuple[io.BufferedReader, int]:
    """The stream, and how many bytes it holds."""
    archive = file_on_disk(path)
    if not is_archive(archive) or archive == path:
        return stack.enter_context(archive.open("rb")), archive.stat().st_size
    member = _members(archive, archive.stat().st_mtime_ns).get(path)
    if member is None:
        raise FileNotFoundError
    if isinstance(member, tarfile.TarInfo):
        stream, size = stack.enter_context(tarfile.open(archive)).extractfile(member), member.size  # noqa: SIM115
    elif member.flag_bits & 1:
        raise InputError(f"{archive.name} has a password. Unpack it, and add its folder.")
    else:
        stream, size = stack.enter_context(zipfile.ZipFile(archive)).open(member), member.file_size
    return stack.enter_context(cast(io.BufferedReader, stream)), size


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
        stream, size = _open_stored(path, stack)
        start = stream.read(1 << 18)
        if not start.startswith(_GZIP):
            return size
        inflater = zlib.decompressobj(wbits=31)
        expanded = len(inflater.decompress(start, 1 << 22))
        return size * expanded / (len(start) - len(inflater.unconsumed_tail) - len(inflater.unused_data))


@contextmanager
def _open_text(path: Path) -> Iterator[io.TextIOWrapper]:
    """The file decoded, with every line ending as a line feed."""
    with open_bytes(path) as stream:
        start = stream.read(1 << 18)
        if not start.strip():
            raise InputError(f"{path.name} is empty. Download or save it again.")
        # Whole lines and an even length, so that no character is cut in two.
        whole = start[: (start.rfind(b"\n") + 1) & ~1] if len(start) == 1 << 18 else start
        fitting = charset_normalizer.from_bytes(whole or start, cp_isolation=_ENCODINGS, threshold=_MOST_MESS)
        match = min(
            fitting, key=lambda fit: ("\0" in str(fit)[:4], _ENCODINGS.index(fit.encoding)), default=None
        )
        if match is None or "\0" in str(match):
            raise InputError(f"{path.name} is not a text file or a workbook. Save it as CSV, TSV or xlsx.")
        stream.seek(0)
        encoding = "utf_8_sig" if match.encoding == "utf_8" else match.encoding
        with io.TextIOWrapper(stream, encoding, errors="replace") as text:
            yield text


def text_blocks(path: Path, *, limit: float, size: int) -> Generator[str]:
    """Blocks of whole lines, each of about `size` characters; refused past `limit` characters in all."""
    # The estimate is rough, so half of it must pass the limit.
    total, at_least = 0, expanded_size(path) / 2 if limit < math.inf else 0
    with _open_text(path) as text:
        while block := text.read(size):
            rest = text.readline(MAX_LINE)
            total += len(block) + len(rest)
            if max(total, at_least) > limit:
                raise InputError(
                    f"{path.name} holds more than {limit / 1e6:,.0f} MB of text, the limit for this kind "
                    "of file. Check that it is the right file, or keep only the part that you need."
                )
            if len(rest) == MAX_LINE:
                raise InputError(
                    f"{path.name} has a line of more than {MAX_LINE:,} characters, so it is not a table. "
                    "Check that it is the right file."
                )
            yield block + rest


def read_text(path: Path, *, limit: int = MAX_TEXT) -> str:
    return "".join(text_blocks(path, limit=limit, size=4_000_000))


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
