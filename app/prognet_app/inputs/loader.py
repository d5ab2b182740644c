"""Turning proposed settings into cohorts, without reading a file twice. This runs on a worker thread."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from prognet.cohort.files import CohortFiles
from prognet.cohort.loading import CohortLoader
from prognet.cohort.model import Cohort
from prognet.cohort.questions import AmbiguousInputError, Question
from prognet.errors import InputError
from prognet.evidence.batches import with_batches
from prognet.readers.files import file_on_disk
from prognet.runtime.progress import Progress
from prognet.settings.analysis import AnalysisSettings
from prognet.settings.cohort import CohortSettings
from prognet_app.inputs.draft import Draft


@dataclass(frozen=True, eq=False)
class Reading:
    """A cohort's files as last read. `cohort` is what they last gave, for the `recipe` beside it."""

    files: CohortFiles
    keep_ids: bool
    modified: tuple[int | None, ...]
    recipe: tuple[CohortSettings, tuple[str, ...]] | None = None
    cohort: Cohort | None = None

    @property
    def outdated(self) -> bool:
        """Whether a file has been changed since. One that has gone does not count."""
        times = map(_modified, self.files.settings.paths)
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


class RememberingLoader(CohortLoader):
    """Files that have gone since they were read still serve; files that have changed are read again.

    `stored` holds, by position, the cohorts that the draft leaves alone; they stand in for lost files.
    """

    def __init__(
        self,
        analysis: AnalysisSettings,
        known: Sequence[Reading],
        stored: Mapping[int, Cohort],
        progress: Progress,
    ) -> None:
        super().__init__(analysis.covariates, analysis.keep_ids, progress, {})
        self._known, self._stored = known, stored
        self.readings: list[Reading] = []
        self.position = -1

    def reading(self, settings: CohortSettings) -> Reading:
        modified = tuple(map(_modified, settings.paths))
        fitting = [
            reading
            for reading in self._known
            if reading.files.serves(settings) and reading.keep_ids == self.keep_ids and not reading.outdated
        ]
        if fitting:
            return max(fitting, key=lambda reading: bool(reading.recipe and reading.recipe[0] == settings))
        with self.progress.stage("reading", f"Reading the files of {settings.name}"):
            return Reading(super().read(settings), self.keep_ids, modified)

    def read(self, settings: CohortSettings) -> CohortFiles:
        return self.readings[-1].files

    def build(self, settings: CohortSettings) -> Cohort:
        self.position += 1
        if self.position in self._stored and missing_files(settings):
            self.readings += [reading for reading in self._known if reading.files.serves(settings)][:1]
            return self._stored[self.position]
        self.readings.append(reading := self.reading(settings))
        recipe = (settings, self.covariates)
        cohort = (reading.recipe == recipe and reading.cohort) or super().build(settings)
        self.readings[-1] = replace(reading, recipe=recipe, cohort=cohort)
        return cohort


def attempt(
    draft: Draft, known: Sequence[Reading], stored: Mapping[int, Cohort], progress: Progress
) -> Attempt:
    loader, cohorts = RememberingLoader(draft.analysis, known, stored, progress), []
    try:
        for position, cohort in enumerate(loader.load(draft.cohorts)):
            loader.position = position
            cohorts.append(with_batches(cohort, draft.cohorts[position].batch))
        return Attempt(tuple(loader.readings), tuple(cohorts))
    except InputError as error:
        question = error.question if isinstance(error, AmbiguousInputError) else None
        problem = question.text if question else str(error)
        return Attempt(tuple(loader.readings), (), problem, question, loader.position)


def _modified(path: Path) -> int | None:
    try:
        return file_on_disk(path).stat().st_mtime_ns
    except OSError:
        return None
