"""The contents of `summary.json`. Every key is always present, and None where nothing was computed."""

import math
from typing import Any

from prognet.cohort.model import Cohort
from prognet.results.model import StudyResult


def cohort_summary(cohort: Cohort) -> dict[str, Any]:
    return {
        "name": cohort.name,
        "role": cohort.role,
        "patients": len(cohort.patients),
        "events": cohort.outcome.events,
        "genes": {name: len(set(layer.genes)) for name, layer in cohort.layers.items()},
        "endpoint": cohort.endpoint,
    }


def run_summary(result: StudyResult) -> dict[str, Any]:
    """C-indices are Harrell's, of the omics signature alone."""
    verdict = result.verdict
    validated = {validation.name: _number(validation.c_index.value) for validation in result.validation}
    return {
        "cohorts": [cohort_summary(cohort) for cohort in result.cohorts],
        "subnetworks": [
            {"name": found.name, "source": found.source, "genes": list(found.genes)}
            for found in (item.subnetwork for item in result.subnetworks)
        ],
        "findings": None,
        "panel": [
            {"gene": one.gene, "layer": one.layer, "weight": one.weight}
            for one in (result.panel.genes if result.panel else ())
        ],
        "held_out": {
            "c_index": _number(result.held_out.c_index.value) if result.held_out else None,
            "p_value": _number(verdict.test.p_value) if verdict and verdict.test else None,
        },
        "verdict": verdict.prognostic if verdict else "not tested",
        "added_value": verdict.added_value if verdict else "not tested",
        "replication": verdict.replication if verdict else "not tested",
        "borderline": bool(verdict and verdict.test and verdict.test.borderline),
        "standing": verdict.standing if verdict else "not tested",
        "validation": [
            {"name": cohort.name, "c_index": validated.get(cohort.name)}
            for cohort in result.validation_cohorts
        ],
        "seconds": dict(result.seconds),
    }


def _number(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None
