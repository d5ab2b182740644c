"""Simulated patients for the tests and benchmarks of the survival models."""

import numpy as np

from prognet.cohort.model import Outcome


def simulate(seed, patients, columns, events, *, effect=0.6, correlation=0.2):
    """A design whose first three columns have log hazard ratios `effect` x (1, -1, 1), and its outcome."""
    rng = np.random.default_rng(seed)
    design = np.sqrt(1 - correlation) * rng.normal(size=(patients, columns))
    design += np.sqrt(correlation) * rng.normal(size=(patients, 1))
    time = 50 * rng.exponential(size=patients) / np.exp(effect * design[:, :3] @ [1, -1, 1])
    follow_up = rng.exponential(size=patients)
    follow_up *= np.sort(time / follow_up)[events - 1 : events + 1].mean()
    return design, Outcome.of(np.minimum(time, follow_up), time < follow_up)
