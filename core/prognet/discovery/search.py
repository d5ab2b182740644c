"""From training patients to candidate subnetworks."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from prognet.arrays import FloatArray, IntArray
from prognet.discovery.heat import GeneScores, score_genes
from prognet.discovery.module_count import count_modules
from prognet.discovery.pool import Patients
from prognet.discovery.reference_genes import unsteadiness
from prognet.discovery.space import SearchSpace
from prognet.discovery.split_weights import split_weights
from prognet.discovery.weights import Weights, screen_weights
from prognet.survival.screen import Screen


@dataclass(frozen=True, eq=False)
class Candidate:
    """A subnetwork in the pool's gene numbers. `origin` numbers its network, or for a pathway its module."""

    source: Literal["diffusion", "pathway", "own"]
    genes: IntArray
    origin: int = -1


@dataclass(frozen=True, eq=False)
class Weighing:
    """What the training patients say about each gene. Modules may have weights of their own.

    `unsteadiness` ranks the pool's features as reference genes.
    """

    genes: GeneScores
    weights: Weights
    module_weights: Weights
    unsteadiness: FloatArray


@dataclass(frozen=True, eq=False)
class Discovery:
    """`components` and `thresholds` are by network; `candidates` holds each distinct subnetwork once."""

    weighing: Weighing
    candidates: tuple[Candidate, ...]
    components: tuple[list[IntArray], ...]
    thresholds: tuple[float, ...]
    dysregulation: FloatArray


def weigh(space: SearchSpace, patients: Patients, screens: tuple[Screen, ...]) -> Weighing:
    genes = score_genes(space.pool, screens, smallest_p=space.settings.published)
    weights = screen_weights(genes)
    split = space.settings.uses_split_weights and space.modules.modules
    module_weights = split_weights(space, patients, genes) if split else weights
    return Weighing(genes, weights, module_weights, unsteadiness(space.pool, screens))


def discover(
    space: SearchSpace, patients: Patients, weighing: Weighing, thresholds: Mapping[str, float] | None = None
) -> Discovery:
    """Diffuse the heat and rank the modules. `thresholds`, by network name, replace the quick rule."""
    size = space.settings.min_genes
    used, components = [], []
    distinct: dict[bytes, Candidate] = {}
    for number, mapped in enumerate(space.networks):
        heat = mapped.heat_on_network(weighing.genes.heat)
        if thresholds is None:
            delta, found = mapped.diffusion.subnetworks(heat, min_size=size)
        else:
            delta = thresholds[mapped.network.name]
            found = mapped.diffusion.components(heat, delta, min_size=size)
        used.append(delta)
        components.append([np.sort(mapped.pool_genes[component]) for component in found])
        for genes in components[-1]:
            distinct.setdefault(genes.tobytes(), Candidate("diffusion", genes, number))
    scores = dysregulation(space, weighing.module_weights)
    modules = _top_modules(space, patients, weighing, scores)
    return Discovery(weighing, (*distinct.values(), *modules), tuple(components), tuple(used), scores)


def dysregulation(space: SearchSpace, weights: Weights) -> FloatArray:
    """Each module's dysregulation score (Haider 2018, equations 3 to 5), summed over layers."""
    scores = space.modules.gene_members @ weights.node_strength
    if weights.edge_strength is not None:
        scores += space.modules.edge_members @ weights.edge_strength
    return scores


def _top_modules(
    space: SearchSpace, patients: Patients, weighing: Weighing, scores: FloatArray
) -> list[Candidate]:
    scores = np.where(space.modules.well_measured, scores, 0.0)
    ranked = np.argsort(-scores, kind="stable")[: np.count_nonzero(scores)]
    count = space.settings.top_modules
    if count == "auto":
        count = count_modules(space, patients, weighing.genes).chosen if len(ranked) else 0
    return [Candidate("pathway", space.modules.genes_of(module), int(module)) for module in ranked[:count]]
