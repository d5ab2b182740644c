"""Putting new patients on a signature's scale or, where they cannot be, on that of their own file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from prognet.arrays import BoolArray, FloatArray, IntArray
from prognet.cohort.model import Layer
from prognet.cohort.omics.scales import CPM, WHOLE_TRANSCRIPTOME
from prognet.discovery.centring import is_gene_centred
from prognet.discovery.matching import matched_values
from prognet.discovery.reference_genes import FEWEST_REFERENCES, sample_levels
from prognet.discovery.scaling import centre_and_spread
from prognet.discovery.weights import are_calls
from prognet.errors import InputError
from prognet.settings.analysis import ScaleChoice
from prognet.signature.model import LayerScaling
from prognet.signature.scale_check import SMALLEST_COHORT, fitting_patients, have_drifted, shift_and_distance

_SCALED_SHARE = 0.9
_DEPTH_STEPS = 3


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
    """One layer of the new patients, beside each training stratum. The last three are strata by patients.

    `narrow` marks a stratum that has too few of the features to be trusted as a match, and `unlikeness` is
    about minus the log likelihood for each feature. A patient who lacks the layer suits every stratum alike.
    """

    scaling: LayerScaling
    layer: Layer
    values: FloatArray
    misfit: BoolArray
    narrow: BoolArray
    unlikeness: FloatArray

    @classmethod
    def of(cls, scaling: LayerScaling, layer: Layer, values: FloatArray, *, checked: bool) -> "_Measured":
        log_spread = np.ma.log(np.ma.masked_invalid(scaling.spread))
        wider = (log_spread - log_spread.mean(axis=0)).mean(axis=1).filled(0.0)
        scales = zip(scaling.centre, scaling.spread, strict=True)
        distance = np.array([shift_and_distance(scaling.standardised(values, *scale))[1] for scale in scales])
        fits = np.isfinite(distance)
        for stratum in range(len(fits)) if checked else ():
            fits[stratum] = fitting_patients(scaling, stratum, values, layer.kind)
        shared = (np.isfinite(scaling.spread) & np.isfinite(values).any(axis=0)).sum(axis=1, keepdims=True)
        present = np.isfinite(values).any(axis=1)
        unlikeness = np.nan_to_num(distance**2 / 2 + wider[:, None])
        return cls(scaling, layer, values, present & ~fits, present & (shared < shared.max() / 2), unlikeness)

    def off_scale(self, stratum: int | None) -> BoolArray:
        return np.logical_and.reduce(self.misfit) if stratum is None else self.misfit[stratum]

    def on_training_scale(self, strata: IntArray) -> FloatArray:
        """A feature that the patient's stratum lacks takes the scaling of the likest other one that fits."""
        scaling, patients = self.scaling, np.arange(len(strata))
        usable = ~self.misfit | self.misfit.all(axis=0)
        standardised = np.full(self.values.shape, np.nan)
        for chosen in (strata, *_likest_first([self])):
            lacking = np.isnan(standardised) & np.isfinite(self.values) & usable[chosen, patients][:, None]
            if lacking.any():
                found = scaling.standardised(self.values, scaling.centre[chosen], scaling.spread[chosen])
                standardised[lacking] = found[lacking]
        return standardised


def place(
    scalings: Sequence[LayerScaling],
    layers: Mapping[str, Layer],
    *,
    name: str,
    scale: ScaleChoice = "auto",
    stratum: int | None = None,
) -> Placed:
    """Each patient takes the scaling of the `stratum`, or else of the likest. `name` is for messages."""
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
        if scaling.levelled and scaling.transform == CPM and len(layer.features) < WHOLE_TRANSCRIPTOME:
            values = _at_training_depth(scaling, values) if layer.transform == CPM else values
        measured = _Measured.of(scaling, layer, values, checked=scale == "auto")
        if cause := _reason_to_rank(measured, scale, stratum):
            relative[scaling.name] = cause
            blocks[scaling.name] = _within_own_file(measured, cause, name)
        else:
            on_scale.append(measured)
    strata, off_scale = _strata(on_scale, stratum, patients), np.zeros(patients, dtype=np.bool_)
    for one in on_scale:
        blocks[one.scaling.name] = one.on_training_scale(strata)
        off_scale |= one.off_scale(stratum)
    return Placed(np.hstack([np.empty((patients, 0)), *blocks.values()]), strata, relative, off_scale)


def _at_training_depth(scaling: LayerScaling, values: FloatArray) -> FloatArray:
    """A panel's counts per million are inflated by the genes that it lacks; its references tell how much.

    Subtracting that from log2(x + 1) would push the genes with few reads below the floor of 0.
    """
    references = list(scaling.reference)
    # The added 1 also hides a part of the inflation, which each further step finds.
    for _ in range(_DEPTH_STEPS):
        levels = sample_levels(values[:, references] - scaling.centre[:, references].mean(axis=0))
        values = np.log2((np.exp2(values) - 1) / np.exp2(levels)[:, None] + 1)
    return values


def _likest_first(layers: Sequence[_Measured]) -> IntArray:
    """Each patient's strata in a column: those that fit go first, and of those the likest."""
    return np.lexsort(np.sum([(one.unlikeness, one.narrow, one.misfit) for one in layers], axis=0), axis=0)


def _strata(layers: Sequence[_Measured], named: int | None, patients: int) -> IntArray:
    return _likest_first(layers)[0] if layers and named is None else np.full(patients, named or 0)


def _reason_to_rank(measured: _Measured, scale: ScaleChoice, stratum: int | None) -> str:
    """Why the file as a whole cannot take the training scale, or "" if it can."""
    scaling, layer, values = measured.scaling, measured.layer, measured.values
    if scale != "auto":
        return "that was asked for" if scale == "own" else ""
    if len(scaling.centred) == len(scaling.centre) or stratum in scaling.centred:
        return "the training genes were centred among their own patients, which leaves no scale for others"
    if is_gene_centred(layer):
        return "the genes were centred among these patients"
    references = np.isfinite(values[:, list(scaling.reference)]).any(axis=0).sum()
    if scaling.reference and references < FEWEST_REFERENCES:
        return f"the data have {references} of the signature’s reference genes, and need {FEWEST_REFERENCES}"
    present = np.isfinite(values).any(axis=1)
    fits = present & ~measured.off_scale(stratum)
    strata = _strata([measured], stratum, len(values))
    standardised = measured.on_training_scale(strata)[fits]
    if 2 * fits.sum() < present.sum() or have_drifted(scaling, standardised, strata[fits], layer.kind):
        return "the values are not on the scale of the training data"
    # Features that only training cohorts on other scales have would otherwise be lost.
    scaled = np.isfinite(standardised).sum() / np.isfinite(values[fits]).sum()
    if scaled < _SCALED_SHARE and len(values) >= SMALLEST_COHORT:
        return "the values are on the scale of only some training cohorts"
    return ""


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
