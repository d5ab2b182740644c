"""Running the further analyses: one on request, or as the last stages of a study's run."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from prognet.analyses.analysis import Analysis, analyses
from prognet.analyses.further.across_studies import OtherStudy
from prognet.analyses.further.common.variables import setting_problems
from prognet.errors import InputError
from prognet.results.model import StudyResult
from prognet.runtime.parallel import using_threads
from prognet.runtime.progress import Progress
from prognet.settings.analysis import AnalysisSettings


def chosen_analyses(settings: AnalysisSettings) -> tuple[str, ...]:
    """Those that a run includes, in the order in which they build on each other."""
    every, names = analyses(), settings.further.analyses
    if names is None:
        names = tuple(name for name, one in every.items() if one.standard or one.asked(settings))
    needed = {every[name].needs for name in names}
    return tuple(name for name in every if name in names or name in needed)


def with_options(result: StudyResult, options: Mapping[str, Any]) -> StudyResult:
    return result.with_analysis(further=result.settings.analysis.further.updated(**options))


def run_further(
    result: StudyResult, name: str, progress: Progress | None = None, *, others: Sequence[OtherStudy] = ()
) -> StudyResult:
    """The result with this analysis done anew, and without any that was built on its earlier result."""
    progress, analysis, settings = progress or Progress(), analyses()[name], result.settings.analysis
    problems = setting_problems(result.cohorts, settings, analysis.options.model_fields)
    if reason := analysis.obstacle(result) or next(problems, None):
        raise InputError(reason)
    if analysis.needs and analysis.needs not in result.further:
        result = run_further(result, analysis.needs, progress)
    with using_threads(None):
        found = analysis.run(result, progress, *[others] * analysis.takes_projects)
    options = analysis.options.of(settings.further).model_dump(mode="json")
    kept = [other for other in result.further if analyses()[other].needs != name]
    return replace(
        result,
        further={other: result.further[other] for other in kept} | {name: found},
        further_options={other: result.further_options[other] for other in kept} | {name: options},
        left_out={other: reason for other, reason in result.left_out.items() if other != name},
    )


def run_or_note(
    result: StudyResult, name: str, progress: Progress, others: Sequence[OtherStudy]
) -> StudyResult:
    """As `run_further`, but an analysis that cannot apply is left out, and the run goes on."""
    try:
        return run_further(result, name, progress, others=others)
    except InputError as reason:
        return replace(result, left_out=result.left_out | {name: str(reason)})


def run_again(result: StudyResult, outdated: Callable[[Analysis], bool], progress: Progress) -> StudyResult:
    """The result with its `outdated` analyses done anew, each with the options that it had."""
    for name, options in result.further_options.items():
        if outdated(analyses()[name]):
            result = replace(
                run_or_note(with_options(result, options), name, progress, ()), settings=result.settings
            )
    return result


def left_out_notes(result: StudyResult) -> Iterator[str]:
    """For the analyses that the user would expect to find."""
    settings = result.settings.analysis
    for name, reason in result.left_out.items():
        if settings.published or settings.further.analyses is not None or not analyses()[name].standard:
            yield f"“{analyses()[name].title}” was left out. {reason}"
