"""Turning proposed settings into cohorts, without reading a file twice. This runs on a worker thread."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from prognet.cohort.building import build_cohort
from prognet.cohort.loading import check_cohort
from prognet.cohort.model import Cohort
from prognet.cohort.overlap import without_overlap
from prognet.cohort.questions import AmbiguousInputError, Question
from prognet.cohort.sources import Sources, read_sources
from prognet.errors import InputError
from prognet.evidence.batches import with_batches
from prognet.readers.files import file_on_disk
from prognet.runtime.progress import Progress
from prognet.settings.cohort import CohortSettings
from prognet_app.inputs.draft import Draft


@dataclass(frozen=True, eq=False)
class Reading:
    """A cohort's files as last read. `cohort` is what they last gave, for the `recipe` beside it."""

    sources: Sources
    keep_ids: bool
    modified: tuple[int | None, ...]
    recipe: tuple[CohortSettings, tuple[str, ...]] | None = None
    cohort: Cohort | None = None

    @property
    def outdated(self) -> bool:
        """Whether a file has been changed since. One that has gone does not count."""
        times = map(_modified, self.sources.settings.paths)
        return any(now not in (then, None) for now, then in zip(times, self.modified, strict=True))


@dataclass(frozen=True, eq=False)
class Attempt:
    """Either `cohorts`, or the `problem` or `question` that the cohort at position `stuck_at` raised."""

    readings: tuple[Reading, ...]
    cohorts: tuple[Cohort, ...] = ()
    problem: str = ""
    question: Question | None = None
    stuck_at: int = 0


def missing_files(settings: CohortSettings) -> list[Path]:
    return [path for path in settings.paths if _modified(path) is None]


def read(settings: CohortSettings, keep_ids: bool, known: Sequence[Reading], progress: Progress) -> Reading:
    """Files that have gone since they were read still serve; files that have changed are read again."""
    modified = tuple(map(_modified, settings.paths))
    fitting = [
        reading
        for reading in known
        if reading.sources.serves(settings) and reading.keep_ids == keep_ids and not reading.outdated
    ]
    if fitting:
        return max(fitting, key=lambda reading: bool(reading.recipe and reading.recipe[0] == settings))
    with progress.stage("reading", f"Reading the files of {settings.name}"):
        return Reading(read_sources(settings, keep_ids=keep_ids, progress=progress), keep_ids, modified)


def attempt(
    draft: Draft, known: Sequence[Reading], stored: Mapping[int, Cohort], progress: Progress
) -> Attempt:
    """`stored` holds, by position, the cohorts that the draft leaves alone; they stand in for lost files."""
    readings: list[Reading] = []
    cohorts: list[Cohort] = []
    covariates = draft.analysis.covariates
    try:
        for position, settings in enumerate(draft.cohorts):
            if position in stored and missing_files(settings):
                readings += [reading for reading in known if reading.sources.serves(settings)][:1]
                cohorts.append(stored[position])
                continue
            readings.append(reading := read(settings, draft.analysis.keep_ids, known, progress))
            cohort = reading.cohort if reading.recipe == (settings, covariates) else None
            if cohort is None:
                progress.check()
                cohort = build_cohort(reading.sources, settings, covariates=covariates)
                check_cohort(cohort, settings, covariates=covariates)
            readings[-1] = replace(reading, recipe=(settings, covariates), cohort=cohort)
            cohorts.append(cohort)
        distinct, cohorts = without_overlap(cohorts), []
        for cohort, settings in zip(distinct, draft.cohorts, strict=True):
            cohorts.append(with_batches(cohort, settings.batch))
        return Attempt(tuple(readings), tuple(cohorts))
    except InputError as error:
        question = error.question if isinstance(error, AmbiguousInputError) else None
        problem = question.text if question else str(error)
        return Attempt(tuple(readings), (), problem, question, min(len(cohorts), len(draft.cohorts) - 1))


def _modified(path: Path) -> int | None:
    try:
        return file_on_disk(path).stat().st_mtime_ns
    except OSError:
        return None
