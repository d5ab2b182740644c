"""Shows one page at a time, importing and building each when it is first wanted."""

import importlib
from types import ModuleType

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QStackedWidget, QWidget

from prognet.runtime.progress import Progress
from prognet_app.context import Context
from prognet_app.jobs import IMPORTING, LASTING
from prognet_app.pages.base import Page
from prognet_app.pages.registry import PAGES
from prognet_app.pages.start import StartPage
from prognet_app.widgets.layout import EmptyState


class PageStack(QStackedWidget):
    turned = Signal(str)

    def __init__(self, context: Context) -> None:
        super().__init__()
        self.key = "start"
        self.pages: dict[str, Page] = {"start": StartPage(context)}
        self._context = context
        self._waiting = EmptyState("mdi6.timer-sand", "One moment", "This page is getting ready.")
        self.addWidget(self.pages["start"])
        self.addWidget(self._waiting)
        context.page_requested.connect(self.turn_to)
        context.state.changed.connect(self._leave_if_unavailable)

    def turn_to(self, key: str) -> None:
        if PAGES[key].available(self._context.state):
            self.key = key
            self._show(self.pages.get(key, self._waiting))
            if key not in self.pages:
                self._load(key)
            elif key == "analysis" and "subnetworks" not in self.pages:
                self._load("subnetworks")  # a run turns to it while every core is busy
        self.turned.emit(self.key)

    def _show(self, page: QWidget) -> None:
        self.setCurrentWidget(page)
        page.setFocus()  # so that Tab goes on from the top of the page

    def _load(self, key: str) -> None:
        job = f"{LASTING}page {key}"

        def load(_: Progress) -> ModuleType:
            with IMPORTING:
                return importlib.import_module(PAGES[key].module)

        def build(module: ModuleType) -> None:
            page = self.pages[key] = getattr(module, PAGES[key].class_name)(self._context)
            self.addWidget(page)
            # Building and showing are each slow enough to deserve a turn of the event loop.
            self._context.jobs.start(
                job, lambda _: None, done=lambda _: self.turn_to(key) if self.key == key else None
            )

        self._context.jobs.start(job, load, done=build)

    def _leave_if_unavailable(self) -> None:
        if not PAGES[self.key].available(self._context.state):
            self.turn_to("analysis" if self._context.state.cohorts else "start")
