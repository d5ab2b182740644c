"""The status bar, which shows the newest slow job and can cancel it."""

from PySide6.QtWidgets import QStatusBar

from prognet.runtime.progress import Update
from prognet_app.context import Context
from prognet_app.widgets.progress import ProgressLine

_NOTICE_MILLISECONDS = 8000


class StatusBar(QStatusBar):
    def __init__(self, context: Context) -> None:
        super().__init__(sizeGripEnabled=False)
        self._jobs = context.jobs
        self._key = ""
        self.line = ProgressLine(lambda: self._jobs.cancel(self._key))
        self.addPermanentWidget(self.line)
        self.setFixedHeight(self.fontMetrics().height() + 12)
        self.line.hide()
        self._jobs.started.connect(self._choose_job)
        self._jobs.ended.connect(self._choose_job)
        self._jobs.progressed.connect(self._show_progress)
        context.notified.connect(lambda text: self.showMessage(text, _NOTICE_MILLISECONDS))

    def _choose_job(self) -> None:
        key = next(reversed(self._jobs.labels), "")
        if key != self._key:
            self._key = key
            self.line.setVisible(bool(key))
            self._show_progress(key, None)

    def _show_progress(self, key: str, update: Update | None) -> None:
        if key == self._key and key in self._jobs.labels:
            self.line.show_update(self._jobs.labels[key], update)
