"""The groups of patients that a result is shown for, and the scores that are fair to show in each."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from prognet.arrays import IntArray
from prognet.cohort.model import Cohort, Outcome
from prognet.cohort.selection import endpoints
from prognet.discovery.pool import pooled_endpoint, pooled_outcome
from prognet.evidence.validation import POOLED
from prognet.signature.groups import RiskScores
from prognet.study.explore.memo import once_each
from prognet.study.result import StudyResult
from prognet.study.sections import Basis

POOLED_NAMES = {"training": "All training cohorts", "validation": POOLED}


_endpoints = once_each(endpoints)


@dataclass(frozen=True)
class Population:
    """One cohort, or all those of one role, each with its own baseline hazard."""

    name: str
    role: Literal["training", "validation"]
    cohorts: tuple[Cohort, ...]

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
        starts = np.cumsum([0, *(len(cohort.patients) for cohort in self.cohorts)])
        rows, outcomes = zip(*(_endpoints(cohort)[endpoint] for cohort in self.cohorts), strict=True)
        strata = np.repeat(np.arange(len(rows)), [len(part) for part in rows])
        time, event = (np.concatenate([getattr(o, name) for o in outcomes]) for name in ("time", "event"))
        return np.concatenate(rows) + starts[strata], Outcome.of(time, event, strata)

    def joined(self, by_cohort: dict[str, RiskScores]) -> RiskScores | None:
        """The cohorts' scores end to end; NaN, and in no group, where a cohort's are absent or all equal."""
        scores = (by_cohort.get(cohort.name) for cohort in self.cohorts)
        found = [part if part and np.ptp(part.values) > 0 else None for part in scores]
        parts = [part or _unscored(len(c.patients)) for part, c in zip(found, self.cohorts, strict=True)]
        return RiskScores.joined(parts) if any(found) else None


def _unscored(patients: int) -> RiskScores:
    return RiskScores(np.full(patients, np.nan), np.full(patients, -1, dtype=np.int8))


def populations(result: StudyResult) -> tuple[Population, ...]:
    """Training, then validation; where a role has several cohorts, all of them together come first."""
    found = []
    for cohorts in (result.training, result.validation_cohorts):
        if len(cohorts) > 1:
            found.append(Population(POOLED_NAMES[cohorts[0].role], cohorts[0].role, cohorts))
        found += [Population(cohort.name, cohort.role, (cohort,)) for cohort in cohorts]
    return tuple(found)


def whole_populations(result: StudyResult) -> list[Population]:
    """All the training patients and then, if there are any, all the validation patients."""
    return list({p.role: p for p in reversed(populations(result))}.values())[::-1]


def basis_in(population: Population) -> Basis:
    """The basis of whatever was chosen or weighted on all the training patients."""
    return "apparent" if population.role == "training" else "validation"


def signature_scores(
    result: StudyResult, population: Population, *, apparent: bool = False
) -> tuple[RiskScores | None, Basis]:
    """In training cohorts the out-of-fold scores, once there are any, unless the `apparent` are asked for."""
    if population.role == "training" and result.held_out and not apparent:
        return population.joined(result.held_out.scores), "held out"
    return population.joined(result.scores), basis_in(population)
