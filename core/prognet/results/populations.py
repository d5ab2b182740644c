"""The groups of patients that a result is shown for, and the scores that are fair to show in each."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pandas as pd

from prognet.arrays import IntArray
from prognet.cohort.endpoint.follow_up import endpoints
from prognet.cohort.model import Cohort, Outcome, subset
from prognet.discovery.training_pool import pooled_endpoint, pooled_outcome
from prognet.evidence.validation import POOLED
from prognet.figures.charts import Basis
from prognet.results.model import StudyResult
from prognet.runtime.once_each import once_each
from prognet.signature.groups import RiskScores

_POOLED_NAMES = {"training": "All training cohorts", "validation": POOLED}
_endpoints = once_each(endpoints)


@once_each
def _counted(cohort: Cohort) -> Cohort:
    return subset(cohort, cohort.counted_rows)


@dataclass(frozen=True)
class Population:
    """One cohort, or all those of one role, each with its own baseline hazard.

    Where cohorts share patients, `cohorts` have each patient once, and `rows` says, by name, which rows of
    the whole cohort those are.
    """

    name: str
    role: Literal["training", "validation"]
    cohorts: tuple[Cohort, ...]
    rows: dict[str, IntArray] = field(default_factory=dict, compare=False)

    @classmethod
    def of(cls, name: str, cohorts: Sequence[Cohort]) -> "Population":
        if len(cohorts) == 1:
            return cls(name, cohorts[0].role, tuple(cohorts))
        rows = {cohort.name: cohort.counted_rows for cohort in cohorts if cohort.counted_elsewhere}
        parts = (_counted(cohort) if cohort.counted_elsewhere else cohort for cohort in cohorts)
        return cls(name, cohorts[0].role, tuple(part for part in parts if part.patients), rows)

    @property
    def basis(self) -> Basis:
        """Here, that of whatever was chosen or weighted on all the training patients."""
        return "apparent" if self.role == "training" else "validation"

    @property
    def cohort_numbers(self) -> IntArray:
        """Each patient's index into `cohorts`."""
        return np.repeat(np.arange(len(self.cohorts)), [len(cohort.patients) for cohort in self.cohorts])

    @property
    def patients(self) -> tuple[str, ...]:
        return tuple(patient for cohort in self.cohorts for patient in cohort.patients)

    @property
    def outcome(self) -> Outcome:
        return pooled_outcome(self.cohorts)

    @property
    def clinical(self) -> pd.DataFrame:
        if len(self.cohorts) == 1:
            return self.cohorts[0].clinical
        return pd.concat([cohort.clinical.dropna(axis=1, how="all") for cohort in self.cohorts])

    @property
    def endpoint(self) -> str:
        return pooled_endpoint(self.cohorts)

    @property
    def endpoints(self) -> tuple[str, ...]:
        """The study's endpoint, then the others that every cohort records."""
        recorded = [_endpoints(cohort) for cohort in self.cohorts]
        shared = [name for name in recorded[0] if all(name in other for other in recorded)]
        return tuple(dict.fromkeys([self.endpoint, *shared]))

    def follow_up(self, endpoint: str) -> tuple[IntArray, Outcome]:
        """The patients who have this endpoint, and their outcomes."""
        if endpoint == self.endpoint:
            return np.arange(len(self.outcome)), self.outcome
        starts = np.cumsum([0, *(len(cohort.patients) for cohort in self.cohorts[:-1])])
        parts, outcomes = zip(*(_endpoints(cohort)[endpoint] for cohort in self.cohorts), strict=True)
        rows = np.concatenate([part + start for part, start in zip(parts, starts, strict=True)])
        time, event = (np.concatenate([getattr(o, name) for o in outcomes]) for name in ("time", "event"))
        return rows, Outcome.of(time, event, self.outcome.strata[rows])

    def rows_of(self, cohort: Cohort) -> IntArray | slice:
        return self.rows.get(cohort.name, slice(None))

    def joined(self, by_cohort: dict[str, RiskScores]) -> RiskScores | None:
        """The cohorts' scores end to end; NaN, and in no group, where a cohort's are absent or all equal."""
        scores = (by_cohort.get(cohort.name) for cohort in self.cohorts)
        found = [part if part and np.ptp(part.values) > 0 else None for part in scores]
        parts = [
            part.take(self.rows_of(cohort)) if part else _unscored(len(cohort.patients))
            for part, cohort in zip(found, self.cohorts, strict=True)
        ]
        return RiskScores.joined(parts) if any(found) else None


def _unscored(patients: int) -> RiskScores:
    return RiskScores(np.full(patients, np.nan), np.full(patients, -1, dtype=np.int8))


def populations(result: StudyResult) -> tuple[Population, ...]:
    """Training, then validation; where a role has several cohorts, all of them together come first."""
    found = []
    for cohorts in (result.training, result.validation_cohorts):
        if sum(len(cohort.counted_rows) > 0 for cohort in cohorts) > 1:
            found.append(Population.of(_POOLED_NAMES[cohorts[0].role], cohorts))
        found += [Population.of(cohort.name, [cohort]) for cohort in cohorts]
    return tuple(found)


def whole_populations(result: StudyResult) -> list[Population]:
    """All the training patients and then, if there are any, all the validation patients."""
    return list({p.role: p for p in reversed(populations(result))}.values())[::-1]


def signature_scores(result: StudyResult, population: Population) -> tuple[RiskScores | None, Basis]:
    """In training cohorts the out-of-fold scores, once there are any."""
    if population.role == "training" and result.held_out:
        return population.joined(result.held_out.scores), "held out"
    return population.joined(result.scores), population.basis
