"""A signature across its validation cohorts, and in one of them."""

from collections.abc import Iterator
from functools import partial

import pandas as pd
from PySide6.QtWidgets import QWidget

from prognet.analyses.main.validation import horizon_measures
from prognet.analyses.main.validation_charts import validation_entries, validation_forest
from prognet.cohort.model import Cohort
from prognet.evidence.results import Validation
from prognet.figures.formatting import MISSING, estimate_text, p_text, percent_text
from prognet.figures.glossary import explain
from prognet.survival.estimate import Estimate
from prognet.wording import listed
from prognet_app.context import Context
from prognet_app.results.gallery import Exhibit, Gallery
from prognet_app.results.result_table import ResultTable
from prognet_app.results.scope_bar import short_options
from prognet_app.results.splitters import split
from prognet_app.results.validation_state import Subject, Validator
from prognet_app.widgets.controls import Choice
from prognet_app.widgets.layout import column, holder, row
from prognet_app.widgets.text import label, tooltip


class ValidationResults(QWidget):
    def __init__(self, context: Context, validator: Validator) -> None:
        super().__init__()
        self._subject: Subject | None = None
        self.cohort = Choice("Cohort", on_change=lambda _: self._show_cohort())
        self.existing = Choice("Existing score", on_change=validator.compare_with)
        self.existing.setToolTip(tooltip("A clinical column in which higher means higher risk."))
        for choice in (self.cohort, self.existing):
            choice.setMinimumWidth(110)
        self.forest, self.gallery = Gallery(context), Gallery(context)
        self.measures = ResultTable(context, "Measures")
        self.notes = label(role="muted", wrap=True)
        self.meaning = label(role="muted", wrap=True)
        self.measures.row_chosen.connect(self._explain)
        measures = holder(column(self.measures, self.meaning, spacing=4))
        left = split((self.forest, 52), (measures, 48), vertical=True)
        choices = row(label("Cohort"), self.cohort, label(" Compare with"), self.existing, None)
        right = holder(column(choices, self.gallery))
        layout = column(split((left, 1), (right, 1)), self.notes)
        layout.setStretch(0, 1)
        self.setLayout(layout)

    def show_subject(self, subject: Subject, *, idle: bool) -> None:
        earlier, self._subject = self._subject, subject
        names = [each.name for each in (*subject.validations, subject.pooled) if each]
        added = earlier and len(subject.validations) > len(earlier.validations) > 0
        self.cohort.set_options(
            short_options(names), subject.validations[-1].name if added else self.cohort.value
        )
        if idle:
            columns = short_options(subject.numeric_columns)
            self.existing.set_options({"No existing score": None} | columns, subject.existing_score)
        self.existing.setEnabled(idle)
        self.forest.load((subject.validations,), partial(_forests, subject))
        self._show_cohort()

    def _show_cohort(self) -> None:
        assert self._subject is not None
        subject, horizon = self._subject, self._subject.signature.horizon
        shown = next(v for v in (subject.pooled, *subject.validations) if v and v.name == self.cohort.value)
        self.gallery.load((shown,), partial(_figures, shown, horizon))
        self.measures.loader.load((shown,), partial(_measures, shown, horizon), self._show_measures)
        left_out = [_left_out(cohort) for cohort in subject.cohorts if cohort.name == shown.name]
        self.notes.setText(" ".join(filter(None, [*left_out, *shown.notes])))
        self.notes.setVisible(bool(self.notes.text()))

    def _show_measures(self, table: pd.DataFrame) -> None:
        self.measures.show_frame(table)
        self.measures.view.hideColumn(list(table.columns).index("meaning"))
        first = int((table.index == "auc_difference").argmax())
        self.measures.select_rows([first])
        self._explain(first)

    def _explain(self, place: int) -> None:
        measure = self.measures.frame.iloc[place]
        self.meaning.setText(f"{measure['measure']}: {measure['meaning']}")


def _left_out(cohort: Cohort) -> str:
    steps = [f"{step.reason}: {len(step.left_out):,}." for step in cohort.patient_flow if step.left_out]
    return " ".join(["Patients left out.", *steps]) if steps else ""


def _forests(subject: Subject) -> list[Exhibit]:
    forest = partial(validation_forest, subject.validations, subject.pooled)
    return [Exhibit("Hazard ratio", forest), Exhibit("C-index", partial(forest, measure="c-index"))]


def _figures(validation: Validation, horizon: float) -> list[Exhibit]:
    entries = validation_entries(validation, horizon)
    return [Exhibit(entry.title, entry.build) for entry in entries]


def _estimates(found: Validation, horizon: float) -> Iterator[tuple[str, Estimate | None, str]]:
    yield "C-index", found.c_index, "c_index"
    yield "C-index, clinical alone", found.clinical_c_index, "clinical_c_index"
    yield "C-index, clinical + signature", found.combined_c_index, "combined_c_index"
    yield "Hazard ratio per SD", found.hazard_ratio_per_sd, "hazard_ratio"
    if found.adjustment:
        yield (
            f"HR allowing for {listed(found.adjustment.variables)}",
            found.adjusted_per_sd,
            "adjusted_hazard_ratio",
        )
    for term, name, estimate in horizon_measures(found.at_horizon):
        yield f"{name} at {horizon:g} months" if term == "auc" else name, estimate, term


def _measures(found: Validation, horizon: float) -> pd.DataFrame:
    """Indexed by the glossary's terms."""
    rows = {
        term: (name, estimate_text(estimate), p_text(estimate.p_value), explain(term))
        for name, estimate, term in _estimates(found, horizon)
        if estimate
    }
    rows["coverage"] = ("Coverage", percent_text(found.coverage), MISSING, explain("coverage"))
    return pd.DataFrame.from_dict(rows, "index", columns=["measure", "Value (95% CI)", "p_value", "meaning"])
