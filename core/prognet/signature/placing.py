"""Putting new patients on a signature's scale or, where they cannot be, on that of their own file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from prognet.arrays import BoolArray, FloatArray, IntArray
from prognet.cohort.model import Layer
from prognet.discovery.centring import is_gene_centred
from prognet.discovery.matching import matched_values
from prognet.discovery.reference_genes import FEWEST_REFERENCES
from prognet.discovery.scaling import centre_and_spread
from prognet.discovery.split_weights import are_calls
from prognet.errors import InputError
from prognet.settings.analysis import ScaleChoice
from prognet.signature.model import LayerScaling
from prognet.signature.scale_check import SMALLEST_COHORT, fitting_patients, have_drifted, shift_and_distance

_SCALED_SHARE = 0.9
# Puts a stratum whose scale does not fit a patient behind every one whose scale does.
_MISFIT = 1e6


@dataclass(frozen=True, eq=False)
class Placed:
    """`standardised` is patients by the signature's features; `strata` says whose scaling each got.

    `relative` has the layers that were standardised within these patients instead, each with the cause.
    `off_scale` marks patients whose values fit no stratum, though most others' do.
    """

    standardised: FloatArray
    strata: IntArray
    relative: dict[str, str]
    off_scale: BoolArray


@dataclass(frozen=True, eq=False)
class _Measured:
    """One layer of the new patients. `costs` is strata by patients: lower is more alike."""

    scaling: LayerScaling
    layer: Layer
    values: FloatArray
    costs: FloatArray


def place(
    scalings: Sequence[LayerScaling],
    layers: Mapping[str, Layer],
    *,
    name: str,
    scale: ScaleChoice = "auto",
    stratum: int | None = None,
) -> Placed:
    """Each patient takes the scaling of the `stratum` or else of the one they resemble most."""
    patients = len(next(iter(layers.values())).values)
    blocks, relative, on_scale = {}, {}, []
    for scaling in scalings:
        layer = layers.get(scaling.name)
        blocks[scaling.name] = values = matched_values(scaling.features, scaling.genes, layer, patients)
        if scaling.method == "none" and not are_calls(values):
            raise InputError(
                f"{name}: the signature takes {scaling.name} as GISTIC calls, whole numbers from -2 to 2, "
                "and these are other values. Supply the calls."
            )
        if layer is None or scaling.method == "none" or np.isnan(values).all():
            continue
        measured = _Measured(scaling, layer, values, _costs(scaling, values, layer, checked=scale == "auto"))
        cause = (
            "that was asked for"
            if scale == "own"
            else _other_scale(measured, stratum)
            if scale == "auto"
            else ""
        )
        if cause:
            relative[scaling.name] = cause
            blocks[scaling.name] = _within_own_file(measured, cause, name)
        else:
            on_scale.append(measured)
    costs = sum((one.costs for one in on_scale), np.zeros((1, patients)))
    strata = _chosen(costs, stratum)
    off_scale = np.zeros(patients, dtype=np.bool_)
    for one in on_scale:
        blocks[one.scaling.name] = _on_training_scale(one, strata)
        off_scale |= _misfits(one, strata, stratum)
    return Placed(np.hstack([np.empty((patients, 0)), *blocks.values()]), strata, relative, off_scale)


def _costs(scaling: LayerScaling, values: FloatArray, layer: Layer, *, checked: bool) -> FloatArray:
    """About minus the log likelihood for each feature, and 0 for a patient who lacks this layer."""
    present = np.isfinite(values).any(axis=1)
    log_spread = np.ma.log(np.ma.masked_invalid(scaling.spread))
    wider = (log_spread - log_spread.mean(axis=0)).mean(axis=1).filled(0.0)
    # A stratum that shares only a few of the features could match by chance.
    shared = (np.isfinite(scaling.spread) & np.isfinite(values).any(axis=0)).sum(axis=1)
    costs = np.zeros((len(scaling.centre), len(values)))
    for stratum, (centre, spread) in enumerate(zip(scaling.centre, scaling.spread, strict=True)):
        distance = shift_and_distance(scaling.standardised(values, centre, spread))[1]
        fits = fitting_patients(scaling, stratum, values, layer.kind) if checked else np.isfinite(distance)
        cost = np.minimum(np.nan_to_num(distance, nan=np.inf) ** 2 / 2 + wider[stratum], _MISFIT / 1000)
        cost += _MISFIT / 100 * (shared[stratum] < shared.max() / 2)
        costs[stratum] = present * (cost + 2 * _MISFIT * ~fits)
    return costs


def _chosen(costs: FloatArray, stratum: int | None) -> IntArray:
    return costs.argmin(axis=0) if stratum is None else np.full(costs.shape[1], stratum)


def _misfits(measured: _Measured, strata: IntArray, stratum: int | None) -> BoolArray:
    """With no `stratum` named, a layer that the patient's own lacks may take another's scaling."""
    costs = measured.costs
    return (costs.min(axis=0) if stratum is None else costs[strata, np.arange(len(strata))]) > _MISFIT


def _on_training_scale(measured: _Measured, strata: IntArray) -> FloatArray:
    """A feature that the patient's stratum lacks takes the scaling of the likest other one that fits."""
    scaling, costs = measured.scaling, measured.costs.copy()
    patients = np.arange(len(strata))
    usable = (costs <= _MISFIT) | (costs.min(axis=0) > _MISFIT)
    costs[strata, patients] = -np.inf
    standardised = np.full(measured.values.shape, np.nan)
    for chosen in np.argsort(costs, axis=0, kind="stable"):
        lacking = np.isnan(standardised) & np.isfinite(measured.values) & usable[chosen, patients][:, None]
        if lacking.any():
            found = scaling.standardised(measured.values, scaling.centre[chosen], scaling.spread[chosen])
            standardised[lacking] = found[lacking]
    return standardised


