"""The decorators for compiled inner loops."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

from prognet.runtime.cache import cache_folder

Function = TypeVar("Function", bound=Callable[..., Any])

numba.config.CACHE_DIR = str(cache_folder() / "kernels")  # type: ignore[attr-defined]

# Lets sums vectorise, but keeps NaN and infinity meaningful.
_REORDER_ARITHMETIC = {"reassoc", "contract", "arcp", "nsz"}


def kernel(function: Function) -> Function:
    """Compile a serial kernel that releases the GIL; threads come from `parallel_map` alone.

    Numba notices only changes to a kernel's own file: clear the cache after editing one that it calls.
    """
    options: dict[str, Any] = {
        "nogil": True,
        "cache": True,
        "error_model": "numpy",
        "fastmath": _REORDER_ARITHMETIC,
    }
    return cast(Function, numba.njit(**options)(function))
