"""JoinedPatients whose ids show them to be in two cohorts."""

import re
from collections import Counter

import numpy as np

from prognet.cohort.clinical.identifiers import is_barcode, loose_key
from prognet.cohort.model import Cohort
from prognet.cohort.selection import endpoints

_ACCESSION = re.compile(r"(GSM|SAMN|SRR|ERR)\d{4,}", re.IGNORECASE)


def same_by_id(cohort: Cohort, other: Cohort) -> dict[int, int]:
    """Rows of `cohort`, with their rows in `other`. A shared id alone is no evidence: many start from 1."""
    their_row = {loose_key(patient): row for row, patient in enumerate(other.patients)}
    twins = {
        row: their_row[key] for row, key in enumerate(map(loose_key, cohort.patients)) if key in their_row
    }
    same = {row: twin for row, twin in twins.items() if _is_accession(cohort.patients[row])}
    return same if same == twins else same | _with_equal_outcomes(cohort, other, twins)


def _is_accession(name: str) -> bool:
    return bool(is_barcode(name) or _ACCESSION.fullmatch(name))


def _with_equal_outcomes(cohort: Cohort, other: Cohort, twins: dict[int, int]) -> dict[int, int]:
    """Only where such pairs are far more common than among patients with different ids."""
    same: dict[int, int] = {}
    for ours in _outcomes(cohort):
        for theirs in _outcomes(other):
            counts = Counter(theirs.values())
            pairs = [row for row, twin in twins.items() if row in ours and twin in theirs]
            equal = [row for row in pairs if ours[row] == theirs[twins[row]]]
            by_chance = sum(counts[outcome] for outcome in ours.values()) - len(equal) + 1
            expected, found = len(pairs) * by_chance / (len(ours) * len(theirs)), len(equal)
            # Chernoff's bound on the Poisson tail.
            if found > expected and found * (1 + np.log(expected / found)) - expected < np.log(1e-3):
                same |= {row: twins[row] for row in equal}
    return same


def _outcomes(cohort: Cohort) -> list[dict[int, tuple[float, bool]]]:
    return [
        {int(row): (time, event) for row, time, event in zip(rows, one.time.round(1), one.event, strict=True)}
        for rows, one in endpoints(cohort).values()
    ]
