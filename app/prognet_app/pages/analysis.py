"""The Analysis page: networks, pathways and Run, with everything else under Advanced."""

from collections.abc import Callable
from typing import Any

from pydantic import ValidationError
from PySide6.QtWidgets import QWidget

from prognet.analyses.further.common.variables import setting_problems
from prognet.cohort.levels import is_numeric
from prognet.settings.analysis import AnalysisSettings
from prognet.settings.base import explain
from prognet.study.check import readiness
from prognet_app.context import Context
from prognet_app.inputs.covariates import proposed_covariates, with_covariates
from prognet_app.inputs.editing_page import warn_of_changed_files
from prognet_app.inputs.editor import StudyEditor
from prognet_app.inputs.settings_form import SettingsForm
from prognet_app.inputs.source_list import SourceList
from prognet_app.pages.base import Page
from prognet_app.pages.run_panel import RunList, Stages, StudySummary
from prognet_app.running import AnalysisRunner
from prognet_app.theme import set_icon
from prognet_app.widgets.controls import button
from prognet_app.widgets.layout import Card, column, row, scrolling
from prognet_app.widgets.messages import Messages
from prognet_resources.catalogue import GENE_SETS, NETWORKS

_SHOWN_ELSEWHERE = ("covariates", "networks", "modules", "further")
_SIDE_WIDTH = 400


