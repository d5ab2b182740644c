"""From settings to cohorts that are fit to analyse."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from prognet.cohort.building import build_cohort
from prognet.cohort.covariates.suitability import MAX_CATEGORIES, covariate_problems, repeats_outcome
from prognet.cohort.files import CohortFiles, read_cohort_files
from prognet.cohort.identity.overlap import without_overlap
from prognet.cohort.levels import is_numeric
from prognet.cohort.model import Cohort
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
    return CohortLoader(tuple(covariates), keep_ids, progress or Progress(), given).load(settings)


@dataclass(eq=False)
class CohortLoader:
    """The steps of `load_cohorts`. A subclass may remember what `read` and `build` gave."""

    covariates: tuple[str, ...]
    keep_ids: bool
    progress: Progress
    given: Given

    def load(self, settings: Sequence[CohortSettings]) -> tuple[Cohort, ...]:
        return without_overlap([self.build(one) for one in settings])

    def read(self, settings: CohortSettings) -> CohortFiles:
        return read_cohort_files(settings, keep_ids=self.keep_ids, progress=self.progress, given=self.given)

    def build(self, settings: CohortSettings) -> Cohort:
        files = self.read(settings)
        self.progress.check()
        cohort = build_cohort(files, settings, covariates=self.covariates)
        _refuse_unusable(cohort, files.patients.source, self.covariates)
        return cohort


def _refuse_unusable(cohort: Cohort, source: str, covariates: Sequence[str]) -> None:
    if not cohort.patients:
        steps = "; ".join(f"{step.reason}: {len(step.left_out):,}" for step in cohort.patient_flow[1:])
        raise InputError(
            f"{source}: no patient of {cohort.name} is left ({steps}). Check the files and filters."
        )
    if not cohort.outcome.events:
        raise InputError(
            f"{source}: there are no events among the {len(cohort.patients):,} patients of {cohort.name}. "
            "Check the status column and event_values, or choose another endpoint."
        )
    times = np.unique(cohort.outcome.time)
    if len(times) == 1 and (times[0] == 0 or len(cohort.patients) > 2):
        raise InputError(
            f"{source}: every patient of {cohort.name} has a follow-up time of {times[0]:g} months, so no "
            "event comes before another. Choose the column with each patient's own time."
        )
    for name in covariates if cohort.role == "training" else ():
        column = cohort.clinical[name]
        if repeats_outcome(column, cohort.outcome) or (
            not is_numeric(column) and column.nunique() > MAX_CATEGORIES
        ):
            raise InputError(f"{source}: {covariate_problems(cohort, [name])[0]}")
