"""Everything about a study that no outcome affects, prepared once and shared by all folds."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pandas as pd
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
    modules = [module for collection in collections for module in collection.modules]
    origins = [collection.name for collection in collections for _ in collection.modules]
    names: dict[str, None] = {}
    for module, origin in zip(modules, origins, strict=True):
        name = module.name
        while name in names:
            name += f" ({origin})"
        names[name] = None
    numbers, width = np.arange(len(modules)), len(pool.genes)
    genes = pool.positions(chain.from_iterable(module.genes for module in modules))
    gene_owners = np.repeat(numbers, [len(module.genes) for module in modules])
    ends = pool.positions(chain.from_iterable(chain.from_iterable(module.edges for module in modules)))
    low, high = np.minimum(ends[::2], ends[1::2]), np.maximum(ends[::2], ends[1::2])
    whole = (low >= 0) & (low < high)
    edge_owners = np.repeat(numbers, [len(module.edges) for module in modules])[whole]
    edges, pairs = pd.factorize((low * width + high)[whole])
    return ModuleIndex(
        modules=tuple(modules),
        names=tuple(names),
        origins=tuple(origins),
        edges=np.column_stack(np.divmod(pairs, width)),
        gene_members=_membership(gene_owners[genes >= 0], genes[genes >= 0], (len(modules), width)),
        edge_members=_membership(edge_owners, edges, (len(modules), len(pairs))),
    )


def _membership(owners: IntArray, members: IntArray, shape: tuple[int, int]) -> csr_array:
    return csr_array((np.ones(len(members), dtype=np.bool_), (owners, members)), shape=shape).astype(
        np.float64
    )


def _row(matrix: csr_array, row: int) -> IntArray:
    return matrix.indices[matrix.indptr[row] : matrix.indptr[row + 1]].astype(np.int64)
