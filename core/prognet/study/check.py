"""Reading a study's files and saying what they hold, without analysing."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import numpy as np

from prognet.cohort.loading import load_cohorts
from prognet.cohort.model import Cohort
from prognet.discovery.training_pool import pool_cohorts
from prognet.evidence.batches import stratified
from prognet.readers.cells import some
from prognet.results.summary import cohort_summary
from prognet.runtime.progress import Progress
from prognet.settings.study_file import StudySettings
from prognet.study.networks import load_networks, network_notes
from prognet.study.readiness import readiness

_MANY_MISSING = 0.1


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
