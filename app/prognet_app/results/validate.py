"""Checking a signature in other cohorts, saving it, and scoring new patients with it."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QMenu, QStackedWidget

from prognet.figures.glossary import explain
from prognet.signature.file import write_signature
from prognet_app.context import Context
from prognet_app.inputs.add_cohort import AddCohortDialog
from prognet_app.pages.base import Page
from prognet_app.results.exporting import save_as
from prognet_app.results.scoring import ScoringDialog
from prognet_app.results.validation_results import ValidationResults
from prognet_app.results.validation_state import Subject, Validator
from prognet_app.widgets import dialogs
from prognet_app.widgets.controls import button
from prognet_app.widgets.layout import EmptyState
from prognet_app.widgets.text import label, literal

_SIGNATURES = "Signatures (*.json)"
_NO_SIGNATURE = (
    "There is no signature to check",
    "Run an analysis that finds subnetworks, or open a signature that you or a colleague saved.",
)
_NO_COHORT = (
    "Check the signature in other patients",
    "The strongest evidence comes from a cohort that had no part in the analysis. Drop its survival table "
    "and omics files here. It may be from another platform, and may lack some genes or layers.",
)
_TRAINING_KNOWN = "Patients that it was trained on are left out."
_TRAINING_UNKNOWN = (
    "Do not use patients that it was trained on: they make it look too good, and its file does not say who "
    "they are."
)


class ValidatePage(Page):
    def __init__(self, context: Context) -> None:
        super().__init__(context, "Validate")
        self.validator = validator = context.shared(Validator)
        self._noticed: str | None = None
        self.open_button = button(
            "Open a signature…", self._open, tip="Check a signature that was saved earlier."
        )
        self.save_button = button(
            "Save signature…", self._save, tip="The formula alone, with no patient’s data."
        )
        self.score_button = button(
            "Score new patients…", self._score, tip="Their outcomes need not be known."
        )
        self.add_button = button("Add a cohort…", self._add, role="primary")
        self.known_button = button(
            "Use a cohort of this study", tip="Only one that the signature was not trained on."
        )
        self._known_menu = QMenu(self.known_button)
        self._known_menu.aboutToShow.connect(self._list_known)
        self.known_button.setMenu(self._known_menu)
        for each in (
            self.open_button,
            self.save_button,
            self.score_button,
            self.known_button,
            self.add_button,
        ):
            self.actions_row.addWidget(each)
        self.empty = EmptyState("mdi6.shield-check-outline", "", "")
        self.results = ValidationResults(context, validator)
        self._stack = QStackedWidget()
        self._stack.addWidget(self.empty)
        self._stack.addWidget(self.results)
        self.replication = label(wrap=True, tip=explain("replication"))
        self.body.addWidget(self.replication)
        self.body.addWidget(self._stack, 1)
        validator.changed.connect(self.request_refresh)
        validator.refused.connect(lambda text: self.messages.post("refused", text, closable=True))

    def refresh(self) -> None:
        subject, saved, obstacle = self.validator.subject, self.validator.saved, self.validator.obstacle
        self.subtitle.setText(_describe(subject) if subject else "")
        self._show_notice(saved)
        verdict = result.verdict if (result := self.state.result) and subject and not saved else None
        self.replication.setText(verdict.replication_sentence if verdict else "")
        self.replication.setVisible(bool(self.replication.text()))
        self.add_button.setEnabled(not obstacle)
        self.known_button.setVisible(bool(self.validator.unchecked_cohorts))
        self.known_button.setEnabled(not obstacle)
        self.save_button.setVisible(saved is None)
        for each in (self.save_button, self.score_button):
            each.setEnabled(not obstacle)
        if subject and subject.validations:
            self.results.show_subject(subject, idle=not obstacle)
            self._stack.setCurrentWidget(self.results)
        else:
            title, text = _NO_COHORT if subject else _NO_SIGNATURE
            self.empty.title.setText(title)
            self.empty.text.setText(obstacle if subject and obstacle else text)
            self._stack.setCurrentWidget(self.empty)

    def accept_files(self, paths: Sequence[Path]) -> bool:
        self.messages.remove("refused")
        if len(paths) == 1 and paths[0].suffix.lower() == ".json":
            self.validator.open_saved(paths[0])
        elif obstacle := self.validator.obstacle:
            self.validator.refused.emit(obstacle)
        else:
            self._add(paths)
        return True

    def _show_notice(self, saved: Subject | None) -> None:
        if (name := saved.name if saved else None) == self._noticed:
            return
        self._noticed = name
        self.messages.remove("saved")
        if saved:
            own = _TRAINING_KNOWN if self.validator.saved_training else _TRAINING_UNKNOWN
            text = (
                f"You are checking a saved signature (verdict: {saved.signature.verdict}). {own} "
                "The project does not keep these results: export them."
            )
            self.messages.post(
                "saved", text, "info", action=("Close this signature", self.validator.close_saved)
            )

    def _add(self, paths: Sequence[Path] = ()) -> None:
        self.messages.remove("refused")
        dialog = AddCohortDialog(self.context, self, paths)
        dialog.added.connect(self.validator.add_cohort)
        dialog.open()

    def _list_known(self) -> None:
        self._known_menu.clear()
        for cohort in self.validator.unchecked_cohorts:
            self._known_menu.addAction(literal(cohort.name), partial(self.validator.check_saved_in, cohort))

    def _open(self) -> None:
        if path := dialogs.open_file(self, "Open a signature", _SIGNATURES, purpose="signatures"):
            self.messages.remove("refused")
            self.validator.open_saved(path)

    def _save(self) -> None:
        if subject := self.validator.subject:
            signature = subject.signature
            save_as(
                self.context,
                "Save the signature",
                "signature",
                _SIGNATURES,
                lambda path, _: write_signature(signature, path),
            )

    def _score(self) -> None:
        if subject := self.validator.subject:
            ScoringDialog(self.context, self, subject.signature).open()


def _describe(subject: Subject) -> str:
    signature = subject.signature
    return f"{subject.name}: {signature.makeup}, for {signature.endpoint}"
