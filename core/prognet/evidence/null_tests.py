"""P values from null data sets: many cheap draws in blocks, or a few dear ones in turn."""

from collections.abc import Callable, Sequence

import numpy as np

from prognet.arrays import FloatArray, IntArray
from prognet.discovery.heat import SIGNIFICANCE
from prognet.evidence.answers import NullTest
from prognet.runtime.parallel import parallel_map, random_stream
from prognet.runtime.progress import Progress

# Gives this many null data sets, or their statistics, as rows.
Draw = Callable[[np.random.Generator, int], FloatArray]

FEWEST_DRAWS = round(1 / SIGNIFICANCE) - 1
MOST_DRAWS = 99_999
_KEPT_DRAWS = 999
_BLOCK = 500
# A P is too near to call within this many of its standard errors.
_ERRORS = 3.0
# Rounding in float32 must not make one of two equal statistics the larger.
_FLOAT32_TIE, _TIE = 1e-4, 1e-12


def passed(test: NullTest | None) -> bool:
    return test is not None and test.p_value <= SIGNIFICANCE


def drawn_test(
    observed: FloatArray,
    on_null_data: Draw,
    parts: Sequence[str],
    *,
    draws: int,
    seed: int,
    purpose: str,
    progress: Progress,
) -> NullTest:
    """The best of the `parts`, whose statistics are `observed`, calibrated on the same draws (Tippett).

    The `draws` are doubled, up to `MOST_DRAWS`, while P is too near to call.
    """

    def block(span: range) -> FloatArray:
        statistics = on_null_data(random_stream(seed, purpose, span.start), len(span))
        progress.advance(len(span) if span.start < draws else 0)
        return statistics

    statistics, planned = observed[None], draws
    while True:
        numbers = range(len(statistics) - 1, planned)
        spans = [numbers[at : at + _BLOCK] for at in range(0, len(numbers), _BLOCK)]
        statistics = np.vstack([statistics, *parallel_map(block, spans)])
        ranks = np.column_stack([_as_large(part) for part in statistics.T])
        best = ranks.min(axis=1)
        p_value = float(np.mean(best <= best[0]))
        # The best part's own P rests on fewer draws beyond it, and the whole inherits that error.
        error = np.sqrt(len(parts) * SIGNIFICANCE * (1 - SIGNIFICANCE) / planned)
        near = bool(abs(p_value - SIGNIFICANCE) < _ERRORS * error)
        if not near or planned >= MOST_DRAWS:
            break
        planned = min(2 * planned + 1, MOST_DRAWS)
    real, *null = statistics[: _KEPT_DRAWS + 1, ranks[0].argmin()].tolist()
    own = dict(zip(parts, (ranks[0] / len(ranks)).tolist(), strict=True))
    return NullTest(real, np.array(null), p_value, planned, near, own)


def _as_large(values: FloatArray) -> IntArray:
    """For each value, how many are at least as large, itself included."""
    margin = _FLOAT32_TIE * np.maximum(np.abs(values), 1)
    return len(values) - np.searchsorted(np.sort(values), values - margin)


def shuffles(values: FloatArray, strata: IntArray) -> Draw:
    """The values dealt out at random within each stratum."""
    groups = [np.flatnonzero(strata == stratum) for stratum in np.unique(strata)]

    def draw(rng: np.random.Generator, count: int) -> FloatArray:
        dealt = np.empty((count, len(values)), dtype=values.dtype)
        for members in groups:
            dealt[:, members] = rng.permuted(np.tile(values[members], (count, 1)), axis=1)
        return dealt

    return draw


def sequential_test(
    observed: float, on_null_data: Callable[[int], float], draws: int, progress: Progress
) -> NullTest:
    """Besag and Clifford's (1991) P, which stops at the draw that puts P <= 0.05 out of reach.

    Only the order of the draws decides where it stops, so the number of threads does not matter.
    """
    enough = max(int(SIGNIFICANCE * (draws + 1) + _TIE), 1)
    as_large: list[int] = []

    def attempt(draw: int) -> float:
        if sum(earlier < draw for earlier in tuple(as_large)) >= enough:
            return np.nan
        statistic = on_null_data(draw)
        if statistic >= observed - _TIE:
            as_large.append(draw)
        return statistic

    null = np.array(parallel_map(attempt, range(draws), progress))
    if len(as_large) < enough:
        return NullTest(observed, null, (len(as_large) + 1) / (draws + 1), draws)
    used = sorted(as_large)[enough - 1] + 1
    return NullTest(observed, null[:used], max(enough / used, (enough + 1) / (draws + 1)), used)
