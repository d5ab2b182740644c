"""The one job runner: slow work goes to a thread, and its result comes back to the GUI thread."""

import gc
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from prognet.errors import CancelledError, InputError
from prognet.runtime.progress import Progress, Update

Value = TypeVar("Value")

# Two threads that import the same large libraries at once can be handed half-made modules.
IMPORTING = threading.RLock()
# A job whose key starts like this belongs to the window, and outlasts the open study.
LASTING = "window: "
OPENING = f"{LASTING}opening"
_SECONDS_BETWEEN_UPDATES = 0.1


@dataclass(eq=False)
class _Job:
    key: str
    label: str
    done: Callable[[Any], object] | None
    failed: Callable[[str], object] | None
    cancelled: Callable[[], object] | None
    progress: Progress = field(init=False)
    reported: tuple[str, float] = ("", 0.0)


class JobRunner(QObject):
    """A new job supersedes the one with its key, so that a stale result cannot land."""

    started = Signal(str)
    progressed = Signal(str, object)
    ended = Signal(str)
    refused = Signal(str)
    crashed = Signal(object)
    _arrived = Signal(object, object)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._jobs: dict[str, _Job] = {}
        self._threads: list[threading.Thread] = []
        self._closed = False
        self._arrived.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    def start(
        self,
        key: str,
        work: Callable[[Progress], Value],
        *,
        done: Callable[[Value], object] | None = None,
        failed: Callable[[str], object] | None = None,
        cancelled: Callable[[], object] | None = None,
        label: str = "",
    ) -> None:
        """Run `work` on a thread, then one of the callbacks on the GUI thread.

        `failed` gets the message of bad input, which otherwise goes to `refused`. `cancelled` follows
        `cancel` or an unexpected error. A job that was superseded calls none of them.
        """
        if self._closed:
            return
        if earlier := self._jobs.get(key):
            earlier.progress.cancel()
        job = self._jobs[key] = _Job(key, label, done, failed, cancelled)
        job.progress = Progress(partial(self._report, job))
        thread = threading.Thread(target=self._work, args=(job, work), name=f"job: {key}", daemon=True)
        self._threads = [*(other for other in self._threads if other.is_alive()), thread]
        thread.start()
        self.started.emit(key)

    def post(self, progress: Progress, callback: Callable[[], object]) -> None:
        """From within a job's work: run `callback` on the GUI thread, unless the job has gone by then."""
        progress.check()
        self._arrived.emit(progress, callback)

    def cancel(self, key: str) -> None:
        """The job ends for the user at once, and its thread at its next check."""
        if job := self._jobs.get(key):
            job.progress.cancel()
            self._end(job, job.cancelled)

    def cancel_study_jobs(self) -> None:
        for key in [key for key in self._jobs if not key.startswith(LASTING)]:
            self.cancel(key)

    def running(self, key: str) -> bool:
        return key in self._jobs

    @property
    def labels(self) -> dict[str, str]:
        """The running jobs that users should know about, oldest first."""
        return {key: job.label for key, job in self._jobs.items() if job.label}

    @property
    def idle(self) -> bool:
        return not self._jobs

    def close(self) -> None:
        """Cancel everything, with no callbacks, and start nothing more."""
        self._closed = True
        for job in self._jobs.values():
            job.progress.cancel()
        self._jobs.clear()

    def wait(self, seconds: float) -> bool:
        """Whether every thread ended within this time."""
        deadline = time.monotonic() + seconds
        for thread in self._threads:
            thread.join(max(0.0, deadline - time.monotonic()))
        return not any(thread.is_alive() for thread in self._threads)

    def _work(self, job: _Job, work: Callable[[Progress], object]) -> None:
        outcome: Callable[[], object] | None
        try:
            value = work(job.progress)
            outcome = partial(job.done, value) if job.done else None
        except CancelledError:
            outcome = job.cancelled
        except (InputError, OSError, MemoryError) as error:
            outcome = partial(job.failed or self.refused.emit, explain_failure(error))
        except Exception as error:
            outcome = partial(self._crash, job, error)
        self._send(job, partial(self._end, job, outcome))

    def _report(self, job: _Job, update: Update) -> None:
        label, then = job.reported
        now = time.monotonic()
        if update.label != label or now - then > _SECONDS_BETWEEN_UPDATES:
            job.reported = (update.label, now)
            self._send(job, partial(self.progressed.emit, job.key, update))

    def _send(self, job: _Job, callback: Callable[[], object]) -> None:
        if not self._closed:
            self._arrived.emit(job.progress, callback)

    def _deliver(self, progress: Progress, callback: Callable[[], object]) -> None:
        if any(job.progress is progress for job in self._jobs.values()):
            callback()

    def _end(self, job: _Job, outcome: Callable[[], object] | None) -> None:
        del self._jobs[job.key]
        try:
            if outcome:
                outcome()
        finally:
            self.ended.emit(job.key)

    def _crash(self, job: _Job, error: Exception) -> None:
        self.crashed.emit(error)
        if job.cancelled:
            job.cancelled()


def explain_failure(error: InputError | OSError | MemoryError) -> str:
    if isinstance(error, MemoryError):
        return "This computer ran out of memory. Close other programs, or use fewer layers, and try again."
    if isinstance(error, OSError) and error.strerror:
        place = f"{error.filename}: " if error.filename else ""
        return f"{place}{error.strerror}. Check the folder, its permissions and its free space."
    return str(error)


def collect_garbage_on_gui_thread(parent: QObject) -> None:
    """Left to itself, the collector runs on whichever thread allocates, and may destroy a widget there."""

    def collect() -> None:
        if not IMPORTING.acquire(blocking=False):
            gc.freeze()  # a library's objects live for good, and looking through them stalls the window
            return
        IMPORTING.release()
        due = [count > limit for count, limit in zip(gc.get_count(), gc.get_threshold(), strict=True)]
        if due[0]:
            gc.collect(2 if due[1] and due[2] else int(due[1]))

    gc.disable()
    timer = QTimer(parent, interval=200)
    timer.timeout.connect(collect)
    timer.start()
