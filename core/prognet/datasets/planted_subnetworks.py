"""Choosing the subnetworks that a simulation plants."""

import numpy as np

from prognet.arrays import BoolArray, IntArray
from prognet.network.graph import Network

_CANDIDATES = 12


def plant_subnetworks(network: Network, count: int, size: int, rng: np.random.Generator) -> list[IntArray]:
    """Connected sets of genes, as positions in the network, with no edge from one set to another.

    Heat leaks away through hubs, so each set is the most self-contained of a few grown from random genes.
    """
    degrees = network.degrees
    free = np.ones(len(degrees), dtype=np.bool_)
    planted = []
    for _ in range(count):
        starts = rng.permutation(np.flatnonzero(free & (degrees <= np.median(degrees))))[:_CANDIDATES]
        grown = [_grow(network, free, start, size) for start in starts]
        whole = [members for members in grown if len(members) == size]
        if not whole:
            raise ValueError(f"{network.name} has no room for {count} subnetworks of {size} genes")
        members = min(whole, key=lambda members: degrees[members].max())
        planted.append(np.sort(members))
        for gene in members:
            free[gene] = False
            free[network.neighbours(gene)] = False
    return planted


def _grow(network: Network, free: BoolArray, start: int, size: int) -> list[int]:
    """Keep adding the gene with the largest share of its edges into the set."""
    members = [int(start)]
    links: dict[int, int] = {}
    while len(members) < size:
        for gene in network.neighbours(members[-1]).tolist():
            if free[gene] and gene not in members:
                links[gene] = links.get(gene, 0) + 1
        if not links:
            break
        members.append(max(links, key=lambda gene: links[gene] / network.degrees[gene]))
        del links[members[-1]]
    return members
