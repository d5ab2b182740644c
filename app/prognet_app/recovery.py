"""A copy of unsaved work that outlives a crash.

It holds patient data, so only the user can read it, and it goes on saving and on a clean close.
Each window has a folder of its own, locked while it lives: an unlocked folder was left by a crash.
"""

from __future__ import annotations

import json
import shutil
import time
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QLockFile, QObject, QTimer

from prognet.runtime.atomic import atomic_write
from prognet.runtime.progress import Progress
from prognet_app.context import Context
from prognet_app.documents import Documents, write_project
from prognet_app.preferences import data_folder

if TYPE_CHECKING:
    from prognet.project.model import Project

_JOB = "recovery copy"
_COPY, _ORIGIN = "unsaved.prognet", "origin.json"
_SHORTEST_PAUSE_SECONDS = 3
_PAUSE_PER_SECOND_OF_WRITING = 20


@dataclass(frozen=True)
class LeftOver:
    """Work that a crash left behind. Holding its lock keeps other windows from offering it too."""

    folder: Path
    title: str
    path: Path | None
    lock: QLockFile


class Recovery(QObject):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._context, self._state, self._jobs = context, context.state, context.jobs
        self._root = data_folder() / "recovery"
        self._folder = self._root / uuid.uuid4().hex
        self._lock = _lock_for(self._folder)
        self._copied_revision = 0
        self._timer = QTimer(self, singleShot=True, interval=1000 * _SHORTEST_PAUSE_SECONDS)
        self._timer.timeout.connect(self.copy_now)
        self._state.changed.connect(self._schedule)

    def copy_now(self) -> None:
        state = self._state
        if not state.unsaved or state.revision == self._copied_revision:
            return
        if self._jobs.running(_JOB):
            self._timer.start()
            return
        project, revision = state.project, state.revision
        origin = json.dumps({"title": state.title, "path": str(state.path or "")})

        def work(progress: Progress) -> float:
            started = time.monotonic()
            self._prepare_folder()
            with atomic_write(self._folder / _ORIGIN) as file:
                file.write(origin.encode())
            write_project(project, self._folder / _COPY, progress)
            (self._folder / _COPY).chmod(0o600)
            return time.monotonic() - started

        def done(seconds: float) -> None:
            self._copied_revision = revision
            pause = max(_SHORTEST_PAUSE_SECONDS, _PAUSE_PER_SECOND_OF_WRITING * seconds)
            self._timer.setInterval(round(1000 * pause))

        def failed(message: str) -> None:
            if state.unsaved:
                self._context.notify(f"No recovery copy could be kept, so save soon. {message}")

        self._jobs.start(_JOB, work, done=done, failed=failed)

    def left_over(self) -> LeftOver | None:
        """The newest work that a crash left behind. Folders with no complete copy are cleared away."""
        for folder in sorted(self._root.glob("*/"), key=lambda each: each.stat().st_mtime, reverse=True):
            lock = _lock_for(folder)
            if folder == self._folder or not lock.tryLock(0):
                continue
            if (folder / _COPY).exists() and (folder / _ORIGIN).exists():
                origin = json.loads((folder / _ORIGIN).read_bytes())
                return LeftOver(
                    folder, origin["title"], Path(origin["path"]) if origin["path"] else None, lock
                )
            _remove(folder, lock)
        return None

    def recover(self, work: LeftOver, then: Callable[[], object]) -> None:
        def adopt(project: Project) -> None:
            self._state.open(project, work.path, title=work.title, unsaved=True)
            _remove(self._folder, self._lock)
            self._folder, self._lock, self._copied_revision = work.folder, work.lock, self._state.revision
            then()

        self._context.shared(Documents).open_project(work.folder / _COPY, adopt)

    def discard(self, work: LeftOver) -> None:
        _remove(work.folder, work.lock)

    def close(self) -> None:
        self._timer.stop()
        _remove(self._folder, self._lock)

    def _prepare_folder(self) -> None:
        self._root.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not self._lock.isLocked():
            self._lock.tryLock(0)
        self._folder.mkdir(mode=0o700, exist_ok=True)

    def _schedule(self) -> None:
        if not self._state.unsaved:
            self._jobs.cancel(_JOB)
            (self._folder / _COPY).unlink(missing_ok=True)
        elif not self._timer.isActive():
            self._timer.start()


def _lock_for(folder: Path) -> QLockFile:
    lock = QLockFile(str(folder.with_suffix(".lock")))
    lock.setStaleLockTime(0)  # stale only once its process has gone, however old it is
    return lock


def _remove(folder: Path, lock: QLockFile) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    lock.unlock()
