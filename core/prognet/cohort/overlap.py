"""Patients who are in two cohorts, and so would be tested on after being trained on."""

import re
from collections import Counter

import numpy as np
import pandas as pd

from prognet.arrays import BoolArray
from prognet.cohort.identifiers import is_barcode, loose_key
from prognet.cohort.model import Cohort, Layer
from prognet.cohort.selection import endpoints

_ACCESSION = re.compile(r"(GSM|SAMN|SRR|ERR)\d{4,}", re.IGNORECASE)
_COMPARED_FEATURES = 300
_FEWEST_FEATURES = 20
_FEWEST_LEVELS = 12


def also_in(cohort: Cohort, other: Cohort) -> BoolArray:
    """Which patients of `cohort` are in `other`. A shared id alone is no evidence: many start from 1."""
    same = _same_accession(cohort, other) | _same_id_and_outcome(cohort, other)
    for layer in cohort.layers.values():
        for theirs in other.layers.values():
            if layer.name == theirs.name or layer.kind == theirs.kind:
                same |= _same_profile(layer, theirs)
    return same


def _same_accession(cohort: Cohort, other: Cohort) -> BoolArray:
    theirs = set(map(loose_key, other.patients))
    return np.array(
        [bool(is_barcode(p) or _ACCESSION.fullmatch(p)) and loose_key(p) in theirs for p in cohort.patients],
        bool,
    )


def _same_id_and_outcome(cohort: Cohort, other: Cohort) -> BoolArray:
    """Only where such pairs are far more common than among patients with different ids."""
    same = np.zeros(len(cohort.patients), bool)
    their_row = {loose_key(patient): row for row, patient in enumerate(other.patients)}
    twins = {
        row: their_row[key] for row, key in enumerate(map(loose_key, cohort.patients)) if key in their_row
    }
    if not twins:
        return same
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
                same[equal] = True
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


def _same_profile(ours: Layer, theirs: Layer) -> BoolArray:
    """Profiles equal but for rounding. Calls are not compared: unrelated quiet genomes are equal too."""
    where = pd.Index(theirs.features).get_indexer(pd.Index(ours.features))
    shared = np.flatnonzero(where >= 0)
    shared = shared[:: len(shared) // _COMPARED_FEATURES + 1]
    first, second = (
        ours.values[:, shared].astype(np.float64),
        theirs.values[:, where[shared]].astype(np.float64),
    )
    rich = np.array([len(np.unique(row[~np.isnan(row)])) >= _FEWEST_LEVELS for row in first], bool)
    if not rich.any():
        return rich
    in_first, in_second = 1.0 - np.isnan(first), 1.0 - np.isnan(second)
    # A thousandth of the usual squared distance between two patients: a correlation above 0.999.
    tolerance = 2e-3 * np.ma.masked_invalid(second).var(axis=0).filled(0).mean() + 1e-10
    first, second = np.nan_to_num(first), np.nan_to_num(second)
    for at in range(0, len(first), 500):
        block, present = first[at : at + 500], in_first[at : at + 500]
        compared = present @ in_second.T
        distance = block**2 @ in_second.T + present @ second.T**2 - 2 * block @ second.T
        rich[at : at + 500] &= ((compared >= _FEWEST_FEATURES) & (distance <= tolerance * compared)).any(
            axis=1
        )
    return rich
