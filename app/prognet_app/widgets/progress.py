"""A stage's name, a bar, the time left, and Cancel."""

from collections.abc import Callable

from PySide6.QtWidgets import QProgressBar, QWidget

from prognet.runtime.progress import Update
from prognet_app.widgets.controls import button
from prognet_app.widgets.layout import row
from prognet_app.widgets.text import ElidedLabel


class ProgressLine(QWidget):
    def __init__(self, cancel: Callable[[], object]) -> None:
        super().__init__()
        self.words = ElidedLabel(role="muted")
        self.bar = progress_bar()
        self.bar.setFixedWidth(140)
        self.setLayout(row(self.words, self.bar, button("Cancel", cancel, role="quiet")))

    def show_update(self, fallback: str, update: Update | None) -> None:
        left = time_left(update)
        self.words.setText((update.label if update and update.label else fallback) + (left and f", {left}"))
        show_share(self.bar, update)


def progress_bar() -> QProgressBar:
    bar = QProgressBar(textVisible=False)
    bar.setAccessibleName("Progress")
    return bar


def show_share(bar: QProgressBar, update: Update | None) -> None:
    """With no total to go by, the bar only shows that work is going on."""
    bar.setRange(0, 1000 if update and update.total else 0)
    if update and update.total:
        bar.setValue(min(1000, round(1000 * update.done / update.total)))


def time_left(update: Update | None) -> str:
    """Empty during a stage's first second, when the estimate still jumps about."""
    seconds = update.seconds_left if update and update.elapsed > 1 else None
    if seconds is None:
        return ""
    return f"about {seconds / 60:.0f} min left" if seconds > 90 else f"about {max(seconds, 1):.0f} s left"
