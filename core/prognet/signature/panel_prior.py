"""Which features may enter the panel, and how much is expected of each before they are weighed together."""

from dataclasses import dataclass

import numpy as np

from prognet.arrays import BoolArray, FloatArray, IntArray
from prognet.discovery.scaling import standardised_values
from prognet.discovery.training_pool import Patients, Pool
from prognet.discovery.weights import Weighing
from prognet.survival.screen import Screen

SHORTLIST = 2000
# The features from which a layer's correlation, and so the noise of its evidence, is estimated.
_SAMPLED = 256
_SMALLEST_NOISE = 0.01
# In median SDs of a layer. A wild value must not make its feature drown the rest.
_LARGEST_SD = 5.0
# Changes to DNA act through expression, which mostly predicts better.
_KIND_SHARES = {"copy number": 0.7, "methylation": 0.7, "mutation": 0.7}


@dataclass(frozen=True, eq=False)
class Shortlist:
    """Sorted `features` of the pool. A feature's `variability` is its SD over its layer's typical one."""

    features: IntArray
    variability: FloatArray
    layer_share: FloatArray


def shortlist(
    pool: Pool, patients: Patients, weighing: Weighing, measured: BoolArray | None, kept: IntArray
) -> Shortlist:
    """Each gene's best probe in each layer competes, by its z² × variability² × the layer's share."""
    usable = weighing.genes.z != 0
    if measured is not None:
        usable &= measured[weighing.genes.feature]
    order = np.argsort(weighing.genes.feature[usable])
    features, z = weighing.genes.feature[usable][order], weighing.genes.z[usable][order]
    variability = np.concatenate([_variability(screen) for screen in weighing.screens])[features]
    layers, share = pool.layer_of(features), np.ones(len(features))
    for layer in present if len(present := np.unique(layers)) > 1 else ():
        own = layers == layer
        evidence = _evidence(pool, patients, features[own], variability[own] ** 2, z[own])
        # Equal shares for layers would let a small one of noise fill the panel; for features, a large one.
        share[own] = max(evidence, 1.0) / own.sum() ** 0.25 * _KIND_SHARES.get(pool.layers[layer].kind, 1.0)
    promise = np.where(np.isin(features, kept), np.inf, share * (variability * z) ** 2)
    best = (
        np.sort(np.argpartition(-promise, SHORTLIST)[:SHORTLIST]) if len(promise) > SHORTLIST else slice(None)
    )
    return Shortlist(features[best], variability[best], share[best])


def _variability(screen: Screen) -> FloatArray:
    """In each stratum's own units, since cohorts may be on different scales."""
    varies, variance = screen.sd > 0, np.zeros(screen.sd.shape[1])
    for sd, own in zip(screen.sd, varies, strict=True):
        if own.any():
            squares = np.minimum(sd[own], _LARGEST_SD * np.median(sd[own])) ** 2
            variance[own] += squares / squares.mean()
    return np.sqrt(variance / np.maximum(varies.sum(axis=0), 1))


def _evidence(
    pool: Pool, patients: Patients, features: IntArray, variance: FloatArray, z: FloatArray
) -> float:
    """How far a layer's weighted mean z² lies above 1, in the SDs that it has on noise."""
    weight = variance / variance.sum()
    sampled = features[np.searchsorted(weight.cumsum(), (np.arange(_SAMPLED) + 0.5) / _SAMPLED)]
    values = standardised_values(pool, patients, sampled)
    shared = np.mean((values.T @ values / len(values)) ** 2) - 1 / len(values)
    return float((weight @ z**2 - 1) / max(np.sqrt(2 * max(shared, 0.0)), _SMALLEST_NOISE))
