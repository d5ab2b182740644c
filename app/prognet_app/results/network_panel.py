"""A network whose dragged positions are kept with the run."""

from functools import partial

from prognet.analyses.main.network_chart import network_chart
from prognet.discovery.subnetwork import Subnetwork
from prognet.project.model import Run
from prognet_app.context import Context
from prognet_app.results.panel import ChartPanel
from prognet_app.results.views.network import NetworkView


class NetworkPanel(ChartPanel):
    def __init__(self, context: Context, *, framed: bool = True) -> None:
        self.canvas = NetworkView()
        super().__init__(context, self.canvas, framed=framed)
        self._state = context.state
        self.canvas.gene_moved.connect(self._keep)
        self.menu.addAction("Undo all dragging", self._forget)

    def show_subnetwork(self, run: Run, subnetwork: Subnetwork) -> None:
        """A drag changes the view itself, so the positions are not among the inputs."""
        build = partial(network_chart, run.result, subnetwork, positions=run.layouts.get(subnetwork.name))
        self.load((self._state.run_key, subnetwork), build)

    def _keep(self, gene: str, x: float, y: float) -> None:
        if run := self._state.run:
            name = self.canvas.chart.title
            layouts = run.layouts | {name: run.layouts.get(name, {}) | {gene: (x, y)}}
            self._state.update_run(self._state.run_key, layouts=layouts)

    def _forget(self) -> None:
        if (run := self._state.run) and (name := self.canvas.chart.title) in run.layouts:
            self.loader.forget()
            layouts = {other: places for other, places in run.layouts.items() if other != name}
            self._state.update_run(self._state.run_key, layouts=layouts)
