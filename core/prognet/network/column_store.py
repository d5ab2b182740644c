"""The columns of F that have been solved so far, in memory and on disk."""

import contextlib
import io
import threading
import zipfile
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Self

import numpy as np

from prognet.arrays import FloatArray, IntArray
from prognet.network._kernels.relaxation import keep_large_entries, relax
from prognet.network.columns import Columns
from prognet.network.graph import Network
from prognet.runtime import fingerprints
from prognet.runtime.atomic import atomic_write
from prognet.runtime.cache import cache_folder, mark_used, trim

MAX_BYTES_ON_DISK = 1_000_000_000
_PART = "diffusion"
_SOLVER = fingerprints.of_sources(
    Path(__file__).with_name(f"{name}.py") for name in ("columns", "column_store", "graph")
)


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
        with contextlib.suppress(OSError), atomic_write(self._path) as file:
            np.savez(file, **vars(trimmed))
        trim(_PART, MAX_BYTES_ON_DISK)
        self._saved = table


def stored_at(network: Network, beta: float) -> Path:
    """Named after the solver too, whose kernels bring in whatever they call."""
    solver = fingerprints.of_loaded((_SOLVER, relax, keep_large_entries))
    return cache_folder(_PART) / f"{solver}-{network.fingerprint}-{beta}.npz"


def _read(path: Path, genes: int) -> ColumnTable | None:
    """None for a file that is absent or damaged; the archive's checksums cover every value."""
    try:
        with zipfile.ZipFile(path) as archive:
            members = [archive.read(f"{field.name}.npy") for field in fields(ColumnTable)]
        table = ColumnTable(*(np.load(io.BytesIO(member)) for member in members))
    except Exception:  # Damage surfaces as many kinds of error, and the remedy is always to solve again.
        return None
    mark_used(path)
    return table if len(table.floors) == genes else None
