import json
from dataclasses import asdict, replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sksurv.compare import compare_survival
from sksurv.ensemble import RandomSurvivalForest
from sksurv.nonparametric import nelson_aalen_estimator
from sksurv.util import Surv

from prognet.cohort.model import Outcome
from prognet.errors import CancelledError, InputError
from prognet.runtime.parallel import using_threads
from prognet.runtime.progress import Progress
from prognet.survival._kernels.forest import CUTS, Splits, log_rank_tests
from prognet.survival.concordance import harrell_c
from prognet.survival.forest import Forest, _in_bag, _training_data, grow_forest
from tests.core.model_data import simulate
from tests.core.slow_cox import random_outcome


def test_forest_agrees_with_scikit_survival():
    design, outcome = simulate(0, 700, 9, 350)
    training, test = np.arange(700) < 300, np.arange(700) >= 300
    ours = grow_forest(design[training], outcome.take(training), trees=300, seed=0).mortality(design[test])
    peer = RandomSurvivalForest(150, min_samples_leaf=15, low_memory=True, random_state=0)
    theirs = peer.fit(design[training], Surv.from_arrays(outcome.event, outcome.time)[training]).predict(
        design[test]
    )
    assert np.corrcoef(ours, theirs)[0, 1] > 0.97
    assert ours.mean() == pytest.approx(theirs.mean(), rel=0.05)
    assert harrell_c(ours, outcome.take(test)) > harrell_c(theirs, outcome.take(test)) - 0.01


@given(st.integers(0, 1000))
def test_splits_are_judged_by_the_log_rank_statistic(seed):
    rng = np.random.default_rng(seed)
    design, outcome = rng.normal(size=(40, 2)), random_outcome(rng, 40)
    splits = Splits(np.array([1, 0]), rng.uniform(-0.5, 0.5, CUTS), *np.zeros((3, CUTS)))
    log_rank_tests(_training_data(design, outcome)[1], np.arange(40), splits)
    expected, _ = compare_survival(
        Surv.from_arrays(outcome.event, outcome.time), design[:, 1] <= splits.cut[3]
    )
    assert splits.excess[3] ** 2 / splits.variance[3] == pytest.approx(expected)


def test_a_leaf_holds_the_summed_nelson_aalen_hazard_of_enough_patients():
    design, outcome = simulate(1, 200, 4, 120)
    outcome = Outcome.of(outcome.time.round(), outcome.event)
    mortality = grow_forest(design, outcome, trees=1, seed=5).mortality(design)
    event_times = np.unique(outcome.time[outcome.event])
    assert len(np.unique(mortality)) > 3
    for value in np.unique(mortality):
        leaf = outcome.take((mortality == value) & _in_bag(200, range(1), 5)[0])
        times, hazard = nelson_aalen_estimator(leaf.event, leaf.time)
        assert len(leaf) >= 15
        assert value == pytest.approx(
            np.append(0, hazard)[np.searchsorted(times, event_times, "right")].sum()
        )


def test_out_of_bag_mortality_tells_signal_from_noise():
    for effect, lowest, highest in [(0, 0.4, 0.57), (0.8, 0.68, 0.85)]:
        design, outcome = simulate(2, 300, 9, 150, effect=effect)
        forest = grow_forest(design, outcome, trees=230, seed=3)
        assert harrell_c(forest.mortality(design), outcome) > 0.68
        assert lowest < harrell_c(forest.out_of_bag_mortality(design, seed=3), outcome) < highest


def test_a_column_that_only_tells_the_strata_apart_is_not_learned():
    design, outcome = simulate(3, 400, 3, 300, effect=0)
    strata = (design[:, 0] > 0).astype(int)

    def ratio(labels):
        pooled = Outcome.of(outcome.time * 20.0**strata, outcome.event, labels)
        mortality = grow_forest(design, pooled, trees=100, seed=0).mortality(design)
        return mortality[strata == 0].mean() / mortality[strata == 1].mean()

    assert ratio(0) > 2
    assert ratio(strata) == pytest.approx(1, abs=0.1)


def test_a_small_cohort_still_gets_splits():
    design, outcome = simulate(4, 40, 4, 20, effect=1.5)
    assert harrell_c(grow_forest(design, outcome, trees=100, seed=0).mortality(design), outcome) > 0.7


def test_forest_survives_json_ignores_threads_and_holds_no_patients_value():
    design, outcome = simulate(5, 120, 4, 60)
    with using_threads(1):
        stored = json.dumps(
            asdict(grow_forest(design, outcome, trees=120, seed=1)), default=np.ndarray.tolist
        )
    with using_threads(3):
        forest = grow_forest(design, outcome, trees=120, seed=1)
    restored = Forest(**{name: np.array(values) for name, values in json.loads(stored).items()})
    np.testing.assert_array_equal(restored.mortality(design), forest.mortality(design))
    assert not np.isin(forest.value, design).any()
    design[0, 2] = np.nan
    assert np.isnan(forest.mortality(design)[:2]).tolist() == [True, False]


@pytest.mark.parametrize(
    "damage",
    [
        lambda forest: {"left": forest.left * 0},
        lambda forest: {"left": forest.left + 10_000},
        lambda forest: {"roots": forest.roots - 1},
        lambda forest: {"value": forest.value[:-1]},
        lambda forest: {"column": np.where(forest.column < 0, -1, 4)},
    ],
)
def test_a_damaged_forest_is_refused(damage):
    design, outcome = simulate(6, 120, 4, 60)
    forest = grow_forest(design, outcome, trees=3, seed=1)
    with pytest.raises(InputError, match="forest"):
        replace(forest, **damage(forest)).mortality(design)


def test_forest_can_be_cancelled():
    progress = Progress()
    progress.cancel()
    with pytest.raises(CancelledError):
        grow_forest(*simulate(0, 50, 5, 20), seed=0, progress=progress)
