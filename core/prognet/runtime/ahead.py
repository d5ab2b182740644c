"""Starting a later stage early, so that it takes up the cores that the stages before it leave idle."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import partial
from typing import Self, TypeVar

from prognet.runtime.parallel import core_count, thread_count
from prognet.runtime.progress import Progress, Update

Result = TypeVar("Result")


class Ahead:
    """Does its pieces of work one after another, and stops them when its block is left."""

    def __init__(self, progress: Progress) -> None:
        self._progress, self._pool = progress, ThreadPoolExecutor(1)
        self._own, self._awaited = Progress(self._relay, within=progress), False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._own.cancel()
        self._pool.shutdown(cancel_futures=True)

    def start(self, key: str, label: str, work: Callable[[Progress], Result]) -> Callable[[], Result]:
        """Gives the function that waits for the result, in a stage that lasts as long as the wait.

        Where the user has limited the threads, the work is only done then.
        """
        result: Callable[[], Result] = partial(work, self._own)
        if thread_count() >= core_count() > 1:
            result = self._pool.submit(copy_context().run, result).result

        def wait() -> Result:
            with self._progress.stage(key, label):
                self._awaited = True
                try:
                    return result()
                finally:
                    self._awaited = False

        return wait

    def _relay(self, update: Update) -> None:
        if self._awaited:
            self._progress.show(update)
