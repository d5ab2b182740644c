"""Starting and stopping the analysis, and taking in its results as each stage ends."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Qt, Signal

from prognet.runtime.progress import Progress, Update
from prognet_app.context import Context
from prognet_app.inputs.editor import StudyEditor
from prognet_app.jobs import IMPORTING

if TYPE_CHECKING:
    from prognet.results.model import StudyResult

ANALYSIS = "analysis"


class AnalysisRunner(QObject):
    """`stages` holds the latest report of each stage so far, and `problem` says why a run was refused."""

    changed = Signal()
    advanced = Signal()
    first_result = Signal()

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.stages: list[Update] = []
        self.problem = ""
        self.stopped = False
        self._context, self._state, self._jobs = context, context.state, context.jobs
        self._editor = context.shared(StudyEditor)
        self._run_key: int | None = None
        self._queued = False
        self._jobs.progressed.connect(self._record)
        self._editor.changed.connect(self._start_queued, Qt.ConnectionType.QueuedConnection)
        self._state.opened.connect(self._forget)

    @property
    def active(self) -> bool:
        return self._queued or self._jobs.running(ANALYSIS)

    def start(self) -> None:
        """Run the study as it stands, once any edit that is still being applied has landed."""
        if not self.active and self._state.cohorts:
            self._forget()
            self._queued = True
            self._start_queued()
            self.changed.emit()

    def cancel(self) -> None:
        self._queued = False
        self._jobs.cancel(ANALYSIS)
        self.changed.emit()

    def _start_queued(self) -> None:
        if not self._queued or self._editor.busy:
            return
        self._queued = False
        settings, cohorts = self._state.settings, self._state.cohorts
        if settings is None or self._editor.problem:
            self.changed.emit()
            return

        earlier = [run.result for run in self._state.runs]

        def work(progress: Progress) -> StudyResult:
            with IMPORTING:
                from prognet.project.file import open_other_studies
                from prognet.study.run import run_study
            return run_study(
                settings,
                cohorts=cohorts,
                earlier=earlier,
                others=open_other_studies(settings.analysis.further, progress),
                progress=progress,
                on_result=lambda result: self._jobs.post(progress, partial(self._take, result)),
            )

        self._jobs.start(ANALYSIS, work, done=self._finish, failed=self._refuse, cancelled=self._stop)

    def _take(self, result: StudyResult) -> None:
        if self._run_key is None:
            self._run_key = self._state.add_run(result)
            self.first_result.emit()
        else:
            self._state.update_run(self._run_key, result=result)

    def _finish(self, result: StudyResult) -> None:
        self._take(result)
        self._end()
        self._context.notify("The analysis has finished.")

    def _refuse(self, message: str) -> None:
        self.problem = message
        self._stop()
        self._context.go("analysis")

    def _stop(self) -> None:
        self.stopped = True
        self._end()

    def _end(self) -> None:
        self._state.end_running()
        self.changed.emit()

    def _forget(self) -> None:
        self.stages, self.problem, self.stopped, self._run_key, self._queued = [], "", False, None, False
        self.advanced.emit()

    def _record(self, key: str, update: Update) -> None:
        if key == ANALYSIS and update.label:
            self.stages = [*(stage for stage in self.stages if stage.label != update.label), update]
            self.advanced.emit()
