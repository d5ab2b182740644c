"""What the Data and Cohort pages share: one cohort at a time, and a change that may be stuck."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QTabBar

from prognet.cohort.files import CohortFiles
from prognet.cohort.model import Cohort
from prognet.cohort.questions import Question
from prognet.readers.cells import some
from prognet.readers.files import file_on_disk
from prognet.settings.cohort import CohortSettings
from prognet.settings.study_file import StudySettings
from prognet_app.context import Context
from prognet_app.inputs.draft import Draft
from prognet_app.inputs.editor import StudyEditor
from prognet_app.inputs.loader import missing_files
from prognet_app.inputs.question import question_card
from prognet_app.pages.base import Page
from prognet_app.widgets import dialogs
from prognet_app.widgets.layout import clear, column
from prognet_app.widgets.messages import Messages
from prognet_app.widgets.text import literal

_LONGEST_TAB = 32


class EditingPage(Page):
    """Subclasses place `tabs` and `question_area`, and call `refresh` here before their own work."""

    def __init__(self, context: Context, title: str, subtitle: str) -> None:
        super().__init__(context, title, subtitle)
        self.editor = context.shared(StudyEditor)
        self.position = 0
        self.tabs = QTabBar(expanding=False, drawBase=False)
        self.tabs.setAccessibleName("Cohorts")
        self.tabs.currentChanged.connect(self.turn_to)
        self.question_area = column()
        self._question: Question | None = None
        self._problem = ""
        self.editor.changed.connect(self.request_refresh)
        self.refresh_on_return()
        self.state.opened.connect(self._turn_to_first)

    @property
    def settings(self) -> CohortSettings | None:
        cohorts = self.editor.draft.cohorts
        return cohorts[self.position] if self.position < len(cohorts) else None

    @property
    def files(self) -> CohortFiles | None:
        return self.editor.files(self.settings) if self.settings else None

    @property
    def cohort(self) -> Cohort | None:
        """As last loaded, so without any pending change."""
        name = self.settings.name if self.settings else None
        return next((cohort for cohort in self.state.cohorts if cohort.name == name), None)

    def edit(self, **changes: Any) -> None:
        self.editor.edit_cohort(self.position, **changes)

    def turn_to(self, position: int) -> None:
        self.position = max(position, 0)
        self.request_refresh()

    def tab_titles(self) -> list[str]:
        return [f"{each.name[:_LONGEST_TAB]} · {each.role}" for each in self.editor.draft.cohorts]

    def refresh(self) -> None:
        if self.editor.problem and self.editor.problem != self._problem:
            self.position = self.editor.stuck_at
        self._problem = self.editor.problem
        self._show_tabs()
        self._show_problem()
        self._show_state_of_files()
        warn_of_changed_files(self.messages, self.editor)

    def _turn_to_first(self) -> None:
        self.turn_to(0)

    def _show_tabs(self) -> None:
        titles = [literal(title) for title in self.tab_titles()]
        self.position = min(self.position, max(len(titles) - 1, 0))
        with QSignalBlocker(self.tabs):
            if titles != [self.tabs.tabText(index) for index in range(self.tabs.count())]:
                while self.tabs.count():
                    self.tabs.removeTab(0)
                for title in titles:
                    self.tabs.addTab(title)
            self.tabs.setCurrentIndex(self.position)
        self.tabs.setVisible(len(titles) > 1)

    def _show_problem(self) -> None:
        editor = self.editor
        if editor.question is not self._question:
            self._question = editor.question
            clear(self.question_area)
            if editor.question:
                self.question_area.addWidget(question_card(editor.question, editor.answer))
        undo: tuple[str, Callable[[], object]] | None = None
        if self.state.cohorts:
            undo = ("Undo this change", editor.discard)
        if editor.question and undo:
            self.messages.post("stuck", "Your change waits for the answer below.", "info", action=undo)
        elif editor.problem and not editor.question:
            self.messages.post("stuck", editor.problem, action=undo)
        else:
            self.messages.remove("stuck")

    def _show_state_of_files(self) -> None:
        settings, files, cohort = self.settings, self.files, self.cohort
        self.messages.remove("files")
        if settings is None or cohort is None or self.editor.pending:
            return
        if not files and (missing := missing_files(settings)):
            text = (
                f"{some([path.name for path in missing])} cannot be found. The project holds the cohort, "
                "so you can explore it and run it again; to change its patients you need the files."
            )
            self.messages.post("files", text, "info", action=("Find the files…", self._locate))
        else:
            self.editor.look_at(settings)

    def _locate(self) -> None:
        folder = dialogs.open_folder(self, "Choose the folder that holds the files", purpose="data")
        if folder is None:
            return

        def found(path: Path) -> Path:
            tails = (folder.joinpath(*path.parts[start:]) for start in range(1, len(path.parts)))
            return path if _exists(path) else next(filter(_exists, tails), path)

        draft = self.editor.draft
        moved = StudySettings(cohort=draft.cohorts, analysis=draft.analysis).relocated(found)
        if moved.cohort == draft.cohorts:
            self.messages.post(
                "files", f"None of the files is in {folder}.", action=("Try another…", self._locate)
            )
        else:
            self.editor.propose(Draft(moved.cohort, moved.analysis))


def warn_of_changed_files(messages: Messages, editor: StudyEditor) -> None:
    messages.remove("changed")
    if editor.files_changed:
        text = "A file has changed since it was read. The study still holds the earlier data."
        messages.post("changed", text, "warning", action=("Read it again", editor.read_again))


def _exists(path: Path) -> bool:
    return file_on_disk(path).exists()
