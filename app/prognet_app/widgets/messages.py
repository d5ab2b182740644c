"""Named messages that sit beside their cause."""

from collections.abc import Callable
from typing import Literal

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QSizePolicy, QWidget

from prognet_app.widgets.controls import button
from prognet_app.widgets.layout import column, row
from prognet_app.widgets.text import icon_label, label

Level = Literal["error", "warning", "info", "good"]

_ICONS = {
    "error": ("mdi6.alert-circle-outline", "error"),
    "warning": ("mdi6.alert-outline", "warning"),
    "info": ("mdi6.information-outline", "accent"),
    "good": ("mdi6.check-circle-outline", "good"),
}


class Messages(QWidget):
    """A stack of messages that takes no room while it is empty. Posting a name again replaces its text."""

    def __init__(self) -> None:
        super().__init__()
        self.texts: dict[str, str] = {}
        self._banners: dict[str, QFrame] = {}
        self._stack = column(spacing=6)
        self.setLayout(self._stack)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)
        self.hide()

    def post(
        self,
        name: str,
        text: str,
        level: Level = "error",
        *,
        action: tuple[str, Callable[[], object]] | None = None,
        alternative: tuple[str, Callable[[], object]] | None = None,
        closable: bool = False,
    ) -> None:
        self.remove(name)
        words = label(text, wrap=True)
        words.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        words.setMinimumWidth(80)  # a long path must not widen the window
        line = row(icon_label(*_ICONS[level]), words, spacing=10)
        line.setStretch(1, 1)
        line.setContentsMargins(12, 7, 8, 7)
        if action:
            line.addWidget(button(*action))
        if alternative:
            line.addWidget(button(*alternative, role="quiet"))
        if closable:
            line.addWidget(
                button("", lambda: self.remove(name), role="quiet", icon="mdi6.close", tip="Dismiss")
            )
        banner = QFrame()
        banner.setProperty("level", level)
        banner.setAccessibleName(f"{level}: {text}")
        banner.setLayout(line)
        self._stack.addWidget(banner)
        self.texts[name], self._banners[name] = text, banner
        banner.show()
        self.show()

    def remove(self, name: str) -> None:
        if banner := self._banners.pop(name, None):
            del self.texts[name]
            self._stack.removeWidget(banner)
            banner.hide()
            banner.deleteLater()
        if not self._banners:
            self.hide()

    def clear(self) -> None:
        for name in list(self._banners):
            self.remove(name)
