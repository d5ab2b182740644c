"""Bringing another cohort's layers onto a signature's features and scale. No outcome enters here."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from prognet.arrays import BoolArray, FloatArray, IntArray
from prognet.cohort.model import Layer
from prognet.discovery.scaling import centre_and_spread
from prognet.errors import InputError
from prognet.settings.analysis import ScaleChoice
from prognet.signature.groups import RiskScores, quantile_cuts
from prognet.signature.model import Formula, LayerScaling, Signature
from prognet.signature.scale_check import SMALLEST_COHORT, nearest_cohort

# Below this share of its weight, a signature that cannot be refitted is no longer the same signature.
SMALLEST_COVERAGE = 0.5


@dataclass(frozen=True, eq=False)
class Applied:
    """A formula's scores in new patients. `relative` lists the layers standardised within these patients.

    `coverage` is the share of the formula's weight that the cohort has; `patient_coverage` is by patient.
    """

    score: RiskScores
    subnetworks: tuple[RiskScores, ...]
    coverage: float
    patient_coverage: FloatArray
    relative: tuple[str, ...]


def apply_formula(
    formula: Formula,
    scalings: Sequence[LayerScaling],
    layers: Mapping[str, Layer],
    *,
    name: str,
    scale: ScaleChoice = "auto",
) -> Applied:
    """Score the patients of `layers`; `name` is for messages. On another scale, groups are cut anew."""
    patients = len(next(iter(layers.values())).values)
    blocks: list[FloatArray] = [np.empty((patients, 0))]
    relative = []
    for scaling in scalings:
        values = matched_values(scaling.features, scaling.genes, layers.get(scaling.name), patients)
        if scaling.method != "none" and np.isfinite(values).any():
            centre, spread, own = _scale(scaling, values, name, scale)
            values = (values - centre) / spread
            relative += [scaling.name] * own
        blocks.append(values)
    standardised = np.hstack(blocks)

    subnetworks = formula.subnetwork_scores(standardised)
    score = formula.score(subnetworks)
    cuts = quantile_cuts(score) if relative else formula.cuts
    subnetwork_cuts = quantile_cuts(subnetworks) if relative else formula.subnetwork_cuts
    known = np.isfinite(standardised)
    weight = formula.feature_weights(known.shape[1])
    return Applied(
        score=RiskScores.cut_at(score, cuts),
        subnetworks=tuple(map(RiskScores.cut_at, subnetworks.T.copy(), subnetwork_cuts.T)),
        coverage=float(np.clip(1 - ~known.any(axis=0) @ weight, 0, 1)),
        patient_coverage=np.clip(1 - ~known @ weight, 0, 1),
        relative=tuple(relative),
    )


def apply_saved(
    signature: Signature, layers: Mapping[str, Layer], *, name: str, scale: ScaleChoice = "auto"
) -> Applied:
    """As `apply_formula`, for a signature whose training patients are not at hand to refit it."""
    needed = [scaling.name for scaling in signature.layers]
    if not signature.formula.term_weights().any():
        raise InputError("This signature is empty, as its study found nothing to build on. It scores nobody.")
    if not set(needed) & set(layers):
        raise InputError(
            f"{name}: the signature uses the layers {', '.join(needed)}, but these data are named "
            f"{', '.join(layers)}. Give each file the name of its layer."
        )
    applied = apply_formula(signature.formula, signature.layers, layers, name=name, scale=scale)
    if applied.coverage < SMALLEST_COVERAGE:
        raise InputError(
            f"{name}: these data have genes for only {applied.coverage:.0%} of the signature's weight "
            f"(layers: {', '.join(needed)}), and at least half is needed. Supply the missing genes or "
            "layers, or add these patients to the original study as a validation cohort, where the weights "
            "can be refitted."
        )
    return applied


def matched_values(
    features: Sequence[str], genes: Sequence[str], layer: Layer | None, patients: int
) -> FloatArray:
    """Patients by `features`: the same feature where the layer has it, else the mean of that gene's."""
    values = np.full((patients, len(features)), np.nan)
    if layer is None:
        return values
    columns = _positions(layer.features, features)
    values[:, columns >= 0] = layer.values[:, columns[columns >= 0]]
    layer_genes = pd.Series(layer.genes)
    probes = layer_genes[layer_genes.isin(set(np.array(genes, dtype=object)[columns < 0]))]
    if len(probes):
        means = pd.DataFrame(layer.values[:, probes.index].T).groupby(probes.to_numpy()).mean()
        values[:, columns < 0] = means.reindex(np.array(genes, dtype=object)[columns < 0]).to_numpy().T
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


def _positions(among: Sequence[str], wanted: Sequence[str]) -> IntArray:
    return pd.Index(list(among), dtype=object).get_indexer(pd.Index(list(wanted), dtype=object))


def _scale(
    scaling: LayerScaling, values: FloatArray, name: str, scale: ScaleChoice
) -> tuple[FloatArray, FloatArray, bool]:
    """The centre and spread to use, and whether they are the new patients' own."""
    cohort, same = nearest_cohort(scaling, values)
    if scale == "training" or (scale == "auto" and same):
        return scaling.centre[cohort], scaling.spread[cohort], False
    if len(values) < SMALLEST_COHORT:
        cause = "are to be standardised on their own" if same else "are not on the scale of the training data"
        raise InputError(
            f"{name}: the {scaling.name} values {cause}. Data from another platform or normalisation are "
            f"standardised within their own cohort, which takes at least {SMALLEST_COHORT} patients, and "
            f"there are {len(values)}. Add patients measured in the same way, or normalise these as the "
            "training data were."
        )
    return *centre_and_spread(values, median=scaling.method == "median"), True
