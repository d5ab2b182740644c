"""The gene panel: its genes and stand-ins, its accuracy at each size, and the choice of a size."""

from functools import partial

from PySide6.QtWidgets import QStackedWidget

from prognet.analyses.main import panel as panel_subject
from prognet.project.model import Run
from prognet.results.model import StudyResult
from prognet.settings.analysis import PanelSize
from prognet.study.panel_size import with_panel_size
from prognet.wording import count_text
from prognet_app.context import Context
from prognet_app.results.base import RunPage
from prognet_app.results.gallery import Exhibit, Gallery
from prognet_app.results.result_table import ResultTable
from prognet_app.results.run_additions import Extender
from prognet_app.results.splitters import split
from prognet_app.widgets.controls import Choice, button
from prognet_app.widgets.layout import Card, EmptyState, holder, row
from prognet_app.widgets.text import label, tooltip

_TASK = "Resizing the panel"


class PanelPage(RunPage):
    def __init__(self, context: Context) -> None:
        super().__init__(context, "Panel")
        self._extender = context.shared(Extender)
        self.size_choice = Choice("Panel size", on_change=self._resize)
        self._actions = holder(
            row(
                label("Size"),
                self.size_choice,
                button("Validate or use it", lambda: context.go("validate"), role="primary"),
            )
        )
        self.table = ResultTable(context, "Genes of the panel", searchable=True)
        self.table.view.activated.connect(lambda index: self._open_gene(self.table.model.rows[index.row()]))
        self.gallery, genes = Gallery(context), Card()
        genes.body.addWidget(self.table)
        change = button("Change the analysis", lambda: context.go("analysis"), role="primary")
        self.empty = EmptyState("mdi6.format-list-checks", "This run has no gene panel", "", change)
        self._stack = QStackedWidget()
        self._stack.addWidget(split((genes, 3), (self.gallery, 2)))
        self._stack.addWidget(self.empty)
        self.actions_row.addWidget(self._actions)
        self.body.addWidget(self._stack, 1)

    def show_run(self, run: Run) -> None:
        result, panel = run.result, run.result.panel
        present = bool(panel and panel.genes)
        self._stack.setCurrentIndex(0 if present else 1)
        self._actions.setVisible(present)
        self.subtitle.setText(_contents(result) if present else "")
        if not (note := panel_subject.size_note(result)):
            self.messages.remove("chosen size")
        elif note != self.messages.texts.get("chosen size"):
            self.messages.post("chosen size", note, level="info")
        if not (panel and present):
            self.empty.text.setText(_why_none(result))
            return
        if self._extender.task != _TASK:
            sizes = {panel_subject.size_label(one): one.size for one in panel.sizes}
            self.size_choice.set_options(
                sizes or {count_text(len(panel.genes), "gene"): None}, result.settings.analysis.panel_genes
            )
        self.size_choice.setEnabled(not self._extender.obstacle)
        self.size_choice.setToolTip(
            tooltip(self._extender.obstacle or "The report records a change of size.")
        )
        self.table.loader.load((panel,), partial(panel_subject.shown_genes, panel), self.table.show_frame)
        self.gallery.load(
            (panel,), lambda: [Exhibit(one.title, one.build) for one in panel_subject.figures(result)]
        )

    def _resize(self, size: PanelSize) -> None:
        self.messages.remove("refused")
        self._extender.start(
            _TASK,
            lambda result, progress: with_panel_size(result, size, progress),
            failed=partial(self.messages.post, "refused"),
        )

    def _open_gene(self, at: int) -> None:
        gene = self.table.frame["gene"].iloc[at]
        self.selection.pick(gene=gene, genes=(gene,), group=None)
        self.context.go("genes")


def _contents(result: StudyResult) -> str:
    references = sum(len(layer.reference) for layer in result.signature.layers)
    genes = count_text(len(result.signature.formula.terms.weight), "gene")
    return f"The score needs these {genes}" + f", and {references} reference genes" * bool(references)


def _why_none(result: StudyResult) -> str:
    if result.panel:
        return result.empty_reason or ""
    return (
        f"Its score combines subnetworks, by the learner “{result.settings.analysis.chosen_learner}”. For a "
        "panel, choose that learner under Advanced and run again."
    )
