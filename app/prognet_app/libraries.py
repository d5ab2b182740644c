"""Loading the numerical libraries into a process that is Prognet's own."""

import atexit
import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager


def use_one_blas_thread() -> None:
    """Call before NumPy loads. Prognet has its own threads, and BLAS's would only keep a core busy."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


@contextmanager
def loading_libraries() -> Iterator[None]:
    """For a command's imports. What they make lasts until the exit, so no collection need look through it."""
    use_one_blas_thread()
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")  # its own keeps what has been freed
    collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        atexit.register(gc.freeze)  # nor need the last one free what the system is about to
        if collecting:
            gc.enable()
