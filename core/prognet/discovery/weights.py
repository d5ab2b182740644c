"""How much each gene, call and interaction counts in a module's rank and in a patient's score.

The standard protocol takes the screen's z. SIMMS takes the log2 hazard ratios of genes split at their median,
and of pairs of them (Haider 2018).
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from prognet.arrays import FloatArray, IntArray
from prognet.cohort.model import Layer, Outcome
from prognet.discovery.heat import SIGNIFICANCE, GeneScores
from prognet.discovery.scaling import feature_values, medians
from prognet.discovery.search_space import SearchSpace
from prognet.discovery.training_pool import Patients
from prognet.settings.analysis import AnalysisSettings
from prognet.survival.screen import Screen
from prognet.survival.split_fits import SplitFits, fit_edges, fit_node_levels, fit_nodes

# Haider 2018 leaves terms with a larger P out of patient scores, as their estimates are unstable.
_SCORING_P = 0.5
# GISTIC's calls, the neutral one first as the reference.
CALLS = (0, -1, 1, -2, 2)
# A gene's calls are used only if the commonest change occurs in this share of the training patients.
_RAREST_CHANGE = 0.03
_CALLS_SHARE = 0.95


@dataclass(frozen=True, eq=False)
class Weights:
    """Signed weights for patient scores, and the strengths that rank modules; 0 where a term is left out.

    `node` is layers by genes, and `edge` layers by the module index's edges. `call` is like `node`,
    for each copy-number call. The strengths are summed over layers.
    """

    node: FloatArray
    node_strength: FloatArray
    edge: FloatArray | None = None
    edge_strength: FloatArray | None = None
    call: Mapping[int, FloatArray] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Weighing:
    """What the training patients say about each gene. Modules may have weights of their own.

    `unsteadiness` ranks the pool's features as reference genes. Shuffled data have no `screens`.
    """

    genes: GeneScores
    weights: Weights
    module_weights: Weights
    unsteadiness: FloatArray
    screens: tuple[Screen, ...] = ()


def where_below(weight: FloatArray, p_value: FloatArray, limit: float) -> FloatArray:
    return np.where(p_value < limit, weight, 0.0)


def screen_weights(genes: GeneScores) -> Weights:
    """The standard protocol's weights: each gene's z in the Cox screen."""
    return Weights(
        node=where_below(genes.z, genes.p_value, _SCORING_P),
        node_strength=where_below(np.abs(genes.z), genes.p_value, SIGNIFICANCE).sum(axis=0),
    )


def is_categorical(layer: Layer, settings: AnalysisSettings) -> bool:
    return settings.categorical_copy_number and layer.kind == "copy number"


def are_calls(values: FloatArray) -> bool:
    """Whether these are GISTIC calls. The mean of a gene's several rows may fall between two."""
    known = values[np.isfinite(values)]
    return bool(np.isin(known, CALLS).sum() >= _CALLS_SHARE * len(known))


def fitting_outcome(outcome: Outcome, settings: AnalysisSettings) -> Outcome:
    """SIMMS pools training cohorts under one baseline hazard; the standard protocol gives each its own."""
    return Outcome.of(outcome.time, outcome.event) if settings.published else outcome


def split_weights(space: SearchSpace, patients: Patients, scores: GeneScores) -> Weights:
    """The weights of the modules' genes and edges, as far as the chosen model uses them."""
    settings, edges = space.settings, space.modules.edges
    outcome = fitting_outcome(patients.outcome, settings)
    shape = scores.feature.shape
    node, edge = np.zeros(shape), np.zeros((shape[0], len(edges)))
    node_strength, edge_strength = np.zeros(shape[1]), np.zeros(len(edges))
    call = {level: np.zeros(shape) for level in CALLS[1:] if settings.categorical_copy_number}
    in_modules = np.unique(space.modules.gene_members.indices)

    for number, layer in enumerate(space.pool.layers):
        genes = in_modules[scores.feature[number, in_modules] >= 0]
        genes = genes[np.argsort(scores.feature[number, genes])]
        if not len(genes):
            continue
        values = feature_values(space.pool, patients.rows, scores.feature[number, genes])
        categorical = is_categorical(layer, settings)
        levels = call_levels(values) if categorical else _median_levels(values, patients.outcome.strata)
        if settings.module_model != "edge" and categorical:
            by_call, strength = _call_weights(levels, outcome)
            node_strength[genes] += strength
            for level, weight in zip(CALLS[1:], by_call.T[1:], strict=False):
                call[level][number, genes] = weight
        elif settings.module_model != "edge":
            node[number, genes], strength = _weight_and_strength(fit_nodes(levels, outcome))
            node_strength[genes] += strength
        if settings.module_model != "node":
            row = np.full(shape[1], -1)
            row[genes] = np.arange(len(genes))
            whole = (row[edges] >= 0).all(axis=1)
            fits = fit_edges(levels, row[edges[whole]], outcome)
            edge[number, whole], strength = _weight_and_strength(fits)
            edge_strength[whole] += strength
    if settings.module_model == "node":
        return Weights(node, node_strength, call=call)
    return Weights(node, node_strength, edge, edge_strength, call)


def _median_levels(values: FloatArray, strata: IntArray) -> IntArray:
    """Features by patients: 1 strictly above the median of their own cohort, else 0; -1 if missing."""
    levels = np.empty(values.T.shape, dtype=np.int8)
    for stratum in np.unique(strata):
        part = values.T[:, strata == stratum]
        levels[:, strata == stratum] = np.where(np.isnan(part), -1, part > medians(part.T)[:, None])
    return levels


def call_levels(values: FloatArray) -> IntArray:
    """Features by patients: each call's place in `CALLS`; -1 if missing."""
    return np.select([call == values.T for call in CALLS], range(len(CALLS)), -1).astype(np.int8)


def _weight_and_strength(fits: SplitFits) -> tuple[FloatArray, FloatArray]:
    ratio, p_value = fits.log2_hazard_ratio, fits.p_value
    return where_below(ratio, p_value, _SCORING_P), where_below(np.abs(ratio), p_value, SIGNIFICANCE)


def _call_weights(levels: IntArray, outcome: Outcome) -> tuple[FloatArray, FloatArray]:
    """Features by levels; and each feature's strength, which is that of its most significant call."""
    fits = fit_node_levels(levels, outcome)
    weight, strength = _weight_and_strength(fits)
    best = np.nan_to_num(fits.p_value, nan=1.0).argmin(axis=1)
    commonest = np.max([(levels == level).mean(axis=1) for level in range(1, len(CALLS))], axis=0)
    return weight * (commonest >= _RAREST_CHANGE)[:, None], strength[np.arange(len(best)), best]
