"""Files dropped on a window."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QWidget

from prognet_app.widgets.layout import EmptyState


class DropTarget(QObject):
    """Makes the whole of `window` take files and folders, and says so while they hover."""

    def __init__(self, window: QWidget, take: Callable[[list[Path]], object]) -> None:
        super().__init__(window)
        self._take = take
        self._overlay = EmptyState("mdi6.tray-arrow-down", "Drop to open", "Files, a folder or a project")
        self._overlay.setProperty("role", "overlay")
        self._overlay.setParent(window)
        self._overlay.hide()
        window.setAcceptDrops(True)
        window.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        kind = event.type()
        if kind in (QEvent.Type.DragLeave, QEvent.Type.Drop):
            self._overlay.hide()
        if not isinstance(event, QDropEvent) or not isinstance(watched, QWidget):
            return False
        paths = [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
        if not paths:
            return False
        # A drop that counted as a move would have the file manager delete the originals.
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        if kind == QEvent.Type.Drop:
            QTimer.singleShot(0, self, partial(self._take, paths))  # lets the file manager go first
        elif kind == QEvent.Type.DragEnter:
            self._overlay.setGeometry(watched.rect().adjusted(12, 12, -12, -12))
            self._overlay.show()
            self._overlay.raise_()
        return True
