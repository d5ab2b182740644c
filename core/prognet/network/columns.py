"""Columns of HotNet2's diffusion matrix F = beta (I - (1 - beta) A D^-1)^-1 (Leiserson et al. 2015).

F[i, j] is the share of one unit of heat placed on gene j that settles on gene i.
"""

from dataclasses import dataclass

import numpy as np

from prognet.arrays import FloatArray, IntArray
from prognet.network._kernels.relaxation import LANES, keep_large_entries, relax
from prognet.network.graph import Network
from prognet.runtime.parallel import parallel_map
from prognet.runtime.progress import Progress

# The last sweep's change in a column. The error left is some twenty times smaller, which for entries
# above 1e-3 is below the rounding to single precision that HotNet2 applies.
TOLERANCE = 1e-9
FULL_PRECISION = 1e-14
_SWEEPS_PER_CALL = 20


@dataclass(frozen=True, eq=False)
class Columns:
    """For each source, every entry of its column that reaches its floor, one column after another."""

    sources: IntArray
    floors: FloatArray
    counts: IntArray
    receivers: IntArray
    shares: FloatArray


class ColumnSolver:
    """Solves for 16 columns at a time by successive over-relaxation, in memory linear in the network."""

    def __init__(self, network: Network, beta: float, progress: Progress) -> None:
        # With rows in order of degree the inner loop's length is predictable, and hubs share cache lines.
        self._order = np.argsort(network.degrees, kind="stable").astype(np.int32)
        self._row_of = np.argsort(self._order).astype(np.int32)
        rows = network.adjacency[self._order]
        self._indptr = rows.indptr.astype(np.int32)
        self._neighbours = self._row_of[rows.indices]
        self._beta = beta
        self._progress = progress

    def solve(self, sources: IntArray, floors: FloatArray, *, tolerance: float = TOLERANCE) -> Columns:
        """Each column's values depend on the network, beta and tolerance alone, not on the other sources."""
        blocks = [slice(start, start + LANES) for start in range(0, len(sources), LANES)]
        solved = parallel_map(lambda block: self._block(sources[block], floors[block], tolerance), blocks)
        return Columns(sources, floors, *(np.concatenate(parts) for parts in zip(*solved, strict=True)))

    def near_shares(self, sources: IntArray, *, tolerance: float) -> tuple[float, float]:
        """The mean share of a source's heat that stays on it, and that settles on its neighbours."""
        degrees = np.diff(self._indptr)

        def sums(start: int) -> FloatArray:
            block = sources[start : start + LANES]
            x, total = self._settle(block, tolerance), np.zeros(2)
            for lane, row in enumerate(self._row_of[block]):
                around = self._neighbours[self._indptr[row] : self._indptr[row + 1]]
                total += x[row, lane] * degrees[row], x[around, lane] @ degrees[around]
            return total

        own, neighbours = np.sum(parallel_map(sums, range(0, len(sources), LANES)), axis=0) / len(sources)
        return own, neighbours

    def _block(
        self, sources: IntArray, floors: FloatArray, tolerance: float
    ) -> tuple[IntArray, IntArray, FloatArray]:
        x = self._settle(sources, tolerance)
        counts = np.zeros(len(sources), dtype=np.int64)
        receivers = np.empty((len(sources), len(self._order)), dtype=np.int32)
        shares = np.empty(receivers.shape, dtype=np.float32)
        # The margin keeps entries that only reach the floor once rounded.
        keep_large_entries(x, self._indptr, self._order, floors * 0.999, counts, receivers, shares)
        kept = [np.s_[lane, :count] for lane, count in enumerate(counts)]
        return counts, np.concatenate([receivers[k] for k in kept]), np.concatenate([shares[k] for k in kept])

    def _settle(self, sources: IntArray, tolerance: float) -> FloatArray:
        """D^-1 F for the sources. Below the genes lie one row of heat for each lane, and one of none."""
        genes, onward = len(self._order), 1.0 - self._beta
        x = _aligned_zeros(genes + LANES + 1)
        np.fill_diagonal(x[genes:], self._beta / onward)
        source_rows = np.full(genes, genes + LANES, dtype=np.int32)
        source_rows[self._row_of[sources]] = genes + np.arange(len(sources))
        steps = np.full(LANES, 2 / (1 + np.sqrt(1 - onward**2)))  # Young's optimal factor
        moves = np.empty(LANES)
        problem = (self._indptr, self._neighbours, source_rows, onward, tolerance)
        while True:
            self._progress.check()
            if relax(*problem, x, steps, moves, _SWEEPS_PER_CALL):
                return x


def _aligned_zeros(rows: int) -> FloatArray:
    """Rows that start on a cache line."""
    spare = np.zeros(rows * LANES + 8)
    offset = -spare.ctypes.data % 64 // spare.itemsize
    return spare[offset : offset + rows * LANES].reshape(rows, LANES)
