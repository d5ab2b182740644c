"""How many patients and genes there are at each step, and why the others left."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QTabBar

from prognet.cohort.model import Cohort, FlowStep
from prognet.readers.cells import some
from prognet.runtime.progress import Progress
from prognet_app.context import Context
from prognet_app.jobs import IMPORTING
from prognet_app.widgets import dialogs
from prognet_app.widgets.controls import button
from prognet_app.widgets.layout import Card, clear, column, grid, scrolling
from prognet_app.widgets.text import ElidedLabel, label, tooltip

_NAMED_ON_HOVER = 20


class FlowCard(Card):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self.setAccessibleName("Patient flow")
        self._context = context
        self._cohort: Cohort | None = None
        self._kind = QTabBar(expanding=False, drawBase=False)
        self._kind.setAccessibleName("Flow")
        self._kind.addTab("Patient flow")
        self._kind.addTab("Genes")
        self._kind.currentChanged.connect(self._lay_out)
        self.header.insertWidget(0, self._kind)
        export = button("Export…", self._export, role="quiet", tip="Who was left out, and why")
        export.setAccessibleName("Export the flow")
        self.header.addWidget(export)
        self._grid = grid(14, 4)
        self._grid.setColumnStretch(0, 1)
        self.body.setContentsMargins(14, 4, 14, 10)
        self.body.addWidget(scrolling(column(self._grid, None)))

    def show_cohort(self, cohort: Cohort) -> None:
        if cohort is not self._cohort:
            self._cohort = cohort
            self._lay_out()

    def _flows(self) -> dict[str, Sequence[FlowStep]]:
        if self._cohort is None:
            return {}
        return dict(self._cohort.gene_flow) if self._kind.currentIndex() else {"": self._cohort.patient_flow}

    def _lay_out(self) -> None:
        clear(self._grid)
        steps = [(layer, step) for layer, flow in self._flows().items() for step in flow]
        for line, (layer, step) in enumerate(steps):
            reason = ElidedLabel(f"{layer}: {step.reason}" if layer else step.reason)
            leaving = label(f"−{len(step.left_out):,}" if step.left_out else "", "muted")
            if step.left_out:
                leaving.setToolTip(tooltip(some(step.left_out, _NAMED_ON_HOVER)))
            self._grid.addWidget(reason, line, 0)
            self._grid.addWidget(leaving, line, 1, Qt.AlignmentFlag.AlignRight)
            self._grid.addWidget(label(f"{step.remaining:,}"), line, 2, Qt.AlignmentFlag.AlignRight)

    def _export(self) -> None:
        flows, what = self._flows(), "gene" if self._kind.currentIndex() else "patient"
        filters = "Excel workbook (*.xlsx);;Tab-separated text (*.tsv);;Comma-separated text (*.csv)"
        path = dialogs.save_file(self, "Export the flow", f"{what} flow", filters, purpose="export")
        if path is None:
            return

        def work(_: Progress) -> None:
            with IMPORTING:
                import pandas as pd

                from prognet.report.workbook import export_table
            rows = [
                (layer, step.reason, step.remaining, name)
                for layer, flow in flows.items()
                for step in flow
                for name in step.left_out or ("",)
            ]
            table = pd.DataFrame(rows, columns=["layer", "step", "remaining", f"{what}_left_out"])
            export_table(table if what == "gene" else table.drop(columns="layer"), path)

        self._context.jobs.start(
            "exporting the flow", work, done=lambda _: self._context.notify(f"Saved {path.name}.")
        )
