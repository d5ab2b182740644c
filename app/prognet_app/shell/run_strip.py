"""The strip above the results: which run they are of, and whether it is finished and up to date."""

from PySide6.QtWidgets import QFrame, QMenu

from prognet_app.context import Context
from prognet_app.running import AnalysisRunner
from prognet_app.shell.standing import look
from prognet_app.theme import set_icon
from prognet_app.widgets import dialogs
from prognet_app.widgets.controls import Choice, button
from prognet_app.widgets.layout import row
from prognet_app.widgets.progress import ProgressLine
from prognet_app.widgets.text import ElidedLabel, icon_label


class RunStrip(QFrame):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self.setProperty("role", "strip")
        self._context, self._state, self._runner = context, context.state, context.shared(AnalysisRunner)
        self._page = ""
        self.chooser = Choice("Run", on_change=self._state.choose_run).narrow(9)
        self.status = ElidedLabel()
        self._mark = icon_label("mdi6.information", size=16)
        self._more = button("", self._show_menu, role="quiet", icon="mdi6.dots-horizontal", tip="This run")
        self._again = button("Run again", self._run_again, role="quiet")
        self._overview = button("See why", lambda: context.go("overview"), role="quiet")
        self.line = ProgressLine(self._runner.cancel)
        self.menu = QMenu(self)
        self.menu.addAction("Rename this run…", self._rename)
        self._restore = self.menu.addAction("Go back to this run's settings", self._restore_settings)
        self._delete = self.menu.addAction("Delete this run…", self._remove)
        items = (self.chooser, self._more, self._mark, self.status, self._again, self._overview)
        layout = row(*items, None, self.line, spacing=6)
        layout.setContentsMargins(20, 4, 12, 4)
        self.setLayout(layout)
        self._state.changed.connect(self._refresh)
        self._runner.changed.connect(self._refresh)
        self._runner.advanced.connect(self._show_progress)
        self.hide()

    def show_for(self, page: str) -> None:
        self._page = page
        self._refresh()

    def _refresh(self) -> None:
        state, result, active = self._state, self._state.result, self._runner.active
        self.setVisible(result is not None and self._page not in ("start", "data", "cohort", "analysis"))
        if result is None:
            return
        runs = state.runs_by_key
        self.chooser.set_options({run.name: key for key, run in runs.items()}, state.run_key)
        text, icon, colour = self._status(result.verdict.standing if result.verdict else "", result.finished)
        self.status.setText(text)
        set_icon(self._mark, icon, colour, size=16)
        self._again.setVisible((state.stale or not result.finished) and not active and bool(state.cohorts))
        self._overview.setVisible(bool(result.verdict) and not state.stale and self._page != "overview")
        self._restore.setEnabled(state.stale)
        self._delete.setEnabled(not state.running)
        self.line.setVisible(active)
        self._show_progress()

    def _status(self, standing: str, finished: bool) -> tuple[str, str, str]:
        if self._state.stale:
            return "Out of date: the data or settings have changed since this run.", "mdi6.alert", "warning"
        if not finished and not self._state.running:
            return "This run was stopped before it finished.", "mdi6.alert", "warning"
        if not standing:
            return "First results. The verdict is still to come.", "mdi6.progress-clock", "accent"
        _, icon, colour = look(standing)
        return f"Verdict: {standing}.", icon, colour

    def _show_progress(self) -> None:
        self.line.show_update("Starting", next(reversed(self._runner.stages), None))

    def _show_menu(self) -> None:
        self.menu.popup(self._more.mapToGlobal(self._more.rect().bottomLeft()))

    def _run_again(self) -> None:
        self._context.go("analysis")
        self._runner.start()

    def _rename(self) -> None:
        key, runs = self._state.run_key, self._state.runs_by_key
        name = dialogs.ask_text(self, "Rename this run", "Name", runs[key].name)
        if name in {run.name for other, run in runs.items() if other != key}:
            self._context.jobs.refused.emit(f'Another run is named "{name}". Choose a different name.')
        elif name:
            self._state.update_run(key, name=name)

    def _restore_settings(self) -> None:
        if result := self._state.result:
            self._state.set_study(result.settings.cohort, result.settings.analysis, result.cohorts)

    def _remove(self) -> None:
        key = self._state.run_key
        question = f'Delete "{self._state.runs_by_key[key].name}" and its results from this project?'
        if dialogs.ask(self, "Delete this run", question, ["Delete"]):
            self._state.remove_run(key)
