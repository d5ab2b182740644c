"""A study's settings as the user has proposed them, which may not load yet."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from prognet.settings.analysis import DEFAULT_BETA, AnalysisSettings
from prognet.settings.cohort import CohortSettings


@dataclass(frozen=True)
class Draft:
    """The methods raise pydantic's `ValidationError` for settings that make no sense."""

    cohorts: tuple[CohortSettings, ...]
    analysis: AnalysisSettings

    def with_cohort(self, position: int, **changes: Any) -> Self:
        changed = self.cohorts[position].updated(**changes)
        return replace(self, cohorts=(*self.cohorts[:position], changed, *self.cohorts[position + 1 :]))

    def without_cohort(self, position: int) -> Self:
        """The first cohort that is left takes over the training, if need be."""
        rest = replace(self, cohorts=self.cohorts[:position] + self.cohorts[position + 1 :])
        if not rest.cohorts:
            return rest.with_analysis(covariates=(), existing_score=None)
        return rest if rest.has_training else rest.with_cohort(0, role="training")

    def with_analysis(self, **changes: Any) -> Self:
        """Restart probabilities stay with their networks when that list changes."""
        if "networks" in changes and self.analysis.beta:
            betas = dict(zip(self.analysis.networks, self.analysis.beta, strict=True))
            changes = {"beta": [betas.get(name, DEFAULT_BETA) for name in changes["networks"]]} | changes
        return replace(self, analysis=AnalysisSettings.model_validate(dict(self.analysis) | changes))

    @property
    def has_training(self) -> bool:
        return any(cohort.role == "training" for cohort in self.cohorts)

    def selects_as(self, other: "Draft") -> bool:
        """Whether the same cohort settings would give the same patients and genes under both."""
        ours, theirs = self.analysis, other.analysis
        return (ours.covariates, ours.keep_ids) == (theirs.covariates, theirs.keep_ids)


def unused_name(wanted: str, taken: Sequence[str]) -> str:
    names = (wanted, *(f"{wanted} {number}" for number in range(2, len(taken) + 2)))
    return next(name for name in names if name not in taken)
