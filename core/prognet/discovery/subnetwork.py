"""A named group of genes, as users see it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from prognet.arrays import BoolArray, IntArray


@dataclass(frozen=True)
class Subnetwork:
    """`origin` names the network or pathway collection that it came from.

    `connectors` are not members: they only join members that share no edge. `edges` are among both.
    `recurs_in` names the other networks that gave much the same genes (Jaccard index of 0.5 or more).
    `locus` is a chromosome band, where copy number within that band gave most of the heat.
    """

    name: str
    source: Literal["diffusion", "pathway", "own"]
    origin: str
    genes: tuple[str, ...]
    edges: tuple[tuple[str, str], ...] = ()
    connectors: tuple[str, ...] = ()
    heat: float = 0.0
    dysregulation: float | None = None
    recurs_in: tuple[str, ...] = ()
    locus: str | None = None


def recurs(subnetworks: Sequence[IntArray], among: Sequence[IntArray]) -> BoolArray:
    """Which gene sets have a Jaccard index of 0.5 or more with one of those they are sought `among`."""
    others = [set(genes.tolist()) for genes in among]
    return np.array(
        [
            any(3 * len(genes & other) >= len(genes) + len(other) for other in others)
            for genes in (set(subnetwork.tolist()) for subnetwork in subnetworks)
        ],
        dtype=np.bool_,
    )
