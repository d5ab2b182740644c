from dataclasses import astuple

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lifelines import CoxPHFitter

from prognet.cohort.model import Outcome
from prognet.survival.cox import hazard_ratios, moments_by_stratum
from prognet.survival.cox_table import cox_table, proportional_hazards_p
from prognet.survival.estimate import UNKNOWN
from tests.core.slow_cox import r_cohort, r_models, random_outcome, slow_likelihood


@pytest.mark.parametrize("name", ["veteran", "gbsg"])
def test_table_matches_coxph_and_cox_zph(name):
    data, outcome = r_cohort(name)
    models = r_models(name)
    terms, efron = models["variables"], models["efron"]
    table = cox_table(data[terms].to_numpy(), terms, outcome, variables=terms)
    assert table.term.tolist() == terms
    np.testing.assert_allclose(np.log(table.multivariable_hazard_ratio), [*efron["coef"].values()], atol=1e-6)
    for ours, theirs in {"lower": "hr_lo95", "upper": "hr_hi95", "p": "wald_p"}.items():
        np.testing.assert_allclose(table[f"multivariable_{ours}"], [*efron[theirs].values()], rtol=1e-5)
    expected = [row["p"] for row in models["cox_zph"]["km"][:-1]]
    np.testing.assert_allclose(table.proportional_hazards_p, expected, rtol=1e-5)


@pytest.mark.parametrize("seed", range(3))
def test_table_matches_lifelines_with_strata_and_ties(seed):
    rng = np.random.default_rng(seed)
    outcome, data = (
        random_outcome(rng, 90, strata=3),
        pd.DataFrame(rng.normal(size=(90, 3)), columns=[*"abc"]),
    )
    table = cox_table(data.to_numpy(), "abc", outcome, variables="abc")
    data = data.assign(time=outcome.time, event=outcome.event, stratum=outcome.strata)
    # By default lifelines stops short of the maximum.
    model = CoxPHFitter(strata="stratum").fit(
        data, "time", "event", fit_options={"precision": 1e-14, "r_precision": 0}
    )
    expected = model.summary[["exp(coef)", "exp(coef) lower 95%", "exp(coef) upper 95%", "p"]]
    found = table[[f"multivariable_{part}" for part in ("hazard_ratio", "lower", "upper", "p")]]
    np.testing.assert_allclose(found, expected, rtol=1e-6)


@given(st.integers(0, 1000), st.sampled_from([4, 12, 60]), st.sampled_from([1e-6, 1, 1e6]))
def test_table_agrees_with_the_kernel_with_strata_ties_and_any_units(seed, patients, unit):
    rng = np.random.default_rng(seed)
    outcome, design = random_outcome(rng, patients, strata=3), rng.normal(size=(patients, 3))
    design[:, 0] *= unit
    design[0, 1] = np.nan
    table = cox_table(design, ["time", "event", "a: `b`"], outcome, variables=["all"] * 3)
    expected = [astuple(ratio or UNKNOWN) for ratio in hazard_ratios(design, outcome)]
    found = table[[f"multivariable_{part}" for part in ("hazard_ratio", "lower", "upper", "p")]]
    np.testing.assert_allclose(found[1:], np.array(expected, dtype=float)[1:], rtol=1e-6)
    np.testing.assert_allclose(found.multivariable_p, np.array(expected, dtype=float)[:, 3], rtol=1e-6)


def test_levels_of_one_variable_share_their_univariable_model():
    data, outcome = r_cohort("veteran")
    design = data[["adeno", "h_missing", "large"]].to_numpy()
    table = cox_table(
        design, ["adeno", "type: karno", "type: large"], outcome, variables=["type", "karno", "type"]
    )
    adeno, large = hazard_ratios(design[:, [0, 2]], outcome)
    (karno,) = hazard_ratios(design[:, [1]], outcome)
    assert table.univariable_hazard_ratio.tolist() == pytest.approx(
        [adeno.value, karno.value, large.value], rel=1e-9
    )
    complete = data.h_missing.count()
    assert table.univariable_patients.tolist() == [137, complete, 137]
    assert table.multivariable_patients.tolist() == [complete] * 3


@pytest.mark.parametrize("column", ["h_constant", "h_age_copy", "h_sep_no_events", "h_sep_early"])
def test_a_hard_column_is_blank_and_spares_the_others(column):
    data, outcome = r_cohort("gbsg")
    table = cox_table(data[["age", column]].to_numpy(), ["age", column], outcome, variables="ab")
    numbers = table[["multivariable_hazard_ratio", "multivariable_p", "proportional_hazards_p"]]
    assert numbers.notna().to_numpy().tolist() == [[True] * 3, [False] * 3]


def test_tables_without_terms_or_complete_rows_are_empty():
    data, outcome = r_cohort("veteran")
    blank = cox_table(data[["age", "h_all_missing"]].to_numpy(), ["age", "unknown"], outcome, variables="ab")
    assert blank.multivariable_hazard_ratio.isna().all()
    assert blank.univariable_hazard_ratio.notna().tolist() == [True, False]
    assert cox_table(np.empty((137, 0)), [], outcome, variables=[]).columns.equals(blank.columns)


def test_crossing_hazards_are_found_within_strata():
    rng = np.random.default_rng(0)
    group, strata = rng.integers(0, 2, (2, 400))
    outcome = Outcome.of(rng.weibull(1 + 2 * group) * (1 + 9 * strata), np.ones(400), strata)
    crossing, noise = proportional_hazards_p(np.column_stack([group, rng.normal(size=400)]), outcome)
    assert crossing < 1e-4
    assert noise > 0.05


@given(st.integers(0, 1000))
def test_event_moments_sum_to_the_score_and_information(seed):
    rng = np.random.default_rng(seed)
    outcome, design, beta = random_outcome(rng, 30, strata=2), rng.normal(size=(30, 3)), rng.normal(size=3)
    _, score, information = slow_likelihood(design, beta, outcome)
    strata = moments_by_stratum(design, beta, outcome)
    np.testing.assert_allclose(sum(moments.residual.sum(axis=0) for moments in strata), score, atol=1e-9)
    np.testing.assert_allclose(sum(moments.information() for moments in strata), information, atol=1e-9)
