"""What can be said before a run: what the files hold, whether it can start, and what to expect."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from prognet.analyses.further.common.variables import setting_problems
from prognet.cohort.covariates.coding import code_covariates
from prognet.cohort.covariates.suitability import covariate_problems, is_outcome
from prognet.cohort.loading import load_cohorts
from prognet.cohort.model import Cohort
from prognet.discovery.training_pool import pool_cohorts
from prognet.discovery.weights import are_calls, is_categorical
from prognet.evidence.batches import batch_sentence, stratified
from prognet.evidence.cross_validation import EVENTS_PER_FOLD
from prognet.evidence.validation import existing_score_problem
from prognet.readers.cells import some
from prognet.results.summary import cohort_summary
from prognet.runtime.progress import Progress
from prognet.settings.analysis import AnalysisSettings
from prognet.settings.study_file import StudySettings
from prognet.signature.learner import learners
from prognet.study.networks import load_networks, network_notes

_FEW_EVENTS = 50
_SAMPLED_PATIENTS = 20
_MANY_MISSING = 0.1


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
        counted = "is 1 event" if events == 1 else f"are {events} events"
        problems.append(
            f"{names}: there {counted}, and {analysis.folds} folds need at least {needed}. "
            f"Include more patients, or choose an endpoint with more events{fewer}."
        )
    elif events < _FEW_EVENTS:
        warnings.append(
            f'{names}: with {events} events only a strong effect can be shown, so "no evidence" is likely.'
        )
    if events < learners()[analysis.subnetwork_learner].safe_events:
        warnings.append(
            f"The {analysis.chosen_learner} learner overfits with only {events} events; the panel is safer."
        )
    if len({cohort.endpoint for cohort in training}) > 1:
        warnings.append("The training cohorts have different endpoints, so no absolute risk is given.")

    warnings += [batch_sentence(cohort) for cohort in cohorts if cohort.batches]
    problems += filter(None, [existing_score_problem(cohorts, analysis.existing_score)])
    coding = code_covariates([cohort.clinical for cohort in training[:1]], analysis.covariates)
    for cohort in cohorts:
        (problems if cohort.role == "training" else warnings).extend(
            f"{cohort.name}: {conflict}. Convert it, or it cannot be used."
            for conflict in coding.unit_conflicts(cohort.clinical).values()
        )

    layers = list(dict.fromkeys(layer for cohort in training for layer in cohort.layers))
    for cohort in cohorts:
        if cohort.role == "training":
            for name in analysis.covariates:
                found = covariate_problems(cohort, [name])
                (problems if is_outcome(cohort, name) else warnings).extend(found)
        elif not set(layers) & set(cohort.layers):
            problems.append(
                f"{cohort.name}: its layers are named {', '.join(cohort.layers)}, and the training layers "
                f"{', '.join(layers)}. Give a layer the same name in every cohort."
            )
        elif not any(_share_a_gene(cohort, other) for other in training):
            problems.append(
                f"{cohort.name}: none of its genes is in the same layer of {names}. "
                "Both must name genes in the same way; probes need a probe table."
            )
        problems += [
            f"{cohort.name}: copy number as categories takes GISTIC calls, whole numbers from -2 to 2, and "
            f"{name} has other values. Supply the calls, or turn off categorical_copy_number."
            for name, layer in cohort.layers.items()
            if is_categorical(layer, analysis) and not are_calls(layer.values[:_SAMPLED_PATIENTS])
        ]
    return Readiness(tuple(problems), tuple(dict.fromkeys(warnings)))


def _share_a_gene(one: Cohort, other: Cohort) -> bool:
    names = one.layers.keys() & other.layers.keys()
    return any(not set(one.layers[name].genes).isdisjoint(other.layers[name].genes) for name in names)


def check_study(settings: StudySettings, progress: Progress) -> dict[str, Any]:
    """Plain values, fit for JSON. Input that a run could not read raises the same `InputError` here."""
    analysis = settings.analysis
    cohorts = load_cohorts(
        settings.cohort, covariates=analysis.covariates, keep_ids=analysis.keep_ids, progress=progress
    )
    cohorts = stratified(cohorts, settings.cohort)
    with progress.stage("networks", "Loading networks and pathways"):
        pool = pool_cohorts([cohort for cohort in cohorts if cohort.role == "training"])
        inputs = load_networks(pool, analysis, progress)
    ready = readiness(cohorts, analysis)
    return {
        "cohorts": [cohort_summary(cohort) for cohort in cohorts],
        "patient_flow": {cohort.name: [asdict(step) for step in cohort.patient_flow] for cohort in cohorts},
        "import_summary": {cohort.name: list(cohort.notes) for cohort in cohorts},
        "sources": list(network_notes(pool, inputs)),
        "problems": ready.problems,
        "warnings": (*ready.warnings, *(text for cohort in cohorts for text in _empty_values(cohort))),
    }


def _empty_values(cohort: Cohort) -> Iterator[str]:
    """What in a layer can say nothing about survival."""
    for name, layer in cohort.layers.items():
        values, where = layer.values, f"{cohort.name}, {name}"
        constant = np.flatnonzero(np.fmin.reduce(values, axis=0) == np.fmax.reduce(values, axis=0))
        if len(constant):
            yield (
                f"{where}: {len(constant):,} of {len(layer.features):,} features are constant, with the same "
                f"value in every patient: {some([layer.features[at] for at in constant])}."
            )
        missing = np.array([np.isnan(patient).mean() for patient in values])
        mostly = [patient for patient, share in zip(cohort.patients, missing, strict=True) if share > 0.5]
        if missing.mean() >= _MANY_MISSING or mostly:
            worst = f" Over half are missing in {some(mostly)}." if mostly else ""
            yield f"{where}: {missing.mean():.0%} of the values are missing.{worst}"
