"""How many pathway modules to keep, judged from random sets of them (after Haider 2018)."""

from dataclasses import dataclass

import numpy as np

from prognet.arrays import FloatArray, IntArray
from prognet.discovery.heat import GeneScores
from prognet.discovery.scaling import feature_values, scales_by_stratum, standardise
from prognet.discovery.search_space import SearchSpace
from prognet.discovery.training_pool import Patients
from prognet.discovery.weights import screen_weights
from prognet.runtime.parallel import random_stream
from prognet.survival.concordance import harrell_c_columns

SIZES = (5, 10, 15, 25, 50, 75, 100, 150, 250)
SETS_PER_SIZE = 40
ENOUGH = 0.95


@dataclass(frozen=True, eq=False)
class ModuleCount:
    """`c_indices` is random sets by `sizes`. They are apparent, as the same patients gave the weights."""

    sizes: IntArray
    c_indices: FloatArray

    @property
    def chosen(self) -> int:
        """The smallest size whose mean lead over chance is nearly the best: more modules add little."""
        lead = np.maximum(self.c_indices.mean(axis=0) - 0.5, 0.0)
        return int(self.sizes[np.argmax(lead >= ENOUGH * lead.max())])


def count_modules(space: SearchSpace, patients: Patients, genes: GeneScores) -> ModuleCount:
    """A set's score is the sum of its modules' standardised scores. Only `patients` are read."""
    scores = _module_scores(space, patients, genes)
    modules = scores.shape[1]
    sizes = np.unique(np.minimum(SIZES, modules))
    rng = random_stream(space.settings.seed, "module count")
    # Each draw is one random order of the modules, and a set of n modules is its first n.
    places = rng.random((SETS_PER_SIZE, modules)).argsort(axis=1)
    members = (places[:, None, :] < sizes[:, None]).reshape(SETS_PER_SIZE * len(sizes), modules)
    c_indices = harrell_c_columns(scores @ members.T.astype(np.float64), patients.outcome)
    return ModuleCount(sizes, c_indices.reshape(SETS_PER_SIZE, len(sizes)))


def _module_scores(space: SearchSpace, patients: Patients, genes: GeneScores) -> FloatArray:
    """Patients by the modules that have a score, under the node model with the screen's weights."""
    members, strata = space.modules.gene_members, patients.outcome.strata
    weight = screen_weights(genes).node
    layer, gene = np.nonzero(weight * members.sum(axis=0))
    order = np.argsort(genes.feature[layer, gene])
    layer, gene = layer[order], gene[order]
    values = feature_values(space.pool, patients.rows, genes.feature[layer, gene])
    centre, spread = scales_by_stratum(values, strata, len(space.pool.strata))
    weighted = np.nan_to_num(standardise(values, strata, centre, spread)) * weight[layer, gene]
    sums = (members[:, gene] @ weighted.T).T
    sd = sums.std(axis=0)
    return sums[:, sd > 1e-12] / sd[sd > 1e-12]
