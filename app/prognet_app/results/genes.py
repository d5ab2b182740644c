"""Every gene's heat and hazard ratios, one gene's curves and neighbours, and picking genes of one's own."""

from functools import partial

import pandas as pd
from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication

from prognet.analyses.main.network_chart import network_chart
from prognet.analyses.main.screen import heat_chart, volcano_chart
from prognet.figures.charts import NetworkChart
from prognet.project.model import Run
from prognet.results.gene_lookup import neighbourhood
from prognet.results.model import StudyResult
from prognet.wording import count_text
from prognet_app.context import Context
from prognet_app.results.base import RunPage
from prognet_app.results.curves import CurvesPanel
from prognet_app.results.gene_rows import gene_rows, neighbour_rows
from prognet_app.results.own_subnetwork import OwnSubnetworkDialog
from prognet_app.results.panel import ChartPanel
from prognet_app.results.result_table import ResultTable
from prognet_app.results.scope_bar import ScopeBar, short_options
from prognet_app.results.splitters import enlarge_button, split, tabbed
from prognet_app.results.views.canvas import stepped
from prognet_app.results.views.network import NetworkView
from prognet_app.results.views.volcano import VolcanoView
from prognet_app.widgets.controls import Choice, button
from prognet_app.widgets.layout import Card, row
from prognet_app.widgets.text import ElidedLabel

_NEIGHBOURS_DRAWN = 15


class GenesPage(RunPage):
    def __init__(self, context: Context) -> None:
        super().__init__(context, "Genes")
        self.scope_bar = ScopeBar(context)
        self.table = ResultTable(context, "Genes", searchable=True, multiple=True)
        self.table.search.setPlaceholderText("Search genes, names and bands")
        self.count = ElidedLabel(role="muted")
        self.layer = Choice("Layer", on_change=lambda _: self.request_refresh())
        self.volcano_view, self.network_view = VolcanoView(), NetworkView("Neighbours")
        self.volcano = ChartPanel(context, self.volcano_view, framed=False)
        self.volcano.tools.addWidget(self.layer)
        self.hottest, self.curves = ChartPanel(context, framed=False), CurvesPanel(context)
        self.network = ChartPanel(context, self.network_view, framed=False)
        self.neighbours = ResultTable(context, "Neighbours")
        upper, self.plots = tabbed("All genes", {"Volcano plot": self.volcano, "Hottest genes": self.hottest})
        lower, self.around = tabbed("Neighbours", {"Neighbours": self.network, "As a table": self.neighbours})
        views = split((upper, 46), (split((self.curves, 1), (lower, 1)), 54), vertical=True)
        self.actions_row.addWidget(self.scope_bar)
        self.body.addWidget(split((self._list_card(), 30), (views, 70)), 1)
        for tabs in (self.plots, self.around):
            tabs.currentChanged.connect(self.request_refresh)
        self.table.selection_changed.connect(self._take_rows)
        self.table.row_chosen.connect(lambda at: self.selection.pick_gene(self.table.frame["gene"].iloc[at]))
        self.neighbours.view.activated.connect(self._take_neighbour)
        self.network_view.gene_clicked.connect(lambda gene: self._pick((gene,), False) if gene else None)
        self.volcano_view.genes_picked.connect(self._pick)
        self.volcano_view.stepped.connect(self._step)

    def show_run(self, run: Run) -> None:
        result, picks = run.result, self.selection.picks
        scope, hot = self.selection.scope(result), int((result.genes["heat"] > 0).sum())
        covariates = result.settings.analysis.covariates
        adjusted = f" · adjusted for {', '.join(covariates)}" if covariates else ""
        self.subtitle.setText(f"{hot:,} of {count_text(len(result.genes), 'gene')} have heat{adjusted}")
        self.scope_bar.show_scope(scope)
        layers = list(dict.fromkeys(name for cohort in result.training for name in cohort.layers))
        self.layer.set_options({"All layers": None} | short_options(layers), self.layer.value)
        self.layer.setVisible(len(layers) > 1)
        self.count.setText(f"{len(picks.genes):,} selected" if picks.genes else "")
        # A run's genes do not change as its later stages end.
        same_run, layer = self.state.run_key, self.layer.value
        self.table.loader.load(
            (same_run,), partial(gene_rows, result, result.genes["gene"].tolist()), self._show_genes
        )
        self.table.select_values("gene", picks.genes)
        if self.plots.currentWidget() is self.volcano:
            build = partial(volcano_chart, result, layer=layer, selected=picks.genes)
            self.volcano.load((same_run, layer, picks.genes), build)
        else:
            self.hottest.load((result,), lambda: heat_chart(result) if hot else None, "No gene has any heat.")
        gene = picks.gene or result.genes["gene"].iloc[0]
        self.curves.show_gene(scope, gene, layer)
        self._show_neighbours(result, gene)

    def _show_neighbours(self, result: StudyResult, gene: str) -> None:
        inputs = (self.state.run_key, gene)
        if self.around.currentWidget() is self.neighbours:
            self.neighbours.loader.load(
                inputs, partial(neighbour_rows, result, gene), self.neighbours.show_frame
            )
            return

        def build() -> NetworkChart | None:
            around = neighbourhood(result, gene, limit=_NEIGHBOURS_DRAWN)
            return network_chart(result, around) if around.edges else None

        self.network_view.select_gene(gene)
        self.network.load(inputs, build, f"{gene} has no neighbours in this run’s networks.")

    def _list_card(self) -> Card:
        card = Card()
        card.body.setContentsMargins(8, 8, 8, 8)
        self.table.toolbar.addWidget(enlarge_button(card))
        tip = "Score the selected genes, or a list that you paste, as a subnetwork of your own."
        own = button("Make a subnetwork…", self._make_own, role="primary", tip=tip)
        card.body.addWidget(self.table, 1)
        card.body.addLayout(row(self.count, None, own))
        return card

    def _show_genes(self, frame: pd.DataFrame) -> None:
        self.table.show_frame(frame)
        self.table.select_values("gene", self.selection.picks.genes)

    def _take_rows(self) -> None:
        """Genes that the search hides stay selected, so that Ctrl and a click gathers across searches."""
        genes, earlier = self.table.frame["gene"], self.selection.picks.genes
        chosen = tuple(genes.take(self.table.selected_rows()))
        if QGuiApplication.keyboardModifiers() & Qt.KeyboardModifier.ControlModifier:
            listed = set(genes.iloc[self.table.model.rows])
            chosen = (*(gene for gene in earlier if gene not in listed), *chosen)
        self.selection.pick(genes=chosen)

    def _take_neighbour(self) -> None:
        self._pick(tuple(self.neighbours.frame["gene"].take(self.neighbours.selected_rows())), False)

    def _pick(self, genes: tuple[str, ...], adding: bool) -> None:
        earlier = self.selection.picks.genes if adding else ()
        self.selection.pick(genes=tuple(dict.fromkeys((*earlier, *genes))))
        if genes:
            self.selection.pick_gene(genes[0])

    def _step(self, by: int) -> None:
        listed = (
            self.table.frame["gene"].iloc[self.table.model.rows].tolist() if len(self.table.frame) else []
        )
        gene = stepped(listed, self.selection.picks.gene, by)
        self._pick((gene,) if gene else (), False)

    def _make_own(self) -> None:
        OwnSubnetworkDialog(self.context, self, self.selection.picks.genes).open()
