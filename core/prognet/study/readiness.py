"""What can be said before a run: whether it can start, and what to expect."""

from collections.abc import Sequence
from dataclasses import dataclass

from prognet.cohort.covariates import covariate_problems, repeats_outcome
from prognet.cohort.model import Cohort
from prognet.settings.analysis import AnalysisSettings
from prognet.study.further.columns import setting_problems

# With fewer, a held-out fold has next to no pairs of patients to compare.
EVENTS_PER_FOLD = 2
_FEW_EVENTS = 50
_EVENTS_FOR_STEPWISE = 200


@dataclass(frozen=True)
class Readiness:
    """`problems` stop a run, and `warnings` don't."""

    problems: tuple[str, ...]
    warnings: tuple[str, ...]


def readiness(cohorts: Sequence[Cohort], analysis: AnalysisSettings) -> Readiness:
    training = [cohort for cohort in cohorts if cohort.role == "training"]
    names = " and ".join(cohort.name for cohort in training)
    events = sum(cohort.outcome.events for cohort in training)
    needed = EVENTS_PER_FOLD * analysis.folds
    problems, warnings = list(setting_problems(cohorts, analysis)), []
    if events < needed:
        fewer = f", or use {events // EVENTS_PER_FOLD} folds" if events >= 3 * EVENTS_PER_FOLD else ""
        problems.append(
            f"{names}: there are {events} events, and {analysis.folds} folds need at least {needed}. "
            f"Include more patients, or choose an endpoint with more events{fewer}."
        )
    elif events < _FEW_EVENTS:
        warnings.append(
            f'{names}: with {events} events only a strong effect can be shown, so "no evidence" is likely.'
        )
    if analysis.chosen_learner in ("forward", "backward") and events < _EVENTS_FOR_STEPWISE:
        warnings.append(f"Stepwise selection overfits with only {events} events; ridge is the safer learner.")
    if len({cohort.endpoint for cohort in training}) > 1:
        warnings.append("The training cohorts have different endpoints, so no absolute risk is given.")

    layers = list(dict.fromkeys(layer for cohort in training for layer in cohort.layers))
    for cohort in cohorts:
        if cohort.role == "training":
            for name in analysis.covariates:
                found = covariate_problems(cohort, [name])
                leaks = name in cohort.clinical and repeats_outcome(cohort.clinical[name], cohort.outcome)
                (problems if leaks else warnings).extend(found)
        elif not set(layers) & set(cohort.layers):
            problems.append(
                f"{cohort.name}: its layers are named {', '.join(cohort.layers)}, and the training layers "
                f"{', '.join(layers)}. Give a layer the same name in every cohort."
            )
    return Readiness(tuple(problems), tuple(dict.fromkeys(warnings)))
