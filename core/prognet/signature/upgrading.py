"""Bringing a signature of an earlier format version, from its own file or a project, up to today's."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from prognet.cohort.scales import kind_by_name
from prognet.discovery.centring import looks_centred
from prognet.signature.model import LayerScaling, Signature
from prognet.signature.risk import RiskModel


def from_version_1(signature: Signature, cohorts: Sequence[str] = ()) -> Signature:
    """Version 1 names no `cohorts`, and has one baseline hazard, which with several cohorts fits none."""
    count = len(cohorts) or max((len(layer.centre) for layer in signature.layers), default=1)

    def by_cohort(model: RiskModel | None) -> RiskModel | None:
        return model and replace(
            model, hazard=np.tile(model.hazard if count == 1 else model.hazard * np.nan, (count, 1))
        )

    return replace(
        signature,
        cohorts=tuple(cohorts) or tuple(f"training cohort {number + 1}" for number in range(count)),
        layers=tuple(replace(layer, centred=_centred(layer)) for layer in signature.layers),
        risk=by_cohort(signature.risk),
        clinical_risk=by_cohort(signature.clinical_risk),
        combined_risk=by_cohort(signature.combined_risk),
    )


def _centred(layer: LayerScaling) -> tuple[int, ...]:
    """Copy number and mutations lie around 0 by nature. Version 1 tells them only by the layer's name."""
    if layer.method == "none" or kind_by_name(layer.name) not in ("expression", "other"):
        return ()
    return tuple(np.flatnonzero(list(map(looks_centred, layer.centre, layer.spread))).tolist())
