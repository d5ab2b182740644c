"""The Cohort page: endpoint, filters and clinical variables, with the patients that they leave."""

from functools import partial

import numpy as np
import pandas as pd
from PySide6.QtWidgets import QLabel

from prognet.analyses.main.risk_curves import cohort_curves
from prognet.cohort.endpoint.finding import EndpointColumns
from prognet.cohort.files import CohortFiles
from prognet.cohort.loading import clinical_table
from prognet.cohort.model import Cohort
from prognet.errors import InputError
from prognet.evidence.batches import batch_choices
from prognet.figures.survival import survival_chart
from prognet.settings.cohort import CohortSettings
from prognet.study.check import readiness
from prognet_app.context import Context
from prognet_app.inputs.card_choices import endpoint_columns
from prognet_app.inputs.covariates import CovariateCard
from prognet_app.inputs.editing_page import EditingPage
from prognet_app.inputs.filters import FilterCard
from prognet_app.pages.patient_flow import FlowCard
from prognet_app.results.panel import ChartPanel
from prognet_app.results.splitters import split
from prognet_app.results.views.survival import SurvivalView
from prognet_app.widgets.controls import Choice, button
from prognet_app.widgets.layout import Card, column, row, scrolling
from prognet_app.widgets.messages import Messages
from prognet_app.widgets.text import ElidedLabel, label, tooltip

_LIMITS_IN_YEARS = (1, 2, 3, 5, 8, 10, 15, 20)
_BATCH_TIP = (
    "Centres or series that differ in both their assays and their outcomes make any gene look prognostic, "
    "unless patients are compared only within each."
)
_COUNTS = {
    "patients": "Those with the endpoint, every layer and every chosen clinical variable.",
    "events": "Patients in whom the endpoint was seen. Their number decides what a study can show.",
    "genes": "Genes that are measured in at least one layer.",
}


