"""What every page is given."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from prognet_app.jobs import JobRunner
from prognet_app.state import AppState

Shared = TypeVar("Shared")


class Context(QObject):
    page_requested = Signal(str)
    notified = Signal(str)

    def __init__(self, parent: QObject | None = None, jobs: JobRunner | None = None) -> None:
        """A dialog that edits a study of its own passes the window's `jobs`."""
        super().__init__(parent)
        self.state = AppState(self)
        self.jobs = jobs or JobRunner(self)
        self._shared: dict[object, Any] = {}
        self.state.opened.connect(self.jobs.cancel_study_jobs)

    @property
    def window(self) -> QWidget:
        """The parent for dialogs."""
        return cast(QWidget, self.parent())

    def go(self, page_key: str) -> None:
        self.page_requested.emit(page_key)

    def notify(self, text: str) -> None:
        """Say in passing that something went well."""
        self.notified.emit(text)

    def shared(self, kind: Callable[["Context"], Shared]) -> Shared:
        """The window's one `kind(context)`, made when it is first asked for."""
        if kind not in self._shared:
            self._shared[kind] = kind(self)
        return self._shared[kind]
