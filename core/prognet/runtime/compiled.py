"""The decorators for compiled inner loops."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

from prognet.runtime.kernel_cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])

# Lets sums vectorise, but keeps NaN and infinity meaningful.
_REORDER_ARITHMETIC = {"reassoc", "contract", "arcp", "nsz"}


def kernel(function: Function) -> Function:
    """Compile a serial kernel that releases the GIL; threads come from `parallel_map` alone."""
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy", "fastmath": _REORDER_ARITHMETIC}
    compiled: Any = numba.njit(**options)(function)
    compiled._cache = KernelCache(function)
    return cast(Function, compiled)
