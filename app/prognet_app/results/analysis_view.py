"""One of the further analyses: what it is, its settings, a button that runs it, and what it found."""

from functools import partial

from PySide6.QtWidgets import QWidget

from prognet.analyses.analysis import analyses
from prognet.analyses.catalogue import further_figures, further_tables
from prognet.analyses.running import run_further, with_options
from prognet.project.file import open_other_studies
from prognet.results.model import StudyResult
from prognet.runtime.progress import Progress
from prognet_app.context import Context
from prognet_app.results.further_settings import FurtherForm
from prognet_app.results.gallery import Exhibit, Gallery
from prognet_app.results.run_additions import Extender
from prognet_app.widgets.controls import button
from prognet_app.widgets.layout import column, row
from prognet_app.widgets.messages import Messages
from prognet_app.widgets.text import label


class AnalysisView(QWidget):
    """It stays empty until it is first given a result, as most of them are never opened."""

    def __init__(self, context: Context, name: str) -> None:
        super().__init__()
        self.name, self._analysis = name, analyses()[name]
        self._has_options = bool(self._analysis.options.model_fields)
        self._context, self._extender = context, context.shared(Extender)
        self._run_key: int | None = None

    def show_result(self, result: StudyResult) -> None:
        if self._run_key is None:
            self._build()
        if self._run_key != self._context.state.run_key:
            self._run_key = self._context.state.run_key
            self.form.edits.clear()
            self.messages.clear()
        done, active = self.name in result.further, self._extender.task == self._analysis.title
        blocked = (
            self._analysis.obstacle(with_options(result, self.form.options_for(result).model_dump()))
            or self._extender.obstacle
        )
        editing = self._has_options and (self.settings_button.isChecked() or not done)
        self.form.setVisible(editing)
        if editing:
            self.form.show_result(result)
        self.settings_button.setVisible(done and self._has_options)
        self.run_button.setVisible(editing or not (done and self._has_options))
        self.run_button.setText("Run again" if done else "Run this analysis")
        self.run_button.setAccessibleName(self.run_button.text())
        self.run_button.setEnabled(not blocked)
        slow = " It can take some minutes." if self._analysis.slow else ""
        waiting = blocked or result.left_out.get(self.name) or f"This analysis has not been run yet.{slow}"
        self.gallery.load(
            (result,) if done else (active, waiting),
            partial(_exhibits, result, self.name),
            "Running…" if active else waiting,
        )

    def _build(self) -> None:
        analysis = self._analysis
        self.form = FurtherForm(analysis, self._refresh)
        self.messages, self.gallery = Messages(), Gallery(self._context, framed=False)
        self.run_button = button("Run this analysis", self._run, role="primary")
        self.settings_button = button("Settings", self._refresh, role="quiet", icon="mdi6.tune")
        self.settings_button.setCheckable(True)
        about = label(
            analysis.description + f" As in {analysis.paper}." * bool(analysis.paper), "muted", wrap=True
        )
        top = row(about, self.settings_button, self.run_button)
        top.setStretch(0, 1)
        layout = column(top, self.form, self.messages, self.gallery, spacing=6)
        layout.setStretch(3, 1)
        layout.setContentsMargins(0, 6, 0, 0)
        self.setLayout(layout)

    def _refresh(self) -> None:
        if result := self._context.state.result:
            self.show_result(result)

    def _run(self) -> None:
        self.run_button.setFocus()  # a value that is still being typed takes effect
        if (result := self._context.state.result) is None:
            return
        analysis, options = self._analysis, self.form.options_for(result).model_dump()

        def extend(result: StudyResult, progress: Progress) -> StudyResult:
            result = with_options(result, options)
            further = result.settings.analysis.further
            others = open_other_studies(further, progress) if analysis.takes_projects else ()
            return run_further(result, analysis.name, progress, others=others)

        self.messages.clear()
        self.settings_button.setChecked(False)
        self._extender.start(self._analysis.title, extend, failed=partial(self.messages.post, "refused"))


def _exhibits(result: StudyResult, name: str) -> list[Exhibit]:
    figures = [Exhibit(entry.title, entry.build) for entry in further_figures(result, name)]
    tables = further_tables(result, name)
    return figures + [Exhibit(f"Table: {table.title}", table.frame, table.description) for table in tables]
