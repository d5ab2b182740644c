"""The names under which results are filed, and the patients that they rest on."""

import itertools
import re
from collections.abc import Iterable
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
    """Part of a file name that is safe on any system. Different names may give the same one."""
    return re.sub(r"[^a-z0-9]+", "_", name.lower())[:_LONGEST_SLUG].strip("_") or "unnamed"


def distinct(names: Iterable[str], *, pattern: str = "{}_{}") -> list[str]:
    """The names, with a number added to each repeat, whatever its case."""
    seen: set[str] = set()
    unique = []
    for name in names:
        numbered = itertools.chain([name], (pattern.format(name, number) for number in itertools.count(2)))
        unique.append(next(choice for choice in numbered if choice.lower() not in seen))
        seen.add(unique[-1].lower())
    return unique
