"""Parts of a cohort: some of its patients, or another of its endpoints."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from prognet.arrays import BoolArray, IntArray
from prognet.cohort.endpoint.finding import find_endpoints
from prognet.cohort.endpoint.follow_up import read_follow_up
from prognet.cohort.model import Cohort, FlowStep, Outcome
from prognet.errors import InputError


def subset(cohort: Cohort, rows: IntArray | BoolArray, *, reason: str = "Not in this subgroup") -> Cohort:
    """These patients, in this order. The patient flow gains a step for those who leave."""
    kept = np.arange(len(cohort.patients))[rows]
    left = tuple(cohort.patients[row] for row in np.setdiff1d(np.arange(len(cohort.patients)), kept))
    gone = set(left)
    return replace(
        cohort,
        patients=tuple(cohort.patients[row] for row in kept),
        counted_elsewhere=tuple(patient for patient in cohort.counted_elsewhere if patient not in gone),
        outcome=cohort.outcome.take(kept),
        clinical=cohort.clinical.iloc[kept],
        layers={name: replace(layer, values=layer.values[kept]) for name, layer in cohort.layers.items()},
        patient_flow=cohort.patient_flow + ((FlowStep(reason, len(kept), left),) if left else ()),
    )


def endpoints(cohort: Cohort) -> dict[str, tuple[IntArray, Outcome]]:
    """Each endpoint by name, with the rows that have it; the cohort's own first.

    Another endpoint has its full follow-up, and is left out if its coding or unit would need asking.
    """
    own = {cohort.endpoint: (np.arange(len(cohort.patients)), cohort.outcome)}
    return own | _recorded_endpoints(cohort) | own


def full_follow_up(cohort: Cohort) -> Outcome:
    """The cohort's outcome before any limit on follow-up, where the clinical table still shows it."""
    own = cohort.outcome
    for rows, outcome in _recorded_endpoints(cohort).values():
        cut = np.minimum(outcome.time, own.time.max())
        if len(rows) == len(own) and np.allclose(cut, own.time) and outcome.event[own.event].all():
            return outcome if (outcome.time > cut).any() else own
    return own


def _recorded_endpoints(cohort: Cohort) -> dict[str, tuple[IntArray, Outcome]]:
    found: dict[str, tuple[IntArray, Outcome]] = {}
    for columns in find_endpoints(cohort.clinical):
        with suppress(InputError):
            follow_up = read_follow_up(cohort.clinical, columns, cohort.name)
            rows = np.flatnonzero(follow_up.usable)
            if len(rows) and columns.name not in found:
                outcome = Outcome(follow_up.months, follow_up.event, cohort.outcome.strata)
                found[columns.name] = rows, outcome.take(rows)
    return found
