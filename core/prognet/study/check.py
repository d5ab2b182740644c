"""Reading a study's files and saying what they hold, without analysing."""

from dataclasses import asdict
from typing import Any

from prognet.cohort.loading import load_cohorts
from prognet.discovery.pool import pool_cohorts
from prognet.runtime.progress import Progress
from prognet.settings.study_file import StudySettings
from prognet.study.readiness import readiness
from prognet.study.steps.sources import load_sources, source_notes
from prognet.study.tables.summary import cohort_summary


def check_study(settings: StudySettings, progress: Progress) -> dict[str, Any]:
    """Plain values, fit for JSON. Input that a run could not read raises the same `InputError` here."""
    analysis = settings.analysis
    cohorts = load_cohorts(
        settings.cohort, covariates=analysis.covariates, keep_ids=analysis.keep_ids, progress=progress
    )
    with progress.stage("networks", "Loading networks and pathways"):
        pool = pool_cohorts([cohort for cohort in cohorts if cohort.role == "training"])
        sources = load_sources(pool, analysis, progress)
    return {
        "cohorts": [cohort_summary(cohort) for cohort in cohorts],
        "patient_flow": {cohort.name: [asdict(step) for step in cohort.patient_flow] for cohort in cohorts},
        "import_summary": {cohort.name: list(cohort.notes) for cohort in cohorts},
        "sources": list(source_notes(pool, sources)),
        **asdict(readiness(cohorts, analysis)),
    }
