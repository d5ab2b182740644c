"""Running the further analyses: one on request, or as a stage of a study's run."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from prognet.errors import InputError
from prognet.runtime.parallel import using_threads
from prognet.runtime.progress import Progress
from prognet.settings.further import FurtherSettings
from prognet.study.further import (
    comparators,
    genome_wide,
    layers,
    modules,
    monte_carlo,
    score_patterns,
    subgroups,
)
from prognet.study.further.across_studies import OtherStudy, across_studies
from prognet.study.further.columns import setting_problems
from prognet.study.further.registry import ANALYSES, STANDARD, is_done, obstacle
from prognet.study.further.risk_scores import risk_scores
from prognet.study.further.subtypes import subtypes
from prognet.study.result import StudyResult


def _functions(others: Sequence[OtherStudy]) -> dict[str, Callable[[StudyResult, Progress], Any]]:
    return {
        "monte_carlo": monte_carlo.monte_carlo,
        "risk_scores": risk_scores,
        "genome_wide": genome_wide.genome_wide,
        "subtypes": subtypes,
        "module_models": modules.module_models,
        "module_count": modules.module_count,
        "comparators": comparators.comparators,
        "scoring_methods": modules.scoring_methods,
        "layers": layers.layers,
        "across_studies": partial(across_studies, others=others),
        "score_clusters": score_patterns.score_clusters,
        "associations": score_patterns.associations,
        "subgroups": subgroups.subgroups,
        "subgroup_models": subgroups.subgroup_models,
    }


def with_settings(result: StudyResult, further: FurtherSettings) -> StudyResult:
    return result.with_analysis(further=further)


def run_further(
    result: StudyResult, name: str, progress: Progress | None = None, *, others: Sequence[OtherStudy] = ()
) -> StudyResult:
    """The result with this analysis done anew, and without any that was built on its earlier result."""
    progress, analysis = progress or Progress(), ANALYSES[name]
    problems = setting_problems(result.cohorts, result.settings.analysis, analysis.settings)
    if reason := obstacle(result, name) or next(problems, None):
        raise InputError(reason)
    if analysis.needs and not is_done(result, analysis.needs):
        result = run_further(result, analysis.needs, progress)
    with using_threads(None):
        found = _functions(others)[name](result, progress)
    changes: dict[str, Any] = {other: None for other, one in ANALYSES.items() if one.needs == name}
    changes[name] = found
    notes = {other: note for other, note in result.further.notes.items() if other != name}
    return replace(
        result,
        further=replace(result.further, notes=notes, **changes),
        notes=tuple(note for note in result.notes if not note.startswith(_left_out(name))),
    )


def run_or_note(
    result: StudyResult, name: str, progress: Progress, others: Sequence[OtherStudy]
) -> StudyResult:
    """As `run_further`, but an analysis that cannot apply leaves a note, and the run goes on."""
    try:
        return run_further(result, name, progress, others=others)
    except InputError as reason:
        settings = result.settings.analysis
        expected = settings.published or settings.further.analyses is not None or name not in STANDARD
        return replace(
            result,
            further=replace(result.further, notes=result.further.notes | {name: str(reason)}),
            notes=(*result.notes, f"{_left_out(name)} {reason}") if expected else result.notes,
        )


def _left_out(name: str) -> str:
    return f"“{ANALYSES[name].title}” was left out."
