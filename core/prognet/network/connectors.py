"""The genes to draw in grey: diffusion joins genes that share no edge, and these lie between them."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse.csgraph import connected_components

from prognet.arrays import BoolArray, IntArray
from prognet.network.graph import Network

# A path through more genes than this explains nothing.
_LONGEST_PATH = 3


def connect(network: Network, genes: Sequence[str]) -> tuple[tuple[str, ...], tuple[tuple[str, str], ...]]:
    """Few extra genes that join `genes`, and every edge among both. Genes outside the network stay apart.

    A greedy Steiner tree: take the gene that joins most separate pieces, and failing that a shortest path.
    Among equals the gene with the fewest edges wins, as it carries the most heat between them.
    """
    positions = network.positions(genes)
    given = np.unique(positions[positions >= 0])
    members = given
    while len(members) > 1:
        count, pieces = connected_components(network.adjacency[members][:, members], directed=False)
        if count == 1:
            break
        extra = _shared_neighbours(network, members, pieces) or _shortest_bridge(network, members, pieces)
        if not extra:
            break
        members = np.union1d(members, extra)
    return network.names(np.setdiff1d(members, given)), network.named_edges(network.edges_among(members))


def _shared_neighbours(network: Network, members: IntArray, pieces: IntArray) -> list[int]:
    """Outside genes that each touch several pieces, until no such gene is left."""
    around = network.adjacency[members]
    contacts = np.unique(around.indices * np.int64(len(members)) + np.repeat(pieces, np.diff(around.indptr)))
    chosen: list[int] = []
    while True:
        neighbours, touched = np.divmod(contacts, len(members))
        counts = np.bincount(neighbours)
        if counts.max(initial=0) < 2:
            return chosen
        best = np.flatnonzero(counts == counts.max())
        chosen.append(int(best[network.degrees[best].argmin()]))
        joined = touched[neighbours == chosen[-1]]
        touched[np.isin(touched, joined)] = joined[0]
        contacts = np.unique((neighbours * len(members) + touched)[counts[neighbours] > 1])


def _shortest_bridge(network: Network, members: IntArray, pieces: IntArray) -> list[int]:
    """The inner genes of a shortest path from the smallest piece that has one to any other piece."""
    for piece in np.argsort(np.bincount(pieces), kind="stable"):
        goal = np.zeros(len(network.genes), dtype=np.bool_)
        goal[members[pieces != piece]] = True
        if path := _path(network, members[pieces == piece], goal):
            return path
    return []


def _path(network: Network, start: IntArray, goal: BoolArray) -> list[int]:
    rings = [start]
    seen = np.zeros(len(goal), dtype=np.bool_)
    seen[start] = True
    beside_goal = np.zeros(len(goal), dtype=np.bool_)
    beside_goal[network.adjacency[np.flatnonzero(goal)].indices] = True
    while not beside_goal[rings[-1]].any():
        if len(rings) > _LONGEST_PATH:
            return []
        before = seen.copy()
        seen[network.adjacency[rings[-1]].indices] = True
        rings.append(np.flatnonzero(seen & ~before))
    path: list[int] = []
    options: IntArray = np.flatnonzero(beside_goal)
    for ring in reversed(rings[1:]):
        options = np.intersect1d(ring, options, assume_unique=True)
        path.append(int(options[network.degrees[options].argmin()]))
        options = network.neighbours(path[-1])
    return path
