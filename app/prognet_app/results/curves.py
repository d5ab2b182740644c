"""Survival curves that follow the selection, and the table of who is in each of their groups."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import pandas as pd

from prognet.analyses.main.risk_curves import (
    gene_curves,
    group_characteristics,
    signature_curves,
    subnetwork_curves,
)
from prognet.arrays import BoolArray
from prognet.figures.charts import SurvivalChart
from prognet.figures.survival import RiskCurves, survival_chart
from prognet.results.model import SubnetworkResult
from prognet.results.populations import Population
from prognet_app.context import Context
from prognet_app.results.panel import ChartPanel
from prognet_app.results.result_table import ResultTable
from prognet_app.results.selection import Scope, Selection
from prognet_app.results.views.survival import SurvivalView


class CurvesPanel(ChartPanel):
    """`curves` and `population` are those of the chart that is shown."""

    def __init__(self, context: Context, *, framed: bool = True) -> None:
        self.canvas = SurvivalView()
        super().__init__(context, self.canvas, framed=framed)
        self.curves: RiskCurves | None = None
        self.population: Population | None = None
        self._selection = context.shared(Selection)
        self.canvas.group_clicked.connect(lambda label: self._selection.pick(group=label))

    def show_signature(self, scope: Scope) -> None:
        curves = partial(signature_curves, scope.result, scope.population)
        self._load(scope, (), curves, "The signature could not be scored in this cohort.")

    def show_subnetwork(self, scope: Scope, item: SubnetworkResult) -> None:
        curves = partial(subnetwork_curves, scope.result, item, scope.population)
        self._load(scope, (item,), curves, f"This subnetwork has no scores in {scope.population.name}.")

    def show_gene(self, scope: Scope, gene: str, layer: str | None = None) -> None:
        curves = partial(gene_curves, scope.result, gene, scope.population, layer=layer)
        measured = f"{gene} ({layer})" if layer else gene
        self._load(scope, (gene, layer), curves, f"{measured} was not measured in {scope.population.name}.")

    def members(self, group: str | None) -> BoolArray | None:
        """Which of the population's patients are in this group of the curves."""
        if self.curves is None or group not in self.curves.labels:
            return None
        return self.curves.groups == self.curves.labels.index(group)

    def _load(
        self, scope: Scope, subject: tuple, find: Callable[..., RiskCurves | None], otherwise: str
    ) -> None:
        picks = self._selection.picks

        def build() -> tuple[RiskCurves | None, SurvivalChart | None]:
            curves = find(endpoint=scope.endpoint, groups=scope.group_count)
            if curves is None or not curves.comparison.curves:
                return None, None
            return curves, replace(
                survival_chart(curves), x_range=(0, picks.months) if picks.months else None
            )

        def show(built: tuple[RiskCurves | None, SurvivalChart | None]) -> None:
            self.curves, self.population = built[0], scope.population
            self.show_chart(built[1], otherwise)

        self.canvas.select_group(picks.group)
        self.loader.load((scope, picks.months, *subject), build, show)


class GroupTable(ResultTable):
    """The clinical variables of each group of some curves. The selected group's column comes first."""

    def __init__(self, context: Context) -> None:
        super().__init__(context, "Clinical variables by group")

    def follow(self, panel: CurvesPanel, group: str | None) -> None:
        curves, population = panel.curves, panel.population

        def build() -> pd.DataFrame:
            if curves is None or population is None:
                return pd.DataFrame()
            table = group_characteristics(population, curves)
            if group and group in table:
                table.insert(2, group, table.pop(group))
            return table

        self.loader.load(
            (curves, group),
            build,
            lambda table: self.show_frame(table, {group: f"● {group}"} if group else {}),
        )
