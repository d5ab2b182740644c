"""Groups of genes that move together, found without the outcome, and the statistic that ranks them."""

import heapq
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from prognet.arrays import FloatArray, IntArray
from prognet.discovery.search_space import MappedNetwork
from prognet.discovery.training_pool import Pool
from prognet.discovery.unit_features import UnitFeatures, to_unit_length
from prognet.runtime.compiled import kernel
from prognet.runtime.late_import import late_import
from prognet.runtime.parallel import parallel_map
from prognet.runtime.progress import Progress

LEAST_CORRELATION, FEWEST_GENES = 0.3, 4
MOST_VARIABLE_GENES = 4000
# Enough to know a correlation to 0.03; more would only cost time.
_MOST_PATIENTS = 1000
_BLOCK = 256


@dataclass(frozen=True, eq=False)
class Cluster:
    """The pool's numbers of its `genes`, and of the `features` that stand for them, all in one layer.

    `network` names the one whose edges join it; None where only co-expression does.
    """

    genes: IntArray
    features: IntArray
    network: str | None


@dataclass(frozen=True, eq=False)
class Coexpression:
    """`activity` is `clusters` by patients: the mean of each one's standardised genes, at length 1.

    `weights` are log2(genes) × the genes' mean SD, since large, variable groups replicate best.
    """

    clusters: tuple[Cluster, ...]
    activity: FloatArray
    weights: FloatArray

    def strengths(self, z: FloatArray) -> FloatArray:
        """What ranks the clusters, from their activities' score statistics along the last axis.

        The outcome chose neither clusters nor weights, so its maximum in permutations gives exact P values.
        """
        return np.abs(z) * self.weights


def find_coexpression(
    pool: Pool, layers: Sequence[UnitFeatures], networks: Sequence[MappedNetwork | None], progress: Progress
) -> Coexpression:
    """The clusters within each of `networks`, where None stands for the most variable genes without one."""

    def search(task: tuple[int, MappedNetwork | None]) -> list[tuple[Cluster, FloatArray, float]]:
        progress.check()
        number, mapped = task
        layer = layers[number]
        genes, rows = _by_gene(pool, number, layer)
        if mapped:
            nodes = np.flatnonzero(np.isin(mapped.pool_genes, genes))
            chosen = np.searchsorted(genes, mapped.pool_genes[nodes])
            edges = mapped.network.adjacency[nodes][:, nodes]
            labels = linked_labels(_profiles(layer, rows[chosen]), edges)
        else:
            chosen = np.argsort(-layer.sd[rows], kind="stable")[:MOST_VARIABLE_GENES]
            labels = free_labels(_profiles(layer, rows[chosen]))
        found = []
        for label in np.flatnonzero(np.bincount(labels) >= FEWEST_GENES):
            members = np.sort(chosen[labels == label])
            own = rows[members]
            cluster = Cluster(genes[members], layer.features[own], mapped.network.name if mapped else None)
            found.append((cluster, layer.values[own].sum(axis=0), np.log2(len(own)) * layer.sd[own].mean()))
        return found

    tasks = [(number, mapped) for number in _clustered_layers(pool) for mapped in networks]
    found = [one for part in parallel_map(search, tasks) for one in part]
    activity = np.array([one[1] for one in found], dtype=np.float32).reshape(-1, len(pool.patients))
    weights = np.array([one[2] for one in found], dtype=np.float32)
    return Coexpression(tuple(one[0] for one in found), to_unit_length(activity), weights)


def _clustered_layers(pool: Pool) -> list[int]:
    """Expression or, without any, what stands in for it. In copy number a cluster would only be a locus."""
    kinds = [layer.kind for layer in pool.layers]
    wanted = ("expression", "other") if "expression" in kinds else ("methylation", "other")
    return [number for number, kind in enumerate(kinds) if kind in wanted]


