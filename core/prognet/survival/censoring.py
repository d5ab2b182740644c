"""Weights that let patients whose status at a horizon is known stand in for those censored before it."""

from dataclasses import dataclass

import numpy as np

from prognet.arrays import FloatArray
from prognet.cohort.model import Outcome
from prognet.survival.curves import risk_table


@dataclass(frozen=True, eq=False)
class HorizonWeights:
    """Each patient's weight as a case (event by the horizon) and as a control (none); else 0."""

    case: FloatArray
    control: FloatArray

    @property
    def comparable(self) -> bool:
        return bool(self.case.any() and self.control.any())

    @property
    def fewest(self) -> int:
        """The number of cases or of controls, whichever is smaller, which limits what can be inferred."""
        return int(min((self.case > 0).sum(), (self.control > 0).sum()))


def stratified_weights(outcome: Outcome, horizon: float) -> HorizonWeights:
    """Weights under which cases and controls have the same mix of strata: that of the cases.

    Censoring is estimated within each stratum. One that lacks cases or controls gets no weight.
    """
    case, control = np.zeros((2, len(outcome)))
    for stratum in np.unique(outcome.strata):
        members = outcome.strata == stratum
        if (own := horizon_weights(outcome.take(members), horizon)).comparable:
            case[members], control[members] = own.case, own.control * own.case.sum() / own.control.sum()
    return HorizonWeights(case, control)


def horizon_weights(outcome: Outcome, horizon: float, reference: Outcome | None = None) -> HorizonWeights:
    """Inverse probabilities of remaining uncensored, from the reverse Kaplan-Meier curve.

    That curve comes from `reference`, by default the patients themselves, and from the patients too
    where the reference's follow-up ends too soon. A patient censored at the horizon itself is a control.
    """
    case = outcome.event & (outcome.time <= horizon)
    control = ~case & (outcome.time >= horizon)
    known_until = np.where(case | control, np.minimum(outcome.time, horizon), 0.0)
    followed = _followed_until(known_until, outcome if reference is None else reference)
    if not followed.all():
        followed = _followed_until(known_until, outcome)
    return HorizonWeights(case / followed, control / followed)


def _followed_until(times: FloatArray, outcome: Outcome) -> FloatArray:
    """The probability of not being censored before each time. At a tie, events come first."""
    time, at_risk, events, censored = risk_table(outcome)
    return np.cumprod(1 - censored / np.maximum(at_risk - events, 1))[np.searchsorted(time[1:], times)]
