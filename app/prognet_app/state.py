"""The open project, with no widgets. It is read and changed on the GUI thread only."""

from __future__ import annotations

import itertools
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QObject, Signal

from prognet.settings.analysis import AnalysisSettings
from prognet.settings.study_file import StudySettings

if TYPE_CHECKING:  # these load the statistics, which the window does not wait for
    from prognet.cohort.model import Cohort
    from prognet.project.model import Project, Run
    from prognet.results.model import StudyResult
    from prognet.settings.cohort import CohortSettings

UNTITLED = "Untitled study"


class AppState(QObject):
    """`cohorts` are always those that `cohort_settings` and `analysis` give: they only change together.

    `revision` counts the edits, so that a save that took a while knows whether it is still current.
    """

    changed = Signal()
    run_changed = Signal()
    opened = Signal()

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.cohort_settings: tuple[CohortSettings, ...] = ()
        self.analysis = AnalysisSettings()
        self.cohorts: tuple[Cohort, ...] = ()
        self.path: Path | None = None
        self.title = UNTITLED
        self.run_key = 0
        self.revision = 0
        self._saved_revision = 0
        self._running_key: int | None = None
        self._runs: dict[int, Run] = {}
        self._keys = itertools.count(1)

    @property
    def settings(self) -> StudySettings | None:
        if not self.cohort_settings:
            return None
        return StudySettings(cohort=self.cohort_settings, analysis=self.analysis)

    @property
    def project(self) -> Project:
        from prognet.project.model import Project

        return Project(self.settings, self.cohorts, self.runs)

    @property
    def runs(self) -> tuple[Run, ...]:
        return tuple(self._runs.values())

    @property
    def runs_by_key(self) -> dict[int, Run]:
        return dict(self._runs)

    @property
    def run(self) -> Run | None:
        return self._runs.get(self.run_key)

    @property
    def result(self) -> StudyResult | None:
        return self.run.result if self.run else None

    @property
    def running(self) -> bool:
        """Whether the current run is still being computed."""
        return self.run_key == self._running_key

    @property
    def stale(self) -> bool:
        """Whether the settings or the files' contents have changed since the current run."""
        return self.result is not None and not self._gave(self.result)

    @property
    def unsaved(self) -> bool:
        return self.revision != self._saved_revision and bool(self.cohorts or self._runs)

    def open(
        self, project: Project, path: Path | None = None, *, title: str = "", unsaved: bool = False
    ) -> None:
        self._replace(project.settings, project.cohorts, project.runs, path, title, unsaved)

    def open_study(
        self, settings: StudySettings | None = None, cohorts: tuple[Cohort, ...] = (), title: str = ""
    ) -> None:
        """Start a project with no runs; by default an empty one."""
        self._replace(settings, cohorts, (), None, title, False)

    def _replace(
        self,
        settings: StudySettings | None,
        cohorts: tuple[Cohort, ...],
        runs: tuple[Run, ...],
        path: Path | None,
        title: str,
        unsaved: bool,
    ) -> None:
        self.cohort_settings = settings.cohort if settings else ()
        self.analysis = settings.analysis if settings else AnalysisSettings()
        self.cohorts = cohorts
        self._runs = {next(self._keys): run for run in runs}
        self.run_key = max(self._runs, default=0)
        self._running_key = None
        self.path, self.title = path, title or (path.stem if path else UNTITLED)
        self.revision += 1
        self._saved_revision = self.revision - unsaved
        self.opened.emit()
        self._announce_run()

    def mark_saved(self, path: Path, revision: int) -> None:
        self.path, self.title, self._saved_revision = path, path.stem, revision
        self.changed.emit()

    def set_study(
        self, settings: tuple[CohortSettings, ...], analysis: AnalysisSettings, cohorts: tuple[Cohort, ...]
    ) -> None:
        self.cohort_settings, self.analysis, self.cohorts = settings, analysis, cohorts
        self.revision += 1
        self.changed.emit()

    def add_run(self, result: StudyResult) -> int:
        """Make the first result of a running analysis the current run, and return its key."""
        from prognet.project.model import Run

        names = {run.name for run in self.runs}
        numbered = (f"Run {number}" for number in itertools.count(len(names) + 1))
        self.run_key = self._running_key = next(self._keys)
        self._runs[self.run_key] = Run(next(name for name in numbered if name not in names), result)
        self.revision += 1
        self._announce_run()
        return self.run_key

    def end_running(self) -> None:
        self._running_key = None
        self._announce_run()

    def update_run(self, run_key: int, **fields: Any) -> None:
        """Replace fields of a run. Cohorts that its result has gained join the study too."""
        if (earlier := self._runs.get(run_key)) is None:
            return
        run = self._runs[run_key] = replace(earlier, **fields)
        if run.result.settings != earlier.result.settings:
            self._follow(earlier.result, run.result)
        self.revision += 1
        self._announce_run()

    def choose_run(self, run_key: int) -> None:
        self.run_key = run_key
        self._announce_run()

    def remove_run(self, run_key: int) -> None:
        del self._runs[run_key]
        if self.run_key == run_key:
            self.run_key = max(self._runs, default=0)
        self.revision += 1
        self._announce_run()

    def _gave(self, result: StudyResult) -> bool:
        then = (_recipes(result.settings.cohort), result.settings.analysis, _hashes(result.cohorts))
        return then == (_recipes(self.cohort_settings), self.analysis.resolved(), _hashes(self.cohorts))

    def _follow(self, earlier: StudyResult, later: StudyResult) -> None:
        if self._gave(earlier):
            self.cohort_settings += later.settings.cohort[len(self.cohort_settings) :]
            self.analysis = later.settings.analysis.model_copy(update={"learner": self.analysis.learner})
            self.cohorts = later.cohorts
        elif self.cohorts and self.analysis.keep_ids == later.settings.analysis.keep_ids:
            known = {cohort.name for cohort in (*earlier.cohorts, *self.cohorts)}
            self.cohort_settings += tuple(each for each in later.settings.cohort if each.name not in known)
            self.cohorts += tuple(each for each in later.cohorts if each.name not in known)

    def _announce_run(self) -> None:
        self.run_changed.emit()
        self.changed.emit()


def _recipes(settings: tuple[CohortSettings, ...]) -> list[CohortSettings]:
    """Files that were only moved give the same result, and their hashes tell whether that is all."""
    return [each.relocated(lambda path: Path(path.name)) for each in settings]


def _hashes(cohorts: tuple[Cohort, ...]) -> dict[str, list[str]]:
    return {cohort.name: sorted(cohort.input_hashes.values()) for cohort in cohorts}
