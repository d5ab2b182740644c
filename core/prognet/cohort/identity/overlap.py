"""Counting each patient once: who leaves a cohort, and who stays out of pooled results."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from prognet.cohort.identity.repeated_patients import repeats, same_follow_up, same_patients
from prognet.cohort.model import Cohort
from prognet.cohort.outcome_names import UNNAMED
from prognet.cohort.selection import full_follow_up, subset
from prognet.errors import InputError
from prognet.readers.cells import some


def without_overlap(cohorts: Sequence[Cohort], *, beside: Sequence[Cohort] = ()) -> tuple[Cohort, ...]:
    """A patient belongs to the first training cohort that has them, or else to the first validation cohort.

    The cohorts `beside` these come before them, and stay as they are, since results may rest on them.
    """
    settled: dict[int, Cohort] = {}
    for position in sorted(range(len(cohorts)), key=lambda at: cohorts[at].role != "training"):
        cohort = _without_repeats(cohorts[position])
        if cohort.counted_elsewhere:
            cohort = replace(cohort, counted_elsewhere=())
        # Those that can take patients away go first, so that nobody is listed who then leaves.
        earlier = [*beside, *settled.values()]
        earlier.sort(key=lambda other: (other.role != "training", other.endpoint != cohort.endpoint))
        for other in earlier:
            if twins := same_patients(cohort, other):
                resolve = _without_training if other.role == "training" else _counted_once
                cohort = resolve(cohort, other, twins)
        settled[position] = cohort
    return tuple(settled[position] for position in range(len(cohorts)))


def _without_repeats(cohort: Cohort) -> Cohort:
    if not (twins := repeats(cohort)):
        return cohort
    found = (
        f"{len(twins):,} samples of {cohort.name} have the profile of another. "
        "Each patient keeps the first id, and the others"
    )
    return _leave_out(cohort, cohort, twins, "Another sample of the same patient", found)


def _without_training(cohort: Cohort, training: Cohort, twins: dict[int, int]) -> Cohort:
    found = f"{len(twins):,} patients of {cohort.name} are also in the training cohort {training.name}"
    if not _has_event_without(cohort, twins):
        raise InputError(
            f"{found} ({some([cohort.patients[row] for row in twins])}), and no event is left without them. "
            "Use a cohort of other patients."
        )
    reason = f"Also in the training cohort {training.name}"
    return _leave_out(cohort, training, twins, reason, f"{found}, and")


def _counted_once(cohort: Cohort, earlier: Cohort, twins: dict[int, int]) -> Cohort:
    found = f"{len(twins):,} patients of {cohort.name} are also in the validation cohort {earlier.name}"
    if _same_endpoint(cohort, earlier, twins) and _has_event_without(cohort, twins):
        reason = f"Also in the validation cohort {earlier.name}"
        return _leave_out(cohort, earlier, twins, reason, f"{found}, and")
    names = [cohort.patients[row] for row in twins]
    listed = {*cohort.counted_elsewhere, *names}
    note = f"{found}. They count in the results of both, and once in pooled results: {some(names)}."
    return replace(
        cohort,
        counted_elsewhere=tuple(patient for patient in cohort.patients if patient in listed),
        notes=cohort.notes if note in cohort.notes else (*cohort.notes, note),
    )


def _same_endpoint(cohort: Cohort, other: Cohort, twins: dict[int, int]) -> bool:
    """Where neither file names its endpoint, only the shared patients' outcomes can tell."""
    if cohort.endpoint != other.endpoint or cohort.endpoint != UNNAMED:
        return cohort.endpoint == other.endpoint
    ours, theirs = np.array(list(twins.items())).T
    return bool(same_follow_up(full_follow_up(cohort).take(ours), full_follow_up(other).take(theirs)).all())


def _has_event_without(cohort: Cohort, twins: dict[int, int]) -> bool:
    return bool(np.delete(cohort.outcome.event, list(twins)).any())


def _leave_out(cohort: Cohort, other: Cohort, twins: dict[int, int], reason: str, who: str) -> Cohort:
    rest = subset(cohort, np.delete(np.arange(len(cohort.patients)), list(twins)), reason=reason)
    matches = ", ".join(f"{cohort.patients[row]} (= {other.patients[twin]})" for row, twin in twins.items())
    return replace(rest, notes=(*rest.notes, f"{who} are left out: {matches}."))
