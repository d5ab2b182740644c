"""The order in which the Cox and concordance kernels walk through the patients."""

import numpy as np

from prognet.arrays import IntArray
from prognet.cohort.model import Outcome
from prognet.runtime.compiled import kernel

ENTRY, FIRST_EVENT, END, OPENS_STRATUM = range(4)


def risk_sets(outcome: Outcome, patients: int) -> tuple[IntArray, IntArray]:
    """`order`: patients by stratum and then backwards in time, so that a stratum's risk set only grows.

    `steps` has a row for each distinct event time, of positions in `order`. Those from ENTRY up to
    FIRST_EVENT are censored at or after that time, and those from there up to END have the event.
    Patients censored before their stratum's first event are in no step.
    `patients` is the length of the data that go with the outcome: kernels check no bounds themselves.
    """
    if patients != len(outcome):
        raise ValueError(f"Data of {patients} patients cannot go with the outcomes of {len(outcome)}.")
    order = np.lexsort((outcome.event, -outcome.time, outcome.strata))
    steps = np.empty((len(order), 4), dtype=np.int64)
    count = _find_steps(outcome.time[order], outcome.event[order], outcome.strata[order], steps)
    return order, steps[:count]


@kernel
def _find_steps(time: np.ndarray, event: np.ndarray, strata: np.ndarray, steps: np.ndarray) -> int:
    count, entry, opens = 0, 0, True
    for i in range(len(time)):
        if i > 0 and strata[i] != strata[i - 1]:
            entry, opens = i, True
        if not event[i]:
            continue
        if opens or time[i] != time[entry - 1]:
            steps[count, ENTRY] = entry
            steps[count, FIRST_EVENT] = i
            steps[count, OPENS_STRATUM] = opens
            count += 1
        entry, opens = i + 1, False
        steps[count - 1, END] = entry
    return count
