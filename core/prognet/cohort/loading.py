"""From settings to cohorts that are fit to analyse."""

from collections.abc import Sequence

from prognet.cohort.building import build_cohort
from prognet.cohort.covariates import MAX_CATEGORIES, covariate_problems, repeats_outcome
from prognet.cohort.levels import is_numeric
from prognet.cohort.model import Cohort
from prognet.cohort.overlap import without_overlap
from prognet.cohort.sources import read_sources
from prognet.errors import InputError
from prognet.readers.input_file import NOTHING_GIVEN, Given
from prognet.runtime.progress import Progress
from prognet.settings.cohort import CohortSettings


def load_cohorts(
    settings: Sequence[CohortSettings],
    *,
    covariates: Sequence[str] = (),
    keep_ids: bool = False,
    progress: Progress | None = None,
    given: Given = NOTHING_GIVEN,
) -> tuple[Cohort, ...]:
    """Training cohorts lose the patients who lack a covariate; validation cohorts keep them.

    A path that is a key of `given` is taken from that DataFrame or AnnData, and not from disk.
    """
    cohorts = []
    for one in settings:
        cohort = build_cohort(
            read_sources(one, keep_ids=keep_ids, progress=progress, given=given), one, covariates=covariates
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
