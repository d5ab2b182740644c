"""The Data page in a dialog, for one more cohort to validate in."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from prognet.settings.analysis import AnalysisSettings
from prognet_app.context import Context
from prognet_app.inputs.draft import Draft
from prognet_app.inputs.importer import Importer
from prognet_app.pages.data import DataPage
from prognet_app.widgets.controls import button
from prognet_app.widgets.dialogs import Dialog
from prognet_app.widgets.dropping import DropTarget
from prognet_app.widgets.layout import column, row


class AddCohortDialog(Dialog):
    """`added` carries the `CohortSettings` and the loaded `Cohort`. The open study is left alone."""

    added = Signal(object, object)

    def __init__(self, context: Context, parent: QWidget, paths: Sequence[Path] = ()) -> None:
        super().__init__(parent, "Add a validation cohort")
        state = context.state
        study = state.result.settings if state.result else state.settings
        analysis = study.analysis if study else AnalysisSettings()
        cohorts = {each.name: each for each in (*state.cohort_settings, *(study.cohort if study else ()))}
        self._own = Context(self, context.jobs)
        self._own.state.analysis = analysis
        self._own.shared(Importer).joining = Draft(tuple(cohorts.values()), analysis)
        self.page = DataPage(self._own, "Validation cohort")
        self.page.next_button.hide()
        self.add_button = button("Add this cohort", self._add, role="primary")
        buttons = row(None, button("Cancel", self.reject), self.add_button)
        buttons.setContentsMargins(20, 0, 20, 14)
        self.setLayout(column(self.page, buttons, spacing=0))
        self.resize(min(1120, parent.window().width() - 40), min(760, parent.window().height() - 40))
        DropTarget(self, self.page.accept_files)
        for signal in (self.page.editor.changed, self.page.importer.changed, self.page.importer.arrived):
            signal.connect(self._enable)
        self.finished.connect(self.page.importer.cancel)
        self._enable()
        self.page.accept_files(paths)

    def _enable(self) -> None:
        self.add_button.setEnabled(self.page.ready)

    def _add(self) -> None:
        self.add_button.setFocus()  # a name that is still being typed takes effect
        (settings,), (cohort,) = self.page.editor.draft.cohorts, self._own.state.cohorts
        self.accept()
        self.added.emit(settings, replace(cohort, name=settings.name))
