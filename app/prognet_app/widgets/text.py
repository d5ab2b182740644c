"""Labels and tooltips in which users' text stays text."""

import html

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QLabel

from prognet_app.theme import set_icon


def label(text: str = "", role: str = "body", *, wrap: bool = False, tip: str = "") -> QLabel:
    """`role` is body, title, heading, muted or figure (a large number)."""
    widget = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    widget.setProperty("role", role)
    widget.setToolTip(tooltip(tip))
    return widget


def icon_label(name: str, colour: str = "muted", size: int = 18) -> QLabel:
    widget = QLabel()
    widget.setFixedSize(size, size)
    set_icon(widget, name, colour, size=size)
    return widget


def tooltip(text: str) -> str:
    """Qt takes a tooltip for HTML if it looks like it, and wraps only those; so make each one HTML."""
    return "<qt>" + html.escape(text).replace("\n", "<br>") + "</qt>" if text else ""


def literal(text: str) -> str:
    """For a button, menu or tab, where & would mark a shortcut."""
    return text.replace("&", "&&")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


class ElidedLabel(QLabel):
    """One line that gives way to a narrow layout, with the whole text on hover."""

    def __init__(self, text: str = "", role: str = "body") -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText)
        self.setProperty("role", role)
        self.setText(text)

    def setText(self, text: str) -> None:
        super().setText(text)
        self.setToolTip(tooltip(text))

    def minimumSizeHint(self) -> QSize:
        return QSize(0, super().minimumSizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        area = self.contentsRect()
        text = self.text()
        if self.fontMetrics().horizontalAdvance(text) > area.width():
            text = self.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, area.width())
        with QPainter(self) as painter:
            painter.drawText(area, self.alignment(), text)
