"""Files as text."""

import io
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from pathlib import Path

import charset_normalizer

from prognet.errors import InputError
from prognet.readers.files import expanded_size, open_bytes

MAX_TEXT = 1_000_000_000
MAX_LINE = 50_000_000
_BLOCK = 4_000_000
# The first that fits is taken: ids and numbers are no language, so how natural they look says nothing.
# UTF-16 with no byte-order mark also fits the others, but begins with NULs in them.
_ENCODINGS = ["utf_8", "utf_16", "cp1252", "utf_16_le"]
# On charset_normalizer's scale, above ids full of accents and below bytes that are no text.
_MOST_MESS = 5


@contextmanager
def open_text(path: Path) -> Iterator[io.TextIOWrapper]:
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


def text_blocks(path: Path, *, limit: float = MAX_TEXT, size: int = _BLOCK) -> Generator[str]:
    """Blocks of whole lines, each of about `size` characters; refused past `limit` characters in all."""
    # The estimate is rough, so half of it must pass the limit.
    total, at_least = 0, expanded_size(path) / 2
    with open_text(path) as text:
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
    return "".join(text_blocks(path, limit=limit))
