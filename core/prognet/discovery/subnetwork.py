"""A group of genes: as users see it, and as the search does."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from prognet.arrays import BoolArray, IntArray
from prognet.discovery.heat import GeneScores
from prognet.discovery.training_pool import Pool
from prognet.network.connectors import connect
from prognet.network.graph import Network
from prognet.readers.gene_ids import chromosome_bands


@dataclass(frozen=True)
class Subnetwork:
    """`source` is a source's name, or "own". `origin` names the network or pathway collection behind it.

    `connectors` are not members: they only join members that share no edge. `edges` are among both.
    `recurs_in` names the other networks that gave much the same genes (Jaccard index of 0.5 or more).
    `locus` is a chromosome band, where copy number within that band gave most of the heat.
    """

    name: str
    source: str
    origin: str
    genes: tuple[str, ...]
    edges: tuple[tuple[str, str], ...] = ()
    connectors: tuple[str, ...] = ()
    heat: float = 0.0
    dysregulation: float | None = None
    recurs_in: tuple[str, ...] = ()
    locus: str | None = None


@dataclass(frozen=True, eq=False)
class Candidate:
    """A subnetwork in the pool's gene numbers. `origin` numbers its network, or for a pathway its module."""

    source: str
    genes: IntArray
    origin: int = -1


def subnetwork_of(pool: Pool, scores: GeneScores, found: Candidate, name: str, origin: str) -> Subnetwork:
    """With its genes hottest first, and no edges yet."""
    heat = scores.heat[found.genes]
    genes = tuple(pool.genes[found.genes[np.argsort(-heat, kind="stable")]])
    locus = single_locus(pool, scores, found.genes)
    return Subnetwork(name, found.source, origin, genes, heat=float(heat.sum()), locus=locus)


def joined_through(network: Network, subnetwork: Subnetwork) -> Subnetwork:
    connectors, edges = connect(network, subnetwork.genes)
    return replace(subnetwork, edges=edges, connectors=connectors)


def single_locus(pool: Pool, scores: GeneScores, genes: IntArray) -> str | None:
    """The chromosome band, such as 8q24, whose copy number gives over half of the genes' heat."""
    copy_number = [layer.kind == "copy number" for layer in pool.layers]
    heat = scores.layer_heat[copy_number][:, genes].sum(axis=0)
    hot, half = heat > 0, scores.heat[genes].sum() / 2
    if not hot.any():
        return None
    bands = [band.partition(".")[0] for band in chromosome_bands(list(pool.genes[genes[hot]]))]
    for band, count in Counter(bands).items():
        if band and count > 1 and heat[hot][np.array(bands) == band].sum() > half:
            return band
    return None


def recurs(subnetworks: Sequence[IntArray], among: Sequence[IntArray]) -> BoolArray:
    """Which gene sets have a Jaccard index of 0.5 or more with one of those they are sought `among`."""
    if not (len(subnetworks) and len(among)):
        return np.zeros(len(subnetworks), dtype=np.bool_)
    sets, count = [*subnetworks, *among], len(subnetworks)
    sizes = np.array([len(genes) for genes in sets])
    members = csr_array((np.ones(sizes.sum()), np.concatenate(sets), np.append(0, sizes.cumsum())))
    shared = (members[:count] @ members[count:].T).toarray()
    return (3 * shared >= sizes[:count, None] + sizes[count:]).any(axis=1)
