"""Scoring new patients from their omics files."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QGridLayout, QPlainTextEdit, QPushButton, QWidget

from prognet.signature.model import Signature
from prognet.study.score import ScoredPatients, score_files
from prognet_app.context import Context
from prognet_app.results.result_table import ResultTable
from prognet_app.results.scope_bar import short_options
from prognet_app.widgets import dialogs
from prognet_app.widgets.controls import Choice, button
from prognet_app.widgets.dropping import DropTarget
from prognet_app.widgets.layout import column, holder, row
from prognet_app.widgets.messages import Messages
from prognet_app.widgets.text import ElidedLabel, label

_JOB = "score new patients"
_SCALES = {
    "Decide from the values": "auto",
    "The same as the training data": "training",
    "Another: standardise within these patients": "own",
}
_INTRODUCTION = (
    "Choose a file for each layer that you have, with one patient or many. Scores are for research, "
    "not for decisions about a patient’s care."
)
_CLINICAL = ("clinical", "")
_LAST_COLUMNS = ("group_relative_to", "coverage")


class ScoringDialog(QDialog):
    """`files` is keyed by role ("layer", "probes" or "clinical") and layer name."""

    def __init__(self, context: Context, parent: QWidget, signature: Signature) -> None:
        super().__init__(parent)
        self.setWindowTitle("Score new patients")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.files: dict[tuple[str, str], Path] = {}
        self._jobs, self._signature = context.jobs, signature
        self._rows: dict[tuple[str, str], tuple[ElidedLabel, QPushButton]] = {}
        self.scale = Choice("Scale", _SCALES, lambda _: self._outdate())
        cohorts = {"Not known: give no absolute risk": None} | short_options(signature.cohorts)
        self.cohort = Choice("Training cohort", cohorts, lambda _: self._outdate())
        self._like = holder(row(label("These patients are like"), self.cohort, None))
        self.messages, self.table = Messages(), ResultTable(context, "Scores", searchable=True)
        self.reading = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self.reading.setAccessibleName("How the files were read")
        self.reading.setFixedHeight(4 * self.fontMetrics().height() + 10)
        self.score_button = button("Score", self._score, role="primary")
        self.export_button = button("Export scores…", self.table.export)
        layout = column(
            label(_INTRODUCTION, "muted", wrap=True),
            self._file_grid(),
            self._like,
            row(label("Scale of the data"), self.scale, None, self.score_button),
            self.messages,
            self.table,
            self.reading,
            row(None, self.export_button, button("Close", self.reject)),
        )
        layout.setStretch(5, 1)
        layout.setContentsMargins(20, 16, 20, 16)
        self.setLayout(layout)
        self._like.setVisible(len(signature.cohorts) > 1)
        self.resize(820, 580)
        DropTarget(self, self._take)
        self.finished.connect(lambda: self._jobs.cancel(_JOB))
        self._outdate()

    def _file_grid(self) -> QGridLayout:
        titles = {}
        for layer in self._signature.layers:
            titles["layer", layer.name] = layer.name
            if layer.features != layer.genes:
                titles["probes", layer.name] = f"Probe table for {layer.name} (optional)"
        if self._signature.combined_risk:
            titles[_CLINICAL] = f"Table with {', '.join(self._signature.covariates.names)} (optional)"
        grid = QGridLayout()
        grid.setSpacing(8)
        grid.setColumnStretch(1, 1)
        for place, (key, title) in enumerate(titles.items()):
            chosen, choose = ElidedLabel(role="muted"), button("Choose…", partial(self._choose, key))
            choose.setAccessibleName(f"Choose {title}")
            remove = button(
                "", partial(self._remove, key), role="quiet", icon="mdi6.close", tip=f"Remove {title}"
            )
            self._rows[key] = chosen, remove
            for at, widget in enumerate((ElidedLabel(title), chosen, choose, remove)):
                grid.addWidget(widget, place, at)
        return grid

    def _choose(self, key: tuple[str, str]) -> None:
        if path := dialogs.open_file(self, "Choose the new patients’ file", "", purpose="data"):
            self.files[key] = path
            self._outdate()

    def _take(self, paths: list[Path]) -> None:
        layers = self._signature.layers
        if len(paths) == len(layers) == 1:
            self.files["layer", layers[0].name] = paths[0]
            self._outdate()
        else:
            self.messages.post(
                "state", "Press Choose… beside each layer, to say which file is which.", "info"
            )

    def _remove(self, key: tuple[str, str]) -> None:
        del self.files[key]
        self._outdate()

    def _paths(self, role: str) -> dict[str, Path]:
        return {name: path for (each, name), path in self.files.items() if each == role}

    def _outdate(self) -> None:
        """Scores of other files must not stay in view."""
        self._jobs.cancel(_JOB)
        self.messages.clear()
        self.reading.hide()
        self.table.show_frame(self.table.frame.iloc[:0, :0])
        for key, (chosen, remove) in self._rows.items():
            chosen.setText(self.files[key].name if key in self.files else "No file")
            remove.setEnabled(key in self.files)
        self.score_button.setEnabled(bool(self._paths("layer")))
        self.export_button.setEnabled(False)

    def _score(self) -> None:
        self._outdate()
        layers = self._paths("layer")
        probes = {name: path for name, path in self._paths("probes").items() if name in layers}
        score = partial(
            score_files,
            self._signature,
            layers,
            clinical=self.files.get(_CLINICAL),
            probes=probes,
            scale=self.scale.value,
            cohort=self.cohort.value,
        )
        self.messages.post("state", "Reading the files…", "info")
        self._jobs.start(
            _JOB,
            lambda progress: score(progress=progress),
            done=self._show,
            failed=partial(self.messages.post, "state"),
        )

    def _show(self, scored: ScoredPatients) -> None:
        self.messages.clear()
        if scored.cautions:
            self.messages.post("cautions", "\n".join(scored.cautions), "warning")
        self.reading.setPlainText("\n".join(scored.import_notes))
        self.reading.setVisible(bool(self.reading.toPlainText()))
        # A risk's interval must be in view beside it.
        self.table.show_frame(scored.table[sorted(scored.table, key=_LAST_COLUMNS.__contains__)])
        self.export_button.setEnabled(True)
