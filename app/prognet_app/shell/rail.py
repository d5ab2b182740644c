"""The steps down the left side, each with its state."""

from functools import partial

from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QFrame, QLabel, QPushButton

from prognet_app.context import Context
from prognet_app.pages.registry import PAGES
from prognet_app.running import AnalysisRunner
from prognet_app.shell.disclaimers import NO_NETWORK
from prognet_app.theme import set_icon
from prognet_app.widgets.controls import button
from prognet_app.widgets.layout import column, row
from prognet_app.widgets.text import icon_label, label, tooltip
from prognet_resources.catalogue import ICON

_MARKS = {
    "done": ("mdi6.check-circle", "good"),
    "running": ("mdi6.progress-clock", "accent"),
    "out of date": ("mdi6.alert-circle", "warning"),
    "stopped": ("mdi6.stop-circle-outline", "warning"),
}
_LOCKED = {"cohorts": "Add your files first.", "result": "Run the analysis first."}


class Rail(QFrame):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self.setProperty("role", "rail")
        self.setAccessibleName("Steps")
        self.buttons: dict[str, QPushButton] = {}
        self._marks: dict[str, QLabel] = {}
        self._state, self._runner = context.state, context.shared(AnalysisRunner)
        logo = QLabel(pixmap=QIcon(str(ICON)).pixmap(26, 26))
        brand = row(logo, label("Prognet", "heading"), None)
        brand.setContentsMargins(8, 2, 0, 10)
        layout = column(brand, spacing=1)
        layout.setContentsMargins(8, 12, 8, 10)
        for key, entry in PAGES.items():
            if entry.section:
                layout.addWidget(label(entry.section, "section"))
            layout.addWidget(self._step(key, context))
        layout.addStretch(1)
        privacy = label("Your data stay on this computer", "muted", wrap=True, tip=NO_NETWORK)
        footer = row(icon_label("mdi6.lock-outline"), privacy)
        footer.setContentsMargins(10, 0, 0, 0)
        layout.addLayout(footer)
        self.setLayout(layout)
        self.setFixedWidth(self.fontMetrics().horizontalAdvance("More analyses") + 92)
        context.state.changed.connect(self._refresh)
        self._runner.changed.connect(self._refresh)
        self.show_current("start")
        self._refresh()

    def show_current(self, current: str) -> None:
        for key, step in self.buttons.items():
            step.setChecked(key == current)
            set_icon(step, f"mdi6.{PAGES[key].icon}", "accent" if key == current else "muted")

    def _step(self, key: str, context: Context) -> QPushButton:
        step = self.buttons[key] = button(f" {PAGES[key].title}", partial(context.go, key), role="step")
        step.setAccessibleName(PAGES[key].title)
        step.setCheckable(True)
        mark = self._marks[key] = icon_label("mdi6.check-circle", size=14)
        inside = row(None, mark)
        inside.setContentsMargins(0, 0, 8, 0)
        step.setLayout(inside)
        return step

    def _states(self) -> dict[str, str]:
        state = self._state
        states = dict.fromkeys(("data", "cohort") if state.cohorts else (), "done")
        if self._runner.active:
            states["analysis"] = "running"
        elif state.result:
            finished = "done" if state.result.finished else "stopped"
            states["analysis"] = "out of date" if state.stale else finished
        if state.result and state.result.validation:
            states["validate"] = "done"
        return states

    def _refresh(self) -> None:
        states = self._states()
        for key, step in self.buttons.items():
            step.setEnabled(PAGES[key].available(self._state))
            note = states.get(key, "") if step.isEnabled() else _LOCKED[PAGES[key].needs]
            if note != step.accessibleDescription() or not note:
                step.setAccessibleDescription(note)
                step.setToolTip(tooltip(note.capitalize()))
                if note in _MARKS:
                    set_icon(self._marks[key], *_MARKS[note], size=14)
            self._marks[key].setVisible(note in _MARKS)
