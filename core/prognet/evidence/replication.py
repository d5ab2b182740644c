"""Whether the frozen signature holds in the validation cohorts, together and one by one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc

from prognet.arrays import FloatArray
from prognet.cohort.model import Cohort, Outcome
from prognet.discovery.heat import SIGNIFICANCE
from prognet.evidence.answers import NullTest
from prognet.evidence.null_tests import FEWEST_DRAWS, drawn_test, passed, shuffles
from prognet.evidence.validation import per_sd
from prognet.runtime.progress import Progress
from prognet.settings.analysis import AnalysisSettings
from prognet.signature.groups import RiskScores
from prognet.survival.cox import fit_cox, martingale_residuals
from prognet.survival.estimate import FEWEST_EVENTS

# The prior SD of a log hazard ratio, so wide that it only keeps a perfect score's finite.
_SLOPE_SD = 3.0


@dataclass(frozen=True, eq=False)
class Replicated:
    """`held` says, for each cohort with patients of its own, whether its own test passed.

    It is None, as the `test` of all together is, where events or permutations are too few for one.
    `disagreement_p` is Cochran's, for the tested cohorts' hazard ratios.
    """

    events: int
    held: dict[str, bool | None]
    test: NullTest | None
    disagreement_p: float | None

    @property
    def disagree(self) -> bool:
        return self.disagreement_p is not None and self.disagreement_p <= SIGNIFICANCE


def replicate(
    cohorts: Sequence[Cohort],
    scores: Mapping[str, RiskScores],
    settings: AnalysisSettings,
    progress: Progress,
) -> Replicated:
    """`scores` are by cohort name. A patient who is in several of the `cohorts` counts in the first."""
    parts = {
        cohort.name: _Part.of(scores[cohort.name].values[rows], cohort.outcome.take(rows))
        for cohort in cohorts
        if len(rows := cohort.counted_rows)
    }
    own = {name: _test([part], settings, progress) for name, part in parts.items()}
    together = next(iter(own.values())) if len(own) == 1 else _test(list(parts.values()), settings, progress)
    return Replicated(
        events=sum(part.outcome.events for part in parts.values()),
        held={name: passed(test) if test else None for name, test in own.items()},
        test=together,
        disagreement_p=_cochran_p([parts[name] for name, test in own.items() if test]),
    )


@dataclass(frozen=True, eq=False)
class _Part:
    """One cohort's score, per SD, and the martingale residuals of no model at all."""

    score: FloatArray
    outcome: Outcome
    residuals: FloatArray

    @classmethod
    def of(cls, score: FloatArray, outcome: Outcome) -> "_Part":
        return cls(per_sd(score, outcome), outcome, martingale_residuals(np.zeros(len(score)), outcome))


def _test(parts: Sequence[_Part], settings: AnalysisSettings, progress: Progress) -> NullTest | None:
    """The one-sided Cox score test. Its P is from permutations, as the normal one is off with few events."""
    if sum(part.outcome.events for part in parts) < FEWEST_EVENTS or settings.permutations < FEWEST_DRAWS:
        return None
    spread = np.sqrt(sum(part.residuals @ part.residuals for part in parts)) or 1.0
    draws = [shuffles(part.residuals, part.outcome.strata) for part in parts]

    def on_null_data(rng: np.random.Generator, count: int) -> FloatArray:
        sums = [draw(rng, count) @ part.score for draw, part in zip(draws, parts, strict=True)]
        return np.sum(sums, axis=0)[:, None] / spread

    return drawn_test(
        np.array([sum(part.residuals @ part.score for part in parts) / spread]),
        on_null_data,
        ["score"],
        draws=settings.permutations,
        seed=settings.seed,
        purpose="replication",
        progress=progress,
    )


def _cochran_p(parts: Sequence[_Part]) -> float | None:
    fits = [fit_cox(part.score[:, None], part.outcome, ridge=np.array([_SLOPE_SD**-2])) for part in parts]
    fits = [fit for fit in fits if fit.finite[0]]
    if len(fits) < 2:
        return None
    slopes, weights = np.array([(fit.coefficients[0], 1 / fit.covariance[0, 0]) for fit in fits]).T
    return float(chdtrc(len(fits) - 1, weights @ (slopes - np.average(slopes, weights=weights)) ** 2))
