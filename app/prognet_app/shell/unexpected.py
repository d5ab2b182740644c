"""The dialog for an error that is Prognet's fault."""

import platform
import traceback

from PySide6.QtGui import QFontDatabase, QGuiApplication
from PySide6.QtWidgets import QPlainTextEdit, QWidget

from prognet import __version__
from prognet_app.widgets.controls import button
from prognet_app.widgets.dialogs import Dialog
from prognet_app.widgets.layout import column, row
from prognet_app.widgets.text import label

_EXPLANATION = (
    "That step could not be finished. The fault is Prognet's, and your study is still open: you can save it "
    "and carry on. If you report the details below, check first that they name no patient."
)


class UnexpectedErrorDialog(Dialog):
    def __init__(self, parent: QWidget, error: BaseException) -> None:
        super().__init__(parent, "Something went wrong")
        versions = f"Prognet {__version__}, Python {platform.python_version()}, {platform.platform()}"
        self.details = QPlainTextEdit(f"{versions}\n\n{''.join(traceback.format_exception(error))}")
        self.details.setReadOnly(True)
        self.details.setAccessibleName("Details")
        self.details.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        copy = button("Copy details", lambda: QGuiApplication.clipboard().setText(self.details.toPlainText()))
        layout = column(
            label("Something went wrong", "title"),
            label(_EXPLANATION, wrap=True),
            self.details,
            row(copy, None, button("Carry on", self.accept, role="primary")),
            spacing=12,
        )
        self.fill(layout, 680, 440)
