import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sksurv.nonparametric import kaplan_meier_estimator

from prognet.cohort.model import Outcome
from prognet.survival.curves import compare_groups, kaplan_meier
from tests.core.slow_cox import R_VALUES, r_cohort, r_models, random_outcome, slow_likelihood


@pytest.mark.parametrize("arm", [1, 2])
def test_curve_matches_survfit(arm):
    table, outcome = r_cohort("veteran")
    expected = pd.read_csv(R_VALUES / "survfit_veteran.tsv", sep="\t").query("group == @arm").fillna(0)
    curve = kaplan_meier(outcome.take((table.trt == arm).to_numpy()))
    found = [
        curve.time,
        curve.at_risk,
        curve.events,
        curve.censored,
        curve.survival,
        curve.lower,
        curve.upper,
    ]
    np.testing.assert_allclose(np.transpose(found)[1:], expected.drop(columns="group"), atol=1e-8)
    assert curve.median == r_models("veteran")["km_median"]["log"][arm - 1]["median"]


@given(st.integers(0, 1000), st.sampled_from([1, 3, 40]), st.sampled_from([0, 0.6, 1]))
def test_curve_and_band_match_scikit_survival(seed, patients, events):
    outcome = random_outcome(np.random.default_rng(seed), patients, events=events)
    _, survival, band = kaplan_meier_estimator(outcome.event, outcome.time, conf_type="log-log")
    curve = kaplan_meier(outcome)
    found = np.array([curve.survival, curve.lower, curve.upper])[:, 1:]
    np.testing.assert_allclose(found, [survival, *band], atol=1e-12)


def test_curve_is_read_at_any_time():
    curve = kaplan_meier(Outcome.of([0, 2, 2, 5, 8], [1, 1, 0, 0, 0]))
    assert curve.patients == 5
    assert curve.median is None
    assert curve.at_risk_at([0, 1, 2, 2.5, 8, 9]).tolist() == [5, 4, 4, 2, 1, 0]
    assert [curve.survival_at(month).value for month in (0, 1.9, 2, 8)] == pytest.approx([0.8, 0.8, 0.6, 0.6])
    assert np.isnan(curve.survival_at(8.1).value)


def test_a_median_on_a_plateau_is_its_middle():
    assert kaplan_meier(Outcome.of([1, 2, 6, 9], [1, 1, 1, 1])).median == 4


def test_log_rank_matches_survdiff():
    table, outcome = r_cohort("veteran")
    cell_type = (table.smallcell + 2 * table.adeno + 3 * table.large).to_numpy()
    for name, groups in {"celltype": cell_type, "trt": table.trt.to_numpy()}.items():
        found = compare_groups(groups, "abcd", outcome, tested=True).log_rank_p
        assert found == pytest.approx(r_models("veteran")["survdiff"][name]["p"], rel=1e-8)


@given(st.integers(0, 1000))
def test_stratified_log_rank_is_the_cox_score_test_without_ties(seed):
    rng = np.random.default_rng(seed)
    outcome = Outcome.of(rng.random(40), rng.random(40) < 0.7, rng.integers(0, 3, 40))
    groups = rng.permutation(40) % 3
    _, score, information = slow_likelihood(np.eye(3)[groups, 1:], np.zeros(2), outcome)
    expected = stats.chi2.sf(score @ np.linalg.solve(information, score), 2)
    assert compare_groups(groups, "abc", outcome, tested=True).log_rank_p == pytest.approx(expected)


def test_untested_groups_carry_no_p_or_interval_and_empty_groups_are_dropped():
    table, outcome = r_cohort("veteran")
    groups = np.where(table.karno > 60, 1, 3)
    groups[:7] = -1
    comparison = compare_groups(groups, "abcd", outcome, tested=False)
    assert [curve.label for curve in comparison.curves] == ["b", "d"]
    assert sum(curve.patients for curve in comparison.curves) == 130
    reference, ratio = comparison.hazard_ratios
    assert reference is ratio.p_value is comparison.log_rank_p is None
    assert ratio.value > 1
    assert np.isnan([ratio.lower, ratio.upper]).all()


def test_a_group_without_events_has_a_test_but_no_hazard_ratio():
    groups = np.arange(30) % 2
    comparison = compare_groups(groups, "ab", Outcome.of(np.arange(30), groups), tested=True)
    assert comparison.hazard_ratios == (None, None)
    assert comparison.log_rank_p < 0.001


@pytest.mark.parametrize(("patients", "groups", "events"), [(0, 1, 1), (9, 1, 1), (9, 2, 0)])
def test_nothing_to_compare_gives_no_statistics(patients, groups, events):
    outcome = random_outcome(np.random.default_rng(0), patients, events=events)
    comparison = compare_groups(np.arange(patients) % groups, "ab", outcome, tested=True)
    assert comparison.log_rank_p is None
    assert comparison.hazard_ratios == (None,) * min(patients, groups)
