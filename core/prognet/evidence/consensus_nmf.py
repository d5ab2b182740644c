"""Consensus clustering by non-negative matrix factorisation (Brunet 2004). No outcome enters here."""

from dataclasses import dataclass

import numpy as np

from prognet.arrays import FloatArray, IntArray
from prognet.runtime.compiled import kernel
from prognet.runtime.late_import import late_import
from prognet.runtime.parallel import parallel_map, random_stream
from prognet.runtime.progress import Progress

_ITERATIONS = 100
FEATURE_SHARE = 0.5
# The tree takes time and memory by the square of the patients, so beyond this it is grown on a sample.
_MOST_IN_TREE = 1000


@dataclass(frozen=True, eq=False)
class Clustering:
    """`memberships` is runs by patients. `clusters` are numbered from 0, the largest first.

    `agreement` is how often each patient fell together with the others of their cluster. The `cophenetic`
    correlation is 1 where all runs agree.
    """

    rank: int
    memberships: IntArray
    clusters: IntArray
    agreement: FloatArray
    cophenetic: float


def consensus_nmf(
    standardised: FloatArray, rank: int, *, runs: int, seed: int, progress: Progress
) -> Clustering:
    """Cluster patients by features, advancing `progress` once for each run.

    Each feature becomes two, its parts above and below 0. Each run takes a random half of the features:
    on the same data the solver nearly always reaches the same optimum, which would make noise look stable.
    """
    values = np.nan_to_num(standardised).astype(np.float32)
    features = values.shape[1]

    def run(number: int) -> IntArray:
        rng = random_stream(seed, "subtypes", rank, number)
        part = values[:, rng.permutation(features)[: max(round(FEATURE_SHARE * features), 1)]]
        return factorise(np.maximum(np.hstack([part, -part]), 0), rank, int(rng.integers(2**31)))

    return _cut(np.array(parallel_map(run, range(runs), progress)), rank, seed)


def most_stable(clusterings: list[Clustering]) -> Clustering:
    """Among equals the highest rank, since true clusters can be merged stably but not split so."""
    return max(clusterings, key=lambda found: (round(found.cophenetic, 6), found.rank))


def consensus_matrix(memberships: IntArray, others: IntArray | None = None) -> FloatArray:
    """The share of runs that put two patients together: patients by patients, or by the `others`."""
    others = memberships if others is None else others
    together = np.zeros((memberships.shape[1], others.shape[1]), dtype=np.uint8)
    for run, other in zip(memberships, others, strict=True):
        together += run[:, None] == other
    return together / len(memberships)


def factorise(values: FloatArray, rank: int, seed: int) -> IntArray:
    """Each patient's dominant factor in one factorisation of non-negative patients by features."""
    values = np.ascontiguousarray(values, dtype=np.float32)
    rng, size = np.random.RandomState(seed), np.sqrt(values.mean() / rank)
    factors = np.abs(size * rng.standard_normal((rank, values.shape[1])).astype(np.float32))
    amounts = np.abs(size * rng.standard_normal((len(values), rank)).astype(np.float32)).T.copy()
    _descend(values, values.T.copy(), amounts, factors)
    return (amounts.T * np.linalg.norm(factors, axis=1)).argmax(axis=1).astype(np.int8)


@kernel
def _descend(values: np.ndarray, transposed: np.ndarray, amounts: np.ndarray, factors: np.ndarray) -> None:
    """Bring `amounts.T @ factors` nearer to `values`, by coordinate descent (Cichocki and Phan 2009)."""
    for _ in range(_ITERATIONS):
        _improve(values, amounts, factors)
        _improve(transposed, factors, amounts)


@kernel
def _improve(values: np.ndarray, moving: np.ndarray, fixed: np.ndarray) -> None:
    """Set each row of `moving` in turn to its non-negative least-squares value."""
    wanted = np.empty(len(values), dtype=np.float32)
    for factor in range(len(moving)):
        curvature = _dot(fixed[factor], fixed[factor])
        if curvature == 0:
            continue
        for row in range(len(values)):
            wanted[row] = _dot(values[row], fixed[factor])
        for other in range(len(moving)):
            shared = _dot(fixed[factor], fixed[other])
            for row in range(len(values)):
                wanted[row] -= shared * moving[other, row]
        for row in range(len(values)):
            moving[factor, row] = max(moving[factor, row] + wanted[row] / curvature, 0)


@kernel
def _dot(first: np.ndarray, second: np.ndarray) -> np.float32:
    total = np.float32(0)
    for place in range(len(first)):
        total += first[place] * second[place]
    return total


def _cut(memberships: IntArray, rank: int, seed: int) -> Clustering:
    hierarchy = late_import("scipy.cluster.hierarchy")
    sample = np.sort(random_stream(seed, "tree").permutation(memberships.shape[1])[:_MOST_IN_TREE])
    consensus = consensus_matrix(memberships, memberships[:, sample])
    distances = late_import("scipy.spatial.distance").squareform(1 - consensus[sample], checks=False)
    tree = hierarchy.linkage(distances, "average")
    branches = hierarchy.fcluster(tree, rank, "maxclust") - 1
    members = np.eye(branches.max() + 1)[branches]
    agreement = consensus @ members / members.sum(axis=0)
    nearest = agreement.argmax(axis=1)
    by_size = np.argsort(np.argsort(-np.bincount(nearest), kind="stable"))
    heights = hierarchy.cophenet(tree)
    cophenetic = float(np.corrcoef(distances, heights)[0, 1]) if np.ptp(heights) else 0.0
    return Clustering(rank, memberships, by_size[nearest], agreement.max(axis=1), cophenetic)
