"""HotNet2's consensus of the subnetworks found on several networks (Leiserson et al. 2015)."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class ConsensusSubnetwork:
    """`core` genes share a subnetwork on every network; `expansion` genes join them on some."""

    core: tuple[str, ...]
    expansion: tuple[str, ...]


@dataclass(frozen=True)
class Consensus:
    """Subnetworks with the largest first. `linkers` are tied equally to several cores, and join none."""

    subnetworks: tuple[ConsensusSubnetwork, ...]
    linkers: tuple[str, ...]


def consensus(components: Mapping[str, Iterable[Sequence[str]]]) -> Consensus:
    """`components` holds, for each network, subnetworks that share no gene."""
    homes: defaultdict[str, set[tuple[str, int]]] = defaultdict(set)
    for network, found in components.items():
        for number, genes in enumerate(found):
            for gene in genes:
                homes[gene].add((network, number))

    # Two genes are together on every network exactly when they have all their homes in common.
    together: defaultdict[frozenset[tuple[str, int]], list[str]] = defaultdict(list)
    for gene in sorted(homes):
        together[frozenset(homes[gene])].append(gene)
    cores = {key: genes for key, genes in together.items() if len(key) == len(components) and len(genes) > 1}

    expansions: dict[frozenset[tuple[str, int]], list[str]] = {core: [] for core in cores}
    linkers: list[str] = []
    for key, genes in together.items():
        if key in cores:
            continue
        weights = {core: len(core & key) for core in cores}
        strongest = max(weights.values(), default=0)
        nearest = [core for core, weight in weights.items() if weight == strongest > 0]
        if len(nearest) == 1:
            expansions[nearest[0]] += genes
        elif strongest > 1:
            linkers += genes
    subnetworks = [ConsensusSubnetwork(tuple(cores[key]), tuple(sorted(expansions[key]))) for key in cores]
    subnetworks.sort(key=lambda one: (-len(one.core) - len(one.expansion), one.core))
    return Consensus(tuple(subnetworks), tuple(sorted(linkers)))
