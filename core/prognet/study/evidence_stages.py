"""The second half of a run: the evidence for what was found. Each step returns a fuller result."""

from collections.abc import Sequence
from dataclasses import replace

from prognet.discovery.search import Discovery
from prognet.discovery.search_space import SearchSpace
from prognet.evidence.cross_validation import (
    Fold,
    held_out_performance,
    nested_fits,
    nested_repeat,
    with_absolute_risk,
)
from prognet.evidence.subnetwork_tests import chance_stability, selection_p_values, stability
from prognet.evidence.unseen_patients import Fitted, score_cohort
from prognet.evidence.validation import ScoredCohort, validate
from prognet.evidence.verdict import added_value_test, give_verdict, passed, prognostic_test
from prognet.results.model import StudyResult
from prognet.results.subnetworks import in_model_order, ranked, with_cohort
from prognet.runtime.progress import Progress


def cross_validate(space: SearchSpace, progress: Progress) -> list[list[Fold]]:
    settings = space.settings
    total = settings.repeats * nested_fits(settings.folds)
    with progress.stage("cross_validation", "Testing on held-out patients", total):
        for mapped in space.networks:
            mapped.diffusion.prepare()
        return [
            nested_repeat(space, space.pool.patients, repeat, progress, reported=True)
            for repeat in range(settings.repeats)
        ]


def with_held_out(result: StudyResult, fitted: Fitted, repeats: Sequence[Sequence[Fold]]) -> StudyResult:
    pool, signature = fitted.space.pool, result.signature
    shares = stability(fitted.candidates, [fold.held_out.candidates for folds in repeats for fold in folds])
    pairs = zip(in_model_order(result), shares, strict=True)
    one_endpoint = len({cohort.endpoint for cohort in result.training}) == 1
    return replace(
        result,
        held_out=held_out_performance(pool, repeats, result.horizon),
        signature=with_absolute_risk(signature, pool.patients, repeats) if one_endpoint else signature,
        subnetworks=ranked(replace(item, stability=float(share)) for item, share in pairs),
    )


def score_validation_cohorts(result: StudyResult, fitted: Fitted, progress: Progress) -> list[ScoredCohort]:
    with progress.stage("scoring", "Scoring the validation cohorts"):
        return [score_cohort(fitted, cohort, progress).scorable() for cohort in result.validation_cohorts]


def with_validation_results(
    result: StudyResult, fitted: Fitted, scored: Sequence[ScoredCohort], progress: Progress
) -> StudyResult:
    """`scored` has every validation cohort; any earlier validation results are replaced."""
    existing = result.settings.analysis.existing_score
    subnetworks = [replace(s, validation=()) for s in in_model_order(result)]
    validations, kept = [], {part.cohort.name: part.cohort for part in scored}
    several = sum(len(cohort.counted_rows) > 0 for cohort in kept.values()) > 1
    with progress.stage("validation", "Checking the validation cohorts", len(scored)):
        for part in scored:
            subnetworks = with_cohort(subnetworks, fitted, part, progress)
            validations.append(validate(result.signature, [part], existing))
            progress.advance()
        return replace(
            result,
            cohorts=tuple(kept.get(cohort.name, cohort) for cohort in result.cohorts),
            subnetworks=ranked(subnetworks),
            scores=result.scores | {part.cohort.name: part.refitted.score for part in scored},
            validation=tuple(validations),
            pooled_validation=validate(result.signature, scored, existing) if several else None,
        )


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


def with_selection_p(
    result: StudyResult, space: SearchSpace, discovery: Discovery, progress: Progress
) -> StudyResult:
    if not (space.settings.permutations and discovery.candidates):
        return result
    with progress.stage("subnetwork_tests", "Testing each subnetwork", space.settings.permutations):
        p_values = selection_p_values(space, space.pool.patients, discovery, progress)
        by_chance = chance_stability(space, space.pool.patients, progress)
    tested = (
        replace(item, p_value=float(p_value), chance_stability=by_chance.get(item.subnetwork.source))
        for item, p_value in zip(in_model_order(result), p_values, strict=True)
    )
    return replace(result, subnetworks=ranked(tested))
