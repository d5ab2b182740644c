"""Every change to a study's settings goes through here, and reaches the state only once it has loaded."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QObject, Signal

from prognet.runtime.progress import Progress
from prognet.settings.cohort import CohortSettings
from prognet.settings.study_file import StudySettings
from prognet_app.context import Context
from prognet_app.inputs.draft import Draft
from prognet_app.inputs.question import ask_question
from prognet_app.jobs import IMPORTING, OPENING

if TYPE_CHECKING:
    from prognet.cohort.files import CohortFiles
    from prognet.cohort.model import Cohort
    from prognet.cohort.questions import Answer, Question
    from prognet_app.inputs.loader import Attempt, Reading


class StudyEditor(QObject):
    """While a change is loading, or is stuck on a `problem`, it is `pending` and the study is as it was.

    Where the problem is a `question`, an answer lets the change go on. `stuck_at` is the cohort's position.
    """

    changed = Signal()

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.pending: Draft | None = None
        self.problem = ""
        self.question: Question | None = None
        self.stuck_at = 0
        self._context, self._state, self._jobs = context, context.state, context.jobs
        self._readings: tuple[Reading, ...] = ()
        self._looked_at: list[CohortSettings] = []
        self._base = self._committed
        self._job, self._looking = f"applying {id(self)}", f"looking {id(self)}"
        self._state.opened.connect(self._forget)
        self._state.changed.connect(self._drop_if_overtaken)

    @property
    def draft(self) -> Draft:
        """What the forms should show."""
        return self.pending or self._committed

    @property
    def busy(self) -> bool:
        return self._jobs.running(self._job)

    @property
    def files_changed(self) -> bool:
        """Whether the study's files now hold something else than its cohorts do."""
        for settings, cohort in zip(self._state.cohort_settings, self._state.cohorts, strict=False):
            reading = next((each for each in self._readings if each.files.serves(settings)), None)
            if reading and (
                reading.outdated or set(reading.files.hashes.values()) != set(cohort.input_hashes.values())
            ):
                return not self.pending
        return False

    def read_again(self) -> None:
        self.propose(self.draft, reread=True)

    def files(self, settings: CohortSettings) -> CohortFiles | None:
        """The cohort's parsed files, if they have been read."""
        return next((each.files for each in self._readings if each.files.serves(settings)), None)

    def edit_cohort(self, position: int, **changes: Any) -> None:
        self.propose(self.draft.with_cohort(position, **changes))

    def edit_analysis(self, **changes: Any) -> None:
        self.propose(self.draft.with_analysis(**changes))

    def answer(self, answer: Answer) -> None:
        self.edit_cohort(self.stuck_at, **answer.changes)

    def propose(self, draft: Draft, *, reread: bool = False) -> None:
        committed = self._committed
        same_cohorts = draft.cohorts == committed.cohorts and draft.selects_as(committed) and not reread
        if same_cohorts or not draft.cohorts:
            self.discard()
            self._commit(draft, self._state.cohorts if draft.cohorts else ())
            return
        self.pending, self._base, self.problem, self.question = draft, committed, "", None
        stored = {
            position: self._state.cohorts[committed.cohorts.index(settings)]
            for position, settings in enumerate(draft.cohorts)
            if settings in committed.cohorts and draft.selects_as(committed)
        }
        self._jobs.start(
            self._job,
            partial(_attempt, draft, self._readings, stored),
            done=partial(self._land, draft),
            failed=self._stick,
            cancelled=self.discard,
            label="Applying the change",
        )
        self.changed.emit()

    def discard(self) -> None:
        """Give up the pending change."""
        self.pending, self.problem, self.question = None, "", None
        self._jobs.cancel(self._job)
        self.changed.emit()

    def look_at(self, settings: CohortSettings) -> None:
        """Read the files of a reopened project's cohort, once, so that the forms can offer its columns."""
        if self.pending or self.files(settings) or settings in self._looked_at:
            return
        self._looked_at.append(settings)
        analysis = self._state.analysis

        def work(progress: Progress) -> Reading:
            with IMPORTING:
                from prognet_app.inputs.loader import RememberingLoader
            return RememberingLoader(analysis, (), {}, progress).reading(settings)

        def done(reading: Reading) -> None:
            self._readings += (reading,)
            self.changed.emit()

        self._jobs.start(f"{self._looking} {settings.name}", work, done=done, label="Reading the files")

    def load_study(
        self,
        settings: StudySettings,
        adopt: Callable[[StudySettings, tuple[Cohort, ...]], object],
        known: tuple[Reading, ...] = (),
    ) -> None:
        """Load a whole other study beside the open one, asking what it leaves open, then call `adopt`."""
        draft = Draft(settings.cohort, settings.analysis)

        def done(attempt: Attempt) -> None:
            if attempt.question:
                if answer := ask_question(self._context.window, attempt.question):
                    answered = draft.with_cohort(attempt.stuck_at, **answer.changes).cohorts
                    self.load_study(settings.model_copy(update={"cohort": answered}), adopt, attempt.readings)
            elif attempt.problem:
                self._jobs.refused.emit(attempt.problem)
            else:
                adopt(settings, attempt.cohorts)
                if self._state.cohorts is attempt.cohorts:
                    self._readings = attempt.readings

        self._jobs.start(OPENING, partial(_attempt, draft, known, {}), done=done, label="Opening the study")

    @property
    def _committed(self) -> Draft:
        return Draft(self._state.cohort_settings, self._state.analysis)

    def _land(self, draft: Draft, attempt: Attempt) -> None:
        if attempt.problem:
            wanted = (*draft.cohorts, *self._state.cohort_settings)
            earlier = [each for each in self._readings if any(map(each.files.serves, wanted))]
            self._readings = tuple({id(each.files): each for each in (*attempt.readings, *earlier)}.values())
            self.question, self.stuck_at = attempt.question, attempt.stuck_at
            self._stick(attempt.problem)
        else:
            self.pending, self._readings = None, attempt.readings
            self._commit(draft, attempt.cohorts)

    def _stick(self, problem: str) -> None:
        self.problem = problem
        self.changed.emit()

    def _commit(self, draft: Draft, cohorts: tuple[Cohort, ...]) -> None:
        if draft != self._committed or cohorts != self._state.cohorts:
            self._state.set_study(draft.cohorts, draft.analysis, cohorts)
        self.changed.emit()

    def _drop_if_overtaken(self) -> None:
        """A change that was made to other settings must not undo what has happened since."""
        if self.pending and self._base != self._committed:
            self.discard()

    def _forget(self) -> None:
        self._readings, self._looked_at = (), []
        self.discard()


def _attempt(
    draft: Draft, known: tuple[Reading, ...], stored: dict[int, Cohort], progress: Progress
) -> Attempt:
    with IMPORTING:
        from prognet_app.inputs.loader import attempt
    return attempt(draft, known, stored, progress)
