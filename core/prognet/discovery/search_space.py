"""Everything about a study that no outcome affects, prepared once and shared by all folds."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from prognet.arrays import BoolArray, FloatArray, IntArray
from prognet.discovery.training_pool import Pool
from prognet.network.diffusion import Diffusion
from prognet.network.graph import Network
from prognet.network.modules import Module, ModuleCollection
from prognet.runtime.progress import Progress
from prognet.settings.analysis import AnalysisSettings

# With fewer, a module's score would be that of a gene or two under a pathway's name.
FEWEST_MEASURED = 3


@dataclass(frozen=True, eq=False)
class ModuleIndex:
    """`gene_members` is modules by the pool's genes, and `edge_members` modules by `edges`.

    `edges` holds each pair of measured genes once. `names` are unique, even across collections.
    """

    modules: tuple[Module, ...]
    names: tuple[str, ...]
    origins: tuple[str, ...]
    edges: IntArray
    gene_members: csr_array
    edge_members: csr_array

    @property
    def well_measured(self) -> BoolArray:
        return np.diff(self.gene_members.indptr) >= FEWEST_MEASURED

    def genes_of(self, module: int) -> IntArray:
        return _row(self.gene_members, module)

    def edges_of(self, module: int) -> IntArray:
        return _row(self.edge_members, module)


@dataclass(frozen=True, eq=False)
class MappedNetwork:
    """A network ready for diffusion. `pool_genes` gives each of its genes' number in the pool, or -1."""

    network: Network
    diffusion: Diffusion
    pool_genes: IntArray

    def heat_on_network(self, heat: FloatArray) -> FloatArray:
        return np.where(self.pool_genes >= 0, heat[self.pool_genes], 0.0)


@dataclass(frozen=True, eq=False)
class SearchSpace:
    pool: Pool
    settings: AnalysisSettings
    modules: ModuleIndex
    networks: Sequence[MappedNetwork] = ()


def map_network(pool: Pool, network: Network, beta: float, progress: Progress) -> MappedNetwork:
    pool_genes = pool.positions(network.genes)
    diffusion = Diffusion(network, beta, np.flatnonzero(pool_genes >= 0), progress)
    return MappedNetwork(network, diffusion, pool_genes)


def index_modules(pool: Pool, collections: Sequence[ModuleCollection]) -> ModuleIndex:
    number = {gene: index for index, gene in enumerate(pool.genes)}
    modules = [module for collection in collections for module in collection.modules]
    origins = [collection.name for collection in collections for _ in collection.modules]
    names: dict[str, None] = {}
    edge_number: dict[tuple[int, int], int] = {}
    genes, edges = [], []
    for module, origin in zip(modules, origins, strict=True):
        name = module.name
        while name in names:
            name += f" ({origin})"
        names[name] = None
        genes.append({number[gene] for gene in module.genes if gene in number})
        pairs = ((number[a], number[b]) for a, b in module.edges if a != b and a in number and b in number)
        edges.append({edge_number.setdefault((min(pair), max(pair)), len(edge_number)) for pair in pairs})
    return ModuleIndex(
        modules=tuple(modules),
        names=tuple(names),
        origins=tuple(origins),
        edges=np.array(list(edge_number), dtype=np.int64).reshape(-1, 2),
        gene_members=_membership(genes, len(number)),
        edge_members=_membership(edges, len(edge_number)),
    )


def _membership(members: list[set[int]], width: int) -> csr_array:
    indices = np.array([member for row in members for member in sorted(row)], dtype=np.int64)
    starts = np.cumsum([0, *map(len, members)])
    return csr_array((np.ones(len(indices)), indices, starts), shape=(len(members), width))


def _row(matrix: csr_array, row: int) -> IntArray:
    return matrix.indices[matrix.indptr[row] : matrix.indptr[row + 1]].astype(np.int64)
