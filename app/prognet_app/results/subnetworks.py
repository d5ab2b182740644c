"""The linked explorer: a click on a row, a gene or a risk group updates everything else."""

from functools import partial

import pandas as pd

from prognet.analyses.main.subnetworks import subnetwork_table
from prognet.project.model import Run
from prognet.wording import count_text
from prognet_app.context import Context
from prognet_app.results.base import RunPage, UnlessEmpty
from prognet_app.results.curves import CurvesPanel
from prognet_app.results.network_panel import NetworkPanel
from prognet_app.results.own_subnetwork import OwnSubnetworkDialog, remove_own_subnetwork
from prognet_app.results.result_table import ResultTable
from prognet_app.results.scope_bar import ScopeBar
from prognet_app.results.splitters import enlarge_button, small_button, split
from prognet_app.results.subnetwork_details import SubnetworkDetails
from prognet_app.widgets.controls import button
from prognet_app.widgets.layout import Card, row

# The honest evidence comes first, where a narrow table still shows it.
_FIRST_COLUMNS = [
    "subnetwork",
    "selection_adjusted_p",
    "stability",
    "chance_stability",
    "validation_c_index",
    "size",
]
_SHORT_TITLES = {"selection_adjusted_p": "Adj. P"}


class SubnetworksPage(RunPage):
    def __init__(self, context: Context) -> None:
        super().__init__(context, "Subnetworks")
        selection = self.selection
        self.scope_bar = ScopeBar(context)
        self.table = ResultTable(context, "Subnetworks", searchable=True)
        self.table.search.setPlaceholderText("Search names and genes")
        self.table.keep_in_view(3)
        self.remove_button = button(
            "Remove", self._remove, role="quiet", tip="Remove this subnetwork of your own"
        )
        self.network, self.curves = NetworkPanel(context), CurvesPanel(context)
        self.details = SubnetworkDetails(context, self.curves)
        self.back_button = small_button(
            "mdi6.arrow-left", "Back to the subnetwork’s curves", partial(selection.pick_gene, None)
        )
        self.curves.tools.addWidget(self.back_button)
        views = split(
            (split((self.network, 1), (self.curves, 1)), 62), (self.details.card, 38), vertical=True
        )
        self.content = UnlessEmpty(context, split((self._list_card(), 30), (views, 70)))
        self.actions_row.addWidget(self.scope_bar)
        self.body.addWidget(self.content, 1)
        self.table.row_chosen.connect(
            lambda at: selection.pick_subnetwork(self.table.frame["subnetwork"].iloc[at])
        )
        self.network.canvas.gene_clicked.connect(selection.pick_gene)
        self.network.canvas.gene_moved.connect(lambda *_: selection.pick_gene(selection.picks.gene))
        self.curves.canvas.group_clicked.connect(self.details.reveal_groups)

    def show_run(self, run: Run) -> None:
        result, item = run.result, self.selection.subnetwork
        self.content.show_content(run, item is not None)
        self.scope_bar.setVisible(item is not None)
        self.subtitle.setText(
            f"{count_text(len(self.selection.subnetworks), 'subnetwork')}, best evidence first"
            if item
            else ""
        )
        if item is None:
            return
        scope, subnetwork = self.selection.scope(result), item.subnetwork
        gene = self.selection.picks.gene
        gene = gene if gene in (*subnetwork.genes, *subnetwork.connectors) else None
        self.scope_bar.show_scope(scope)
        self.remove_button.setVisible(subnetwork.source == "own")
        self.back_button.setVisible(gene is not None)
        self._select_row()
        self.network.canvas.select_gene(gene)
        self.table.loader.load((result, run.own_subnetworks), partial(_ranking, run), self._show_ranking)
        self.network.show_subnetwork(run, subnetwork)
        if gene:
            self.curves.show_gene(scope, gene)
        else:
            self.curves.show_subnetwork(scope, item)
        self.details.show_subnetwork(scope, item, gene)

    def _list_card(self) -> Card:
        card = Card()
        card.body.setContentsMargins(8, 8, 8, 6)
        self.table.toolbar.addWidget(enlarge_button(card))
        own = button("Make your own…", self._make_own, role="quiet", icon="mdi6.plus")
        card.body.addWidget(self.table, 1)
        card.body.addLayout(row(own, None, self.remove_button))
        return card

    def _show_ranking(self, frame: pd.DataFrame) -> None:
        self.table.show_frame(frame, _SHORT_TITLES)
        self._select_row()

    def _select_row(self) -> None:
        item = self.selection.subnetwork
        self.table.select_values("subnetwork", (item.subnetwork.name,) if item else ())

    def _make_own(self) -> None:
        OwnSubnetworkDialog(self.context, self, ()).open()

    def _remove(self) -> None:
        if item := self.selection.subnetwork:
            remove_own_subnetwork(self.context, item.subnetwork.name)


def _ranking(run: Run) -> pd.DataFrame:
    """Without the columns that this run has nothing for."""
    table = subnetwork_table(run.result, run.own_subnetworks)
    filled = [
        name
        for name in dict.fromkeys([*_FIRST_COLUMNS, *table])
        if (table[name].notna() & (table[name] != "")).any()
    ]
    return table[filled]
