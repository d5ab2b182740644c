"""The main window: the rail, the pages, and what happens on a drop, an error or a close."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import cast

from PySide6.QtCore import QByteArray, QSize, QTimer
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QMainWindow

from prognet_app.context import Context
from prognet_app.documents import PROJECT_SUFFIX, STUDY_SUFFIX, Documents
from prognet_app.inputs.importer import Importer
from prognet_app.pages.base import Page
from prognet_app.preferences import preferences
from prognet_app.recovery import Recovery
from prognet_app.running import AnalysisRunner
from prognet_app.shell.menus import Menus
from prognet_app.shell.page_stack import PageStack
from prognet_app.shell.rail import Rail
from prognet_app.shell.run_strip import RunStrip
from prognet_app.shell.status import StatusBar
from prognet_app.shell.unexpected import UnexpectedErrorDialog
from prognet_app.theme import Mode, theme
from prognet_app.widgets.dropping import DropTarget
from prognet_app.widgets.layout import column, holder, row
from prognet_app.widgets.messages import Messages

_FIRST_SIZE = QSize(1366, 820)
_SECONDS_FOR_JOBS_TO_END = 2


class MainWindow(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        theme().set_mode(cast(Mode, preferences().value("appearance", theme().mode)))
        context = self.context = Context(self)
        self._documents, self._recovery = context.shared(Documents), context.shared(Recovery)
        self._may_close = False
        self.rail, self.strip, self.stack = Rail(context), RunStrip(context), PageStack(context)
        self.messages = Messages()
        self.messages.setContentsMargins(20, 10, 20, 0)
        pages = column(self.strip, self.messages, self.stack, spacing=0)
        self.setCentralWidget(holder(row(self.rail, pages, spacing=0)))
        self.setMenuBar(Menus(context))
        self.setStatusBar(StatusBar(context))
        DropTarget(self, self.take_files)
        self.stack.turned.connect(self.rail.show_current)
        self.stack.turned.connect(self.strip.show_for)
        context.state.changed.connect(self._show_title)
        context.state.opened.connect(lambda: self.messages.remove("refused"))
        context.jobs.refused.connect(lambda text: self.messages.post("refused", text, closable=True))
        context.jobs.crashed.connect(self.show_unexpected)
        context.shared(AnalysisRunner).first_result.connect(self._show_first_result)
        self.stack.turn_to("start")
        self._show_title()
        self._restore_geometry()
        self._offer_recovery()

    def page(self, key: str) -> Page:
        """A page that has been shown."""
        return self.stack.pages[key]

    def take_files(self, paths: Sequence[Path]) -> None:
        self.messages.remove("refused")
        documents = [path for path in paths if path.suffix.lower() in (PROJECT_SUFFIX, STUDY_SUFFIX)]
        page = self.stack.currentWidget()
        if documents:
            self._documents.open(documents[0])
        elif not (isinstance(page, Page) and page.accept_files(paths)):
            self.context.shared(Importer).add_files(paths)
            self.context.go("data")

    def show_unexpected(self, error: BaseException) -> None:
        """One dialog at a time, since a fault in drawing would repeat without end."""
        if self.findChild(UnexpectedErrorDialog) is None:
            logging.getLogger("prognet").error("Unexpected error", exc_info=error)
            UnexpectedErrorDialog(self, error).open()
            self._recovery.copy_now()

    def shut_down(self) -> None:
        self.context.jobs.close()
        self.context.jobs.wait(_SECONDS_FOR_JOBS_TO_END)

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.context.state.unsaved and not self._may_close:
            event.ignore()
            self._documents.settle_unsaved(self._close_for_good)
            return
        preferences().setValue("geometry", self.saveGeometry())
        self.hide()
        self.shut_down()
        self._recovery.close()
        event.accept()

    def _close_for_good(self) -> None:
        self._may_close = True
        QTimer.singleShot(0, self, self.close)

    def _restore_geometry(self) -> None:
        if not self.restoreGeometry(cast(QByteArray, preferences().value("geometry", QByteArray()))):
            self.resize(_FIRST_SIZE.boundedTo(self.screen().availableSize() - QSize(0, 32)))

    def _show_title(self) -> None:
        self.setWindowTitle(f"{self.context.state.title}[*] – Prognet")
        self.setWindowModified(self.context.state.unsaved)

    def _show_first_result(self) -> None:
        result = self.context.state.result
        if result and self.stack.key == "analysis":
            self.context.go("subnetworks" if result.subnetworks else "overview")

    def _offer_recovery(self) -> None:
        self.messages.remove("recovery")
        if (work := self._recovery.left_over()) is None:
            return

        def discard() -> None:
            self._recovery.discard(work)
            self._offer_recovery()

        self.messages.post(
            "recovery",
            f'Prognet did not close properly. It kept your unsaved work on "{work.title}".',
            "warning",
            action=("Recover", lambda: self._recovery.recover(work, self._offer_recovery)),
            alternative=("Discard", discard),
        )
