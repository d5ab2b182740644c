"""Patients whose ids show them to be in two cohorts."""

import re
from collections import Counter

import numpy as np

from prognet.cohort.identifiers import is_barcode, loose_key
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
            expected = (
                len(pairs)
                * (sum(counts[o] for o in ours.values()) - len(equal) + 1)
                / (len(ours) * len(theirs))
            )
            # Chernoff's bound on the Poisson tail.
            if len(equal) > expected and len(equal) * (1 + np.log(expected / len(equal))) - expected < np.log(
                1e-3
            ):
                same |= {row: twins[row] for row in equal}
    return same


def _outcomes(cohort: Cohort) -> list[dict[int, tuple[float, bool]]]:
    return [
        dict(
            zip(
                rows.tolist(),
                zip(outcome.time.round(1).tolist(), outcome.event.tolist(), strict=True),
                strict=True,
            )
        )
        for rows, outcome in endpoints(cohort).values()
    ]
