"""Running a study. The window and the command line both come through here."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from prognet.analyses.further.across_studies import OtherStudy
from prognet.analyses.reported import with_enrichment, with_reported
from prognet.analyses.running import chosen_analyses, run_or_note
from prognet.cohort.identity.overlap import without_overlap
from prognet.cohort.loading import load_cohorts
from prognet.cohort.model import Cohort
from prognet.errors import InputError
from prognet.evidence.batches import stratified
from prognet.readers.input_file import NOTHING_GIVEN, Given
from prognet.results.model import StudyResult
from prognet.runtime.ahead import Ahead
from prognet.runtime.parallel import using_threads
from prognet.runtime.progress import Progress
from prognet.settings.study_file import StudySettings
from prognet.study import evidence_stages
from prognet.study.check import readiness
from prognet.study.final_fit import first_result
from prognet.study.subnetwork_stage import SUBNETWORK_TESTS, subnetwork_tests, with_selection_p
from prognet.study.verdict_stage import VERDICT, global_tests, with_verdict

REPORTED = "reported", "Describing the findings"


def run_study(
    settings: StudySettings,
    *,
    cohorts: tuple[Cohort, ...] | None = None,
    given: Given = NOTHING_GIVEN,
    earlier: Sequence[StudyResult] = (),
    others: Sequence[OtherStudy] = (),
    threads: int | None = None,
    progress: Progress | None = None,
    on_result: Callable[[StudyResult], None] | None = None,
) -> StudyResult:
    """The whole analysis. One seed gives the same result on any number of `threads`.

    `cohorts` spares reading the files again. `given` tables stand in for their paths, and `earlier` results
    stand in for network and pathway files that are gone. `others` are the opened `other_projects` of the
    further analyses. `on_result` is given a fuller result as each stage ends.
    """
    progress = progress or Progress()
    analysis = settings.analysis.resolved()
    settings = settings.model_copy(update={"analysis": analysis})
    with using_threads(threads), Ahead(progress) as ahead:
        if cohorts is None:
            with progress.stage("reading", "Reading the files"):
                cohorts = load_cohorts(
                    settings.cohort,
                    covariates=analysis.covariates,
                    keep_ids=analysis.keep_ids,
                    given=given,
                    progress=progress,
                )
        else:
            cohorts = without_overlap(cohorts)
        cohorts = stratified(cohorts, settings.cohort)
        if problems := readiness(cohorts, analysis).problems:
            raise InputError(problems[0])
        for stage in _stages(settings, cohorts, earlier, others, ahead, progress):
            result = replace(stage, seconds=dict(progress.seconds))
            if on_result:
                on_result(result)
    return result


def _stages(
    settings: StudySettings,
    cohorts: tuple[Cohort, ...],
    earlier: Sequence[StudyResult],
    others: Sequence[OtherStudy],
    ahead: Ahead,
    progress: Progress,
) -> Iterator[StudyResult]:
    result, fitted, discovery = first_result(settings, cohorts, earlier, progress)
    space = fitted.space
    yield result

    # Before the long stages, so that a cohort that cannot be scored is refused early.
    scored = evidence_stages.score_validation_cohorts(result, fitted, progress)
    repeats = evidence_stages.cross_validate(space, progress)
    # What follows mostly keeps to one core, and leaves the others to the tests.
    answers = ahead.start(*VERDICT, partial(global_tests, space))
    tested = ahead.start(*SUBNETWORK_TESTS, partial(subnetwork_tests, space, discovery))
    result = evidence_stages.with_held_out(result, fitted, repeats)
    result = evidence_stages.with_stability(result, fitted, repeats)
    if scored:
        result = evidence_stages.with_validation_results(result, fitted, scored, progress)
    yield result

    with progress.stage(*REPORTED):
        result = with_enrichment(result)
    result = with_verdict(result, *answers(), progress)
    yield result

    result = with_selection_p(result, tested())
    for name in chosen_analyses(settings.analysis):
        yield result
        result = run_or_note(result, name, progress, others)
    with progress.stage(*REPORTED):
        result = with_reported(result)
    yield replace(result, finished=True)
