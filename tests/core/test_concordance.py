import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from prognet.cohort.model import Outcome
from prognet.survival.concordance import concordance_influence, harrell_c, harrell_c_columns
from tests.core.slow_cox import r_cohort, r_models, random_outcome


@pytest.mark.parametrize("name", ["veteran", "gbsg"])
def test_concordance_and_its_error_match_r(name):
    table, outcome = r_cohort(name)
    models = r_models(name)
    table["model"] = sum(table[variable] * value for variable, value in models["efron"]["coef"].items())
    for column, expected in models["concordance"].items():
        c, influence = concordance_influence(table[column].to_numpy(), outcome)
        assert (c, np.linalg.norm(influence)) == pytest.approx((expected["C"], expected["se"]), abs=1e-9)
        assert harrell_c(table[column].to_numpy(), outcome) == pytest.approx(expected["C"], abs=1e-9)


def slow_concordance(score, outcome):
    time, event = outcome.time, outcome.event
    outlived = (time[:, None] < time) | ((time[:, None] == time) & ~event)
    pairs = event[:, None] & outlived & (outcome.strata[:, None] == outcome.strata)
    pairs &= ~np.isnan(score[:, None] + score)
    if not pairs.any():
        return 0.5, np.zeros(len(score))
    credit = (score[:, None] > score) + 0.5 * (score[:, None] == score)
    c = credit[pairs].mean()
    excess = pairs * (credit - c) / pairs.sum()
    return c, excess.sum(axis=0) + excess.sum(axis=1)


@given(st.integers(0, 10_000), st.integers(0, 60), st.integers(1, 3))
def test_concordance_equals_a_count_of_all_pairs(seed, patients, strata):
    rng = np.random.default_rng(seed)
    outcome = random_outcome(rng, patients, strata=strata)
    scores = rng.choice([np.nan, *range(8)], (patients, 3))
    expected = [slow_concordance(score, outcome) for score in scores.T]
    np.testing.assert_allclose(harrell_c_columns(scores, outcome), [c for c, _ in expected])
    c, influence = concordance_influence(scores[:, 0], outcome)
    assert c == pytest.approx(expected[0][0])
    np.testing.assert_allclose(influence, expected[0][1], atol=1e-12)


def test_a_higher_score_means_an_earlier_event():
    outcome = Outcome.of([0, 2, 3], [1, 1, 0])
    assert harrell_c(np.array([3.0, 2.0, 1.0]), outcome) == 1
    assert harrell_c(np.zeros(3), outcome) == 0.5
    assert harrell_c(np.array([3.0, 2.0]), Outcome.of([1, 2], [0, 0])) == 0.5
