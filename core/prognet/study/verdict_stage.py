"""The stage of a run that gives its answers."""

from dataclasses import replace

from prognet.discovery.search_space import SearchSpace
from prognet.evidence.answers import NullTest, Verdict
from prognet.evidence.global_test import Omics, added_value_test, prognostic_test
from prognet.evidence.null_tests import FEWEST_DRAWS, passed
from prognet.evidence.replication import replicate
from prognet.evidence.verdict import Facts, give_verdict, signature_verdict, with_replication
from prognet.results.model import StudyResult
from prognet.runtime.progress import Progress

VERDICT = "verdict", "Comparing with shuffled data"


def global_tests(space: SearchSpace, progress: Progress) -> tuple[NullTest | None, NullTest | None]:
    """Of any signal and, if there is some, of added value."""
    settings, patients = space.settings, space.pool.patients
    if settings.permutations < FEWEST_DRAWS:
        return None, None
    with progress.stage(*VERDICT, settings.permutations):
        omics = Omics.of(space, progress)
        test = prognostic_test(omics, patients, settings, progress)
    if not (passed(test) and patients.covariates.size):
        return test, None
    with progress.stage("added_value", "Comparing with the clinical variables", settings.permutations):
        return test, added_value_test(omics, patients, settings, progress)


def with_verdict(
    result: StudyResult, test: NullTest | None, added_test: NullTest | None, progress: Progress
) -> StudyResult:
    return _with(result, give_verdict(test, added_test, _facts(result, progress)))


def restated(result: StudyResult, progress: Progress | None = None) -> StudyResult:
    """The result with its replication and sentences worked out anew, around the stored global tests.

    They follow its `held_out`, its `validation` and the validation cohorts' `scores`.
    """
    if (verdict := result.verdict) is None:
        return result
    facts = _facts(result, progress or Progress())
    if verdict.of_held_out_c:
        return _with(result, with_replication(verdict, verdict.prognostic, facts))
    return _with(result, give_verdict(verdict.test, verdict.added_test, facts))


def _facts(result: StudyResult, progress: Progress) -> Facts:
    assert result.held_out is not None
    facts = Facts(
        endpoint=result.signature.endpoint,
        events=sum(cohort.outcome.events for cohort in result.training),
        features=len(result.features),
        covariates=tuple(dict.fromkeys(result.signature.covariates.variables)),
        held_out=result.held_out,
    )
    if not result.validation:
        return facts
    with progress.stage("replication", "Testing replication"):
        found = replicate(result.validation_cohorts, result.scores, result.settings.analysis, progress)
    pooled = result.pooled_validation or next((v for v in result.validation if v.name in found.held), None)
    facts = replace(facts, replicated=found)
    return replace(facts, validation_c=pooled.c_index, coverage=pooled.coverage) if pooled else facts


def _with(result: StudyResult, verdict: Verdict) -> StudyResult:
    signature = replace(result.signature, verdict=signature_verdict(verdict))
    return replace(result, verdict=verdict, signature=signature)
