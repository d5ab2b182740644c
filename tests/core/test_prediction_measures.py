from dataclasses import astuple

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sksurv import metrics
from sksurv.util import Surv

from prognet.cohort.model import Outcome
from prognet.survival.absolute_risk import calibration, risk_by_score
from prognet.survival.curves import kaplan_meier
from prognet.survival.prediction import (
    brier_score,
    horizon_weights,
    predictive_values,
    roc_curve,
    time_auc,
    uno_c,
)
from prognet.survival.reclassification import compare_scores
from tests.core.model_data import simulate
from tests.core.slow_cox import r_cohort, random_outcome

HORIZON = 30.0


def patients(seed, count=300):
    """The true log relative hazard, the true risk by the horizon, and the outcome."""
    design, outcome = simulate(seed, count, 3, count // 2)
    score = 0.6 * design @ [1, -1, 1]
    return score, -np.expm1(-HORIZON / 50 * np.exp(score)), outcome


@pytest.mark.parametrize("seed", range(3))
def test_measures_match_scikit_survival(seed):
    score, risk, everyone = patients(seed)
    score, risk, test = score[:100].round(1), risk[:100], everyone.take(np.arange(100))
    training, testing = (Surv.from_arrays(outcome.event, outcome.time) for outcome in (everyone, test))
    expected = metrics.concordance_index_ipcw(training, testing, score, tau=HORIZON)[0]
    assert uno_c(score, test, everyone, HORIZON) == pytest.approx(expected)
    expected = metrics.brier_score(training, testing, 1 - risk, HORIZON)[1][0]
    assert brier_score(risk, test, everyone, HORIZON) == pytest.approx(expected)
    expected = metrics.cumulative_dynamic_auc(testing, testing, score, HORIZON)[1]
    assert time_auc(score, test, HORIZON).value == pytest.approx(expected)
    roc = roc_curve(score, test, HORIZON)
    assert np.trapezoid(roc.sensitivity, roc.false_positive_rate) == pytest.approx(expected)


@given(st.integers(0, 1000), st.integers(0, 12))
def test_weights_reproduce_kaplan_meier_despite_ties(seed, horizon):
    outcome = random_outcome(np.random.default_rng(seed), 40)
    weights, survival = horizon_weights(outcome, horizon), kaplan_meier(outcome).survival_at(horizon).value
    assert (weights.control.mean(), weights.case.mean()) == pytest.approx((survival, 1 - survival))


@given(st.integers(0, 1000), st.sampled_from([2, 8, 40]), st.sampled_from([0, 0.6, 1]), st.integers(0, 8))
def test_brier_score_has_the_same_weights_despite_ties_and_short_training(seed, trained, events, horizon):
    rng = np.random.default_rng(seed)
    training, test = random_outcome(rng, trained, events=events), random_outcome(rng, 20, events=events)
    test, risk = Outcome.of(test.time + 1, test.event), np.append(np.nan, rng.random(19))
    weights = horizon_weights(test, horizon, training)
    expected = np.nanmean(weights.case * (1 - risk) ** 2 + weights.control * risk**2)
    assert weights.control.any()
    assert brier_score(risk, test, training, horizon) == pytest.approx(expected, rel=1e-12)


@given(st.integers(0, 1000), st.floats(0, 1))
def test_brier_score_of_one_risk_for_all_follows_from_the_curve(seed, risk):
    outcome = random_outcome(np.random.default_rng(seed), 40)
    horizon = float(np.median(outcome.time))
    free = kaplan_meier(outcome).survival_at(horizon).value
    expected = free * risk**2 + (1 - free) * (1 - risk) ** 2 if free else np.nan
    assert brier_score(np.full(40, risk), outcome, outcome, horizon) == pytest.approx(expected, nan_ok=True)


def test_follow_up_cut_at_the_horizon_changes_nothing():
    score, _, outcome = patients(0)
    cut = Outcome.of(np.minimum(outcome.time, HORIZON), outcome.event & (outcome.time <= HORIZON))
    assert astuple(time_auc(score, cut, HORIZON)) == pytest.approx(astuple(time_auc(score, outcome, HORIZON)))


def test_uno_c_compares_only_within_strata():
    outcome = Outcome.of([1, 2, 3, 4], [1, 1, 1, 1], [0, 0, 1, 1])
    assert uno_c(np.array([2.0, 1, 4, 3]), outcome, outcome, 4) == 1


def test_predictive_values_count_patients_when_nobody_is_censored():
    high = np.repeat([True, True, False, False], [6, 4, 2, 8])
    outcome = Outcome.of(np.repeat([1, 9, 1, 9], [6, 4, 2, 8]), np.ones(20))
    found = [estimate[0] for estimate in astuple(predictive_values(high, outcome, 5))]
    assert found == pytest.approx([6 / 8, 8 / 12, 6 / 10, 8 / 10])


def test_predictive_values_are_the_groups_kaplan_meier_estimates():
    score, _, outcome = patients(1)
    values = predictive_values(score > 0, outcome, HORIZON)
    high, low = (kaplan_meier(outcome.take(group)).survival_at(HORIZON) for group in (score > 0, score <= 0))
    assert (values.ppv.value, values.npv.value) == pytest.approx((1 - high.value, low.value))
    nobody_high = predictive_values(np.zeros(300, bool), outcome, HORIZON)
    assert nobody_high.sensitivity.value == 0
    assert np.isnan(nobody_high.ppv.value)


def test_intervals_cover_the_truth():
    def estimates(seed, count):
        score, _, outcome = patients(seed, count)
        noisy = score + np.random.default_rng([seed, 1]).normal(size=count)
        comparison = compare_scores(score, noisy, score > 0, noisy > 0, outcome, HORIZON)
        values = astuple(predictive_values(score > 0, outcome, HORIZON))
        return np.array([estimate[:3] for estimate in (*astuple(comparison)[1:], *values)])

    truth = estimates(1000, 100_000)[:, 0]
    assert (truth[:6] > 0).all()
    _, lower, upper = np.transpose([estimates(seed, 300) for seed in range(300)], (2, 0, 1))
    coverage = np.mean((lower < truth) & (truth < upper), axis=0)
    assert (coverage > 0.91).all()
    assert (coverage < 0.99).all()


def test_patients_without_the_existing_score_count_for_neither():
    score, _, outcome = patients(2)
    existing = np.where(np.arange(300) < 200, score, np.nan)
    comparison = compare_scores(score, existing, score > 0, existing > 0, outcome, HORIZON)
    assert comparison.patients == 200
    assert comparison.auc_difference.value == comparison.nri.value == 0
    assert comparison.new_auc == time_auc(existing, outcome, HORIZON)


def test_true_risks_are_calibrated_and_halved_ones_are_not():
    _, risk, outcome = patients(3, 5000)
    table = calibration(risk, outcome, HORIZON)
    assert table.patients.tolist() == [1000] * 5
    np.testing.assert_allclose(table.observed, table.predicted, atol=0.04)
    halved = calibration(risk / 2, outcome, HORIZON)
    assert (halved.predicted < halved.lower).all()
    assert len(calibration(np.full(5000, 0.3), outcome, HORIZON)) == 1


def test_risk_by_score_matches_survfit_of_a_cox_model():
    data, outcome = r_cohort("veteran")
    table = risk_by_score(data.karno.to_numpy(float), outcome, 90)
    # survfit(coxph(Surv(time, status) ~ karno), newdata, conf.type = "log-log") at day 90.
    expected = [
        [10, 0.9840540, 0.9156038, 0.9990200],
        [54.5, 0.6074865, 0.5187231, 0.6975656],
        [99, 0.1904873, 0.1206045, 0.2935285],
    ]
    np.testing.assert_allclose(table.iloc[[0, 50, 100]], expected, atol=1e-6)


@pytest.mark.parametrize(("events", "horizon"), [(False, 5.0), (True, 500.0)])
def test_measures_are_blank_where_follow_up_does_not_allow_them(events, horizon):
    outcome = Outcome.of(np.arange(1, 21), events & (np.arange(20) % 2 == 0))
    score = np.random.default_rng(0).random(20)
    assert np.isnan(time_auc(score, outcome, horizon).value)
    assert np.isnan(predictive_values(score > 0.5, outcome, horizon).sensitivity.value)
    assert np.isnan(compare_scores(score, -score, score > 0.5, score < 0.5, outcome, horizon).nri.value)
    assert roc_curve(score, outcome, horizon).empty
    assert risk_by_score(score, outcome, horizon).empty
    assert np.isnan((brier_score if events else uno_c)(score, outcome, outcome, horizon))
