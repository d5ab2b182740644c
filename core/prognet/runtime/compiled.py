"""The decorator for compiled inner loops, which keeps them on disk in place of Numba's own cache.

Numba's notices changes to a kernel's own file alone, and loads damaged machine code as it is. Its index
also lets two programs give one file to different signatures. Here each signature has a file, with a checksum.
"""

import hashlib
import pickle
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys
from numba.core.serialize import dumps

from prognet.runtime.atomic import atomic_write
from prognet.runtime.cache import cache_folder, mark_used, source_hash, trim

Function = TypeVar("Function", bound=Callable[..., Any])

MAX_BYTES_ON_DISK = 200_000_000
_PART = "kernels"
_CHECKSUM_BYTES = hashlib.sha256().digest_size
# Lets sums vectorise, but keeps NaN and infinity meaningful.
_REORDER_ARITHMETIC = {"reassoc", "contract", "arcp", "nsz"}

# The files that hold kernels or extend Numba. A kernel may use nothing from the package's other files.
KERNEL_FILES = [
    path
    for path in sorted(Path(__file__).parents[1].rglob("*.py"))
    if re.search(rb"\n *(@kernel|import numba|from numba)", path.read_bytes())
]
KERNEL_HASH = source_hash(KERNEL_FILES)


def kernel(function: Function) -> Function:
    """Compile a serial kernel that releases the GIL; threads come from `parallel_map` alone."""
    compiled: Any = numba.njit(nogil=True, error_model="numpy", fastmath=_REORDER_ARITHMETIC)(function)
    compiled._cache = _KernelCache(function)
    return cast(Function, compiled)


class _KernelCache(NullCache):
    """The disk only ever saves time: a file that cannot be read or written means compiling."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._module, self._name = function.__module__, function.__name__
        self._folder = cache_folder(_PART)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # Numba's own cache sets up the whole compiler here, which is slow. Compiled code needs only this.
        rtsys.initialize(target_context)
        try:
            path = self._path(sig, target_context.codegen())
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
        with suppress(OSError):
            path, code = self._path(sig, cres.codegen), dumps(cres._reduce())
            with atomic_write(path) as file:
                file.write(_checksum(path, code) + code)
        trim(_PART, MAX_BYTES_ON_DISK)

    def _path(self, sig: Any, codegen: Any) -> Path:
        if source_hash(KERNEL_FILES) != KERNEL_HASH:
            raise OSError("The program was updated while it ran, and may hold kernels of either version.")
        key = KERNEL_HASH, codegen.magic_tuple(), self._module, list(map(str, getattr(sig, "args", sig)))
        return self._folder / f"{self._name}-{hashlib.sha256(repr(key).encode()).hexdigest()[:32]}.nbc"


def _checksum(path: Path, code: bytes) -> bytes:
    return hashlib.sha256(path.name.encode() + code).digest()
