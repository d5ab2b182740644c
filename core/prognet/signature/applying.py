"""Bringing another cohort's layers onto a signature's features and scale. No outcome enters here."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from prognet.arrays import FloatArray
from prognet.cohort.model import Layer, LayerKind
from prognet.discovery.matching import matched_values
from prognet.discovery.scaling import centre_and_spread
from prognet.discovery.split_weights import are_calls
from prognet.errors import InputError
from prognet.settings.analysis import ScaleChoice
from prognet.signature.groups import RiskScores, quantile_cuts
from prognet.signature.model import Formula, LayerScaling, Signature
from prognet.signature.scale_check import SMALLEST_COHORT, training_scale

# Below this share of its weight, a signature that cannot be refitted is no longer the same signature.
SMALLEST_COVERAGE = 0.5
_SCALED_SHARE = 0.9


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
        if scaling.method == "none" and not are_calls(values):
            raise InputError(
                f"{name}: the signature takes {scaling.name} as GISTIC calls, whole numbers from -2 to 2, "
                "and these are other values. Supply the calls."
            )
        if scaling.method != "none" and np.isfinite(values).any():
            centre, spread, own = _scale(scaling, values, layers[scaling.name].kind, name, scale)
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


def is_training_cohort(signature: Signature, layers: Mapping[str, Layer]) -> bool:
    """Whether these patients give exactly the stored scaling, as only a whole training cohort would."""
    for scaling in signature.layers:
        if scaling.method != "none" and (layer := layers.get(scaling.name)):
            values = matched_values(scaling.features, scaling.genes, layer, len(layer.values))
            centre, spread = centre_and_spread(values, median=scaling.method == "median")
            same = np.isclose(centre, scaling.centre, rtol=1e-9) & np.isclose(
                spread, scaling.spread, rtol=1e-9
            )
            # Features standardised beforehand have the same centre and spread in every cohort.
            telling = np.abs(centre) > 1e-3 * spread
            if (same & telling).mean(axis=1).max() > 0.5:
                return True
    return False


def _scale(
    scaling: LayerScaling, values: FloatArray, kind: LayerKind, name: str, scale: ScaleChoice
) -> tuple[FloatArray, FloatArray, bool]:
    """The centre and spread to use, and whether they are the new patients' own."""
    centre, spread, same = training_scale(scaling, values, kind)
    if same and len(values) >= SMALLEST_COHORT:
        # Features that only training cohorts on other scales have would otherwise be lost.
        same = np.isfinite(spread[np.isfinite(values).any(axis=0)]).mean() >= _SCALED_SHARE
    if scale == "training" or (scale == "auto" and same):
        return centre, spread, False
    if len(values) < SMALLEST_COHORT:
        cause = "are to be standardised on their own" if same else "are not on the scale of the training data"
        raise InputError(
            f"{name}: the {scaling.name} values {cause}. Data from another platform or normalisation are "
            f"standardised within their own cohort, which takes at least {SMALLEST_COHORT} patients, and "
            f"there are {len(values)}. Add patients measured in the same way, or normalise these as the "
            "training data were."
        )
    return *centre_and_spread(values, median=scaling.method == "median"), True
