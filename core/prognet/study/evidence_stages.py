"""The second half of a run: the evidence for what was found. Each step returns a fuller result."""

from collections.abc import Sequence
from dataclasses import replace

from prognet.discovery.search_space import SearchSpace
from prognet.evidence.cross_validation import (
    Fold,
    held_out_performance,
    nested_repeats,
    planned_fits,
    with_absolute_risk,
)
from prognet.evidence.panel import with_folds
from prognet.evidence.subnetwork_tests import stability
from prognet.evidence.unseen_patients import Fitted, score_cohort
from prognet.evidence.validation import ScoredCohort, validate
from prognet.results.model import StudyResult
from prognet.results.subnetworks import in_model_order, ranked, with_cohort
from prognet.runtime.progress import Progress


def cross_validate(space: SearchSpace, progress: Progress) -> list[list[Fold]]:
    total = len(planned_fits(space, space.pool.patients))
    with progress.stage("cross_validation", "Testing on held-out patients", total):
        for mapped in space.networks:
            mapped.diffusion.prepare()
        return nested_repeats(space, space.pool.patients, progress)


def with_held_out(result: StudyResult, fitted: Fitted, repeats: Sequence[Sequence[Fold]]) -> StudyResult:
    space, signature = fitted.space, result.signature
    one_endpoint = len({cohort.endpoint for cohort in result.training}) == 1
    panels = [fold.held_out.panel for folds in repeats for fold in folds if fold.held_out.panel]
    return replace(
        result,
        held_out=held_out_performance(space.pool, repeats, result.horizon),
        signature=with_absolute_risk(signature, space.pool.patients, repeats) if one_endpoint else signature,
        panel=result.panel and with_folds(result.panel, space, panels),
    )


def with_stability(result: StudyResult, fitted: Fitted, repeats: Sequence[Sequence[Fold]]) -> StudyResult:
    shares = stability(fitted.candidates, [fold.held_out.candidates for folds in repeats for fold in folds])
    pairs = zip(in_model_order(result), shares, strict=True)
    return replace(result, subnetworks=ranked(replace(item, stability=float(share)) for item, share in pairs))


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
        own_fit = fitted.of_subnetworks()
        for part in scored:
            own_scores = part if own_fit is fitted else score_cohort(own_fit, part.cohort, progress)
            subnetworks = with_cohort(subnetworks, own_fit, own_scores, progress)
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
