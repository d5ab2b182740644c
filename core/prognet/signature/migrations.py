"""Bringing a stored signature, from its own file or a project, up to today's format. No number changes.

Each step takes the plain fields of one version to those of the next, and stays as it is once released.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from prognet.cohort.omics.scales import kind_by_name
from prognet.discovery.centring import looks_centred

Fields = dict[str, Any]


def from_version_1(signature: Fields, cohorts: Sequence[str] = ()) -> None:
    """Version 1 names no `cohorts`, and has one baseline hazard, which with several cohorts fits none."""
    count = len(cohorts) or max((len(layer["centre"]) for layer in signature["layers"]), default=1)
    signature["cohorts"] = list(cohorts) or [f"training cohort {number + 1}" for number in range(count)]
    for layer in signature["layers"]:
        # Copy number and mutations lie around 0 by nature. Version 1 tells them only by the layer's name.
        if layer["method"] != "none" and kind_by_name(layer["name"]) in ("expression", "other"):
            centre, spread = (np.array(layer[key], np.float64) for key in ("centre", "spread"))
            layer["centred"] = np.flatnonzero(list(map(looks_centred, centre, spread))).tolist()
    for key in ("risk", "clinical_risk", "combined_risk"):
        if model := signature.get(key):
            hazard = np.array(model["hazard"], np.float64) * (1.0 if count == 1 else np.nan)
            signature[key] = model | {"hazard": np.tile(hazard, (count, 1))}


def from_version_2(signature: Fields, learner: str = "") -> None:
    """Version 2 has a field for a forest, and does not name its `learner`."""
    formula = dict(signature["formula"])
    forest = formula.pop("forest")
    signature["formula"] = formula | {"learner": "forest" if forest else learner, "parameters": forest or {}}


MIGRATIONS: tuple[Callable[[Fields], None], ...] = (from_version_1, from_version_2)
FORMAT_VERSION = len(MIGRATIONS) + 1
