"""What every page has: a title, messages, and a refresh that only happens while it can be seen."""

from collections.abc import Sequence
from pathlib import Path
from typing import cast

from PySide6.QtCore import QTimer
from PySide6.QtGui import QGuiApplication, QShowEvent
from PySide6.QtWidgets import QWidget

from prognet_app.context import Context
from prognet_app.theme import theme
from prognet_app.widgets.layout import column, row
from prognet_app.widgets.messages import Messages
from prognet_app.widgets.text import ElidedLabel, label


class Page(QWidget):
    """Fill `body`, put the page's main buttons in `actions_row`, and override `refresh`."""

    def __init__(self, context: Context, title: str, subtitle: str = "") -> None:
        super().__init__()
        self.context, self.state, self.jobs = context, context.state, context.jobs
        self.setAccessibleName(title)
        self.title = label(title, "title")
        self.subtitle = ElidedLabel(subtitle, "muted")
        self.subtitle.setContentsMargins(0, 6, 0, 0)
        self.actions_row = row()
        self.messages = Messages()
        self.body = column(spacing=12)
        header = row(self.title, self.subtitle, self.actions_row, spacing=14)
        header.setStretch(1, 1)
        layout = column(header, self.messages, self.body, spacing=10)
        layout.setStretch(2, 1)
        layout.setContentsMargins(20, 12, 20, 12)
        self.setLayout(layout)
        self.outdated = True
        self._refresh_timer = QTimer(self, singleShot=True, interval=0)
        self._refresh_timer.timeout.connect(self._refresh_if_outdated)
        self.state.changed.connect(self.request_refresh)
        theme().changed.connect(self.request_refresh)

    def refresh(self) -> None:
        """Show the present state. Many changes at once lead to one call."""

    def accept_files(self, paths: Sequence[Path]) -> bool:
        """Whether this page took files that were dropped on it; if not, they join the study."""
        return False

    def request_refresh(self) -> None:
        self.outdated = True
        self._refresh_timer.start()

    def refresh_on_return(self) -> None:
        """Also refresh when the user comes back from another program, where files may have been edited."""
        cast(QGuiApplication, QGuiApplication.instance()).applicationStateChanged.connect(
            self.request_refresh
        )

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._refresh_if_outdated()

    def _refresh_if_outdated(self) -> None:
        if self.outdated and self.isVisible():
            self.outdated = False
            self.refresh()
