"""The one parallel map, and random streams that do not depend on the number of threads."""

import threading
import zlib
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any, TypeVar

import joblib
import numpy as np
from threadpoolctl import threadpool_limits

from prognet.runtime.progress import Progress

Item = TypeVar("Item")
Result = TypeVar("Result")

_threads: ContextVar[int | None] = ContextVar("threads", default=None)


@contextmanager
def using_threads(count: int | None) -> Iterator[None]:
    """Let maps in this block use `count` threads (None: as before, at first every core).

    BLAS is held to one thread, since its own pool would compete with ours and change the rounding.
    """
    token = _threads.set(count or _threads.get())
    try:
        with threadpool_limits(1):
            yield
    finally:
        _threads.reset(token)


def thread_count() -> int:
    return _threads.get() or core_count()


@cache
def core_count() -> int:
    return joblib.cpu_count()  # it heeds a container's limits


def parallel_map(
    work: Callable[[Item], Result], items: Iterable[Item], progress: Progress | None = None
) -> list[Result]:
    """`work` on each item, in order, advancing `progress` once per item. Maps among several run serially.

    After an error or a cancellation no item starts, and those under way end before it is raised.
    """
    queue, failed = list(items), threading.Event()
    for_nested = 1 if len(queue) > 1 else _threads.get()

    def attempt(item: Item) -> Any:
        if failed.is_set():
            return None
        token = _threads.set(for_nested)
        try:
            result = work(item)
            if progress:
                progress.advance()
        except BaseException:
            failed.set()  # the pool would go on until the map reaches this item
            raise
        finally:
            _threads.reset(token)
        return result

    threads = min(thread_count(), len(queue))
    if threads <= 1:
        return [attempt(item) for item in queue]
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(attempt, queue))


def random_stream(seed: int, purpose: str, *indices: int) -> np.random.Generator:
    """An independent generator for one task, such as `(seed, "rewiring", 7)`."""
    return np.random.default_rng([seed, zlib.crc32(purpose.encode()), *indices])
