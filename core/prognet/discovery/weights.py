"""How much each gene, call and interaction counts in a module's rank and in a patient's score."""

from dataclasses import dataclass

import numpy as np

from prognet.arrays import FloatArray
from prognet.discovery.heat import SIGNIFICANCE, GeneScores

# Haider 2018 leaves terms with a larger P out of patient scores, as their estimates are unstable.
SCORING_P = 0.5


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
    call: dict[int, FloatArray] | None = None


def where_below(weight: FloatArray, p_value: FloatArray, limit: float) -> FloatArray:
    return np.where(p_value < limit, weight, 0.0)


def screen_weights(genes: GeneScores) -> Weights:
    """The standard protocol's weights: each gene's z in the Cox screen."""
    return Weights(
        node=where_below(genes.z, genes.p_value, SCORING_P),
        node_strength=where_below(np.abs(genes.z), genes.p_value, SIGNIFICANCE).sum(axis=0),
    )


@dataclass(frozen=True, eq=False)
class Weighing:
    """What the training patients say about each gene. Modules may have weights of their own.

    `unsteadiness` ranks the pool's features as reference genes.
    """

    genes: GeneScores
    weights: Weights
    module_weights: Weights
    unsteadiness: FloatArray
