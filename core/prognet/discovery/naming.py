"""From candidates in gene numbers to the subnetworks that users see."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from prognet.arrays import IntArray
from prognet.discovery.heat import GeneScores
from prognet.discovery.pool import Pool
from prognet.discovery.search import Candidate, Discovery
from prognet.discovery.space import SearchSpace
from prognet.discovery.subnetwork import Subnetwork, recurs
from prognet.network.connectors import connect
from prognet.readers.gene_ids import chromosome_bands


def describe(space: SearchSpace, discovery: Discovery) -> tuple[Subnetwork, ...]:
    """One for each candidate, in order, with unique names."""
    taken = set(space.modules.names)
    return tuple(
        _pathway(space, discovery, found)
        if found.source == "pathway"
        else _diffusion(space, discovery, found, taken)
        for found in discovery.candidates
    )


def candidates_of(space: SearchSpace, subnetworks: Sequence[Subnetwork]) -> list[Candidate]:
    """The reverse of `describe`, as far as scoring needs."""
    return [
        Candidate(
            subnetwork.source,
            space.pool.positions(subnetwork.genes),
            space.modules.names.index(subnetwork.name) if subnetwork.source == "pathway" else -1,
        )
        for subnetwork in subnetworks
    ]


def hottest_first(pool: Pool, scores: GeneScores, genes: IntArray) -> tuple[str, ...]:
    return tuple(pool.genes[genes[np.argsort(-scores.heat[genes], kind="stable")]])


def single_locus(pool: Pool, scores: GeneScores, genes: IntArray) -> str | None:
    """The chromosome band, such as 8q24, whose copy number gives over half of the genes' heat."""
    copy_number = [layer.kind == "copy number" for layer in pool.layers]
    heat = scores.layer_heat[copy_number][:, genes].sum(axis=0)
    hot = genes[heat > 0]
    bands = [band.partition(".")[0] for band in chromosome_bands(list(pool.genes[hot]))]
    for band, count in Counter(bands).items():
        if (
            band
            and count > 1
            and heat[heat > 0][np.array(bands) == band].sum() > scores.heat[genes].sum() / 2
        ):
            return band
    return None


def _diffusion(space: SearchSpace, discovery: Discovery, found: Candidate, taken: set[str]) -> Subnetwork:
    scores, network = discovery.weighing.genes, space.networks[found.origin].network
    genes = hottest_first(space.pool, scores, found.genes)
    name = ", ".join(genes[:2]) + (f" and {len(genes) - 2} more" if len(genes) > 2 else "")
    while name in taken:
        name += f" ({network.name})"
    taken.add(name)
    connectors, edges = connect(network, genes)
    return Subnetwork(
        name=name,
        source="diffusion",
        origin=network.name,
        genes=genes,
        edges=edges,
        connectors=connectors,
        heat=float(scores.heat[found.genes].sum()),
        recurs_in=tuple(
            mapped.network.name
            for mapped, components in zip(space.networks, discovery.components, strict=True)
            if mapped.network is not network and recurs([found.genes], components)[0]
        ),
        locus=single_locus(space.pool, scores, found.genes),
    )


def _pathway(space: SearchSpace, discovery: Discovery, found: Candidate) -> Subnetwork:
    scores, module = discovery.weighing.genes, space.modules.modules[found.origin]
    genes = hottest_first(space.pool, scores, found.genes)
    return Subnetwork(
        name=space.modules.names[found.origin],
        source="pathway",
        origin=space.modules.origins[found.origin],
        genes=genes,
        edges=module.edges,
        connectors=tuple(sorted(set(module.genes) - set(genes))),
        heat=float(scores.heat[found.genes].sum()),
        dysregulation=float(discovery.dysregulation[found.origin]),
        locus=single_locus(space.pool, scores, found.genes),
    )
