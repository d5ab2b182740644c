"""Hashes that change whenever code would give another result, to name what that code caches."""

import hashlib
import re
import sys
import weakref
from collections.abc import Iterable, Iterator
from enum import EnumMeta
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import llvmlite
import numba
import numpy as np

from prognet import __version__

_LIBRARIES = {"llvmlite", "numba", "numpy", *sys.stdlib_module_names}


def of_sources(files: Iterable[Path]) -> str:
    """Of these files and the libraries' versions. Take it on import: an update may replace the files later.

    A bundle has no source files. Its executable, which holds the code, stands in for them.
    """
    versions = sys.version, __version__, np.__version__, numba.__version__, llvmlite.__version__
    if getattr(sys, "frozen", False):
        files = [Path(sys.executable)]
    return _hash([*versions, *(hashlib.sha256(path.read_bytes()).hexdigest() for path in files)])


def _files_that_extend_numba() -> Iterator[Path]:
    """They set the compiler's options and define operators, which a kernel uses without naming them."""
    package = Path(__file__).parents[1]
    for path in sorted([*package.glob("runtime/*.py"), *package.glob("*/_kernels/*.py")]):
        source = path.read_bytes()
        if b"import numba" in source or b"from numba" in source:
            yield path


def of_loaded(value: object) -> str:
    """Of a function as it is in memory, with every function and constant that it names, however indirectly.

    It covers the compiler too. Comments, line numbers and the rest of those files play no part.
    """
    return _hash([_COMPILER, *_describe(value, set(), ())])


def _hash(words: Iterable[str]) -> str:
    return hashlib.sha256("\0".join(words).encode()).hexdigest()[:32]


def _describe(value: Any, seen: set[object], attributes: tuple[str, ...]) -> Iterator[str]:
    """`attributes` are the names that may be looked up in a module. `seen` ends recursion."""
    yield type(value).__name__
    parts: Iterable[object] = ()
    if isinstance(value, ModuleType):
        yield value.__name__
        if not _in_library(value.__name__) and (value, attributes) not in seen:
            seen.add((value, attributes))
            parts = _named(vars(value), attributes)
    elif isinstance(value, FunctionType):
        yield f"{value.__module__}.{value.__qualname__}"
        if not _in_library(value.__module__) and value not in seen:
            seen.add(value)
            attributes = tuple(_names(value.__code__))
            enclosed = [cell.cell_contents for cell in value.__closure__ or ()]
            parts = value.__code__, value.__defaults__, enclosed, _named(value.__globals__, attributes)
    elif isinstance(value, CodeType):
        yield value.co_code.hex()
        parts = value.co_consts, value.co_names, value.co_varnames, value.co_argcount
    elif isinstance(value, type):
        yield f"{value.__module__}.{value.__qualname__}"
        members: object = list(value.__members__.items()) if isinstance(value, EnumMeta) else ()
        parts = getattr(value, "_fields", ()), list(getattr(value, "_field_defaults", {}).items()), members
    elif isinstance(value, np.ndarray):
        parts = value.dtype, value.shape, value.tobytes()
    elif isinstance(value, tuple | list):
        parts = getattr(value, "_fields", len(value)), *value
    elif isinstance(value, frozenset):
        parts = sorted(value, key=repr)
    elif isinstance(value, weakref.ref):
        parts = [value()]
    elif isinstance(value, numba.types.Omitted):  # its key holds an address
        parts = [value.value]
    elif isinstance(value, numba.types.Type):
        # Not its name, which leaves out the order of a named tuple's fields.
        parts = [value.key]
    elif hasattr(value, "__wrapped__"):  # a kernel or an intrinsic
        parts = [value.__wrapped__]
    else:
        yield re.sub(r" at 0x[0-9a-fA-F]+", "", repr(value))
    for part in parts:
        yield from _describe(part, seen, attributes)


def _in_library(module: str | None) -> bool:
    return (module or "").partition(".")[0] in _LIBRARIES


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


def _named(namespace: dict[str, object], names: Iterable[str]) -> list[tuple[str, object]]:
    return [(name, namespace[name]) for name in names if name in namespace]


_COMPILER = of_sources(_files_that_extend_numba())