class CohortPage(EditingPage):
    def __init__(self, context: Context) -> None:
        super().__init__(context, "Cohort", "Choose the outcome, and the patients to analyse.")
        self.actions_row.addWidget(button("Continue", partial(context.go, "analysis"), role="primary"))
        self.endpoint = Choice("Endpoint", on_change=self._choose_endpoint).narrow()
        self.limit = Choice("Follow-up limit", on_change=lambda months: self.edit(follow_up_limit=months))
        self.limit.setToolTip(tooltip(CohortSettings.model_fields["follow_up_limit"].description or ""))
        self._outcome = Card("Outcome")
        choices = row(self.endpoint, self.limit)
        choices.setStretch(0, 1)
        self._outcome.body.addLayout(choices)
        self.batch = Choice("Batch", on_change=lambda column: self.edit(batch=column)).narrow()
        self.batch.setToolTip(tooltip(_BATCH_TIP))
        batches = row(label("Compare patients"), self.batch)
        batches.setStretch(1, 1)
        self._outcome.body.addLayout(batches)
        self._fixed, self._fixed_text = Card("Choices"), label(wrap=True)
        self._fixed.body.addWidget(self._fixed_text)
        self.filters, self.covariates = FilterCard(self.edit), CovariateCard(self.editor)
        self.counts: dict[str, QLabel] = {}
        self.warnings, self.flow = Messages(), FlowCard(context)
        self.curve = ChartPanel(context, SurvivalView())
        self._drawn: Cohort | None = None
        self._tables_for: object = None
        self._tables = (pd.DataFrame(), pd.DataFrame())
        left = column(
            self.question_area, self._outcome, self._fixed, self.covariates, self.filters, None, spacing=12
        )
        right = column(
            self._counts_card(), self.warnings, split((self.curve, 2), (self.flow, 1), vertical=True)
        )
        right.setStretch(2, 1)
        sides = row(scrolling(left), right, spacing=12)
        sides.setStretch(0, 1)
        sides.setStretch(1, 1)
        self.body.addWidget(self.tabs)
        self.body.addLayout(sides, 1)

    def refresh(self) -> None:
        super().refresh()
        settings, files = self.settings, self.files
        for card in (self.filters, self.covariates):
            card.setVisible(files is not None)
        self._outcome.setEnabled(files is not None)
        self._fixed.setVisible(settings is not None and files is None)
        if settings:
            self._show_outcome(settings, files)
            self._show_batch(settings)
            self._fixed_text.setText(_choices_text(settings, self.editor.draft.analysis.covariates))
        if settings and files:
            self._show_columns(settings, files)
        self._show_cohort()

    def _counts_card(self) -> Card:
        card = Card()
        card.body.removeItem(card.header)
        line = row(spacing=6)
        for name, tip in _COUNTS.items():
            self.counts[name] = label(role="figure", tip=tip)
            self.counts[name].setAccessibleName(f"Number of {name}")
            unit = ElidedLabel(name, "muted")
            unit.setToolTip(tooltip(tip))
            unit.setContentsMargins(0, 9, 0, 0)
            line.addWidget(self.counts[name])
            line.addWidget(unit, 1)
        card.body.addLayout(line)
        card.body.setContentsMargins(16, 8, 16, 8)
        return card

    def _show_outcome(self, settings: CohortSettings, files: CohortFiles | None) -> None:
        chosen = endpoint_columns(files, settings) if files else None
        endpoints = {(each.time, each.event): each for each in (files.endpoints if files else ())}
        endpoints |= {(chosen.time, chosen.event): chosen} if chosen else {}
        options: dict[str, EndpointColumns | None] = {}
        if not chosen:
            options[self.cohort.endpoint.capitalize() if self.cohort and not files else "Choose…"] = None
        options |= {
            f"{each.name.capitalize()} ({each.time[0]}, {each.event})": each for each in endpoints.values()
        }
        self.endpoint.set_options(options, chosen)
        limits = {12.0 * years for years in _LIMITS_IN_YEARS} | set(filter(None, [settings.follow_up_limit]))
        named = {_limit_text(months): months for months in sorted(limits)}
        self.limit.set_options({"All follow-up": None} | named, settings.follow_up_limit)

    def _show_batch(self, settings: CohortSettings) -> None:
        cohort = self.cohort
        found = " and ".join(cohort.batch_columns) if cohort and settings.batch is None else ""
        automatic = f"Within {found} (found in the table)" if found else "Within batches, if any are found"
        columns = dict.fromkeys([*(batch_choices(cohort) if cohort else ()), *filter(None, [settings.batch])])
        options = {automatic: None, "All together": ""} | {f"Within each {name}": name for name in columns}
        self.batch.set_options(options, settings.batch)

    def _choose_endpoint(self, columns: EndpointColumns | None) -> None:
        if columns:
            self.edit(**columns.changes)

    def _show_columns(self, settings: CohortSettings, files: CohortFiles) -> None:
        key = (files, settings.merge, settings.time, settings.event)
        if self._tables_for != key:
            try:
                self._tables = (_measured(files, settings), _measured(files, settings.updated(merge={})))
            except InputError:
                return  # the editor meets the same fault, and reports it
            self._tables_for = key
        # Choosing patients or adjusting by their outcome would make every result meaningless.
        endpoints = [*files.endpoints, *filter(None, [endpoint_columns(files, settings)])]
        outcomes = {name for each in endpoints for name in (*each.time, each.event)}
        hidden = outcomes | {name for name, _ in files.patients.lookups}
        self.filters.show_table(self._tables[0], hidden, settings, self.cohort)
        self.covariates.show_table(self._tables[1], hidden, self.position, self.state.cohorts)

    def _show_cohort(self) -> None:
        cohort = self.cohort
        for widget in (self.curve, self.flow, *self.counts.values()):
            widget.setEnabled(cohort is not None and not self.editor.problem)
        self.warnings.clear()
        if cohort is None:
            self._drawn = None
            self.curve.hide()
            self.flow.hide()
            for figure in self.counts.values():
                figure.setText("–")
            return
        if cohort.role == "training":
            ready = readiness(self.state.cohorts, self.state.analysis)
            for number, text in enumerate((*ready.problems, *ready.warnings)[:2]):
                self.warnings.post(f"advice {number}", text, "error" if text in ready.problems else "warning")
        if cohort is not self._drawn:
            self._drawn = cohort
            genes = {gene for layer in cohort.layers.values() for gene in layer.genes}
            for name, count in zip(
                _COUNTS, (len(cohort.patients), cohort.outcome.events, len(genes)), strict=True
            ):
                self.counts[name].setText(f"{count:,}")
            self.flow.show_cohort(cohort)
            self.curve.show_chart(survival_chart(cohort_curves(cohort)))
            self.curve.show()
            self.flow.show()


def _measured(files: CohortFiles, settings: CohortSettings) -> pd.DataFrame:
    """The clinical columns of the patients who have every layer, as only they can be analysed."""
    in_every_layer = np.logical_and.reduce([layer.rows >= 0 for layer in files.layers.values()])
    return clinical_table(files, settings).iloc[np.flatnonzero(in_every_layer)]


def _choices_text(settings: CohortSettings, covariates: tuple[str, ...]) -> str:
    """For when the files are not at hand, so that the choices can be read but not changed."""
    filters = [f"{name} is {' or '.join(levels)}" for name, levels in settings.keep.items()]
    filters += [f"{name} is {low:g} to {high:g}" for name, (low, high) in settings.between.items()]
    variables = ", ".join(covariates) or "none"
    return f"Clinical variables: {variables}\nPatients included: {'; '.join(filters) or 'all'}"


def _limit_text(months: float) -> str:
    return f"First {months / 12:g} years" if months > 12 and months % 12 == 0 else f"First {months:g} months"
