"""Finding one cohort's features in another, which may be on another platform."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from prognet.arrays import BoolArray, FloatArray
from prognet.cohort.model import Layer


def matched_values(
    features: Sequence[str], genes: Sequence[str], layer: Layer | None, patients: int
) -> FloatArray:
    """Patients by `features`: the same feature where the layer has it, else the mean of that gene's."""
    values = np.full((patients, len(features)), np.nan)
    if layer is None:
        return values
    columns = pd.Index(layer.features, dtype=object).get_indexer(pd.Index(features, dtype=object))
    values[:, columns >= 0] = layer.values[:, columns[columns >= 0]]
    lacking, layer_genes = np.array(genes, dtype=object)[columns < 0], pd.Series(layer.genes)
    probes = layer_genes[layer_genes.isin(set(lacking))]
    if len(probes):
        means = pd.DataFrame(layer.values[:, probes.index].T).groupby(probes.to_numpy()).mean()
        values[:, columns < 0] = means.reindex(lacking).to_numpy().T
    return values


def shared_features(training: Sequence[Layer], layers: Mapping[str, Layer]) -> BoolArray:
    """Over all the `training` layers' features: which `matched_values` would find a value for."""
    parts = []
    for layer in training:
        genes: set[str] = set()
        if other := layers.get(layer.name):
            genes = set(np.array(other.genes, dtype=object)[~np.isnan(other.values).all(axis=0)])
        parts.append(np.array([gene in genes for gene in layer.genes], dtype=np.bool_))
    return np.concatenate(parts)
