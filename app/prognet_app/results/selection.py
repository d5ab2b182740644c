"""What the user has picked, shared by all the result pages. It has no widgets."""

from dataclasses import dataclass, replace
from typing import Any

from PySide6.QtCore import QObject, Signal

from prognet.results.model import StudyResult, SubnetworkResult
from prognet.results.populations import Population, populations
from prognet_app.context import Context


@dataclass(frozen=True)
class Picks:
    """Held by name, so that they outlast a fuller result. None leaves the choice to the run.

    `group` is a curve's label. `genes` are those gathered for a subnetwork of one's own.
    """

    subnetwork: str | None = None
    gene: str | None = None
    genes: tuple[str, ...] = ()
    group: str | None = None
    population: str | None = None
    endpoint: str | None = None
    group_count: int | None = None
    months: float | None = None


@dataclass(frozen=True)
class Scope:
    """The patients, endpoint and number of risk groups that curves are drawn for."""

    result: StudyResult
    population: Population
    endpoint: str
    group_count: int


class Selection(QObject):
    changed = Signal()

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.picks = Picks()
        self._state = context.state
        self._run_key = self._state.run_key
        self._state.run_changed.connect(self._follow_run)

    @property
    def subnetworks(self) -> tuple[SubnetworkResult, ...]:
        run = self._state.run
        return (*run.result.subnetworks, *run.own_subnetworks) if run else ()

    @property
    def subnetwork(self) -> SubnetworkResult | None:
        """The leading one, until another is picked."""
        items = self.subnetworks
        picked = (item for item in items if item.subnetwork.name == self.picks.subnetwork)
        return next(picked, items[0] if items else None)

    def scope(self, result: StudyResult, *, training: bool = False) -> Scope:
        """The picks, where this result has them. `training` overrides the picked cohort."""
        offered = populations(result)
        picked = (each for each in offered if each.name == self.picks.population and not training)
        population, endpoint = next(picked, offered[0]), self.picks.endpoint
        if endpoint is None or endpoint not in population.endpoints:
            endpoint = population.endpoint
        return Scope(result, population, endpoint, self.picks.group_count or result.signature.group_count)

    def pick(self, **picks: Any) -> None:
        if (later := replace(self.picks, **picks)) != self.picks:
            self.picks = later
            self.changed.emit()

    def pick_subnetwork(self, name: str) -> None:
        self.pick(subnetwork=name, gene=None, group=None)

    def pick_gene(self, gene: str | None) -> None:
        """This also holds on to the subnetwork, which a new ranking would otherwise replace."""
        item = self.subnetwork
        self.pick(subnetwork=item.subnetwork.name if item else None, gene=gene, group=None)

    def _follow_run(self) -> None:
        if self._run_key != self._state.run_key:
            self._run_key, self.picks = self._state.run_key, Picks()
            self.changed.emit()
