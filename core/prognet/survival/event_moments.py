"""What a Cox model expects at each event: the basis of score tests and of absolute risk."""

import numpy as np

from prognet.arrays import FloatArray
from prognet.cohort.model import Outcome


class EventMoments:
    """The risk sets of one stratum, with one entry per event in order of time (Efron ties).

    `time` is the event's month, `hazard` its step of the baseline hazard, `mean` the risk-weighted mean
    of the design, and `residual` Schoenfeld's. Centre the linear predictor: it is exponentiated as it is.
    """

    def __init__(self, design: FloatArray, linear_predictor: FloatArray, outcome: Outcome) -> None:
        order = np.lexsort((~outcome.event, outcome.time))
        time = outcome.time[order]
        self._design = design[order]
        self._risk = np.exp(np.clip(linear_predictor[order], -200, 200))
        self._events = np.flatnonzero(outcome.event[order])
        self.time = time[self._events]
        # Tied events are neighbours. Efron's risk set is a blend of those before and after all of them.
        self._before = np.searchsorted(time, self.time)
        tied = np.searchsorted(self.time, self.time, side="right") - np.searchsorted(self.time, self.time)
        self._after = self._before + tied
        self._gone = (self._events - self._before) / tied
        sums = self._sum_at_risk(np.column_stack([self._risk, self._design * self._risk[:, None]]))
        self.hazard = 1 / sums[:, 0]
        self.mean = sums[:, 1:] / sums[:, :1]
        self.residual = self._design[self._events] - self.mean

    def _sum_at_risk(self, values: FloatArray) -> FloatArray:
        tails = np.zeros((len(values) + 1, values.shape[1]))
        np.cumsum(values[::-1], axis=0, out=tails[-2::-1])
        return tails[self._before] * (1 - self._gone[:, None]) + tails[self._after] * self._gone[:, None]

    def information(self, weight: FloatArray | float = 1.0) -> FloatArray:
        """The sum over events of `weight` times the risk set's covariance of the design."""
        step, size = weight * self.hazard, len(self._risk) + 1
        entering = np.bincount(self._before, step * (1 - self._gone), size)
        entering += np.bincount(self._after, step * self._gone, size)
        exposure = np.cumsum(entering)[:-1] * self._risk
        return (self._design.T * exposure) @ self._design - (self.mean.T * weight) @ self.mean


def moments_by_stratum(design: FloatArray, coefficients: FloatArray, outcome: Outcome) -> list[EventMoments]:
    """The moments of each stratum that has an event, its columns centred."""
    strata = []
    for stratum in np.unique(outcome.strata[outcome.event]):
        rows = outcome.strata == stratum
        centred = design[rows] - design[rows].mean(axis=0)
        strata.append(EventMoments(centred, centred @ coefficients, outcome.take(rows)))
    return strata
