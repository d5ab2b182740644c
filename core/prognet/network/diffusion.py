"""HotNet2's subnetworks (Leiserson et al. 2015): hot genes that pass at least delta of heat among them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np

from prognet.arrays import FloatArray, IntArray
from prognet.errors import InputError
from prognet.network._kernels import strong_components as kernels
from prognet.network.columns import FULL_PRECISION, ColumnSolver, ColumnStore, ColumnTable, stored_at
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


@dataclass(frozen=True, eq=False)
class Exchange:
    """The exchanged-heat graph: an arc from hot gene j to hot gene i carries F[i, j] times the heat of j.

    `hot` holds the genes' positions in the network, ascending.
    """

    hot: IntArray
    arcs: kernels.Arcs

    @classmethod
    def of(cls, table: ColumnTable, heat: FloatArray, hot: IntArray, sending: IntArray, level: float) -> Self:
        """The arcs of at least `level` that leave the genes `sending`, some or all of `hot`."""
        number_of = np.full(len(heat), -1, dtype=np.int32)
        number_of[hot] = np.arange(len(hot))
        start, stop = np.zeros((2, len(hot)), dtype=np.int64)
        senders = number_of[sending]
        start[senders], stop[senders] = table.start[sending], table.stop[sending]
        room = int((stop - start).sum())
        arcs = kernels.Arcs(np.zeros(len(hot) + 1, np.int64), np.empty(room, np.int32), np.empty(room))
        kernels.gather_arcs(start, stop, table.receivers, table.shares, heat[hot], number_of, level, arcs)
        count = arcs.indptr[-1]
        return cls(hot, kernels.Arcs(arcs.indptr, arcs.targets[:count], arcs.weights[:count]))

    @classmethod
    def union(cls, parts: Sequence[Self]) -> Self:
        listed = [(part._sources(), part.arcs.targets, part.arcs.weights) for part in parts]
        return cls._from_arcs(parts[0].hot, *map(np.concatenate, zip(*listed, strict=True)))

    @classmethod
    def _from_arcs(cls, hot: IntArray, sources: IntArray, targets: IntArray, weights: FloatArray) -> Self:
        order = np.argsort(sources, kind="stable")
        indptr = np.append(0, np.cumsum(np.bincount(sources, minlength=len(hot))))
        return cls(hot, kernels.Arcs(indptr, targets[order].astype(np.int32), weights[order]))

    def components(self, delta: float, min_size: int) -> list[IntArray]:
        """Strong components as ascending positions; the largest first, then by first gene."""
        labels, sizes = self.label(delta)
        members = np.flatnonzero(sizes[labels] >= min_size)
        groups: dict[int, list[int]] = {}
        for label, gene in zip(labels[members].tolist(), self.hot[members].tolist(), strict=True):
            groups.setdefault(label, []).append(gene)
        return [np.array(genes) for genes in sorted(groups.values(), key=len, reverse=True)]

    def critical_delta(self, size: int) -> float:
        """The largest delta at which some component has `size` genes; 0 if these arcs never make one."""
        arcs = kernels.Arcs(self.arcs.indptr.copy(), self.arcs.targets.copy(), self.arcs.weights.copy())
        return kernels.critical_weight(arcs, size, self._workspace())

    def condensed(self) -> Self:
        """As few arcs as keep who reaches whom: a star in each component, and one arc between two."""
        labels = self.label(0.0)[0]
        count, genes = len(labels), np.arange(len(labels))
        between = labels[self._sources()] * count + labels[self.arcs.targets]
        between = between[between % (count + 1) > 0]
        sources, targets = np.divmod(np.unique(between), count)
        sources, targets = np.concatenate([sources, genes, labels]), np.concatenate([targets, labels, genes])
        return self._from_arcs(self.hot, sources, targets, np.full(len(sources), np.inf))

    def _sources(self) -> IntArray:
        return np.repeat(np.arange(len(self.hot), dtype=np.int32), np.diff(self.arcs.indptr))

    def _workspace(self) -> IntArray:
        return np.empty((kernels.WORK_ROWS, len(self.hot)), dtype=np.int64)

    def label(self, delta: float) -> tuple[IntArray, IntArray]:
        """Each hot gene's component, and the components' sizes by label."""
        work = self._workspace()
        kernels.label_components(self.arcs, delta, work)
        return work[0], work[1]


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
        _, sizes = self._reach(heat, delta).label(float(delta))
        return sizes[sizes > 0]

    def subnetworks(
        self, heat: FloatArray, *, largest: int = 20, min_size: int = 4
    ) -> tuple[float, list[IntArray]]:
        """The smallest delta at which no component exceeds `largest` genes, and the components at it.

        That delta is at least `neighbour_floor`, or 0 without a hot gene.
        """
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
            table = ColumnTable.empty(len(heat)).extended(columns)
            yield Exchange.of(table, heat, hot, sources[batch], level)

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
