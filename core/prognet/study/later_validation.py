"""Validation after the fact: of a finished study in one more cohort, or of a saved signature."""

from dataclasses import replace

from prognet.analyses.reported import with_reported
from prognet.analyses.running import run_again
from prognet.cohort.identity.overlap import without_overlap
from prognet.cohort.model import Cohort
from prognet.errors import InputError
from prognet.evidence.batches import with_batches
from prognet.evidence.results import Validation
from prognet.evidence.validation import ScoredCohort, validate
from prognet.results.model import StudyResult
from prognet.results.subnetworks import training_fit
from prognet.runtime.progress import Progress
from prognet.settings.cohort import CohortSettings
from prognet.signature.applying import apply_saved, is_training_cohort
from prognet.signature.model import Signature
from prognet.study.check import readiness
from prognet.study.evidence_stages import score_validation_cohorts, with_validation_results
from prognet.study.final_fit import cohort_hashes
from prognet.study.verdict_stage import restated


def with_validation(
    result: StudyResult, settings: CohortSettings, cohort: Cohort, progress: Progress | None = None
) -> StudyResult:
    """The result with one more validation cohort. The signature stays; replication is tested anew."""
    if any(cohort.name == other.name for other in result.cohorts):
        raise InputError(
            f'This study already has a cohort named "{cohort.name}". Give the new one another name.'
        )
    (cohort,) = without_overlap([replace(cohort, role="validation")], beside=result.cohorts)
    cohorts = (*result.cohorts, with_batches(cohort, settings.batch))
    if problems := readiness(cohorts, result.settings.analysis).problems:
        raise InputError(problems[0])
    cohort_settings = (*result.settings.cohort, settings.updated(role="validation"))
    study = result.settings.model_copy(update={"cohort": cohort_settings})
    hashes = result.input_hashes | cohort_hashes([cohort])
    result = replace(result, settings=study, cohorts=cohorts, input_hashes=hashes)
    progress = progress or Progress()
    result = restated(_validated_again(result, progress), progress)
    return with_reported(run_again(result, lambda analysis: analysis.follows_cohorts, progress))


def with_existing_score(
    result: StudyResult, column: str | None, progress: Progress | None = None
) -> StudyResult:
    """The result with its validation cohorts compared with another clinical column, or with none."""
    return _validated_again(result.with_analysis(existing_score=column), progress or Progress())


def _validated_again(result: StudyResult, progress: Progress) -> StudyResult:
    with progress.stage("scoring", "Scoring the validation cohorts"):
        fitted = training_fit(result, progress)
    scored = score_validation_cohorts(result, fitted, progress)
    return with_validation_results(result, fitted, scored, progress)


def validate_signature(
    signature: Signature,
    cohort: Cohort,
    progress: Progress | None = None,
    *,
    existing: str | None = None,
    batch: str | None = None,
) -> Validation:
    """A saved signature cannot be refitted, so it needs at least half of its weight in the cohort."""
    with (progress or Progress()).stage("validation", "Checking the saved signature"):
        cohort = cohort if cohort.batches else with_batches(cohort, batch)
        if is_training_cohort(signature, cohort):
            raise InputError(
                f"{cohort.name} is the cohort that this signature was trained on, so it cannot validate it. "
                "Use a cohort of other patients."
            )
        applied = apply_saved(signature, cohort.layers, name=cohort.name)
        return validate(signature, [ScoredCohort(cohort, applied, applied).scorable()], existing)
