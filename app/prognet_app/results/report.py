"""Choosing the report's figures, previewing it, and saving it with the figures and tables."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QTreeWidget, QTreeWidgetItem

from prognet.analyses.catalogue import study_figures, study_tables
from prognet.analyses.exhibits import Entry
from prognet.project.model import Run
from prognet.report.outputs import write_outputs
from prognet.report.pdf import write_report
from prognet.report.workbook import write_workbook
from prognet.runtime.progress import Progress
from prognet_app.context import Context
from prognet_app.results.base import RunPage
from prognet_app.results.exporting import save_as
from prognet_app.results.loading import Loader
from prognet_app.results.panel import ChartPanel
from prognet_app.results.report_preview import ReportPreview
from prognet_app.results.splitters import split, tabbed
from prognet_app.widgets import dialogs
from prognet_app.widgets.controls import button
from prognet_app.widgets.text import tooltip

_CHECKED, _UNCHECKED = Qt.CheckState.Checked, Qt.CheckState.Unchecked
_FOLDER_JOB = "save everything"


class ReportPage(RunPage):
    def __init__(self, context: Context) -> None:
        super().__init__(context, "Report", "Tick the figures to include.")
        self._entries: list[tuple[QTreeWidgetItem, Entry]] = []
        self._left_out: set[tuple[str, str]] = set()
        self._loader = Loader(self.jobs)
        self._listed: Run | None = None
        self.list = QTreeWidget()
        self.list.setHeaderHidden(True)
        self.list.setAccessibleName("Figures in the report")
        self.preview, self.figure = ReportPreview(context), ChartPanel(context, framed=False)
        card, self.tabs = tabbed("Preview", {"Pages": self.preview, "One figure": self.figure})
        self.buttons = [
            button(
                "Save tables…", self._save_tables, tip="Every table in one workbook. It lists the patients."
            ),
            button(
                "Save everything…", self._save_all, tip="The report, figures, tables, signature and project."
            ),
            button("Save report…", self._save_report, role="primary", tip="A PDF that names no patient."),
        ]
        for each in self.buttons:
            self.actions_row.addWidget(each)
        self.body.addWidget(split((self.list, 30), (card, 70)), 1)
        self.list.itemChanged.connect(self._take_tick)
        self.list.itemSelectionChanged.connect(self._show_figure)
        self.tabs.currentChanged.connect(self.request_refresh)

    @property
    def figures(self) -> tuple[str, ...]:
        """The keys of the ticked figures."""
        return tuple(entry.key for item, entry in self._entries if item.checkState(0) == _CHECKED)

    def show_run(self, run: Run) -> None:
        find = partial(study_figures, run.result, own=run.own_subnetworks, layouts=run.layouts)
        self._loader.load((run,), find, partial(self._list_entries, run))
        ready = self._listed is run and not self.state.running
        for each in self.buttons:
            each.setEnabled(ready)
        if self.state.running:
            self.preview.say("The report can be written once the run has finished.")
        elif ready and self.tabs.currentWidget() is self.preview:
            self.preview.show_report(run, self.figures)

    def _list_entries(self, run: Run, entries: tuple[Entry, ...]) -> None:
        self._entries, self._listed = [], run
        self.list.clear()
        sections: dict[str, QTreeWidgetItem] = {}
        for entry in entries:
            if entry.section not in sections:
                section = sections[entry.section] = QTreeWidgetItem([entry.section])
                section.setSizeHint(0, QSize(0, self.fontMetrics().height() + 14))
                section.setFlags(section.flags() | Qt.ItemFlag.ItemIsAutoTristate)
            item = QTreeWidgetItem(sections[entry.section], [entry.title])
            item.setSizeHint(0, QSize(0, self.fontMetrics().height() + 8))
            item.setToolTip(0, tooltip(entry.title))
            item.setCheckState(0, _UNCHECKED if (entry.section, entry.title) in self._left_out else _CHECKED)
            self._entries.append((item, entry))
        self.list.addTopLevelItems(list(sections.values()))
        self.list.expandAll()
        self._show_figure()
        self.request_refresh()

    def _take_tick(self) -> None:
        self._left_out = {
            (e.section, e.title) for item, e in self._entries if item.checkState(0) == _UNCHECKED
        }
        self.request_refresh()

    def _show_figure(self) -> None:
        if entry := next((entry for item, entry in self._entries if item.isSelected()), None):
            self.figure.load((entry,), entry.build)
            self.tabs.setCurrentWidget(self.figure)
        else:
            self.figure.say("Click a figure in the list to see it and export it.")

    def _save_report(self) -> None:
        if run := self._listed:
            write = partial(write_report, run, figures=self.figures)
            name = f"{self.state.title} report"
            save_as(
                self.context,
                "Save the report",
                name,
                "PDF (*.pdf)",
                lambda path, progress: write(path, progress=progress),
            )

    def _save_tables(self) -> None:
        if run := self._listed:

            def write(path: Path, progress: Progress) -> None:
                write_workbook(study_tables(run.result, run.own_subnetworks), path, progress)

            save_as(
                self.context,
                "Save the tables",
                f"{self.state.title} tables",
                "Excel workbook (*.xlsx)",
                write,
            )

    def _save_all(self) -> None:
        run, project, figures = self._listed, self.state.project, self.figures
        if run and (
            folder := dialogs.open_folder(self, "Choose a folder for the results", purpose="exports")
        ):

            def write(progress: Progress) -> None:
                write_outputs(run, folder, report=True, project=project, progress=progress, figures=figures)

            self.messages.remove("refused")
            self.jobs.start(
                _FOLDER_JOB,
                write,
                done=lambda _: self.context.notify(f"Saved everything in {folder}"),
                failed=lambda text: self.messages.post("refused", text, closable=True),
                label="Saving everything",
            )
