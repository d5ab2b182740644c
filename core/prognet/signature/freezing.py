"""Giving a model the names and the scale checks with which it can score other cohorts."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from prognet.arrays import FloatArray
from prognet.discovery.patient_scores import Scoring
from prognet.discovery.search_space import SearchSpace
from prognet.discovery.training_pool import Pool
from prognet.discovery.weights import is_categorical
from prognet.signature.learning import Model
from prognet.signature.model import LayerScaling, Signature
from prognet.signature.scale_check import reference_limit, shift_and_distance, stretch, stretch_spread


def freeze(
    space: SearchSpace,
    model: Model,
    subnetworks: Mapping[str, tuple[str, ...]],
    *,
    endpoint: str,
    horizon: float,
) -> Signature:
    """`subnetworks` names the model's subnetworks, in its order, and lists their genes."""
    settings = space.settings
    return Signature(
        endpoint=endpoint,
        subnetworks=dict(subnetworks),
        layers=layer_scalings(space, model.scoring),
        formula=model.formula,
        group_count=settings.group_count,
        horizon=horizon,
        keep_ids=settings.keep_ids,
        covariates=space.pool.patients.coding,
        cohorts=space.pool.strata,
    )


def thaw(pool: Pool, signature: Signature) -> Model:
    """The reverse of `freeze`, given the pool that the signature was trained on."""
    names = [layer.name for layer in pool.layers]
    features, reference = [np.empty(0, dtype=np.int64)], [np.empty(0, dtype=np.bool_)]
    for scaling in signature.layers:
        layer = names.index(scaling.name)
        columns = pd.Index(pool.layers[layer].features).get_indexer(pd.Index(scaling.features))
        features.append(pool.starts[layer] + columns)
        reference.append(np.isin(np.arange(len(columns)), scaling.reference))
    nothing = np.empty((len(pool.strata), 0))
    centre = np.hstack([nothing, *(scaling.centre for scaling in signature.layers)])
    spread = np.hstack([nothing, *(scaling.spread for scaling in signature.layers)])
    terms, levelled = signature.formula.terms, any(layer.levelled for layer in signature.layers)
    scoring = Scoring(np.concatenate(features), np.concatenate(reference), centre, spread, terms, levelled)
    return Model(scoring, signature.formula)


def layer_scalings(space: SearchSpace, scoring: Scoring) -> tuple[LayerScaling, ...]:
    """The layers that `scoring` uses; it must have been fitted to all of the pool's patients."""
    pool = space.pool
    standardised, strata = scoring.standardised(pool, pool.patients), pool.patients.outcome.strata
    scalings, start = [], 0
    for layer, centred, columns in zip(
        pool.layers, pool.centred, pool.columns(scoring.features), strict=True
    ):
        block = slice(start, start := start + len(columns))
        if not len(columns):
            continue
        shift, distance = shift_and_distance(standardised[:, block])
        centre, spread = scoring.centre[:, block].copy(), scoring.spread[:, block].copy()
        stretches = stretch(standardised[:, block], centre[strata], spread[strata])
        reference = np.flatnonzero(scoring.reference[block])
        scalings.append(
            LayerScaling(
                name=layer.name,
                transform=layer.transform,
                method="none" if is_categorical(layer, space.settings) else space.settings.scaling,
                features=tuple(layer.features[column] for column in columns),
                genes=tuple(layer.genes[column] for column in columns),
                centre=centre,
                spread=spread,
                shift_range=_rounded_range(shift),
                distance_range=_rounded_range(distance),
                reference=tuple(reference.tolist()),
                levelled=scoring.levelled and bool(len(reference)),
                reference_limit=reference_limit(standardised[:, block][:, reference]),
                stretch_range=_rounded_range(stretches),
                stretch_spread=stretch_spread(stretches),
                centred=tuple(np.flatnonzero(centred).tolist()),
            )
        )
    return tuple(scalings)


def _rounded_range(values: FloatArray) -> tuple[float, float]:
    """Rounded outwards, so that neither end is one patient's own figure."""
    known = values[np.isfinite(values)]
    if not len(known):
        return 0.0, 0.0
    return float(np.floor(known.min() * 10) / 10), float(np.ceil(known.max() * 10) / 10)
