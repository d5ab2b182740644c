"""Every figure of the further analyses that were run."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from prognet.figures.entry import Entry
from prognet.figures.further import across_studies, modules, monte_carlo, score_patterns, subgroups, subtypes
from prognet.study.result import StudyResult
from prognet.study.sections import distinct

_ENTRIES: dict[str, Callable[[StudyResult, Any], Iterator[Entry]]] = {
    "monte_carlo": monte_carlo.monte_carlo_entries,
    "risk_scores": monte_carlo.risk_score_entries,
    "genome_wide": monte_carlo.genome_wide_entries,
    "subtypes": subtypes.subtype_entries,
    "module_models": modules.module_model_entries,
    "module_count": modules.module_count_entries,
    "comparators": modules.comparator_entries,
    "scoring_methods": modules.scoring_method_entries,
    "layers": modules.layer_entries,
    "across_studies": across_studies.across_study_entries,
    "score_clusters": score_patterns.score_cluster_entries,
    "associations": score_patterns.association_entries,
    "subgroups": subgroups.subgroup_entries,
    "subgroup_models": subgroups.subgroup_model_entries,
}


def further_entries(result: StudyResult, name: str | None = None) -> list[Entry]:
    """Those of one analysis, or of all."""
    entries = [
        entry
        for key, listed in _ENTRIES.items()
        if name in (None, key) and (found := getattr(result.further, key)) is not None
        for entry in listed(result, found)
    ]
    keys = distinct(entry.key for entry in entries)
    return [replace(entry, key=key) for entry, key in zip(entries, keys, strict=True)]
