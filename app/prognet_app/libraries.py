"""Loading the numerical libraries into a process that is Prognet's own."""

import atexit
import ctypes
import gc
import os
import platform
from collections.abc import Iterator
from contextlib import contextmanager

_M_ARENA_MAX = -8


def use_one_blas_thread() -> None:
    """Call before NumPy loads. Prognet has its own threads, and BLAS's would only keep a core busy."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def _reuse_freed_memory() -> None:
    """Arrow keeps a heap of its own, and glibc one for each thread, and none lends to another."""
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, os.cpu_count() or 1)


@contextmanager
def loading_libraries() -> Iterator[None]:
    """For a command's imports. What they make lasts until the exit, so no collection need look through it."""
    use_one_blas_thread()
    _reuse_freed_memory()
    collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        atexit.register(gc.freeze)  # nor need the last one free what the system is about to
        if collecting:
            gc.enable()
