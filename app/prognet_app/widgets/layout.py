"""Rows, columns, cards and empty states."""

from typing import TypeVar

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QBoxLayout,
    QFrame,
    QGridLayout,
    QHBoxLayout,
    QLayout,
    QScrollArea,
    QVBoxLayout,
    QWidget,
)

from prognet_app.widgets.text import icon_label, label

Item = QWidget | QLayout | None
Box = TypeVar("Box", bound=QBoxLayout)


def row(*items: Item, spacing: int = 8) -> QHBoxLayout:
    """Widgets and layouts side by side; None takes up the spare room."""
    return _filled(QHBoxLayout(), items, spacing)


def column(*items: Item, spacing: int = 8) -> QVBoxLayout:
    return _filled(QVBoxLayout(), items, spacing)


def _filled(box: Box, items: tuple[Item, ...], spacing: int) -> Box:
    box.setContentsMargins(0, 0, 0, 0)
    box.setSpacing(spacing)
    for item in items:
        if item is None:
            box.addStretch(1)
        elif isinstance(item, QLayout):
            box.addLayout(item)
        else:
            box.addWidget(item)
    return box


def grid(across: int, down: int) -> QGridLayout:
    """With these gaps between its columns and its rows."""
    layout = QGridLayout()
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setHorizontalSpacing(across)
    layout.setVerticalSpacing(down)
    return layout


def holder(layout: QLayout) -> QWidget:
    widget = QWidget()
    widget.setLayout(layout)
    return widget


def scrolling(content: QWidget | QLayout) -> QScrollArea:
    inner = holder(content if isinstance(content, QLayout) else column(content))
    inner.setProperty("role", "content")
    area = QScrollArea(widgetResizable=True)
    area.setFrameShape(QFrame.Shape.NoFrame)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setWidget(inner)
    return area


def clear(layout: QLayout) -> None:
    """Remove and destroy everything in a layout."""
    while (item := layout.takeAt(0)) is not None:
        if (widget := item.widget()) is not None:
            widget.hide()
            widget.deleteLater()
        elif (inner := item.layout()) is not None:
            clear(inner)
            inner.deleteLater()


class Card(QFrame):
    """A panel. Add its contents to `body`, and small controls to `header`."""

    def __init__(self, title: str = "", tip: str = "") -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.setAccessibleName(title)
        self.heading = label(title, "heading", tip=tip)
        self.header = row(self.heading, None)
        self.body = column(self.header)
        self.body.setContentsMargins(14, 12, 14, 12)
        self.setLayout(self.body)
        self.heading.setVisible(bool(title))


class EmptyState(QFrame):
    """Says why there is nothing to show, and what to do next."""

    def __init__(self, icon: str, title: str, text: str, *buttons: QWidget) -> None:
        super().__init__()
        self.title = label(title, "heading", wrap=True)
        self.text = label(text, "muted", wrap=True)
        for each in (self.title, self.text):
            each.setAlignment(Qt.AlignmentFlag.AlignCenter)
        middle = column(
            row(None, icon_label(icon, "faint", 44), None), self.title, self.text, row(None, *buttons, None)
        )
        centred = row(None, middle, None)
        centred.setStretch(1, 4)
        layout = column(None, centred, None)
        layout.setContentsMargins(16, 16, 16, 16)
        self.setLayout(layout)
