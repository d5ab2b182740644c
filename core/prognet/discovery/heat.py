"""From the Cox screen of every feature to one P, one weight and one heat for each gene."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from prognet.arrays import FloatArray, IntArray
from prognet.discovery.training_pool import Patients, Pool
from prognet.runtime.compiled import kernel
from prognet.runtime.progress import Progress
from prognet.survival.screen import GOOD_ENOUGH, FeatureTests, Flag, Screen, screen_features

SIGNIFICANCE = 0.05
_SMALLEST_P = 1e-300


@dataclass(frozen=True, eq=False)
class GeneScores:
    """Layers by genes: the gene's most significant `feature` (-1 if it has none), its P and its signed z.

    `layer_heat` is -2 ln P where P < 0.05, and `heat` its sum over the layers (Zhang 2016, equation 1).
    """

    feature: IntArray
    p_value: FloatArray
    z: FloatArray
    layer_heat: FloatArray
    heat: FloatArray


def screen_layers(
    pool: Pool, patients: Patients, *, exact_below: float = SIGNIFICANCE, progress: Progress | None = None
) -> tuple[Screen, ...]:
    """Heat needs fits only below `SIGNIFICANCE`, and to few digits; the feature table passes 1."""
    return tuple(
        screen_features(
            layer.values,
            patients.rows,
            patients.outcome,
            patients.covariates,
            min_detected=layer.min_detected,
            exact_below=exact_below,
            tolerance=GOOD_ENOUGH if exact_below < 1 else 0.0,
            stand_ins=stand_ins,
            progress=progress,
        )
        for layer, stand_ins in zip(pool.layers, pool.stand_ins, strict=True)
    )


def score_genes(pool: Pool, screens: tuple[FeatureTests, ...], *, smallest_p: bool = False) -> GeneScores:
    """A gene's P allows for the number of its probes (Simes), unless the `smallest_p` is asked for."""
    shape = (len(screens), len(pool.genes))
    scores = GeneScores(
        np.full(shape, -1), np.ones(shape), np.zeros(shape), np.zeros(shape), np.zeros(shape[1])
    )
    for layer, screen in enumerate(screens):
        feature, p_value, z = scores.feature[layer], scores.p_value[layer], scores.z[layer]
        # Separated and collinear features still vary, so a median split may use them.
        p = np.maximum(screen.p_value, _SMALLEST_P)
        p[(screen.flag == Flag.SEPARATED.value) | (screen.flag == Flag.COLLINEAR.value)] = 1.0
        _best_probes(p, pool.by_gene[layer], pool.gene_starts[layer], smallest_p, feature, p_value)
        genes = np.flatnonzero(feature >= 0)
        columns = feature[genes]
        z[genes] = screen.score_z[columns]
        raised = np.flatnonzero(p_value[genes] > p[columns])
        z[genes[raised]] *= ndtri(p_value[genes[raised]] / 2) / ndtri(p[columns[raised]] / 2)
        feature[genes] = columns + pool.starts[layer]
        hot = np.flatnonzero(p_value < SIGNIFICANCE)
        scores.layer_heat[layer, hot] = 2 * np.log(1 / p_value[hot])
    scores.layer_heat.sum(axis=0, out=scores.heat)
    return scores


@kernel
def _best_probes(
    p: FloatArray, by_gene: IntArray, starts: IntArray, smallest_p: bool, best: IntArray, gene_p: FloatArray
) -> None:
    for gene in range(len(best)):
        probes = 0
        for place in range(starts[gene], starts[gene + 1]):
            column = by_gene[place]
            if not np.isnan(p[column]):
                probes += 1
                if best[gene] < 0 or p[column] < p[best[gene]]:
                    best[gene] = column
        if probes == 1 or (probes > 1 and smallest_p):
            gene_p[gene] = p[best[gene]]
        elif probes > 1:
            for place in range(starts[gene], starts[gene + 1]):
                rank = 0
                for other in range(starts[gene], starts[gene + 1]):
                    rank += p[by_gene[other]] <= p[by_gene[place]]
                if rank > 0:
                    gene_p[gene] = min(gene_p[gene], probes * p[by_gene[place]] / rank)
