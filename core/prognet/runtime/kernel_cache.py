"""Compiled kernels on disk, in place of Numba's own cache.

Numba's notices changes to a kernel's own file alone, and loads damaged machine code as it is. Its index
also lets two programs give one file to different signatures. Here each signature has a file, with a checksum.
"""

import hashlib
import pickle
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.serialize import dumps

from prognet.runtime import fingerprints
from prognet.runtime.atomic import atomic_write
from prognet.runtime.cache import cache_folder, mark_used, trim

MAX_BYTES_ON_DISK = 200_000_000
_PART = "kernels"
_CHECKSUM_BYTES = hashlib.sha256().digest_size


class KernelCache(NullCache):
    """The disk only ever saves time: a file that cannot be read or written means compiling."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self._folder = cache_folder(_PART)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        target_context.refresh()
        path = self._path(sig, target_context.codegen())
        try:
            content = path.read_bytes()
        except OSError:
            return None
        checksum, code = content[:_CHECKSUM_BYTES], content[_CHECKSUM_BYTES:]
        if checksum != _checksum(path, code):
            return None
        mark_used(path)
        return CompileResult._rebuild(target_context, *pickle.loads(code))

    def save_overload(self, sig: Any, cres: Any) -> None:
        if cres.library.has_dynamic_globals:  # addresses that hold in this process alone
            return
        path, code = self._path(sig, cres.codegen), dumps(cres._reduce())
        with suppress(OSError), atomic_write(path) as file:
            file.write(_checksum(path, code) + code)
        trim(_PART, MAX_BYTES_ON_DISK)

    def _path(self, sig: Any, codegen: Any) -> Path:
        types = getattr(sig, "args", sig)
        key = fingerprints.of_loaded((codegen.magic_tuple(), self._function, types))
        return self._folder / f"{self._function.__name__}-{key}.nbc"


def _checksum(path: Path, code: bytes) -> bytes:
    return hashlib.sha256(path.name.encode() + code).digest()
