"""Every table, figure and paragraph of methods that a run has, in the order of the report."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from prognet.analyses.analysis import Analysis, analyses
from prognet.analyses.exhibits import (
    COHORT,
    GENES,
    OVERVIEW,
    PANEL,
    PATIENTS,
    SUBNETWORKS,
    VALIDATION,
    Entry,
    Table,
)
from prognet.analyses.main import (
    enrichment,
    heat_maps,
    held_out,
    panel,
    patients,
    provenance,
    screen,
    signature,
    subnetworks,
    validation,
    validation_charts,
    verdict,
)
from prognet.citations import References
from prognet.results.model import StudyResult, SubnetworkResult
from prognet.wording import distinct


def study_tables(result: StudyResult, own: Sequence[SubnetworkResult] = ()) -> tuple[Table, ...]:
    """Every table that has rows and, even if it has none, the ranking of the subnetworks."""
    items = (*result.subnetworks, *own)
    tables = (
        Table("subnetworks", "Subnetworks, ranked by evidence", subnetworks.subnetwork_table(result, own)),
        *patients.tables(result),
        *screen.tables(result),
        *subnetworks.tables(result, items),
        *enrichment.tables(result, items),
        *held_out.tables(result),
        *verdict.tables(result),
        *panel.tables(result),
        *validation.tables(result),
        *further_tables(result),
        *signature.tables(result),
        *provenance.tables(result),
    )
    return tuple(table for table in tables if len(table.frame) or table.name == "subnetworks")


def study_figures(
    result: StudyResult, *, own: Sequence[SubnetworkResult] = (), layouts: subnetworks.Layouts | None = None
) -> tuple[Entry, ...]:
    sections = {
        OVERVIEW: (*held_out.figures(result), *verdict.figures(result)),
        COHORT: patients.figures(result),
        PANEL: panel.figures(result),
        GENES: screen.figures(result),
        SUBNETWORKS: subnetworks.figures(result, own, layouts or {}),
        VALIDATION: validation_charts.figures(result),
        PATIENTS: heat_maps.figures(result, own),
    }
    entries = [replace(entry, section=name) for name, found in sections.items() for entry in found]
    entries += further_figures(result)
    keys = distinct(entry.key for entry in entries)
    return tuple(replace(entry, key=key) for entry, key in zip(entries, keys, strict=True))


def study_methods(result: StudyResult, cite: References) -> dict[str, str]:
    """What this run did, from its own settings: a paragraph under each heading."""
    parts = {
        "Patients and data": patients.methods(result, cite),
        "Gene screen": screen.methods(result, cite),
        **subnetworks.methods(result, cite),
        "Signature": signature.methods(result, cite),
        "Cross-validation": held_out.cross_validation_methods(result, cite),
        "Tests": verdict.test_methods(result, cite),
        "Validation": validation.methods(result, cite),
        "Enrichment": enrichment.methods(result, cite),
        "Further analyses": (analysis.methods(found, cite) for analysis, found in _done(result)),
        "Software and reporting": provenance.methods(result, cite),
    }
    return {heading: text for heading, sentences in parts.items() if (text := " ".join(sentences))}


def further_tables(result: StudyResult, name: str | None = None) -> list[Table]:
    """Those of one analysis, or of all that were run."""
    tables = (table for one, found in _done(result, name) for table in one.tables(result, found))
    return [table for table in tables if len(table.frame)]


def further_figures(result: StudyResult, name: str | None = None) -> list[Entry]:
    entries = []
    for analysis, found in _done(result, name):
        entries += [replace(entry, section=analysis.section) for entry in analysis.figures(result, found)]
    return entries


def _done(result: StudyResult, name: str | None = None) -> list[tuple[Analysis, Any]]:
    chosen = (one for one in analyses().values() if one.name in result.further and name in (None, one.name))
    return [(one, result.further[one.name]) for one in chosen]
