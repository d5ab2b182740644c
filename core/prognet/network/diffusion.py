"""HotNet2's subnetworks (Leiserson et al. 2015): hot genes that pass at least delta of heat among them."""

from collections.abc import Iterator
from functools import cache

import numpy as np

from prognet.arrays import FloatArray, IntArray
from prognet.errors import InputError
from prognet.network.column_store import ColumnStore, ColumnTable, stored_at
from prognet.network.columns import FULL_PRECISION, ColumnSolver
from prognet.network.exchange import Exchange
from prognet.network.graph import Network, build_network
from prognet.runtime.progress import Progress
from prognet.settings.analysis import DEFAULT_BETA

# Columns are first kept down to this share, a few hundred entries each, and deepened when a delta asks.
_USUAL_FLOOR = 2e-4
# A column wanted below this share is nearly dense and needs more digits: it is solved anew and not kept.
_LOWEST_FLOOR = 1e-5
_DENSE_ENTRIES_AT_ONCE = 2_000_000
# The share at which a search for a threshold starts. It affects the time alone.
_FIRST_GUESS = 5e-3
# Tied arcs may differ in their last digit; a threshold this far above one of them is above them all.
_JUST_ABOVE = 1 + 1e-6


class Diffusion:
    """One network at one restart probability. Safe to share between threads.

    `heat` is always float64 over `network.genes`, and a gene is hot where it is positive. Columns of F are
    solved when their gene is first hot, and remembered. No result depends on what is remembered.
    """

    def __init__(
        self,
        network: Network,
        beta: float,
        sources: IntArray,
        progress: Progress | None = None,
        *,
        on_disk: bool = True,
    ) -> None:
        """`sources` are the positions of the genes that can ever be hot; a -1 among them is ignored."""
        if not 0.01 <= beta <= 0.99:
            raise InputError(
                f"The restart probability is {beta:g}. Give a beta from 0.01 to 0.99, such as {DEFAULT_BETA}."
            )
        self.network, self.beta = network, float(beta)
        self._sources = np.unique(sources[sources >= 0])
        self._typical_degree = float(np.average(network.degrees, weights=network.degrees))
        self._progress = progress or Progress()
        self._solver = ColumnSolver(network, self.beta, self._progress)
        self._store = ColumnStore(len(network.genes), stored_at(network, self.beta) if on_disk else None)

    def prepare(self) -> None:
        """Solve every source on all threads and save them. Worth it before resampling, never required."""
        self._table(self._sources, np.full(len(self._sources), _USUAL_FLOOR))
        self._store.save()

    def components(self, heat: FloatArray, delta: float, *, min_size: int = 2) -> list[IntArray]:
        """The strong components at `delta`, as ascending positions; the largest first, then by first gene."""
        return self._reach(heat, delta).components(float(delta), min_size)

    def component_sizes(self, heat: FloatArray, delta: float) -> IntArray:
        return self._reach(heat, delta).component_sizes(float(delta))

    def threshold(self, heat: FloatArray, *, largest: int = 20) -> float:
        """The smallest delta from `neighbour_floor` up at which no component exceeds `largest` genes."""
        return self.subnetworks(heat, largest=largest)[0]

    def subnetworks(
        self, heat: FloatArray, *, largest: int = 20, min_size: int = 4
    ) -> tuple[float, list[IntArray]]:
        """`threshold`, and the components at it. Without a hot gene the threshold is 0."""
        if not (heat > 0).any():
            return 0.0, []
        floor = self.neighbour_floor(heat)
        critical, exchange = self._search(heat, largest + 1, floor)
        delta = max(critical * _JUST_ABOVE, floor)
        return delta, exchange.components(delta, min_size)

    def critical_delta(self, heat: FloatArray, size: int) -> float:
        """The largest delta at which some component has `size` genes; there must be that many hot genes."""
        return self._search(heat, size, self.neighbour_floor(heat) * FULL_PRECISION)[0]

    def neighbour_floor(self, heat: FloatArray) -> float:
        """The heat that the coolest hot gene would send in one step along an edge of typical width.

        A gene divides its heat among its edges, and the typical edge leaves a gene of the edge-weighted mean
        degree. Hot neighbours of at most that degree always join here; hubs and distant genes need more heat.
        """
        return float(heat[heat > 0].min()) * self.beta * (1 - self.beta) / self._typical_degree

    def _search(self, heat: FloatArray, size: int, floor: float) -> tuple[float, Exchange]:
        """Admit ever weaker arcs, down to `floor`, until a component has `size` genes."""
        hot = np.flatnonzero(heat > 0)
        level = floor if len(hot) < size else float(np.median(heat[hot])) * _FIRST_GUESS
        while True:
            level = max(level, floor)
            parts = list(self._arcs(heat, level))
            exchange = parts[0] if len(parts) == 1 else Exchange.union(parts)
            critical = exchange.critical_delta(size)
            if critical or level == floor:
                return critical, exchange
            level /= 3

    def _reach(self, heat: FloatArray, delta: float) -> Exchange:
        """Arcs with the components of `delta`. Condensing keeps them few however low it is."""
        parts = self._arcs(heat, float(delta))
        exchange = next(parts)
        for part in parts:
            exchange = Exchange.union([exchange, part]).condensed()
        return exchange

    def _arcs(self, heat: FloatArray, level: float) -> Iterator[Exchange]:
        """All arcs of at least `level`: those of remembered columns, then the dense columns' in batches."""
        self._progress.check()
        hot = np.flatnonzero(heat > 0)
        wanted = level / np.maximum(heat[hot], level)
        dense = wanted < _LOWEST_FLOOR
        yield Exchange.of(self._table(hot[~dense], wanted[~dense]), heat, hot, hot[~dense], level)
        sources, floors = hot[dense], wanted[dense]
        step = 1 + _DENSE_ENTRIES_AT_ONCE // len(heat)
        for start in range(0, len(sources), step):
            batch = slice(start, start + step)
            columns = self._solver.solve(sources[batch], floors[batch], tolerance=FULL_PRECISION)
            yield Exchange.of(
                ColumnTable.empty(len(heat)).extended(columns), heat, hot, sources[batch], level
            )

    def _table(self, sources: IntArray, wanted: FloatArray) -> ColumnTable:
        """A table in which each source's column is complete down to its wanted share."""
        table = self._store.table
        lacking = table.floors[sources] > wanted
        if not lacking.any():
            return table
        # Going deeper than asked spares solving the column again for the next, slightly lower delta.
        floors = np.where(wanted[lacking] >= _USUAL_FLOOR, _USUAL_FLOOR, wanted[lacking] / 4)
        return self._store.add(self._solver.solve(sources[lacking], floors))


@cache
def warm_diffusion() -> None:
    """Compile the kernels, or load them from the cache."""
    chain = build_network("chain", ["A", "B", "C"], np.array([[0, 1], [1, 2]]))
    Diffusion(chain, 0.5, np.arange(3), on_disk=False).subnetworks(np.ones(3), largest=2)
