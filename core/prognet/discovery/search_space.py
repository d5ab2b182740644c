"""Everything about a study that no outcome affects, prepared once and shared by all folds."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from prognet.arrays import FloatArray, IntArray
from prognet.discovery.module_index import ModuleIndex
from prognet.discovery.training_pool import Pool
from prognet.network.diffusion import Diffusion
from prognet.network.graph import Network
from prognet.runtime.progress import Progress
from prognet.settings.analysis import AnalysisSettings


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
