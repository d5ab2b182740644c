"""Progress and cancellation for long functions."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from prognet.errors import CancelledError


@dataclass(frozen=True)
class Update:
    """Where the current stage stands. `total` is 0 where the amount of work is unknown."""

    label: str
    done: int
    total: int
    elapsed: float

    @property
    def seconds_left(self) -> float | None:
        return self.elapsed * (self.total - self.done) / self.done if 0 < self.done <= self.total else None


class Progress:
    """Reports one stage at a time, times the stages, and carries the request to stop.

    `advance`, `check` and `cancel` may be called from any thread, and so may the listener be. Cancelling the
    one that this is `within` stops both.
    """

    def __init__(
        self, listener: Callable[[Update], None] | None = None, *, within: "Progress | None" = None
    ) -> None:
        self.seconds: dict[str, float] = {}
        self._listener, self._within = listener, within
        self._cancelled = threading.Event()
        self._lock = threading.Lock()
        self._label, self._done, self._total, self._started = "", 0, 0, time.perf_counter()

    @contextmanager
    def stage(self, key: str, label: str, total: int = 0) -> Iterator[None]:
        """Run a stage of `total` steps. Its wall time is added to `seconds[key]`. Stages do not nest."""
        started = time.perf_counter()
        self._label, self._done, self._total, self._started = label, 0, total, started
        self.advance(0)
        yield
        self.seconds[key] = self.seconds.get(key, 0.0) + time.perf_counter() - started

    def advance(self, steps: int = 1) -> None:
        self.check()
        with self._lock:
            self._done += steps
            self.show(Update(self._label, self._done, self._total, time.perf_counter() - self._started))

    def show(self, update: Update) -> None:
        if self._listener:
            self._listener(update)

    def check(self) -> None:
        """Raise `CancelledError` if the user has asked to stop. Call it several times a second."""
        if self._cancelled.is_set():
            raise CancelledError
        if self._within:
            self._within.check()

    def cancel(self) -> None:
        self._cancelled.set()
