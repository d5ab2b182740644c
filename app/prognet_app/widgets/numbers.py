"""A box for one number."""

from collections.abc import Callable

from PySide6.QtCore import QLocale, QSignalBlocker, Qt
from PySide6.QtGui import QValidator, QWheelEvent
from PySide6.QtWidgets import QDoubleSpinBox


class NumberBox(QDoubleSpinBox):
    """With `blank`, one step below `lowest` shows that word and stands for None. Only edits are reported."""

    def __init__(
        self,
        name: str,
        on_change: Callable[[float | None], object],
        *,
        lowest: float,
        highest: float,
        decimals: int = 0,
        blank: str = "",
    ) -> None:
        super().__init__(decimals=decimals)
        self.setKeyboardTracking(False)
        self.setSpecialValueText(blank)
        self.setAccessibleName(name)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setLocale(QLocale.c())
        self.setRange(lowest - 10**-decimals if blank else lowest, highest)
        self.setSingleStep(0.05 if decimals and highest <= 1 else 1)
        self.valueChanged.connect(lambda: on_change(self.number))

    @property
    def number(self) -> float | None:
        if self.specialValueText() and self.value() == self.minimum():
            return None
        return self.value() if self.decimals() else round(self.value())

    def show_number(self, number: float | None) -> None:
        if number != self.number:  # or a refresh would wipe out what is being typed
            with QSignalBlocker(self):
                self.setValue(self.minimum() if number is None else number)

    def textFromValue(self, value: float) -> str:
        return f"{value:.12g}"

    def valueFromText(self, text: str) -> float:
        return super().valueFromText(self._pointed(text))

    def validate(self, text: str, position: int) -> tuple[QValidator.State, str, int]:
        return super().validate(self._pointed(text), position)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # scrolling a page must not change a setting

    def _pointed(self, text: str) -> str:
        """A typed comma is a decimal mark; Qt would drop it, and take 1,5 for 15."""
        return text.replace(",", ".") if self.decimals() else text
