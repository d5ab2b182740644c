"""Many screens of one layer whose patients' omics were shuffled, for the features that come out significant.

Matrix products give a rough score test of every feature in every shuffle, and only those near significance
go on to the screen's own kernels. The rough test ignores the covariates' share of a feature's variance,
which shuffling leaves to chance; so it does not serve for real data.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle

import numpy as np

from prognet.arrays import BoolArray, FloatArray, IntArray
from prognet.cohort.model import Outcome
from prognet.runtime.progress import Progress
from prognet.survival._kernels import screen as kernels
from prognet.survival._kernels.batch import Batch, for_each_chunk
from prognet.survival._kernels.screen import Flag, Results
from prognet.survival.screen import (
    GOOD_ENOUGH,
    FeatureTests,
    Screen,
    least_z,
    null_model,
    p_values,
    screen_columns,
    screen_features,
)

# With a larger share of its values missing, the rough test says little about a feature.
_MOST_GAPS = 0.2
_WHATEVER_THE_OUTCOME = (Flag.MISSING, Flag.CONSTANT, Flag.RARELY_DETECTED)


class Shuffles:
    """In draw d, patient i has the values of row `rows[d, i]`, which stays within their stratum.

    Each draw is screened on each of the `parts` of the patients, and the screens are numbered in that order.
    """

    def __init__(
        self, rows: IntArray, outcome: Outcome, covariates: FloatArray, parts: Sequence[BoolArray]
    ) -> None:
        self.rows, self.outcome, self.covariates = rows[0], outcome, covariates
        # From here on, rows are numbered as the first draw has them.
        order = np.argsort(self.rows)
        draws = order[np.searchsorted(self.rows, rows, sorter=order)]
        self.models = [
            null_model(np.flatnonzero(part), outcome.take(part), covariates[part]) for part in parts
        ]
        self.nulls = [model._replace(rows=draw[model.rows]) for draw in draws for model in self.models]
        self.expected, self.residuals = np.zeros((2, len(self.nulls), len(outcome)), dtype=np.float32)
        for number, (null, model) in enumerate(zip(self.nulls, cycle(self.models))):
            self.expected[number, null.rows] = model.expected
            self.residuals[number, null.rows] = outcome.event[model.rows] - model.expected


@dataclass(frozen=True, eq=False)
class ShuffledScreens:
    """Shuffles by the features that were screened. `places` says where each of the layer's is among them."""

    chi_square: FloatArray
    score_z: FloatArray
    flag: IntArray
    places: IntArray

    def tests(self, shuffle: int) -> FeatureTests:
        flag = self.flag[shuffle]
        chi_square = np.where(flag == Flag.OK.value, self.chi_square[shuffle], np.float64(np.nan))
        z = np.where(flag == Flag.OK.value, self.score_z[shuffle], np.float64(0))
        return FeatureTests(p_values(chi_square)[self.places], z[self.places], flag[self.places])


def screen_shuffles(
    values: FloatArray,
    stand_ins: IntArray,
    shuffles: Shuffles,
    *,
    min_detected: float,
    exact_below: float,
    progress: Progress,
) -> ShuffledScreens:
    """As `screen_features` for each shuffle, but a test whose P is clearly above `exact_below` is rough.

    A column whose stand-in is -1 is not wanted, and counts as missing.
    """
    wanted = np.unique(stand_ins[stand_ins >= 0])
    shape = len(shuffles.nulls), len(wanted) + 1
    found = ShuffledScreens(
        chi_square=np.zeros(shape, np.float32),
        score_z=np.zeros(shape, np.float32),
        flag=np.full(shape, Flag.MISSING, np.int8),
        places=np.where(stand_ins >= 0, np.searchsorted(wanted, stand_ins), len(wanted)),
    )
    rows, outcome, limit = shuffles.rows, shuffles.outcome, least_z(exact_below)

    def screen_chunk(numbers: IntArray) -> None:
        own, chunk = values.take(wanted[numbers], axis=1)[rows], slice(numbers[0], numbers[-1] + 1)
        whole = screen_features(
            own, np.arange(len(rows)), outcome, shuffles.covariates, min_detected=min_detected, exact_below=0
        )
        untestable = np.isin(whole.flag, _WHATEVER_THE_OUTCOME)
        z, unsure = _rough_tests(own, whole, shuffles, limit)
        found.score_z[:, chunk], found.chi_square[:, chunk] = z, z * z
        found.flag[:, chunk] = whole.flag * untestable
        results = [Results.blank(model, len(numbers)) for model in shuffles.models]
        batches = [Batch.sharing(model.covariates, own=1, tolerance=GOOD_ENOUGH) for model in shuffles.models]
        for number, (null, batch, result) in enumerate(zip(shuffles.nulls, cycle(batches), cycle(results))):
            progress.check()
            columns = np.flatnonzero(unsure[number] & ~untestable)
            screen_columns(own, columns, null, batch, result, min_detected, limit)
            table, at = result.table.take(columns, axis=1), numbers[columns]
            found.chi_square[number][at] = table[kernels.CHI_SQUARE]
            found.score_z[number][at] = table[kernels.SCORE_Z]
            found.flag[number][at] = table[kernels.FLAG]

    # The rough tests of a feature take as much room as several values for each shuffle.
    for_each_chunk(screen_chunk, len(wanted), len(rows) + 4 * len(shuffles.nulls), progress)
    return found


def _rough_tests(
    values: FloatArray, whole: Screen, shuffles: Shuffles, limit: float
) -> tuple[FloatArray, BoolArray]:
    """Shuffles by features: the rough z, and whether the exact |z| may reach the `limit`.

    Skew is allowed for as in `score_blocks`. The margins for outliers and missing values are empirical, and
    grow with the `crowding`: the model's columns over the number of patients who bear on it.
    """
    expected, strata = shuffles.expected, shuffles.outcome.strata
    events, measured = expected.sum(axis=1, keepdims=True), (whole.patients / len(values)).astype(np.float32)
    columns = 1 + len(whole.mean) + shuffles.covariates.shape[1]
    with np.errstate(all="ignore"):
        # A stratum without any value only counts for nothing, whereas gaps within one change its risk sets.
        gaps = (1 - whole.patients / (np.bincount(strata) @ np.isfinite(whole.mean))).astype(np.float32)
        x = values - whole.mean.astype(np.float32)[strata]
        x /= whole.sd.astype(np.float32)[strata]
        x[~np.isfinite(x)] = 0
        score, power = shuffles.residuals @ x, x * x
        variance = expected @ power
        power *= x
        kurtosis = np.einsum("ij,ij->j", power, x) / whole.patients.astype(np.float32)
        z = score / np.sqrt(variance)
        bend = np.minimum(1 + 0.5 * score * (expected @ power) / variance**2, 1)
        crowding = columns * (expected**2).sum(axis=1, keepdims=True) / events**2 / measured
        margin = kernels.MARGIN / np.sqrt(events * measured) + 2 * np.sqrt(crowding * gaps)
        ceiling = np.abs(z) / np.sqrt(bend) * (1 + 0.7 * crowding * kurtosis) + margin
    sure = (ceiling < limit) & (bend > kernels.LEAST_BEND) & (events * measured >= kernels.FEWEST_EVENTS)
    return z, ~sure | (gaps > _MOST_GAPS)
