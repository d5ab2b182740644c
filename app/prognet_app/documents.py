"""New, open and save, for projects, study files and the examples. Nothing unsaved goes without asking."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from prognet import __version__
from prognet.runtime.progress import Progress
from prognet.settings.study_file import StudySettings, write_study
from prognet_app.context import Context
from prognet_app.inputs.editor import StudyEditor
from prognet_app.jobs import IMPORTING, OPENING
from prognet_app.preferences import data_folder, recent_files, set_recent_files
from prognet_app.widgets import dialogs

if TYPE_CHECKING:
    from prognet.cohort.model import Cohort
    from prognet.project.model import Project

PROJECT_SUFFIX, STUDY_SUFFIX = ".prognet", ".toml"
_SAVING = "saving"


class Documents(QObject):
    """A file is read in full before it replaces the open study, so a failure leaves that as it was."""

    recent_changed = Signal()

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._context, self._state, self._jobs = context, context.state, context.jobs
        self._editor = context.shared(StudyEditor)

    def new(self, then: Callable[[], object] | None = None) -> None:
        def begin() -> None:
            self._state.open_study()
            self._context.go("data")
            if then:
                then()

        self.settle_unsaved(begin)

    def choose_and_open(self) -> None:
        filters = f"Prognet projects and study files (*{PROJECT_SUFFIX} *{STUDY_SUFFIX})"
        if path := dialogs.open_file(self._context.window, "Open", filters, purpose="project"):
            self.open(path)

    def open(self, path: Path) -> None:
        if path.suffix.lower() == STUDY_SUFFIX:
            self._open_study(lambda: path, title=path.stem, remember=path)
        else:
            self.open_project(path, lambda project: self._show_project(project, path))

    def open_example(self, *, simulated: bool = False) -> None:
        def write() -> Path:
            with IMPORTING:
                from prognet.datasets.example import write_example
            folder = data_folder() / "examples" / __version__ / ("simulated" if simulated else "breast")
            return write_example(folder, simulated=simulated)

        self._open_study(write, title="Simulated example" if simulated else "Breast cancer example")

    def open_project(self, path: Path, adopt: Callable[[Project], object]) -> None:
        def work(progress: Progress) -> Project:
            with IMPORTING:
                from prognet.project.file import open_project
            return open_project(path, progress)

        def show(project: Project) -> None:
            adopt(project)
            self._context.go("overview" if project.runs else "analysis" if project.cohorts else "data")

        def done(project: Project) -> None:
            self.settle_unsaved(lambda: show(project))

        self._jobs.start(OPENING, work, done=done, label="Opening the project")

    def save(self, then: Callable[[], object] | None = None) -> None:
        if self._state.path:
            self._write(self._state.path, then)
        else:
            self.save_as(then)

    def save_as(self, then: Callable[[], object] | None = None) -> None:
        if path := self._choose_target("Save the project", "Prognet project", PROJECT_SUFFIX):
            self._write(path, then)

    def save_study_file(self) -> None:
        settings = self._state.settings
        if settings and (path := self._choose_target("Save the settings", "Study file", STUDY_SUFFIX)):
            self._jobs.start(
                "saving settings",
                lambda _: write_study(settings, path),
                done=lambda _: self._context.notify(f"Saved the settings as {path.name}."),
            )

    def settle_unsaved(self, then: Callable[[], object]) -> None:
        """Call `then` once there is nothing left to lose; never, if the user cancels or saving fails."""
        answer: str | None = "Don't save"
        if self._state.unsaved:
            question = f'"{self._state.title}" has changes that are not saved. Save them first?'
            answer = dialogs.ask(self._context.window, "Unsaved work", question, ["Save", "Don't save"])
        if answer == "Save":
            self.save(then)
        elif answer:
            then()

    def forget_recent(self) -> None:
        set_recent_files([])
        self.recent_changed.emit()

    def _choose_target(self, title: str, kind: str, suffix: str) -> Path | None:
        name, filters = self._state.title + suffix, f"{kind} (*{suffix})"
        return dialogs.save_file(self._context.window, title, name, filters, purpose="project")

    def _open_study(self, locate: Callable[[], Path], *, title: str, remember: Path | None = None) -> None:
        def work(_: Progress) -> StudySettings:
            path = locate()
            with IMPORTING:
                from prognet.readers.study_file import read_study
            return read_study(path)

        def adopt(settings: StudySettings, cohorts: tuple[Cohort, ...]) -> None:
            self._state.open_study(settings, cohorts, title)
            self._context.go("analysis")
            if remember:
                self._remember(remember)

        def load(settings: StudySettings) -> None:
            self._editor.load_study(settings, lambda *study: self.settle_unsaved(lambda: adopt(*study)))

        self._jobs.start(OPENING, work, done=load, label=f"Opening {title}")

    def _show_project(self, project: Project, path: Path) -> None:
        self._state.open(project, path)
        self._remember(path)

    def _write(self, path: Path, then: Callable[[], object] | None) -> None:
        project, revision = self._state.project, self._state.revision

        def done(_: None) -> None:
            self._state.mark_saved(path, revision)
            self._remember(path)
            self._context.notify(f"Saved {path.name}. It holds patient data, so store it securely.")
            if then:
                self.settle_unsaved(then)

        self._jobs.start(
            _SAVING, lambda progress: write_project(project, path, progress), done=done, label="Saving"
        )

    def _remember(self, path: Path) -> None:
        set_recent_files([path.resolve(), *recent_files()])
        self.recent_changed.emit()


def write_project(project: Project, path: Path, progress: Progress) -> None:
    with IMPORTING:
        from prognet.project.file import save_project
    save_project(project, path, progress)
