"""Zhang's Monte Carlo cross-validation: an elastic-net Cox model on many random 80/20 splits."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from prognet.arrays import FloatArray, IntArray
from prognet.cohort.model import Outcome
from prognet.runtime.parallel import random_stream
from prognet.runtime.progress import Progress
from prognet.survival.concordance import harrell_c
from prognet.survival.elastic_net import cross_validated_elastic_net
from prognet.survival.folds import stratified_folds

# One part of this many is for testing, and the penalty is chosen on as many folds of the rest.
PARTS = 5
_ALPHA = 0.5
SPLIT_MODEL = f"an elastic-net Cox model (alpha {_ALPHA}, penalty by {PARTS}-fold cross-validation)"


@dataclass(frozen=True, eq=False)
class Split:
    training: IntArray
    test: IntArray
    training_outcome: Outcome
    test_outcome: Outcome
    inner_folds: IntArray

    def fit(self, design: FloatArray, progress: Progress) -> tuple[float, FloatArray]:
        """The test part's C-index, which is 0.5 for an empty model, and the training part's coefficients."""
        if not design.shape[1]:
            return 0.5, np.empty(0)
        coefficients = cross_validated_elastic_net(
            design[self.training], self.training_outcome, self.inner_folds, alpha=_ALPHA, progress=progress
        ).coefficients
        return harrell_c(design[self.test] @ coefficients, self.test_outcome), coefficients


def draw_splits(outcome: Outcome, count: int, seed: int) -> list[Split]:
    """Splits that share out the events evenly, so that no test part is without any."""
    splits = []
    for number in range(count):
        rng = random_stream(seed, "splits", number)
        tested = stratified_folds(outcome, PARTS, rng) == 0
        training, test = np.flatnonzero(~tested), np.flatnonzero(tested)
        folds = stratified_folds(outcome.take(training), PARTS, rng)
        splits.append(Split(training, test, outcome.take(training), outcome.take(test), folds))
    return splits


def median_beside(level: float, design: FloatArray, splits: Sequence[Split], progress: Progress) -> float:
    """A value on the same side of `level` as the median C-index over the splits.

    Once most of the splits lie on one side the others cannot change that, which spares nearly half the fits.
    """
    c_indices, below = [], 0
    for split in splits:
        c_indices.append(split.fit(design, progress)[0])
        below += c_indices[-1] < level
        if 2 * max(below, len(c_indices) - below) > len(splits):
            break
    return float(np.median(c_indices))
