"""Whether the same subnetworks hold up in several studies more often than chance would have it."""

from collections.abc import Sequence

import numpy as np

from prognet.arrays import BoolArray
from prognet.cohort.model import Outcome
from prognet.survival.cox import martingale_residuals

PERMUTATIONS = 999


def chance_hits(high: BoolArray, outcome: Outcome, count: int, rng: np.random.Generator) -> BoolArray:
    """Permutations by subnetworks: the `count` whose `high` groups fare worst when the outcomes are shuffled.

    Subnetworks that share genes succeed together, here as in the real data. Drawing them one by one, as
    Haider 2018 does, would make any overlap look rarer than it is.
    """
    residuals = np.tile(martingale_residuals(np.zeros(len(outcome)), outcome), (PERMUTATIONS, 1))
    centred = high.astype(np.float64)
    for stratum in np.unique(outcome.strata):
        members = outcome.strata == stratum
        residuals[:, members] = rng.permuted(residuals[:, members], axis=1)
        centred[members] -= centred[members].mean(axis=0)
    size = np.linalg.norm(centred, axis=0)
    excess = np.where(size > 0, residuals @ centred / np.where(size > 0, size, 1.0), -np.inf)
    return np.argsort(np.argsort(-excess, axis=1), axis=1) < count


def overlap_test(hits: Sequence[BoolArray], by_chance: Sequence[BoolArray]) -> tuple[int, float, float]:
    """How many subnetworks are hits in every study, how many are expected, and the permutation P."""
    observed, null = int(np.all(hits, axis=0).sum()), np.all(by_chance, axis=0).sum(axis=1)
    return observed, float(null.mean()), float(((null >= observed).sum() + 1) / (len(null) + 1))