def _by_gene(pool: Pool, number: int, layer: UnitFeatures) -> tuple[IntArray, IntArray]:
    """The layer's genes, ascending, and the row of each one's most variable feature."""
    names, by_sd = pool.layers[number].genes, np.argsort(-layer.sd, kind="stable")
    columns = layer.features[by_sd] - pool.starts[number]
    genes, first = np.unique(pool.positions(names[at] for at in columns.tolist()), return_index=True)
    return genes, by_sd[first]


def _profiles(layer: UnitFeatures, rows: IntArray) -> FloatArray:
    patients = layer.values.shape[1]
    if patients <= _MOST_PATIENTS:
        return layer.values[rows]
    sample = np.linspace(0, patients - 1, _MOST_PATIENTS).astype(np.int64)
    return to_unit_length(layer.values[np.ix_(rows, sample)])


def free_labels(profiles: FloatArray) -> IntArray:
    """Each row's cluster by average linkage. Rows have length 1."""
    count = len(profiles)
    if count < 2:
        return np.zeros(count, dtype=np.int64)
    distances, done = np.empty(count * (count - 1) // 2), 0
    for first in range(0, count, _BLOCK):
        block = np.maximum(1 - profiles[first : first + _BLOCK] @ profiles[first:].T, 0)
        for place, row in enumerate(block, 1):
            distances[done : done + len(row) - place] = row[place:]
            done += len(row) - place
    hierarchy = late_import("scipy.cluster.hierarchy")
    return hierarchy.fcluster(hierarchy.linkage(distances, "average"), 1 - LEAST_CORRELATION, "distance")


def linked_labels(profiles: FloatArray, edges: csr_array) -> IntArray:
    """Each row's cluster by average linkage, where only clusters that share one of the `edges` may merge."""
    starts, neighbours = edges.indptr.astype(np.int64), edges.indices.astype(np.int64)
    labels = np.arange(len(profiles))
    _merge_linked(np.array(profiles, dtype=np.float32, order="C"), starts, neighbours, labels)
    return labels


def warm_coexpression() -> None:
    linked_labels(np.ones((1, 1)), csr_array((1, 1)))


@kernel
def _merge_linked(means: FloatArray, starts: IntArray, neighbours: IntArray, labels: IntArray) -> None:
    # The mean correlation between two clusters is the product of their mean profiles. Each cluster has one
    # entry in the heap, with its best partner and that partner's size, which shows if it has changed since.
    count = len(labels)
    sizes, following = np.ones(count, dtype=np.int64), np.arange(count)  # members form a ring
    seen, visit = np.zeros(count, dtype=np.int64), 0
    heap = [(-2.0, gene, 1, gene, 0) for gene in range(count)]
    while heap:
        _, cluster, size, partner, partner_size = heapq.heappop(heap)
        if sizes[cluster] != size:
            continue
        if sizes[partner] == partner_size:
            share = np.float32(partner_size / (size + partner_size))
            for patient in range(means.shape[1]):
                means[cluster, patient] += share * (means[partner, patient] - means[cluster, patient])
            member = partner
            for _ in range(partner_size):
                labels[member], member = cluster, following[member]
            following[cluster], following[partner] = following[partner], following[cluster]
            sizes[cluster], sizes[partner] = size + partner_size, 0
        visit += 1
        seen[cluster] = visit
        best, partner, member = -2.0, -1, cluster
        for _ in range(sizes[cluster]):
            for edge in range(starts[member], starts[member + 1]):
                other = labels[neighbours[edge]]
                if seen[other] != visit:
                    seen[other], correlation = visit, np.float32(0)
                    for patient in range(means.shape[1]):
                        correlation += means[cluster, patient] * means[other, patient]
                    if correlation > best:
                        best, partner = float(correlation), other
            member = following[member]
        if best >= LEAST_CORRELATION:
            heapq.heappush(heap, (-best, cluster, sizes[cluster], partner, sizes[partner]))
