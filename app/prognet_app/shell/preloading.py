"""Loading the statistics and the pages while the user is still looking at the first one."""

import gc
import importlib
import time

from prognet.runtime.progress import Progress
from prognet_app.jobs import IMPORTING, LASTING, JobRunner
from prognet_app.pages.registry import PAGES

_IN_ORDER_OF_NEED = (
    "pandas",
    "prognet.cohort.loading",
    *(entry.module for entry in PAGES.values() if ".pages." in entry.module),
    "prognet.study.run",
    *(entry.module for entry in PAGES.values() if ".results." in entry.module),
)


def preload(jobs: JobRunner) -> None:
    # Freezing keeps the libraries' objects out of every later collection, which would stall the window.
    jobs.start(f"{LASTING}preloading", _load, done=lambda _: gc.freeze())


def _load(progress: Progress) -> None:
    for module in _IN_ORDER_OF_NEED:
        progress.check()
        with IMPORTING:
            importlib.import_module(module)
        time.sleep(0.002)  # lets a job that the user waits for take the lock
    with IMPORTING:
        from prognet.study.warm_up import warm_up
    warm_up(progress)
