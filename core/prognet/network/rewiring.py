"""Random networks in which every gene keeps its degree, and which stay connected."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import breadth_first_order

from prognet.arrays import IntArray
from prognet.network._kernels.swaps import swap_edges, tally_edges
from prognet.network.graph import Network
from prognet.runtime.progress import Progress

ATTEMPTS_PER_EDGE = 115  # as in HotNet2

_FIRST_REACH = 6
_WINDOW_WORK = 6_000_000
_DRAWS_AT_ONCE = 50_000


def rewire(network: Network, rng: np.random.Generator, *, progress: Progress | None = None) -> Network:
    """Double-edge swaps, kept connected in the manner of Viger and Latapy (2005).

    Each swap is checked for cutting off a small piece, and the whole network after each window of swaps.
    A window that broke it is undone, and larger pieces are looked for from then on.
    """
    genes, progress = len(network.genes), progress or Progress()
    indptr = network.indptr.astype(np.uint32)
    # Sorting half-edges by their far gene lists them in the order of their partners.
    state = (
        network.indices.astype(np.uint32),
        np.argsort(network.indices, kind="stable").astype(np.uint32),
        np.zeros(1 << (8 * network.edge_count).bit_length(), dtype=np.uint8),
    )
    tally_edges(indptr, state[0], state[2])
    queue, queued = np.zeros((2, genes), dtype=np.uint32)
    remaining, reach = round(ATTEMPTS_PER_EDGE * network.edge_count), min(_FIRST_REACH, genes // 2)
    while remaining > 0:
        trial = (state[0].copy(), state[1].copy(), state[2].copy())
        window, made = min(remaining, 1 + _WINDOW_WORK // reach), 0
        while made < window:
            progress.check()
            draws = rng.bit_generator.random_raw(min(window - made, _DRAWS_AT_ONCE)).view(np.uint32)
            made += swap_edges(indptr, trial, draws, reach, queue, queued)
        if _is_connected(network.indptr, trial[0]):
            state, remaining = trial, remaining - made
        else:
            reach = min(2 * reach, genes // 2)
    ascending = _adjacency(network.indptr, state[0]).tocsc().indices.astype(np.int32)
    return Network(network.name, network.genes, network.indptr, ascending)


def _adjacency(indptr: IntArray, neighbours: IntArray) -> csr_array:
    return csr_array((np.ones(len(neighbours)), neighbours.view(np.int32), indptr))


def _is_connected(indptr: IntArray, neighbours: IntArray) -> bool:
    reached = breadth_first_order(_adjacency(indptr, neighbours), 0, return_predecessors=False)
    return len(reached) == len(indptr) - 1
