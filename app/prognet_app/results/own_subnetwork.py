"""Making a subnetwork from genes that the user has selected or pasted."""

import itertools
import re
from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QLineEdit, QPlainTextEdit, QWidget

from prognet.results.model import SubnetworkResult
from prognet.runtime.progress import Progress
from prognet.wording import count_text
from prognet_app.context import Context
from prognet_app.jobs import IMPORTING
from prognet_app.results.selection import Selection
from prognet_app.widgets import dialogs
from prognet_app.widgets.controls import button
from prognet_app.widgets.layout import column, row
from prognet_app.widgets.messages import Messages
from prognet_app.widgets.text import label

_JOB = "own subnetwork"
_ADVICE = (
    "Prognet weighs these genes on the training patients, so their curves there are apparent. "
    "Validation cohorts show whether the subnetwork holds, if you chose it without looking at them."
)


class OwnSubnetworkDialog(QDialog):
    def __init__(self, context: Context, parent: QWidget, genes: Sequence[str]) -> None:
        super().__init__(parent)
        self.setWindowTitle("A subnetwork of your own")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._context, self._selection = context, context.shared(Selection)
        numbered = (f"My subnetwork {number}" for number in itertools.count(1))
        self.name = QLineEdit(next(name for name in numbered if not self._is_taken(name)), maxLength=80)
        self.name.setAccessibleName("Name")
        self.genes = QPlainTextEdit(", ".join(genes), tabChangesFocus=True)
        self.genes.setAccessibleName("Genes")
        self.genes.setPlaceholderText("Type or paste gene names, such as TP53, BRCA1, MKI67")
        self.messages = Messages()
        self.make_button = button("Score these genes", self._make, role="primary")
        self.make_button.setDefault(True)
        layout = column(
            label("Name"),
            self.name,
            label("Genes"),
            self.genes,
            label(_ADVICE, "muted", wrap=True),
            self.messages,
            row(None, button("Cancel", self.reject), self.make_button),
        )
        layout.setContentsMargins(20, 16, 20, 16)
        self.setLayout(layout)
        self.resize(520, 380)
        self.genes.setFocus()
        self.rejected.connect(lambda: context.jobs.cancel(_JOB))

    def _is_taken(self, name: str) -> bool:
        return any(item.subnetwork.name == name for item in self._selection.subnetworks)

    def _make(self) -> None:
        state, name = self._context.state, " ".join(self.name.text().split())
        genes = tuple(dict.fromkeys(re.findall(r"[^\s,;\"']+", self.genes.toPlainText())))
        if not name or self._is_taken(name):
            self._refuse("Give it a name that no other subnetwork has.")
        elif not genes:
            self._refuse("Type or paste at least one gene.")
        elif result := state.result:

            def work(progress: Progress) -> SubnetworkResult:
                with IMPORTING:
                    from prognet.analyses.own_subnetwork import own_subnetwork
                return own_subnetwork(result, name, genes, progress)

            self.messages.post("state", "Scoring the genes…", "info")
            self.make_button.setEnabled(False)
            self._context.jobs.start(
                _JOB, work, done=lambda item: self._add(item, len(genes)), failed=self._refuse
            )

    def _refuse(self, text: str) -> None:
        self.messages.post("state", text)
        self.make_button.setEnabled(True)

    def _add(self, item: SubnetworkResult, asked_for: int) -> None:
        state, kept = self._context.state, len(item.subnetwork.genes)
        if run := state.run:
            state.update_run(state.run_key, own_subnetworks=(*run.own_subnetworks, item))
        self._selection.pick_subnetwork(item.subnetwork.name)
        self.accept()
        self._context.go("subnetworks")
        left_out = (
            f" The other {asked_for - kept} were unknown, repeated or not measured."
            if kept < asked_for
            else ""
        )
        self._context.notify(f"{item.subnetwork.name} has {count_text(kept, 'gene')}.{left_out}")


def remove_own_subnetwork(context: Context, name: str) -> None:
    state = context.state
    if dialogs.ask(context.window, "Remove subnetwork", f"Remove “{name}” from this run?", ["Remove"]) and (
        run := state.run
    ):
        state.update_run(
            state.run_key,
            own_subnetworks=tuple(item for item in run.own_subnetworks if item.subnetwork.name != name),
            layouts={other: places for other, places in run.layouts.items() if other != name},
        )
