"""The patients: their scores under their clinical variables, their risk groups, subtypes and subgroups."""

from functools import partial

import pandas as pd
from PySide6.QtWidgets import QSplitter, QWidget

from prognet.analyses.main.heat_maps import score_heat_map
from prognet.analyses.main.signature import patient_table
from prognet.project.model import Run
from prognet.wording import count_text
from prognet_app.context import Context
from prognet_app.results.analysis_view import AnalysisView
from prognet_app.results.base import RunPage, UnlessEmpty
from prognet_app.results.curves import CurvesPanel, GroupTable
from prognet_app.results.panel import ChartPanel
from prognet_app.results.result_table import ResultTable
from prognet_app.results.scope_bar import ScopeBar
from prognet_app.results.selection import Scope
from prognet_app.results.splitters import split, tabbed
from prognet_app.results.views.heat_map import HeatMapView
from prognet_app.widgets.controls import button


class PatientsPage(RunPage):
    def __init__(self, context: Context) -> None:
        super().__init__(context, "Patients")
        self.scope_bar = ScopeBar(context)
        self.heat_view = HeatMapView()
        self.heat_map = ChartPanel(context, self.heat_view, framed=False)
        self.open_button = button("Open subnetwork", lambda: context.go("subnetworks"), role="quiet")
        self.heat_map.tools.addWidget(self.open_button)
        self.curves, self.groups = CurvesPanel(context, framed=False), GroupTable(context)
        self.scores = ResultTable(context, "Patient scores", searchable=True)
        pages: dict[str, QWidget] = {
            "Heat map": self.heat_map,
            "Risk groups": split((self.curves, 1), (self.groups, 1)),
            "Subtypes": AnalysisView(context, "subtypes"),
            "Subgroups": AnalysisView(context, "subgroups"),
            "Each patient": self.scores,
        }
        card, self.tabs = tabbed("Views of the patients", pages, enlargeable=False)
        self.content = UnlessEmpty(context, card)
        self.actions_row.addWidget(self.scope_bar)
        self.body.addWidget(self.content, 1)
        self.tabs.currentChanged.connect(self.request_refresh)
        self.curves.shown.connect(self.request_refresh)
        self.heat_map.shown.connect(self.request_refresh)
        self.heat_view.row_clicked.connect(lambda name: self.selection.pick(subnetwork=name, gene=None))
        self.heat_view.group_clicked.connect(lambda label: self.selection.pick(group=label))

    def show_run(self, run: Run) -> None:
        scope, tab = self.selection.scope(run.result), self.tabs.currentWidget()
        present = not run.result.signature.empty
        self.content.show_content(run, present)
        self.scope_bar.show_scope(scope)
        scoped = present and not isinstance(tab, AnalysisView)
        outcome = scope.population.outcome
        self.scope_bar.setVisible(scoped)
        self.scope_bar.offer(groups=tab is not self.scores, curves=isinstance(tab, QSplitter))
        self.subtitle.setText(
            f"{count_text(len(outcome), 'patient')} · {count_text(outcome.events, 'event')}" if scoped else ""
        )
        if not present:
            return
        if isinstance(tab, AnalysisView):
            tab.show_result(run.result)
        elif tab is self.heat_map:
            self._show_heat_map(run, scope)
        elif tab is self.scores:
            self.scores.loader.load((scope,), partial(_scores, scope), self.scores.show_frame)
        else:
            self.curves.show_signature(scope)
            self.groups.follow(self.curves, self.selection.picks.group)

    def _show_heat_map(self, run: Run, scope: Scope) -> None:
        own, population, picks = run.own_subnetworks, scope.population, self.selection.picks
        build = partial(score_heat_map, run.result, population, own=own, groups=scope.group_count)
        missing = run.result.empty_reason or f"The patients of {population.name} have no scores yet."
        self.heat_map.load((scope, own), build, missing)
        self.heat_view.patients = population.patients
        self.heat_view.select(picks.subnetwork, self.heat_view.members_of(picks.group))
        self.open_button.setVisible(picks.subnetwork is not None)


def _scores(scope: Scope) -> pd.DataFrame:
    table = patient_table(scope.result)
    shown = table["cohort"].isin([cohort.name for cohort in scope.population.cohorts])
    return table[shown].dropna(axis=1, how="all")
