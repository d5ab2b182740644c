"""The stage of a run that gives its answers."""

from collections.abc import Sequence
from dataclasses import replace

from prognet.discovery.search_space import SearchSpace
from prognet.evidence.cross_validation import Fold
from prognet.evidence.verdict import added_value_test, give_verdict, passed, prognostic_test
from prognet.results.model import StudyResult
from prognet.runtime.progress import Progress


def with_verdict(
    result: StudyResult, space: SearchSpace, first_repeat: Sequence[Fold], progress: Progress
) -> StudyResult:
    settings, patients = space.settings, space.pool.patients
    test = added_test = None
    if settings.permutations:
        with progress.stage("verdict", "Comparing with shuffled data", settings.permutations):
            test = prognostic_test(space, patients, [fold.held_out for fold in first_repeat], progress)
    if passed(test) and patients.covariates.size:
        with progress.stage("added_value", "Comparing with the clinical variables", settings.permutations):
            added_test = added_value_test(space, patients, first_repeat, progress)
    assert result.held_out is not None
    verdict = give_verdict(
        result.held_out,
        test,
        added_test,
        endpoint=result.signature.endpoint,
        events=patients.outcome.events,
        covariates=tuple(dict.fromkeys(patients.coding.variables)),
        permutations=settings.permutations,
    )
    return replace(result, verdict=verdict, signature=replace(result.signature, verdict=verdict.prognostic))
