"""From settings to cohorts that are fit to analyse."""

from collections.abc import Sequence
from dataclasses import replace

from prognet.cohort.building import build_cohort
from prognet.cohort.covariates import MAX_CATEGORIES, covariate_problems, repeats_outcome
from prognet.cohort.levels import is_numeric
from prognet.cohort.model import Cohort
from prognet.cohort.overlap import also_in
from prognet.cohort.selection import subset
from prognet.cohort.sources import read_sources
from prognet.errors import InputError
from prognet.readers.cells import some
from prognet.runtime.progress import Progress
from prognet.settings.cohort import CohortSettings


def load_cohorts(
    settings: Sequence[CohortSettings],
    *,
    covariates: Sequence[str] = (),
    keep_ids: bool = False,
    progress: Progress | None = None,
) -> tuple[Cohort, ...]:
    """Training cohorts lose the patients who lack a covariate; validation cohorts keep them."""
    cohorts = []
    for one in settings:
        cohort = build_cohort(
            read_sources(one, keep_ids=keep_ids, progress=progress), one, covariates=covariates
        )
        check_cohort(cohort, one, covariates=covariates)
        cohorts.append(cohort)
    return without_overlap(cohorts)


def check_cohort(cohort: Cohort, settings: CohortSettings, *, covariates: Sequence[str] = ()) -> None:
    """Refuse a cohort that no analysis could use."""
    files = " + ".join(path.name for path in settings.clinical)
    if not cohort.patients:
        steps = "; ".join(f"{step.reason}: {len(step.left_out):,}" for step in cohort.patient_flow[1:])
        raise InputError(
            f"{files}: no patient of {cohort.name} is left ({steps}). Check the files and filters."
        )
    if not cohort.outcome.events:
        raise InputError(
            f"{files}: there are no events among the {len(cohort.patients):,} patients of {cohort.name}. "
            "Check the status column and event_values, or choose another endpoint."
        )
    for name in covariates if cohort.role == "training" else ():
        column = cohort.clinical[name]
        if repeats_outcome(column, cohort.outcome) or (
            not is_numeric(column) and column.nunique() > MAX_CATEGORIES
        ):
            raise InputError(f"{files}: {covariate_problems(cohort, [name])[0]}")


def without_overlap(cohorts: Sequence[Cohort]) -> tuple[Cohort, ...]:
    """A patient of a training cohort leaves every validation cohort, and every later training cohort."""
    result = list(cohorts)
    for at, first in enumerate(cohorts):
        for position, cohort in enumerate(result if first.role == "training" else ()):
            if cohort.role == "validation" or position > at:
                result[position] = _without(cohort, first)
    return tuple(result)


def _without(cohort: Cohort, training: Cohort) -> Cohort:
    shared = also_in(cohort, training)
    if not shared.any():
        return cohort
    names = some([patient for patient, both in zip(cohort.patients, shared, strict=True) if both])
    found = f"{shared.sum():,} patients of {cohort.name} are also in the training cohort {training.name}"
    if not cohort.outcome.event[~shared].any():
        raise InputError(
            f"{found} ({names}), and no event is left without them. Use a cohort of other patients."
        )
    rest = subset(cohort, ~shared, reason=f"Also in the training cohort {training.name}")
    return replace(rest, notes=(*rest.notes, f"{found}, and are left out: {names}."))
