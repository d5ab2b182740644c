"""Tables that record what went into a run, and what each patient and permutation gave."""

import pandas as pd

from prognet.study.explore.populations import basis_in, populations
from prognet.study.result import StudyResult


def flow_table(result: StudyResult) -> pd.DataFrame:
    rows = [
        (cohort.name, counted, step.reason, step.remaining)
        for cohort in result.cohorts
        for counted, steps in [("patients", cohort.patient_flow), *cohort.gene_flow.items()]
        for step in steps
    ]
    return pd.DataFrame(rows, columns=["cohort", "counted", "step", "remaining"])


def import_table(result: StudyResult) -> pd.DataFrame:
    """These notes may name patients."""
    sources = [
        (one.name, one.notes)
        for group in (result.cohorts, result.networks, result.collections)
        for one in group
    ]
    return pd.DataFrame(
        [(name, note) for name, notes in sources for note in notes], columns=["input", "note"]
    )


def null_table(result: StudyResult) -> pd.DataFrame:
    """Draw 0 is the real data."""
    verdict = result.verdict
    tests = {"held-out C-index": verdict.test, "gain in C-index": verdict.added_test} if verdict else {}
    rows = [
        (name, draw, value)
        for name, test in tests.items()
        if test
        for draw, value in enumerate([test.observed, *test.null])
    ]
    return pd.DataFrame(rows, columns=["statistic", "draw", "value"])


def patient_table(result: StudyResult) -> pd.DataFrame:
    count = result.signature.group_count
    held_out = result.held_out.scores if result.held_out else {}
    parts = []
    for population in populations(result):
        if len(population.cohorts) > 1:
            continue
        cohort, outcome = population.cohorts[0], population.outcome
        part = {
            "cohort": cohort.name,
            "patient": cohort.patients,
            "months": outcome.time,
            "event": outcome.event * 1,
        }
        for prefix, by_cohort in (("held_out", held_out), (basis_in(population), result.scores)):
            if scores := by_cohort.get(cohort.name):
                groups = scores.labels(count, ranked_in="this cohort" * result.is_ranked(cohort))
                part |= {f"{prefix}_score": scores.values, f"{prefix}_group": groups}
        parts.append(pd.DataFrame(part))
    return pd.concat(parts, ignore_index=True)


def provenance_table(result: StudyResult) -> pd.DataFrame:
    rows = [
        ("seed", "", str(result.settings.analysis.seed)),
        *(("version", name, version) for name, version in result.versions.items()),
        *(("input", name, digest) for name, digest in result.input_hashes.items()),
    ]
    return pd.DataFrame(rows, columns=["kind", "name", "value"])
