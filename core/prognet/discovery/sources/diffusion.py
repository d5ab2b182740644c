"""Subnetworks from heat diffusion (Zhang 2016, after HotNet2)."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from prognet.arrays import BoolArray, IntArray
from prognet.citations import References, source_citation
from prognet.discovery.heat import score_genes
from prognet.discovery.search import Found, Search, Searched, Source
from prognet.discovery.search_space import SearchSpace
from prognet.discovery.subnetwork import Candidate, Subnetwork, joined_through, recurs, subnetwork_of
from prognet.discovery.training_pool import Pool
from prognet.discovery.weights import Weighing
from prognet.network.consensus import Consensus, consensus
from prognet.network.hotnet2 import HotNet2Result, run_hotnet2
from prognet.runtime.progress import Progress
from prognet.survival.screen import Screen
from prognet.wording import count_text
from prognet_resources.catalogue import NETWORKS


@dataclass(frozen=True, eq=False)
class Diffused(Found):
    """`components` and `thresholds` are by network name."""

    components: dict[str, list[IntArray]]
    thresholds: dict[str, float]


def _find(search: Search) -> Diffused:
    size, components, thresholds = search.space.settings.min_genes, {}, {}
    distinct: dict[bytes, Candidate] = {}
    for number, mapped in enumerate(search.space.networks):
        name, heat = mapped.network.name, mapped.heat_on_network(search.weighing.genes.heat)
        if search.thresholds is None:
            thresholds[name], found = mapped.diffusion.subnetworks(heat, min_size=size)
        else:
            thresholds[name] = search.thresholds[name]
            found = mapped.diffusion.components(heat, thresholds[name], min_size=size)
        components[name] = [np.sort(mapped.pool_genes[component]) for component in found]
        for genes in components[name]:
            distinct.setdefault(genes.tobytes(), Candidate("diffusion", genes, number))
    return Diffused(tuple(distinct.values()), components, thresholds)


def _in_networks(space: SearchSpace) -> BoolArray:
    return np.isin(
        np.arange(len(space.pool.genes)), np.concatenate([[-1], *(n.pool_genes for n in space.networks)])
    )


def _describe(space: SearchSpace, weighing: Weighing, found: Diffused) -> Iterator[Subnetwork]:
    taken = set(space.modules.names)
    for candidate in found.candidates:
        network = space.networks[candidate.origin].network
        subnetwork = subnetwork_of(space.pool, weighing.genes, candidate, "", network.name)
        genes = subnetwork.genes
        name = ", ".join(genes[:2]) + (f" and {len(genes) - 2} more" if len(genes) > 2 else "")
        while name in taken:
            name += f" ({network.name})"
        taken.add(name)
        recurs_in = tuple(
            other
            for other, components in found.components.items()
            if other != network.name and recurs([candidate.genes], components)[0]
        )
        yield joined_through(network, replace(subnetwork, name=name, recurs_in=recurs_in))


def _why_empty(space: SearchSpace, weighing: Weighing, found: Diffused) -> Iterator[str]:
    heat, size = weighing.genes.heat, space.settings.min_genes
    for mapped in space.networks:
        if not found.components[mapped.network.name]:
            hot = int((mapped.heat_on_network(heat) > 0).sum())
            yield (
                f"Diffusion on {mapped.network.name} left nothing: no {size} genes exchange enough heat to "
                f"form a subnetwork. Genes with heat: {int((heat > 0).sum()):,}; in this network: {hot:,}."
            )


def _methods(result: Searched, _: int, cite: References) -> Iterator[str]:
    if not result.networks:
        return
    analysis, method = result.settings.analysis, cite("leiserson")
    networks = [
        f"{source_citation(n.name, cite) if given in NETWORKS else n.name}, with {len(n.genes):,} genes and "
        f"{n.edge_count:,} interactions (restart probability {result.betas[n.name]:.3g}, threshold "
        f"{result.thresholds[n.name]:.3g})"
        for given, n in zip(analysis.networks, result.networks, strict=True)
    ]
    yield (
        f"Heat was diffused as in HotNet2 {method} on {'; and on '.join(networks)}. Subnetworks were the "
        f"strongly connected components of at least {analysis.min_genes} genes among those that exchanged "
        "more heat than the threshold."
    )
    quick = "the smallest, above a floor, at which no component exceeded 20 genes"
    if analysis.published:
        yield (
            f"The threshold came from {count_text(analysis.rewired_networks, 'rewired network')} with the "
            f"same degrees, and the number of subnetworks was tested on {analysis.heat_permutations:,} "
            "permutations of the heat. Within folds and permutations of the outcome, the threshold was "
            f"instead {quick}."
        )
    else:
        yield f"The threshold was {quick}."


def hotnet2_runs(
    space: SearchSpace, screens: tuple[Screen, ...], progress: Progress
) -> tuple[HotNet2Result, ...]:
    """The published protocol's thresholds and test, on each network.

    Every measured gene is listed, so that those without heat may receive some in a permutation.
    """
    settings = space.settings
    heat = score_genes(space.pool, screens, smallest_p=True).heat
    return tuple(
        run_hotnet2(
            mapped.network,
            dict(zip(space.pool.genes, heat.tolist(), strict=True)),
            beta=mapped.diffusion.beta,
            min_size=settings.min_genes,
            rewired_networks=settings.rewired_networks,
            heat_permutations=settings.heat_permutations,
            seed=settings.seed,
            progress=progress,
        )
        for mapped in space.networks
    )


def across_networks(pool: Pool, found: Diffused) -> Consensus | None:
    named = {name: [tuple(pool.genes[genes]) for genes in each] for name, each in found.components.items()}
    return consensus(named) if len(named) > 1 else None


SOURCE = Source(
    "diffusion",
    "Diffusion subnetworks",
    "found by diffusion on",
    _find,
    _describe,
    _why_empty,
    _methods,
    only_hot=True,
    reads=_in_networks,
)
