"""What is known of a gene panel beyond its formula: stand-ins, layers, and how other sizes fare in folds."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from prognet.arrays import IntArray
from prognet.discovery.search_space import SearchSpace
from prognet.discovery.training_pool import Patients
from prognet.discovery.weights import Weighing
from prognet.settings.analysis import PanelSize
from prognet.signature.learning import Model
from prognet.signature.panel import Ranking, compared_sizes, rank_features
from prognet.survival.concordance import harrell_c, harrell_c_columns
from prognet.survival.estimate import Estimate
from prognet.survival.folds import fold_mean


class StandIn(NamedTuple):
    gene: str
    correlation: float


@dataclass(frozen=True)
class PanelGene:
    """`weight` is per SD, and positive for higher risk. `in_folds` is the share whose panel has the gene."""

    gene: str
    layer: str
    feature: str
    weight: float
    stand_ins: tuple[StandIn, ...]
    in_folds: float | None = None


@dataclass(frozen=True)
class SizeAccuracy:
    """The held-out C-index of the panel of this `size`, which has this many `genes` in all patients."""

    size: PanelSize
    genes: int
    c_index: Estimate


@dataclass(frozen=True, eq=False)
class Panel:
    """`genes` are best first, of `ranked` in all. `layer_shares` are those of the training scores' variance.

    `sizes` and, with several layers, the held-out C of a panel from each `layer_alone` come with the folds.
    `earlier_sizes` are those that the user had before this one, from the run's own.
    """

    genes: tuple[PanelGene, ...]
    ranked: int
    layer_shares: dict[str, float]
    sizes: tuple[SizeAccuracy, ...] = ()
    layer_alone: dict[str, Estimate] = field(default_factory=dict)
    earlier_sizes: tuple[PanelSize, ...] = ()


@dataclass(frozen=True, eq=False)
class PanelInFold:
    """A fold's `features`, and the held-out C-index of each compared size and of each layer alone."""

    features: IntArray
    by_size: list[float]
    by_layer: list[float]


def describe_panel(space: SearchSpace, model: Model) -> Panel | None:
    """From a model of all the training patients; None if it is no panel."""
    if not model.ranking:
        return None
    pool, weights = space.pool, model.formula.term_weights()
    stand_ins = [
        tuple(StandIn(pool.named(np.array([feature]))[0][1], likeness) for feature, likeness in likest)
        for likest in model.ranking.stand_ins(pool, pool.patients, space.settings.panel_genes)
    ]
    genes = tuple(
        PanelGene(gene, layer, feature, float(weight), others)
        for (layer, gene, feature), weight, others in zip(
            pool.named(model.features), weights, stand_ins, strict=True
        )
    )
    parts = (
        np.nan_to_num(model.scoring.standardised(pool, pool.patients))[:, model.scoring.terms.first] * weights
    )
    score = model.predict(pool, pool.patients).values
    shares = np.bincount(
        pool.layer_of(model.features), score @ parts / (score @ score or 1.0), len(pool.layers)
    )
    by_layer = {layer.name: float(share) for layer, share in zip(pool.layers, shares, strict=True)}
    return Panel(genes, len(model.ranking.columns), by_layer)


def panel_in_fold(
    space: SearchSpace, training: Patients, weighing: Weighing, ranking: Ranking, held_out: Patients
) -> PanelInFold:
    pool, size = space.pool, space.settings.panel_genes
    by_size = harrell_c_columns(
        ranking.scores(pool, held_out, compared_sizes(space.settings)), held_out.outcome
    )
    by_layer, layer_of = [], pool.layer_of(np.arange(pool.starts[-1]))
    for layer in range(len(pool.layers)) if len(pool.layers) > 1 else ():
        alone = rank_features(space, training, weighing, layer_of == layer)
        by_layer.append(harrell_c(alone.scores(pool, held_out, [size])[:, 0], held_out.outcome))
    return PanelInFold(ranking.features(size), by_size.tolist(), by_layer)


def with_folds(panel: Panel, space: SearchSpace, folds: Sequence[PanelInFold]) -> Panel:
    pool, settings = space.pool, space.settings
    entries = Counter((layer, gene) for fold in folds for layer, gene, _ in pool.named(fold.features))
    by_size = np.array([fold.by_size for fold in folds]).T
    by_layer = np.array([fold.by_layer for fold in folds]).T
    sizes = [
        SizeAccuracy(size, panel.ranked if size == "all" else min(size, panel.ranked), c_index)
        for size, values in zip(compared_sizes(settings), by_size, strict=True)
        if (size in ("all", settings.panel_genes) or int(size) < panel.ranked)
        and (c_index := fold_mean(values, settings.folds))
    ]
    alone = {
        layer.name: c_index
        for layer, values in zip(pool.layers, by_layer, strict=False)
        if (c_index := fold_mean(values, settings.folds))
    }
    genes = tuple(replace(one, in_folds=entries[one.layer, one.gene] / len(folds)) for one in panel.genes)
    return replace(panel, genes=genes, sizes=tuple(sizes), layer_alone=alone)