class AnalysisPage(Page):
    def __init__(self, context: Context) -> None:
        super().__init__(context, "Analysis")
        self._editor, self._runner = context.shared(StudyEditor), context.shared(AnalysisRunner)
        self.run_button = button("Run", self._run, role="primary", icon="mdi6.play", tip="Ctrl+R")
        self.cancel_button = button("Cancel", self._runner.cancel, icon="mdi6.stop")
        self.actions_row.addWidget(self.cancel_button)
        self.actions_row.addWidget(self.run_button)
        self.networks = SourceList(
            "Networks",
            "Maps of which proteins interact, in which Prognet finds neighbouring genes linked to survival.",
            NETWORKS,
            lambda chosen: self._edit(networks=chosen),
        )
        self.pathways = SourceList(
            "Pathways",
            "Known groups of genes. Prognet ranks them by how strongly their genes are linked to survival.",
            GENE_SETS,
            lambda chosen: self._edit(modules=chosen),
        )
        self.advanced: _Advanced | None = None
        self._toggle = button("Advanced", self._toggle_advanced, role="quiet", icon="mdi6.chevron-right")
        self._advanced_area = column(spacing=12)
        self.advice = Messages()
        self._summary, self.stages, self._runs = StudySummary(context), Stages(context), RunList(context)
        choices = column(
            self.networks, self.pathways, row(self._toggle, None), self._advanced_area, None, spacing=12
        )
        side = scrolling(column(self.stages, self._summary, self.advice, self._runs, None, spacing=12))
        side.setFixedWidth(_SIDE_WIDTH)
        self.body.addLayout(row(scrolling(choices), side, spacing=12))
        self._editor.changed.connect(self.request_refresh)
        self._runner.changed.connect(self.request_refresh)
        self.refresh_on_return()
        for sources in (self.networks, self.pathways):
            self.state.opened.connect(sources.forget_files)

    def refresh(self) -> None:
        analysis = self._editor.draft.analysis
        self.networks.show_chosen(analysis.networks)
        self.pathways.show_chosen(analysis.modules)
        if self.advanced:
            self.advanced.show_settings(analysis, self._score_columns())
        for card in (self._summary, self.stages, self._runs):
            card.refresh()
        can_run = bool(self.state.cohorts) and self._check()
        hint = "Results appear as each stage ends." if self._runner.active else "All is ready: press Run."
        self.subtitle.setText(hint if can_run or self._runner.active else "")
        self.run_button.setVisible(not self._runner.active)
        self.run_button.setEnabled(can_run)
        self.cancel_button.setVisible(self._runner.active)

    def _check(self) -> bool:
        """Post what stands in the way and what is worth knowing, and say whether a run can start."""
        editor, cohorts, analysis = self._editor, self.state.cohorts, self.state.analysis
        ready = readiness(cohorts, analysis)
        warn_of_changed_files(self.messages, editor)
        self.advice.clear()
        self.messages.remove("blocked")
        if editor.problem:
            self.messages.post(
                "blocked",
                f"Your last change is not applied. {editor.problem}",
                "warning",
                action=("Show it", lambda: self.context.go("data")),
                alternative=("Undo it", editor.discard),
            )
        elif unknown := next(iter(setting_problems(cohorts, analysis)), ""):
            self.messages.post(
                "blocked", unknown, action=("Use the defaults", lambda: self._edit(further={}))
            )
        elif ready.problems:
            self.messages.post("blocked", ready.problems[0])
        self.messages.remove("refused")
        if self._runner.problem:
            self.messages.post("refused", self._runner.problem)
        for number, warning in enumerate(ready.warnings):
            self.advice.post(f"warning {number}", warning, "warning")
        if not editor.draft.analysis.covariates and (usual := proposed_covariates(cohorts)):
            self.advice.post(
                "covariates",
                f"To learn whether the genes tell you more than {' and '.join(usual)}, compare them.",
                "info",
                action=("Compare", lambda: editor.propose(with_covariates(editor.draft, cohorts, usual))),
            )
        return "blocked" not in self.messages.texts

    def _run(self) -> None:
        self.setFocus()  # a number that is still being typed takes effect
        self._runner.start()

    def _edit(self, **changes: Any) -> None:
        self.messages.remove("invalid")
        self._runner.problem = ""
        analysis = dict(self._editor.draft.analysis) | changes
        try:
            if analysis["networks"] or analysis["modules"]:
                self._editor.edit_analysis(**changes)
            else:
                self.messages.post(
                    "invalid", "Keep at least one network or one collection of pathways ticked."
                )
        except ValidationError as error:
            self.messages.post("invalid", f"That was not changed. {explain(error)}", closable=True)
        self.request_refresh()

    def _edit_further(self, **changes: Any) -> None:
        self._edit(further=dict(self._editor.draft.analysis.further) | changes)

    def _score_columns(self) -> list[str]:
        tables = [cohort.clinical for cohort in self.state.cohorts]
        return list(
            dict.fromkeys(name for table in tables for name in table.columns if is_numeric(table[name]))
        )

    def _toggle_advanced(self) -> None:
        opening = self.advanced is None or self.advanced.isHidden()
        if self.advanced is None:
            self.advanced = _Advanced(self._edit, self._edit_further)
            self._advanced_area.addWidget(self.advanced)
        self.advanced.setVisible(opening)
        set_icon(self._toggle, "mdi6.chevron-down" if opening else "mdi6.chevron-right", "accent", size=16)
        self.refresh()


class _Advanced(QWidget):
    def __init__(self, edit: Callable[..., object], edit_further: Callable[..., object]) -> None:
        super().__init__()
        self.form = SettingsForm(
            AnalysisSettings, edit, without=_SHOWN_ELSEWHERE, choices=("existing_score",)
        )
        self.gene_sets = SourceList(
            "Gene sets for enrichment",
            "Used only to describe what a subnetwork's genes do.",
            GENE_SETS,
            lambda chosen: edit_further(gene_sets=chosen),
        )
        usual = {key: value for key, value in AnalysisSettings() if key in (*self.form.controls, "further")}
        method = Card("Method")
        method.header.addWidget(button("Restore the defaults", lambda: edit(**usual), role="quiet"))
        method.body.addWidget(self.form)
        self.setLayout(column(method, self.gene_sets, spacing=12))

    def show_settings(self, analysis: AnalysisSettings, score_columns: list[str]) -> None:
        names = [*score_columns, *filter(None, [analysis.existing_score])]
        self.form.show_settings(analysis, {"existing_score": {"None": None} | {name: name for name in names}})
        self.gene_sets.show_chosen(analysis.further.gene_sets)
