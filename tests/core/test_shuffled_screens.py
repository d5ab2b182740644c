import numpy as np
import pytest

from prognet.errors import CancelledError
from prognet.runtime.parallel import using_threads
from prognet.runtime.progress import Progress
from prognet.survival.screen import Flag, first_equal_columns, screen_features
from prognet.survival.shuffled_screens import Shuffles, screen_shuffles
from tests.core.slow_cox import random_outcome

PATIENTS, DRAWS = 100, 4
KINDS = {
    "normal": lambda values, rng: values,
    "counts": lambda values, rng: np.exp(2 * values),
    "mutations": lambda values, rng: values > rng.uniform(1, 2.5, values.shape[1]),
    "gaps": lambda values, rng: np.where(
        rng.random(values.shape) < rng.random(values.shape[1]) ** 3, np.nan, values
    ),
    "copies": lambda values, rng: values.round()[:, rng.integers(500, size=values.shape[1])],
}


def shuffled_case(kind, *, events=0.3, strata=1, features=2000):
    rng = np.random.default_rng(7)
    values = KINDS[kind](rng.standard_normal((PATIENTS + 9, features)), rng).astype(np.float32, order="C")
    outcome = random_outcome(rng, PATIENTS, events=events, strata=strata)
    rows = np.tile(rng.permutation(PATIENTS + 9)[:PATIENTS], (DRAWS, 1))
    for stratum in range(strata):
        rows[:, outcome.strata == stratum] = rng.permuted(rows[:, outcome.strata == stratum], axis=1)
    parts = [np.ones(PATIENTS, bool), np.arange(PATIENTS) % 5 > 0]
    return values, rows, outcome, rng.normal(size=(PATIENTS, 2)), parts


def screened(values, stand_ins, *shuffles, progress=None):
    return screen_shuffles(
        values,
        stand_ins,
        Shuffles(*shuffles),
        min_detected=0.03,
        exact_below=0.05,
        progress=progress or Progress(),
    )


@pytest.mark.parametrize(("events", "strata"), [(0.12, 1), (0.3, 1), (0.7, 3)])
@pytest.mark.parametrize("kind", KINDS)
def test_shuffles_screened_together_find_what_each_screen_finds(kind, events, strata):
    values, rows, outcome, covariates, parts = shuffled_case(kind, events=events, strata=strata)
    together = screened(values, first_equal_columns(values), rows, outcome, covariates, parts)
    hits = disagreements = 0
    for number, (draw, part) in enumerate((draw, part) for draw in rows for part in parts):
        found = together.tests(number)
        alone = screen_features(values, draw[part], outcome.take(part), covariates[part], min_detected=0.03)
        # A feature that is too rare among all the patients is left out of their parts too.
        significant = (alone.p_value < 0.05) & (part.all() | (found.flag != Flag.RARELY_DETECTED))
        both = significant & (found.p_value < 0.05)
        np.testing.assert_allclose(found.p_value[both], alone.p_value[both], rtol=2e-3)
        np.testing.assert_allclose(found.score_z[both], alone.score_z[both], rtol=1e-5)
        hits += significant.sum()
        disagreements += (significant != (found.p_value < 0.05)).sum()
    assert hits > 40
    assert disagreements <= 0.002 * hits


def test_columns_that_are_not_wanted_count_as_missing():
    values, *shuffles = shuffled_case("normal", features=50)
    stand_ins = np.where(np.arange(50) % 2, np.arange(50), -1)
    some, every = (
        screened(values, stand_ins, *shuffles).tests(3),
        screened(values, np.arange(50), *shuffles).tests(3),
    )
    assert (some.flag[::2] == Flag.MISSING).all()
    assert np.isnan(some.p_value[::2]).all()
    np.testing.assert_allclose(some.p_value[1::2], every.p_value[1::2], rtol=1e-4)
    assert (screened(values, np.full(50, -1), *shuffles).tests(0).flag == Flag.MISSING).all()


def test_threads_change_nothing_and_the_screens_can_be_cancelled():
    values, *shuffles = shuffled_case("normal", features=16_000)
    stand_ins, results, progress = np.arange(16_000), [], Progress()
    for threads in (1, 2):
        with using_threads(threads):
            results.append(vars(screened(values, stand_ins, *shuffles)))
    np.testing.assert_equal(*results)
    progress.cancel()
    with pytest.raises(CancelledError):
        screened(values, stand_ins, *shuffles, progress=progress)
