import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from prognet.cohort.model import Outcome
from prognet.survival.absolute_risk import baseline_hazard
from prognet.survival.cox import fit_cox, martingale_residuals
from tests.core.slow_cox import R_VALUES, r_cohort, r_models, random_outcome, slow_likelihood

COHORTS = pytest.mark.parametrize("name", ["veteran", "gbsg"])


@COHORTS
def test_multivariable_fit_matches_r(name):
    table, outcome = r_cohort(name)
    variables, expected = r_models(name)["variables"], r_models(name)["efron"]
    design = table[variables].to_numpy(float)
    fit = fit_cox(design, outcome)
    assert fit.converged
    np.testing.assert_allclose(fit.coefficients, [expected["coef"][v] for v in variables], rtol=1e-6)
    np.testing.assert_allclose(fit.covariance, expected["vcov"], rtol=1e-6, atol=1e-12)
    assert [fit.null_log_likelihood, fit.log_likelihood] == pytest.approx(
        expected["loglik_null_full"], abs=1e-8
    )
    patients = pd.read_csv(R_VALUES / "per_patient.tsv", sep="\t").query("data == @name")
    residuals = martingale_residuals(design @ fit.coefficients, outcome)
    np.testing.assert_allclose(residuals, patients.martingale, atol=1e-6)


@COHORTS
def test_single_fits_match_r_on_the_hard_cases(name):
    table, outcome = r_cohort(name)
    for row in pd.read_csv(R_VALUES / "cox_per_feature.tsv", sep="\t").query("data == @name").itertuples():
        known = table[row.feature].notna().to_numpy()
        design = table.loc[known, ["age"] * row.age_adjusted + [row.feature]].to_numpy(float)
        fit = fit_cox(design, outcome.take(known))
        if row.feature.startswith("h_sep"):
            assert fit.diverging[-1]
            assert not fit.converged
        elif np.isnan(row.coef):
            assert (fit.estimable[-1], fit.coefficients[-1], fit.converged) == (False, 0, True)
        else:
            found = fit.coefficients[-1], np.sqrt(fit.covariance[-1, -1])
            assert found == pytest.approx((row.coef, row.se), rel=1e-6, abs=0)
        if row.n and row.feature != "h_sep_continuous":
            assert fit.log_likelihood == pytest.approx(row.loglik_full, abs=1e-6)
            assert not fit.diverging[:-1].any()


@given(st.integers(0, 10_000), st.integers(1, 50), st.integers(0, 60), st.integers(1, 3))
def test_ridge_fit_is_the_maximum_of_the_slow_likelihood(seed, patients, columns, strata):
    rng = np.random.default_rng(seed)
    outcome = random_outcome(rng, patients + 1, strata=strata)
    design, ridge = rng.normal(2, 3, (patients + 1, columns)), rng.uniform(0.5, 5, columns)
    fit = fit_cox(design, outcome, ridge=ridge)
    likelihood, gradient, information = slow_likelihood(design, fit.coefficients, outcome)
    assert fit.converged
    assert fit.log_likelihood == pytest.approx(likelihood)
    np.testing.assert_allclose(gradient, ridge * fit.coefficients, atol=1e-5)
    np.testing.assert_allclose(
        martingale_residuals(design @ fit.coefficients + 1e4, outcome) @ design, gradient, atol=1e-8
    )
    np.testing.assert_allclose(fit.covariance, np.linalg.inv(information + np.diag(ridge)), atol=1e-8)


@pytest.mark.parametrize("start", [0.1, -40, 1e6, np.nan])
def test_the_start_does_not_change_the_fit(start):
    table, outcome = r_cohort("veteran")
    design = table[["karno", "adeno", "h_constant"]].to_numpy(float)
    fit = fit_cox(design, outcome, start=np.full(3, float(start)))
    np.testing.assert_allclose(fit.coefficients, fit_cox(design, outcome).coefficients, atol=1e-7)


def test_nothing_is_estimable_without_events():
    fit = fit_cox(np.array([[1.0], [2.0]]), Outcome.of([1, 2], [0, 0]))
    assert (fit.coefficients[0], fit.estimable[0], fit.log_likelihood) == (0, False, 0)


def test_more_columns_than_patients_is_reported_as_divergence():
    rng = np.random.default_rng(0)
    fit = fit_cox(rng.normal(size=(20, 50)), Outcome.of(np.arange(20), np.ones(20)))
    assert fit.estimable.sum() == 19
    assert not fit.converged
    assert np.isfinite(fit.coefficients).all()


def test_a_column_that_varies_only_among_separated_patients_has_no_estimate():
    table, outcome = r_cohort("gbsg")
    group = table.h_sep_no_events.to_numpy(float)
    fit = fit_cox(np.column_stack([table.nodes, group, group * (table.id % 2)]), outcome)
    assert list(fit.diverging) == [False, True, True]


def test_data_of_other_patients_are_refused():
    with pytest.raises(ValueError, match="3 patients"):
        fit_cox(np.ones((3, 1)), Outcome.of([1, 2], [1, 0]))


def test_baseline_hazard_is_breslows():
    rng = np.random.default_rng(0)
    outcome, predictor = random_outcome(rng, 40), rng.normal(size=40)
    times, hazard = baseline_hazard(predictor, outcome)
    jumps = [
        outcome.event[outcome.time == t].sum() / np.exp(predictor[outcome.time >= t]).sum() for t in times
    ]
    assert list(times) == sorted(set(outcome.time[outcome.event]))
    np.testing.assert_allclose(hazard, np.cumsum(jumps))
