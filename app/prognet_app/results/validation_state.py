"""The signature that is being checked, the current run's or one from a file, and its results. No widgets."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from PySide6.QtCore import QObject, Signal

from prognet.cohort.covariates.suitability import outcome_columns
from prognet.cohort.identity.overlap import without_overlap
from prognet.cohort.levels import is_numeric
from prognet.cohort.model import Cohort
from prognet.evidence.results import Validation
from prognet.runtime.progress import Progress
from prognet.settings.cohort import CohortSettings
from prognet.signature.file import read_signature
from prognet.signature.model import Signature
from prognet.study.later_validation import validate_signature, with_existing_score, with_validation
from prognet.wording import distinct
from prognet_app.context import Context
from prognet_app.results.run_additions import Extender

_JOB = "saved signature"


@dataclass(frozen=True)
class Subject:
    """`validations` has one result for each of the `cohorts`, once they have been checked."""

    name: str
    signature: Signature
    cohorts: tuple[Cohort, ...] = ()
    validations: tuple[Validation, ...] = ()
    pooled: Validation | None = None
    existing_score: str | None = None

    @property
    def numeric_columns(self) -> list[str]:
        """Those that could be an existing score, which no outcome is."""
        columns = (pair for cohort in self.cohorts for pair in cohort.clinical.items())
        numeric = dict.fromkeys(str(name) for name, values in columns if is_numeric(values))
        outcomes = {name for cohort in self.cohorts for name in outcome_columns(cohort, numeric)}
        return [name for name in numeric if name not in outcomes]


class Validator(QObject):
    """A `saved` signature, while there is one, takes the place of the run's."""

    changed = Signal()
    refused = Signal(str)

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.saved: Subject | None = None
        self._state, self._jobs, self._extender = context.state, context.jobs, context.shared(Extender)
        self._extender.changed.connect(self.changed)
        self._jobs.ended.connect(self._end)
        self._state.opened.connect(self.close_saved)

    @property
    def subject(self) -> Subject | None:
        if self.saved or not (run := self._state.run) or run.result.signature.empty:
            return self.saved
        result = run.result
        found = result.validation_cohorts, result.validation, result.pooled_validation
        return Subject(run.name, result.signature, *found, result.settings.analysis.existing_score)

    @property
    def obstacle(self) -> str:
        """Why no cohort can be checked now, or "" if one can."""
        if self._jobs.running(_JOB):
            return "Checking the saved signature…"
        if self.subject is None:
            return "Run an analysis, or open a saved signature, first."
        return "" if self.saved else self._extender.obstacle

    @property
    def unchecked_cohorts(self) -> list[Cohort]:
        """The study's cohorts for a saved signature, except those that it is known to be trained on."""
        if (saved := self.saved) is None:
            return []
        used = {cohort.name for cohort in (*saved.cohorts, *self.saved_training)}
        return [cohort for cohort in self._state.cohorts if cohort.name not in used]

    @property
    def saved_training(self) -> tuple[Cohort, ...]:
        """The saved signature's training cohorts, if a run of this project made it. Its file names none."""
        for run in self._state.runs:
            if self.saved and _same_fit(run.result.signature, self.saved.signature):
                return tuple(run.result.training)
        return ()

    def open_saved(self, path: Path) -> None:
        self._start(lambda _: Subject(path.name, read_signature(path)), "Opening the signature")

    def close_saved(self) -> None:
        self._jobs.cancel(_JOB)
        self.saved = None
        self.changed.emit()

    def add_cohort(self, settings: CohortSettings, cohort: Cohort) -> None:
        if self.saved:
            self.check_saved_in(cohort)
        else:
            self._extender.start(
                f"Validating in {cohort.name}",
                lambda result, progress: with_validation(result, settings, cohort, progress),
                failed=self.refused.emit,
            )

    def check_saved_in(self, cohort: Cohort) -> None:
        assert self.saved is not None
        names = [*(other.name for other in self.saved.cohorts), cohort.name]
        cohort = replace(cohort, name=distinct(names, pattern="{} ({})")[-1])
        self._recheck(replace(self.saved, cohorts=(*self.saved.cohorts, cohort)))

    def compare_with(self, column: str | None) -> None:
        if self.saved:
            self._recheck(replace(self.saved, existing_score=column))
        else:
            self._extender.start(
                "Comparing with the existing score",
                lambda result, progress: with_existing_score(result, column, progress),
                failed=self.refused.emit,
            )

    def _recheck(self, subject: Subject) -> None:
        training = self.saved_training

        def work(progress: Progress) -> Subject:
            checked = [replace(cohort, role="validation") for cohort in subject.cohorts]
            cohorts = without_overlap(checked, beside=training)
            # Loading has looked for batches already.
            found = (
                validate_signature(
                    subject.signature, cohort, progress, existing=subject.existing_score, batch=""
                )
                for cohort in cohorts
            )
            return replace(subject, cohorts=cohorts, validations=tuple(found))

        self._start(work, "Checking the saved signature")

    def _start(self, work: Callable[[Progress], Subject], label: str) -> None:
        self._jobs.start(_JOB, work, done=self._keep, failed=self.refused.emit, label=label)
        self.changed.emit()

    def _keep(self, subject: Subject) -> None:
        self.saved = subject

    def _end(self, key: str) -> None:
        if key == _JOB:
            self.changed.emit()


def _same_fit(one: Signature, other: Signature) -> bool:
    return one.subnetworks == other.subnetworks and np.allclose(one.formula.cuts, other.formula.cuts)
