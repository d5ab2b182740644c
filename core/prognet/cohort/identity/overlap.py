"""Counting each patient once: who leaves a cohort, and who stays out of pooled results."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from prognet.cohort.endpoint.follow_up import full_follow_up
from prognet.cohort.identity.repeated_patients import repeats, same_follow_up, same_patients
from prognet.cohort.model import Cohort, subset
from prognet.cohort.outcome_names import UNNAMED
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
                cohort = _counted_once(cohort, other, twins)
        settled[position] = cohort
    return tuple(settled[position] for position in range(len(cohorts)))


def _without_repeats(cohort: Cohort) -> Cohort:
    if not (twins := repeats(cohort)):
        return cohort
    found = f"{len(twins):,} samples of {cohort.name} have the profile of another."
    who = f"{found} Each patient keeps the first id, and the others"
    return _leave_out(cohort, cohort, twins, "Another sample of the same patient", who)


def _counted_once(cohort: Cohort, earlier: Cohort, twins: dict[int, int]) -> Cohort:
    place = f"in the {earlier.role} cohort {earlier.name}"
    found = f"{len(twins):,} patients of {cohort.name} are also {place}"
    has_other_event = np.delete(cohort.outcome.event, list(twins)).any()
    if has_other_event and (earlier.role == "training" or _same_endpoint(cohort, earlier, twins)):
        return _leave_out(cohort, earlier, twins, f"Also {place}", f"{found}, and")
    names = [cohort.patients[row] for row in twins]
    if earlier.role == "training":
        raise InputError(
            f"{found} ({some(names)}), and no event is left without them. Use a cohort of other patients."
        )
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


def _leave_out(cohort: Cohort, other: Cohort, twins: dict[int, int], reason: str, who: str) -> Cohort:
    rest = subset(cohort, np.delete(np.arange(len(cohort.patients)), list(twins)), reason=reason)
    matches = ", ".join(f"{cohort.patients[row]} (= {other.patients[twin]})" for row, twin in twins.items())
    return replace(rest, notes=(*rest.notes, f"{who} are left out: {matches}."))
