"""A study's networks and pathway collections, loaded and laid over its genes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

from prognet.discovery.module_index import index_modules
from prognet.discovery.pool import Pool
from prognet.discovery.space import SearchSpace, map_network
from prognet.errors import InputError
from prognet.network.balance import balanced_beta
from prognet.network.graph import Network, load_network
from prognet.network.modules import ModuleCollection, load_modules
from prognet.runtime.progress import Progress
from prognet.settings.analysis import DEFAULT_BETA, AnalysisSettings

_EXAMPLES = 3


@dataclass(frozen=True, eq=False)
class Sources:
    networks: tuple[Network, ...]
    collections: tuple[ModuleCollection, ...]


def load_sources(settings: AnalysisSettings, progress: Progress) -> Sources:
    """Gene sets without edges take them from STRING."""

    @cache
    def network(source: str) -> Network:
        return load_network(source, keep_ids=settings.keep_ids, progress=progress)

    networks: dict[str, Network] = {}
    for number, source in enumerate(settings.networks, 1):
        loaded = network(source)
        name = f"{loaded.name} ({number})" if loaded.name in networks else loaded.name
        networks[name] = replace(loaded, name=name)
    collections = []
    for source in settings.modules:
        progress.check()
        collections.append(
            load_modules(source, edges_from=lambda: network("string"), keep_ids=settings.keep_ids)
        )
    return Sources(tuple(networks.values()), tuple(collections))


def search_space(pool: Pool, settings: AnalysisSettings, sources: Sources, progress: Progress) -> SearchSpace:
    for network in sources.networks:
        _require_overlap(pool, f"The network {network.name}", network.genes)
    for collection in sources.collections:
        genes = [gene for module in collection.modules for gene in module.genes]
        _require_overlap(pool, f"The pathway collection {collection.name}", genes)
    betas = settings.beta or (DEFAULT_BETA,) * len(sources.networks)
    networks = [
        map_network(pool, network, balanced_beta(network) if beta == "balanced" else beta, progress)
        for network, beta in zip(sources.networks, betas, strict=True)
    ]
    return SearchSpace(pool, settings, index_modules(pool, sources.collections), networks)


def _require_overlap(pool: Pool, what: str, genes: Sequence[str]) -> None:
    if genes and (pool.positions(genes) < 0).all():
        raise InputError(
            f"{what} has no measured gene. It has {', '.join(genes[:_EXAMPLES])}, and the omics layers have "
            f"{', '.join(pool.genes[:_EXAMPLES])}. Both must name human genes; probes need a probe table."
        )
