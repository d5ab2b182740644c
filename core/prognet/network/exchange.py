"""The exchanged-heat graph: an arc from hot gene j to hot gene i carries F[i, j] times the heat of j."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from prognet.arrays import FloatArray, IntArray
from prognet.network._kernels.strong_components import (
    WORK_ROWS,
    critical_weight,
    gather_arcs,
    label_components,
)
from prognet.network.column_store import ColumnTable


@dataclass(frozen=True, eq=False)
class Exchange:
    """Arcs in compressed rows by source. `hot` holds the genes' positions in the network, ascending."""

    hot: IntArray
    indptr: IntArray
    targets: IntArray
    weights: FloatArray

    @classmethod
    def of(cls, table: ColumnTable, heat: FloatArray, hot: IntArray, sending: IntArray, level: float) -> Self:
        """The arcs of at least `level` that leave the genes `sending`, some or all of `hot`."""
        number_of = np.full(len(heat), -1, dtype=np.int32)
        number_of[hot] = np.arange(len(hot))
        start, stop = np.zeros((2, len(hot)), dtype=np.int64)
        senders = number_of[sending]
        start[senders], stop[senders] = table.start[sending], table.stop[sending]
        room = int((stop - start).sum())
        indptr, targets, weights = np.zeros(len(hot) + 1, np.int64), np.empty(room, np.int32), np.empty(room)
        gather_arcs(
            start, stop, table.receivers, table.shares, heat[hot], number_of, level, indptr, targets, weights
        )
        return cls(hot, indptr, targets[: indptr[-1]], weights[: indptr[-1]])

    @classmethod
    def union(cls, parts: Sequence[Self]) -> Self:
        sources = np.concatenate([part._sources() for part in parts])
        targets = np.concatenate([part.targets for part in parts])
        return cls._from_arcs(
            parts[0].hot, sources, targets, np.concatenate([part.weights for part in parts])
        )

    @classmethod
    def _from_arcs(cls, hot: IntArray, sources: IntArray, targets: IntArray, weights: FloatArray) -> Self:
        order = np.argsort(sources, kind="stable")
        indptr = np.append(0, np.cumsum(np.bincount(sources, minlength=len(hot))))
        return cls(hot, indptr, targets[order].astype(np.int32), weights[order])

    def components(self, delta: float, min_size: int) -> list[IntArray]:
        """Strong components as ascending positions; the largest first, then by first gene."""
        labels, sizes = self._label(delta)
        members = np.flatnonzero(sizes[labels] >= min_size)
        groups: dict[int, list[int]] = {}
        for label, gene in zip(labels[members].tolist(), self.hot[members].tolist(), strict=True):
            groups.setdefault(label, []).append(gene)
        return [np.array(genes) for genes in sorted(groups.values(), key=len, reverse=True)]

    def component_sizes(self, delta: float) -> IntArray:
        sizes = self._label(delta)[1]
        return sizes[sizes > 0]

    def critical_delta(self, size: int) -> float:
        """The largest delta at which some component has `size` genes; 0 if these arcs never make one."""
        arcs = (self.indptr.copy(), self.targets.copy(), self.weights.copy())
        return critical_weight(*arcs, size, *self._workspace())

    def condensed(self) -> Self:
        """As few arcs as keep who reaches whom: a star in each component, and one arc between two."""
        labels = self._label(0.0)[0]
        count, genes = len(labels), np.arange(len(labels))
        between = labels[self._sources()] * count + labels[self.targets]
        between = between[between % (count + 1) > 0]
        sources, targets = np.divmod(np.unique(between), count)
        sources, targets = np.concatenate([sources, genes, labels]), np.concatenate([targets, labels, genes])
        return self._from_arcs(self.hot, sources, targets, np.full(len(sources), np.inf))

    def _sources(self) -> IntArray:
        return np.repeat(np.arange(len(self.hot), dtype=np.int32), np.diff(self.indptr))

    def _workspace(self) -> tuple[IntArray, IntArray, IntArray]:
        work = np.empty((2 + WORK_ROWS, len(self.hot)), dtype=np.int64)
        return work[0], work[1], work[2:]

    def _label(self, delta: float) -> tuple[IntArray, IntArray]:
        labels, sizes, work = self._workspace()
        label_components(self.indptr, self.targets, self.weights, delta, labels, sizes, work)
        return labels, sizes
