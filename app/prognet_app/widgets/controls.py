"""Buttons, tick boxes and drop-down choices."""

from collections.abc import Callable, Mapping
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QCheckBox, QComboBox, QLineEdit, QPushButton, QStyledItemDelegate

from prognet_app.theme import set_icon
from prognet_app.widgets.text import literal, tooltip

_ICON_COLOURS = {"primary": "on_accent", "quiet": "accent"}


def button(
    text: str,
    on_click: Callable[[], object] | None = None,
    *,
    role: str = "normal",
    icon: str = "",
    tip: str = "",
) -> QPushButton:
    """`role` is normal, primary (a page's one next action) or quiet. With no text, `tip` names it."""
    widget = QPushButton(literal(f" {text}" if text and icon else text), autoDefault=False)
    widget.setProperty("role", role)
    widget.setAccessibleName(text or tip)
    widget.setToolTip(tooltip(tip))
    widget.setCursor(Qt.CursorShape.PointingHandCursor)
    widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    if icon:
        set_icon(widget, icon, _ICON_COLOURS.get(role, "text"), size=16)
    if on_click:
        widget.clicked.connect(lambda: on_click())
    return widget


def tick_box(text: str, checked: bool, on_click: Callable[[bool], object], *, tip: str = "") -> QCheckBox:
    box = QCheckBox(literal(text))
    box.setChecked(checked)
    box.setAccessibleName(text)
    box.setToolTip(tooltip(tip))
    box.clicked.connect(lambda: on_click(box.isChecked()))
    return box


def search_box(what: str, placeholder: str = "Search") -> QLineEdit:
    box = QLineEdit(placeholderText=placeholder, clearButtonEnabled=True)
    box.setAccessibleName(f"Search {what}")
    box.setObjectName("search")  # for Ctrl+F
    return box


class Choice(QComboBox):
    """A drop-down list of labelled values. `chosen` reports the user's changes alone."""

    chosen = Signal(object)

    def __init__(
        self,
        name: str,
        options: Mapping[str, Any] | None = None,
        on_change: Callable[[Any], object] | None = None,
    ) -> None:
        super().__init__(maxVisibleItems=18)
        self._values: list[Any] = []  # Qt would hand tuples back as lists
        self._reported = -1
        self.setAccessibleName(name)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.setItemDelegate(QStyledItemDelegate(self))  # the default one ignores the style sheet
        self.set_options(options or {})
        self.activated.connect(self._report)
        if on_change:
            self.chosen.connect(on_change)

    @property
    def value(self) -> Any:
        return self._values[self.currentIndex()] if self.currentIndex() >= 0 else None

    def set_options(self, options: Mapping[str, Any], value: Any = None) -> None:
        """Show `value` if it is among the options, and otherwise the first."""
        self._values = list(options.values())
        if list(options) != [self.itemText(index) for index in range(self.count())]:
            self.clear()
            self.addItems(list(options))
        self.set_value(value)

    def set_value(self, value: Any) -> None:
        self.setCurrentIndex(self._values.index(value) if value in self._values else 0)
        self._reported = self.currentIndex()

    def narrow(self, characters: int = 12) -> "Choice":
        """Let long options be cut short, where they would widen the page."""
        self.setMinimumContentsLength(characters)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        return self

    def showPopup(self) -> None:
        self.view().setMinimumWidth(min(self.view().sizeHintForColumn(0) + 24, 640))
        super().showPopup()

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # scrolling a page must not change a setting

    def _report(self, index: int) -> None:
        if index != self._reported:
            self._reported = index
            self.chosen.emit(self.value)
