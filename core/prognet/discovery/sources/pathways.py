"""Subnetworks from known pathways, ranked by their dysregulation (Haider 2018)."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from prognet.arrays import BoolArray, FloatArray, IntArray
from prognet.citations import References, source_citation
from prognet.discovery.heat import GeneScores
from prognet.discovery.scaling import standardised_values
from prognet.discovery.search import Found, Search, Searched, Source
from prognet.discovery.search_space import FEWEST_MEASURED, SearchSpace
from prognet.discovery.subnetwork import Candidate, Subnetwork, subnetwork_of
from prognet.discovery.training_pool import Patients
from prognet.discovery.weights import Weighing, Weights, screen_weights
from prognet.runtime.parallel import random_stream
from prognet.survival.concordance import harrell_c_columns
from prognet.wording import listed
from prognet_resources.catalogue import GENE_SETS

_SIZES = (5, 10, 15, 25, 50, 75, 100, 150, 250)
_SETS_PER_SIZE = 40
ENOUGH = 0.95
_MODEL_PARTS = {"node": "genes", "edge": "interactions", "node+edge": "genes and interactions"}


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
    sizes = np.unique(np.minimum(_SIZES, modules))
    rng = random_stream(space.settings.seed, "module count")
    # Each draw is one random order of the modules, and a set of n modules is its first n.
    places = rng.random((_SETS_PER_SIZE, modules)).argsort(axis=1)
    members = (places[:, None, :] < sizes[:, None]).reshape(_SETS_PER_SIZE * len(sizes), modules)
    c_indices = harrell_c_columns(scores @ members.T.astype(np.float64), patients.outcome)
    return ModuleCount(sizes, c_indices.reshape(_SETS_PER_SIZE, len(sizes)))


def _module_scores(space: SearchSpace, patients: Patients, genes: GeneScores) -> FloatArray:
    """Patients by the modules that have a score, under the node model with the screen's weights."""
    members = space.modules.gene_members
    weight = screen_weights(genes).node
    layer, gene = np.nonzero(weight * members.sum(axis=0))
    order = np.argsort(genes.feature[layer, gene])
    layer, gene = layer[order], gene[order]
    weighted = standardised_values(space.pool, patients, genes.feature[layer, gene]) * weight[layer, gene]
    sums = (members[:, gene] @ weighted.T).T
    sd = sums.std(axis=0)
    return sums[:, sd > 1e-12] / sd[sd > 1e-12]


@dataclass(frozen=True, eq=False)
class Ranked(Found):
    """`dysregulation` has every module's score."""

    dysregulation: FloatArray


def dysregulation(space: SearchSpace, weights: Weights) -> FloatArray:
    """Each module's dysregulation score (Haider 2018, equations 3 to 5), summed over layers."""
    scores = space.modules.gene_members @ weights.node_strength
    if weights.edge_strength is not None:
        scores += space.modules.edge_members @ weights.edge_strength
    return scores


def _find(search: Search) -> Ranked:
    space = search.space
    every = dysregulation(space, search.weighing.module_weights)
    scores = np.where(space.modules.well_measured, every, 0.0)
    ranked = np.argsort(-scores, kind="stable")[: np.count_nonzero(scores)]
    count = space.settings.top_modules
    if count == "auto":
        count = count_modules(space, search.patients, search.weighing.genes).chosen if len(ranked) else 0
    kept = (Candidate("pathway", space.modules.genes_of(module), int(module)) for module in ranked[:count])
    return Ranked(tuple(kept), every)


def _in_modules(space: SearchSpace) -> BoolArray:
    return space.modules.gene_members.sum(axis=0) > 0


def _describe(space: SearchSpace, weighing: Weighing, found: Ranked) -> Iterator[Subnetwork]:
    index = space.modules
    for candidate in found.candidates:
        at = candidate.origin
        module, score = index.modules[at], float(found.dysregulation[at])
        named = subnetwork_of(space.pool, weighing.genes, candidate, index.names[at], index.origins[at])
        unmeasured = tuple(sorted(set(module.genes) - set(named.genes)))
        yield replace(named, edges=module.edges, connectors=unmeasured, dysregulation=score)


def _why_empty(space: SearchSpace, _: Weighing, found: Ranked) -> Iterator[str]:
    if space.settings.modules and not space.modules.modules:
        yield "The pathways left nothing: no gene set has a connected part with at least 3 interactions."
    elif space.settings.modules and not found.candidates:
        yield (
            f"The pathway ranking left nothing: no module with {FEWEST_MEASURED} measured genes has a gene "
            "or interaction at P < 0.05."
        )


def _methods(result: Searched, kept: int, cite: References) -> Iterator[str]:
    if not result.collections:
        return
    analysis, method = result.settings.analysis, cite("haider")
    sources = [
        source_citation(given, cite) if given in GENE_SETS else collection.name
        for given, collection in zip(analysis.modules, result.collections, strict=True)
    ]
    modules = sum(len(collection.modules) for collection in result.collections)
    yield (
        f"Following SIMMS {method}, the pathways of {listed(sources)} were split into connected modules, "
        "with interactions from STRING where a gene set had none; those with fewer than 3 interactions, "
        f"and near copies of a larger one, were dropped, which left {modules:,}."
    )
    parts = _MODEL_PARTS[analysis.module_model]
    strength = "log₂ hazard ratios, after a median split," if analysis.uses_split_weights else "z"
    chosen = ", a number chosen from random sets of modules" if analysis.top_modules == "auto" else ""
    yield (
        f"Modules were ranked by the summed absolute {strength} of their {parts} with P < 0.05, and the "
        f"first {kept} were kept{chosen}."
    )
    if analysis.categorical_copy_number:
        yield "Each copy-number call had its own weight."


SOURCE = Source(
    "pathway", "Pathway subnetworks", "from", _find, _describe, _why_empty, _methods, reads=_in_modules
)
