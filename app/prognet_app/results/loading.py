"""Building what a view shows away from the GUI thread, and only when its inputs have changed."""

import threading
from collections.abc import Callable
from typing import TypeVar

from prognet.runtime.progress import Progress
from prognet_app.jobs import JobRunner

Value = TypeVar("Value")


class Loader:
    """Results and charts compare by identity, so a tuple of them is cheap to use as `inputs`."""

    def __init__(self, jobs: JobRunner) -> None:
        self._jobs = jobs
        self._key = f"view {id(self)}"
        self._inputs: tuple | None = None
        self._turn = threading.Lock()

    def load(self, inputs: tuple, build: Callable[[], Value], show: Callable[[Value], object]) -> None:
        if inputs == self._inputs:
            return
        self._inputs = inputs

        def work(progress: Progress) -> Value:
            with self._turn:  # with an arrow key held down, the builds in between are skipped
                progress.check()
                return build()

        self._jobs.start(self._key, work, done=show, cancelled=self.forget)

    def forget(self) -> None:
        self._inputs = None
        self._jobs.cancel(self._key)
