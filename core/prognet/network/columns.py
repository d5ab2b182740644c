"""Columns of HotNet2's diffusion matrix F = beta (I - (1 - beta) A D^-1)^-1 (Leiserson et al. 2015).

F[i, j] is the share of one unit of heat placed on gene j that settles on gene i. Columns are solved as they
are needed, and kept in memory and on disk.
"""

import io
import threading
import zipfile
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Self

import numpy as np

from prognet.arrays import FloatArray, IntArray
from prognet.network._kernels.relaxation import keep_large_entries, relax
from prognet.network.graph import Network
from prognet.runtime.atomic import atomic_write
from prognet.runtime.cache import cache_folder, mark_used, source_hash, trim
from prognet.runtime.compiled import KERNEL_HASH
from prognet.runtime.lanes import WIDTH, as_numbers, lane_array
from prognet.runtime.parallel import parallel_map
from prognet.runtime.progress import Progress

# The last sweep's change in a column. The error left is some twenty times smaller, which for entries
# above 1e-3 is below the rounding to single precision that HotNet2 applies.
TOLERANCE = 1e-9
FULL_PRECISION = 1e-14
_SWEEPS_PER_CALL = 20
MAX_BYTES_ON_DISK = 1_000_000_000
_PART = "diffusion"
_SOLVER = KERNEL_HASH + source_hash([Path(__file__), Path(__file__).with_name("graph.py")])


@dataclass(frozen=True, eq=False)
class Columns:
    """For each source in turn, every entry of its column that reaches its floor, largest first."""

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
        # Unsigned indices spare the kernel a test for negative ones.
        self._indptr = rows.indptr.astype(np.uint32)
        self._neighbours = self._row_of[rows.indices].astype(np.uint32)
        self._beta = beta
        self._progress = progress

    def solve(self, sources: IntArray, floors: FloatArray, *, tolerance: float = TOLERANCE) -> Columns:
        """Each column's values depend on the network, beta and tolerance alone, not on the other sources."""
        blocks = [slice(start, start + WIDTH) for start in range(0, len(sources), WIDTH)]
        solved = parallel_map(lambda block: self._block(sources[block], floors[block], tolerance), blocks)
        return Columns(sources, floors, *(np.concatenate(parts) for parts in zip(*solved, strict=True)))

    def near_shares(self, sources: IntArray, *, tolerance: float) -> tuple[float, float]:
        """The mean share of a source's heat that stays on it, and that settles on its neighbours."""
        degrees = np.diff(self._indptr)

        def sums(start: int) -> FloatArray:
            block = sources[start : start + WIDTH]
            x, total = self._settle(block, tolerance), np.zeros(2)
            for lane, row in enumerate(self._row_of[block]):
                around = self._neighbours[self._indptr[row] : self._indptr[row + 1]]
                total += x[row, lane] * degrees[row], x[around, lane] @ degrees[around]
            return total

        own, neighbours = np.sum(parallel_map(sums, range(0, len(sources), WIDTH)), axis=0) / len(sources)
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
        kept = [(lane, np.argsort(-shares[lane, :count])) for lane, count in enumerate(counts)]
        return counts, np.concatenate([receivers[k] for k in kept]), np.concatenate([shares[k] for k in kept])

    def _settle(self, sources: IntArray, tolerance: float) -> FloatArray:
        """D^-1 F for the sources. Below the genes lie one row of heat for each lane, and one of none."""
        genes, onward = len(self._order), 1.0 - self._beta
        x, steps = lane_array(genes + WIDTH + 1), lane_array(1)
        np.fill_diagonal(as_numbers(x)[genes:], self._beta / onward)
        source_rows = np.full(genes, genes + WIDTH, dtype=np.uint32)
        source_rows[self._row_of[sources]] = genes + np.arange(len(sources))
        as_numbers(steps)[:] = 2 / (1 + np.sqrt(1 - onward**2))  # Young's optimal factor
        problem = (self._indptr, self._neighbours, source_rows, onward, tolerance)
        while True:
            self._progress.check()
            if relax(*problem, x, steps, _SWEEPS_PER_CALL):
                return as_numbers(x)


@dataclass(frozen=True, eq=False)
class ColumnTable:
    """Gene j's entries are at `start[j]:stop[j]`, and complete down to `floors[j]` (infinite if unsolved)."""

    floors: FloatArray
    start: IntArray
    stop: IntArray
    receivers: IntArray
    shares: FloatArray

    @classmethod
    def empty(cls, genes: int) -> Self:
        nowhere = np.zeros(genes, dtype=np.int64)
        return cls(np.full(genes, np.inf), nowhere, nowhere, np.empty(0, np.int32), np.empty(0, np.float32))

    def extended(self, columns: Columns) -> "ColumnTable":
        """A table with these columns too. It writes past this table's entries, so extend each only once."""
        used = int(self.stop.max())
        end = used + len(columns.shares)
        receivers, shares = self.receivers, self.shares
        if end > len(shares):
            receivers, shares = np.empty(end + end // 2, np.int32), np.empty(end + end // 2, np.float32)
            receivers[:used], shares[:used] = self.receivers[:used], self.shares[:used]
        receivers[used:end], shares[used:end] = columns.receivers, columns.shares
        floors, start, stop = self.floors.copy(), self.start.copy(), self.stop.copy()
        # Another thread may have solved a column more deeply in the meantime, and a third may rely on that.
        deeper = columns.floors < floors[columns.sources]
        sources = columns.sources[deeper]
        floors[sources] = columns.floors[deeper]
        stop[sources] = used + np.cumsum(columns.counts)[deeper]
        start[sources] = stop[sources] - columns.counts[deeper]
        return ColumnTable(floors, start, stop, receivers, shares)


class ColumnStore:
    """Readers take `table`, which never changes under them. The disk only ever saves time."""

    def __init__(self, genes: int, path: Path | None) -> None:
        self._path = path
        self._lock = threading.Lock()
        self.table = self._saved = (_read(path, genes) if path else None) or ColumnTable.empty(genes)

    def add(self, columns: Columns) -> ColumnTable:
        with self._lock:
            self.table = self.table.extended(columns)
            return self.table

    def save(self) -> None:
        table = self.table
        if self._path is None or table is self._saved:
            return
        used = table.stop.max()
        trimmed = replace(table, receivers=table.receivers[:used], shares=table.shares[:used])
        with suppress(OSError), atomic_write(self._path) as file:
            np.savez(file, **vars(trimmed))
        trim(_PART, MAX_BYTES_ON_DISK)
        self._saved = table


def stored_at(network: Network, beta: float) -> Path:
    """Named after the solver's code too."""
    return cache_folder(_PART) / f"{_SOLVER}-{network.fingerprint}-{beta}.npz"


def _read(path: Path, genes: int) -> ColumnTable | None:
    """None for a file that is absent or damaged; the archive's checksums cover every value."""
    try:
        with zipfile.ZipFile(path) as archive:
            members = (archive.read(f"{field.name}.npy") for field in fields(ColumnTable))
            table = ColumnTable(*(np.load(io.BytesIO(member)) for member in members))
    except Exception:  # Damage surfaces as many kinds of error, and the remedy is always to solve again.
        return None
    mark_used(path)
    return table if len(table.floors) == genes else None
