"""The names under which results are filed, and the patients that they rest on."""

import hashlib
import re
from typing import Literal

Basis = Literal["held out", "validation", "apparent"]

OVERVIEW = "Overview"
COHORT = "Cohort"
GENES = "Genes"
SUBNETWORKS = "Subnetworks"
PATIENTS = "Patients"
VALIDATION = "Validation"
FURTHER = "Further analyses"

_LONGEST_SLUG = 32


def slug(name: str) -> str:
    """Part of a file name that is safe on any system, and differs for names that differ.

    Any but a plain name gets a short digest, as "A/B" and "a b" would otherwise meet.
    """
    plain = re.sub(r"[^a-z0-9]+", "_", name.lower())[:_LONGEST_SLUG].strip("_")
    if plain and plain == name:
        return plain
    return f"{plain}_{hashlib.sha256(name.encode(errors='replace')).hexdigest()[:4]}".lstrip("_")
