"""The tabs under a subnetwork's network and curves. Only the open tab is kept up to date."""

from functools import partial

import pandas as pd
from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from prognet.analyses.main.enrichment import enrich
from prognet.analyses.main.heat_maps import subnetwork_heat_map
from prognet.analyses.main.subnetworks import subnetwork_forest
from prognet.figures.charts import ForestChart
from prognet.figures.glossary import explain
from prognet.results.model import StudyResult, SubnetworkResult
from prognet_app.context import Context
from prognet_app.results.curves import CurvesPanel, GroupTable
from prognet_app.results.gene_rows import gene_rows
from prognet_app.results.panel import ChartPanel
from prognet_app.results.result_table import ResultTable
from prognet_app.results.selection import Scope, Selection
from prognet_app.results.splitters import tabbed
from prognet_app.results.views.heat_map import HeatMapView
from prognet_app.widgets.text import tooltip

_ENRICHMENT_COLUMNS = ["gene_set", "q_value", "overlap", "size", "genes", "collection", "p_value"]


class SubnetworkDetails(QObject):
    def __init__(self, context: Context, curves: CurvesPanel) -> None:
        super().__init__(curves)
        self._selection, self._curves = context.shared(Selection), curves
        self._shown: tuple[Scope, SubnetworkResult, str | None] | None = None
        self.genes, self.enrichment = ResultTable(context, "Genes"), ResultTable(context, "Enrichment")
        self.heat_view = HeatMapView()
        self.heat_map = ChartPanel(context, self.heat_view, framed=False)
        self.groups, self.validation = GroupTable(context), ChartPanel(context, framed=False)
        pages: dict[str, QWidget] = {
            "Genes": self.genes,
            "Heat map": self.heat_map,
            "Enrichment": self.enrichment,
            "Who is in each group": self.groups,
            "Validation": self.validation,
        }
        self.card, self.tabs = tabbed("Details", pages)
        self.tabs.setTabToolTip(self.tabs.indexOf(self.enrichment), tooltip(explain("enrichment")))
        self.tabs.currentChanged.connect(self._update)
        curves.shown.connect(self._update)
        self.genes.row_chosen.connect(lambda at: self._selection.pick_gene(self.genes.frame["gene"].iloc[at]))
        self.heat_view.row_clicked.connect(self._selection.pick_gene)
        self.heat_view.group_clicked.connect(lambda label: self._selection.pick(group=label, gene=None))

    def show_subnetwork(self, scope: Scope, item: SubnetworkResult, gene: str | None) -> None:
        self._shown = scope, item, gene
        self._update()

    def reveal_groups(self, group: str | None) -> None:
        """Open a tab on which a click on a group can be seen."""
        if group and self.tabs.currentWidget() is not self.heat_map:
            self.tabs.setCurrentWidget(self.groups)

    def _update(self) -> None:
        if self._shown is None:
            return
        (scope, item, gene), tab, group = self._shown, self.tabs.currentWidget(), self._selection.picks.group
        result, genes = scope.result, item.subnetwork.genes
        if tab is self.genes:
            self.genes.loader.load((result, genes), partial(gene_rows, result, genes), self._show_genes)
            self.genes.select_values("gene", (gene,))
        elif tab is self.heat_map:
            build = partial(subnetwork_heat_map, result, item, scope.population, groups=scope.group_count)
            self.heat_map.load(
                (scope, item), build, f"These genes were not measured in {scope.population.name}."
            )
            self.heat_view.patients = scope.population.patients
            self.heat_view.select(gene, self._curves.members(group))
        elif tab is self.enrichment:
            self.enrichment.loader.load(
                (result, genes), partial(_enriched, result, genes), self.enrichment.show_frame
            )
        elif tab is self.groups:
            self.groups.follow(self._curves, group)
        else:
            self.validation.load((item,), partial(_forest, item), _why_no_validation(result))

    def _show_genes(self, frame: pd.DataFrame) -> None:
        self.genes.show_frame(frame)
        self._update()


def _enriched(result: StudyResult, genes: tuple[str, ...]) -> pd.DataFrame:
    return enrich(result, genes)[_ENRICHMENT_COLUMNS]


def _forest(item: SubnetworkResult) -> ForestChart | None:
    return subnetwork_forest(item) if item.validation else None


def _why_no_validation(result: StudyResult) -> str:
    if result.validation_cohorts:
        return "The run has not reached the validation cohorts."
    return "This study has no validation cohort. Add one on the Validate page."
