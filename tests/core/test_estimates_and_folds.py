import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from prognet.survival.estimate import out_of_fold, q_values, ratio_estimate, share_estimate
from prognet.survival.folds import stratified_folds
from tests.core.slow_cox import random_outcome


@given(st.lists(st.floats(0, 1) | st.just(np.nan)))
def test_q_values_match_scipy_and_keep_nan(values):
    p = np.array(values, dtype=float)
    q, tested = q_values(p), ~np.isnan(p)
    assert np.isnan(q[~tested]).all()
    np.testing.assert_allclose(q[tested], stats.false_discovery_control(p[tested]), atol=1e-300)


def test_q_values_of_a_worked_case():
    np.testing.assert_allclose(q_values(np.array([0.04, np.nan, 0.01, 0.03])), [0.04, np.nan, 0.03, 0.04])


def test_an_interval_that_touches_no_effect_has_a_p_of_five_percent():
    ratio = ratio_estimate(0.7, 0.7 / stats.norm.ppf(0.975))
    assert (ratio.value, ratio.lower, ratio.p_value) == pytest.approx((np.exp(0.7), 1, 0.05))
    share = share_estimate(0.8, 0.16 * np.log(4) / stats.norm.ppf(0.975), null=0.5)
    assert (share.lower, share.upper, share.p_value) == pytest.approx((0.5, 16 / 17, 0.05))


@given(st.integers(0, 1000), st.integers(2, 10), st.integers(1, 3))
def test_folds_balance_patients_events_and_strata(seed, count, strata):
    rng = np.random.default_rng(seed)
    outcome = random_outcome(rng, 57, strata=strata, events=0.3)
    folds = stratified_folds(outcome, count, rng)
    cells = [(outcome.strata == s) & (outcome.event == e) for s in range(strata) for e in (True, False)]
    for members in (slice(None), outcome.event, *cells):
        assert np.ptp(np.bincount(folds[members], minlength=count)) <= 1
    assert (folds != stratified_folds(outcome, count, rng)).any()


def test_an_out_of_fold_ratio_has_twice_the_variance_and_no_p():
    widened, expected = out_of_fold(ratio_estimate(0.7, 0.3)), ratio_estimate(0.7, 0.3 * 2**0.5)
    assert (widened.value, widened.lower, widened.upper) == pytest.approx(
        (expected.value, expected.lower, expected.upper)
    )
    assert widened.p_value is None