def _other_scale(measured: _Measured, stratum: int | None) -> str:
    """Why the file as a whole is not on the training scale, or "" if it is."""
    scaling, layer, values = measured.scaling, measured.layer, measured.values
    if len(scaling.centred) == len(scaling.centre) or stratum in scaling.centred:
        return (
            "the training genes were centred among their own patients, so no other patient is on their scale"
        )
    if is_gene_centred(layer):
        return "the genes were centred among these patients"
    if (
        scaling.reference
        and np.isfinite(values[:, list(scaling.reference)]).any(axis=0).sum() < FEWEST_REFERENCES
    ):
        return (
            f"the data lack the signature’s reference genes, of which at least {FEWEST_REFERENCES} are needed"
        )
    strata = _chosen(measured.costs, stratum)
    present = np.isfinite(values).any(axis=1)
    fits = present & ~_misfits(measured, strata, stratum)
    standardised = _on_training_scale(measured, strata)[fits]
    # Features that only training cohorts on other scales have would otherwise be lost.
    lossy = np.isfinite(standardised).sum() < _SCALED_SHARE * np.isfinite(values[fits]).sum()
    if 2 * fits.sum() < present.sum() or have_drifted(scaling, standardised, layer.kind):
        return "the values are not on the scale of the training data"
    return "the values are on the scale of only some training cohorts" * bool(
        lossy and len(values) >= SMALLEST_COHORT
    )


def _within_own_file(measured: _Measured, cause: str, name: str) -> FloatArray:
    scaling, values = measured.scaling, measured.values
    if len(values) < SMALLEST_COHORT:
        raise InputError(
            f"{name}: {scaling.name} can only rank these patients among themselves, as {cause}. That takes "
            f"at least {SMALLEST_COHORT} patients, and there are {len(values)}. Add patients measured in "
            "the same way or, if these were measured and normalised exactly as in training, choose the "
            "training scale."
        )
    return scaling.standardised(values, *centre_and_spread(values, median=scaling.method == "median"))
