"""A random survival forest with log-rank splits (Ishwaran 2008), with the settings that SIMMS uses.

Each tree takes 66% of the patients without replacement. Each node tries 10 random cuts in each of
sqrt(columns) random columns. Leaves hold at least 15 patients, or a quarter of a tree's if that is fewer, as
a small cohort would otherwise get no split at all.
"""

from dataclasses import dataclass

import numpy as np

from prognet.arrays import FloatArray, IntArray
from prognet.cohort.model import Outcome
from prognet.errors import InputError
from prognet.runtime.parallel import parallel_map, random_stream
from prognet.runtime.progress import Progress
from prognet.survival._kernels.forest import CUTS, LEAF, Nodes, Splits, Training, drop_down, grow_trees
from prognet.survival._kernels.risk_sets import risk_sets
from prognet.survival.curves import product_limit

_SAMPLE_SHARE = 0.66
_LEAF_SIZE = 15
_SMALLEST_LEAF = 3
_TREES_PER_TASK = 50
_UNUSED = -2


@dataclass(frozen=True, eq=False)
class Forest:
    """The nodes of all trees, which start at `roots`.

    A patient whose `column` is at most `value` goes on by `left` nodes, and any other by one more. At a
    leaf, `column` is -1 and `value` is the mortality.
    """

    roots: IntArray
    column: IntArray
    value: FloatArray
    left: IntArray

    def mortality(self, design: FloatArray) -> FloatArray:
        """Ensemble mortality: the events expected if all training patients were like this one.

        Higher means higher risk. It is NaN for a patient with a missing value.
        """
        total = sum(self._by_tree(design, batch).sum(axis=0) for batch in _batches(len(self.roots)))
        return np.where(np.isnan(design).any(axis=1), np.nan, total / len(self.roots))

    def out_of_bag_mortality(self, design: FloatArray, *, seed: int) -> FloatArray:
        """Given its own training design and seed: each patient's mortality by the trees without them."""
        total, trees = np.zeros(len(design)), np.zeros(len(design))
        for batch in _batches(len(self.roots)):
            left_out = ~_in_bag(len(design), batch, seed)
            total += np.sum(self._by_tree(design, batch), axis=0, where=left_out)
            trees += left_out.sum(axis=0)
        return total / np.where(trees > 0, trees, np.nan)

    def _by_tree(self, design: FloatArray, batch: range) -> FloatArray:
        if self.column.max() >= design.shape[1]:
            raise InputError(
                "The forest splits on more scores than it was given. Export the signature again."
            )
        found = np.empty((len(batch), len(design)))
        roots, nodes = self.roots[batch.start : batch.stop], (self.column, self.value, self.left)
        drop_down(np.ascontiguousarray(design, np.float64), roots, nodes, found)
        return found

    def __post_init__(self) -> None:
        # A forest may come from a file, and the kernel that walks it checks no bounds.
        count = self.column.size
        sound = self.column.shape == self.value.shape == self.left.shape == (count,) and self.roots.size > 0
        if sound:
            inner = np.flatnonzero(self.column != LEAF)
            jump = self.left[inner]
            leads_on = (self.column[inner] >= 0) & (jump > 0) & (jump < count - 1 - inner)
            sound = bool(leads_on.all() and self.roots.min() >= 0 and self.roots.max() < count)
        if not sound:
            raise InputError("The forest's trees are damaged. Export the signature again.")


def grow_forest(
    design: FloatArray, outcome: Outcome, *, trees: int = 1000, seed: int, progress: Progress | None = None
) -> Forest:
    """`design` is patients by columns, and complete. Strata are compared on their own baseline survival."""
    order, data = _training_data(design, outcome)

    def grow(batch: range) -> Nodes:
        if progress:
            progress.check()
        samples = np.nonzero(_in_bag(len(order), batch, seed)[:, order])[1].reshape(len(batch), -1)
        return _grow(data, np.ascontiguousarray(samples), random_stream(seed, "forest splits", batch.start))

    grown = parallel_map(grow, _batches(trees))
    column = np.vstack([nodes.column for nodes in grown])
    value, left = np.vstack([nodes.value for nodes in grown]), np.vstack([nodes.left for nodes in grown])
    used = column != _UNUSED
    sizes = used.sum(axis=1)
    return Forest(np.cumsum(sizes) - sizes, column[used], value[used], left[used])


def _training_data(design: FloatArray, outcome: Outcome) -> tuple[IntArray, Training]:
    # Time becomes the share of a patient's own stratum that has had the event by then. That gives every
    # stratum the same baseline, and leaves the risk sets of a single one as they are.
    elapsed = np.empty(len(outcome))
    for stratum in np.unique(outcome.strata):
        members = outcome.strata == stratum
        time, survival, _ = product_limit(outcome.take(members))
        elapsed[members] = 1 - survival[np.searchsorted(time, outcome.time[members], "right") - 1]
    order, _ = risk_sets(Outcome.of(elapsed, outcome.event), len(design))
    event_times = np.unique(elapsed[outcome.event])
    later_times = len(event_times) - np.searchsorted(event_times, elapsed[order])
    return order, Training(np.ascontiguousarray(design[order], np.float64), outcome.event[order], later_times)


def _batches(trees: int) -> list[range]:
    return [range(first, min(first + _TREES_PER_TASK, trees)) for first in range(0, trees, _TREES_PER_TASK)]


def _in_bag(patients: int, batch: range, seed: int) -> np.ndarray:
    """Trees by patients."""
    chosen = np.tile(np.arange(patients) < round(_SAMPLE_SHARE * patients), (len(batch), 1))
    return random_stream(seed, "forest samples", batch.start).permuted(chosen, axis=1)


def _grow(data: Training, samples: IntArray, rng: np.random.Generator) -> Nodes:
    (trees, patients), columns = samples.shape, data.design.shape[1]
    leaf_size = max(min(_LEAF_SIZE, patients // 4), _SMALLEST_LEAF)
    shape = trees, 2 * (patients // leaf_size) + 1
    first, end = np.zeros((2, shape[1]), dtype=np.int64)
    nodes = Nodes(np.full(shape, _UNUSED), np.zeros(shape), np.zeros(shape, dtype=np.int64), first, end)
    splits = Splits(np.arange(columns), *np.zeros((4, CUTS * round(columns**0.5))))
    grow_trees(data, samples, leaf_size, splits, np.empty(patients, dtype=np.int64), nodes, rng)
    return nodes
