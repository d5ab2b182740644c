"""A study's networks and pathway collections, loaded and laid over its genes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from prognet.analyses.main.enrichment import own_gene_sets
from prognet.discovery.search_space import SearchSpace, index_modules, map_network
from prognet.discovery.training_pool import Pool
from prognet.errors import InputError
from prognet.network.balance import balanced_beta
from prognet.network.graph import Network, load_network
from prognet.network.modules import ModuleCollection, load_modules
from prognet.readers.cells import some
from prognet.results.model import StudyResult
from prognet.runtime.progress import Progress
from prognet.settings.analysis import DEFAULT_BETA, AnalysisSettings
from prognet_resources.catalogue import is_built_in


@dataclass(frozen=True, eq=False)
class NetworkInputs:
    """`gene_sets` are the user's own collections for enrichment."""

    networks: tuple[Network, ...]
    collections: tuple[ModuleCollection, ...]
    gene_sets: dict[str, dict[str, tuple[str, ...]]]


def load_networks(
    pool: Pool, settings: AnalysisSettings, progress: Progress, earlier: Sequence[StudyResult] = ()
) -> NetworkInputs:
    """Gene sets take their edges from STRING. A file that is gone is taken from an `earlier` result."""
    stored_networks: dict[str, Network] = {}
    stored_collections: dict[str, ModuleCollection] = {}
    stored_gene_sets = None
    for result in earlier:
        used = result.settings.analysis
        stored_networks |= zip(used.networks, result.networks, strict=True)
        stored_collections |= zip(used.modules, result.collections, strict=True)
        gene_sets = used.further.gene_sets
        if gene_sets == settings.further.gene_sets and any(map(_is_gone, gene_sets)):
            stored_gene_sets = result.gene_sets

    @cache
    def network(source: str) -> Network:
        if source in stored_networks and _is_gone(source):
            return stored_networks[source]
        return load_network(source, keep_ids=settings.keep_ids, progress=progress)

    def collection(source: str) -> ModuleCollection:
        progress.check()
        if source in stored_collections and _is_gone(source):
            return stored_collections[source]
        return load_modules(source, edges_from=lambda: network("string"), keep_ids=settings.keep_ids)

    networks: dict[str, Network] = {}
    for number, source in enumerate(settings.networks, 1):
        loaded = network(source)
        name = f"{loaded.name} ({number})" if loaded.name in networks else loaded.name
        networks[name] = replace(loaded, name=name)
        loaded.require_any(list(pool.genes), "the omics layers")
    collections = tuple(map(collection, settings.modules))
    for modules in collections:
        _require_overlap(pool, modules)
    return NetworkInputs(tuple(networks.values()), collections, stored_gene_sets or own_gene_sets(settings))


def _is_gone(source: str) -> bool:
    return not is_built_in(source) and not Path(source).exists()


def network_notes(pool: Pool, inputs: NetworkInputs) -> Iterator[str]:
    """What was dropped in reading each, and how many of the measured genes it covers."""
    for network in inputs.networks:
        yield from (f"{network.name}: {note}" for note in network.notes)
        covered = int((pool.positions(network.genes) >= 0).sum())
        yield f"{network.name} has {covered:,} of the {len(pool.genes):,} measured genes."
    for collection in inputs.collections:
        yield from (f"{collection.name}: {note}" for note in collection.notes)


def search_space(
    pool: Pool, settings: AnalysisSettings, inputs: NetworkInputs, progress: Progress
) -> SearchSpace:
    betas = settings.beta or (DEFAULT_BETA,) * len(inputs.networks)
    networks = [
        map_network(pool, network, balanced_beta(network, progress) if beta == "balanced" else beta, progress)
        for network, beta in zip(inputs.networks, betas, strict=True)
    ]
    return SearchSpace(pool, settings, index_modules(pool, inputs.collections), networks)


def _require_overlap(pool: Pool, collection: ModuleCollection) -> None:
    genes = sorted({gene for module in collection.modules for gene in module.genes})
    if genes and (pool.positions(genes) < 0).all():
        raise InputError(
            f"The pathways of {collection.name} have no measured gene. They have {some(genes)}; the omics "
            f"layers have {some(list(pool.genes))}. Both must name human genes; probes need a probe table. "
            "For a small panel, choose other pathways or none."
        )
