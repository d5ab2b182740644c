"""An estimate says what it allows for and whom it rests on, and claims no more than its events allow."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from prognet.analyses.catalogue import study_tables
from prognet.analyses.further.common.variables import variable
from prognet.analyses.main.overview import describe_result
from prognet.analyses.main.risk_curves import signature_curves, subnetwork_curves
from prognet.analyses.main.validation import validation_sentence
from prognet.analyses.main.validation_charts import validation_forest
from prognet.cohort.model import Outcome, subset
from prognet.datasets.simulation import simulate_cohorts
from prognet.errors import InputError
from prognet.evidence.validation import c_estimate
from prognet.figures.survival import survival_chart
from prognet.results.populations import whole_populations
from prognet.survival.curves import compare_groups, kaplan_meier
from prognet.survival.prediction import predictive_values, roc_curve, time_auc
from tests.studies import run_cohorts, with_values

QUICK = {"permutations": 0, "repeats": 1, "folds": 3, "further": {"analyses": ("subgroups",)}}


@pytest.fixture(scope="module")
def cohorts():
    return simulate_cohorts(patients=(160, 150, 120), genes=300, planted=2, layers=("mrna",), seed=9).cohorts


def validated(cohorts, *others, **analysis):
    return run_cohorts([cohorts[0], *others], covariates=("age", "stage"), **QUICK, **analysis)


def with_clinical(cohort, **columns):
    return replace(cohort, clinical=cohort.clinical.assign(**columns))


def test_an_adjusted_estimate_names_its_own_variables_and_patients(cohorts):
    first = with_clinical(cohorts[1], age=cohorts[1].clinical.age.where(np.arange(150) >= 30))
    result = validated(cohorts, first, with_clinical(cohorts[2], age=np.nan))
    one, other = result.validation
    assert (one.adjustment.variables, one.adjustment.patients) == (("age", "stage"), 120)
    assert "allowing for age and stage in the 120 patients" in validation_sentence(one)
    assert "allowing for stage, it is" in validation_sentence(other)
    assert other.combined_c_index is None
    assert result.pooled_validation.adjusted_per_sd is result.pooled_validation.combined_c_index is None
    rows = validation_forest(result.validation, result.pooled_validation).rows
    assert [row.label for row in rows if row.heading] == [
        "Alone",
        "Adjusted for age and stage",
        "Adjusted for stage",
    ]


def test_a_constant_variable_adjusts_for_nothing(cohorts):
    (validation,) = validated(
        cohorts, with_clinical(cohorts[1], age=np.nan, stage=pd.Categorical(["II"] * 150))
    ).validation
    assert validation.adjustment is validation.adjusted_per_sd is None
    assert "allowing" not in validation_sentence(validation)
    assert validation.cox_table.term.tolist() == ["Signature, per SD"]


def test_reference_levels_follow_the_cohort(cohorts):
    later = subset(cohorts[1], (cohorts[1].clinical.stage != "I").to_numpy())
    (validation,) = validated(cohorts, later).validation
    assert validation.cox_table.term.tolist() == ["Signature, per SD", "age", "stage: III vs II"]
    assert validation.cox_table.multivariable_hazard_ratio.notna().all()


def test_age_in_days_is_not_given_to_the_trained_model(cohorts):
    (validation,) = validated(
        cohorts, with_clinical(cohorts[1], age=cohorts[1].clinical.age * 365)
    ).validation
    assert validation.clinical_c_index is None
    assert any("another unit" in note for note in validation.notes)


def test_patients_listed_under_two_endpoints_are_pooled_once(cohorts):
    whole = cohorts[1]
    again = replace(whole, name="Again", endpoint="relapse", counted_elsewhere=whole.patients)
    assert validated(cohorts, whole, again).pooled_validation is None
    result = validated(
        cohorts, subset(whole, np.arange(100)), replace(again, counted_elsewhere=whole.patients[:100])
    )
    assert [v.patients for v in (*result.validation, result.pooled_validation)] == [100, 150, 150]
    curves = signature_curves(result, whole_populations(result)[1]).comparison.curves
    assert sum(curve.patients for curve in curves) == 150
    subgroups = next(table.frame for table in study_tables(result) if table.name == "subgroups")
    assert subgroups.query("basis == 'validation'").patients.max() == 150


def test_two_null_cohorts_pool_to_nothing():
    rng, strata = np.random.default_rng(0), np.repeat([0, 1], 3000)
    score, lifetime = rng.normal(1.5 * strata), rng.exponential(np.where(strata, 40, 200))
    follow_up = rng.uniform(0, np.where(strata, 120, 300))
    outcome, high = Outcome.of(np.minimum(lifetime, follow_up), lifetime < follow_up, strata), score > 0.75
    assert time_auc(score, Outcome.of(outcome.time, outcome.event), 60).value > 0.65
    assert time_auc(score, outcome, 60).value == pytest.approx(0.5, abs=0.025)
    roc = roc_curve(score, outcome, 60)
    area = np.trapezoid(roc.sensitivity, roc.false_positive_rate)
    assert area == pytest.approx(time_auc(score, outcome, 60).value, abs=0.002)
    low_curve, high_curve = compare_groups(high, "ab", outcome, tested=True).curves
    assert low_curve.survival_at(60).value == pytest.approx(high_curve.survival_at(60).value, abs=0.04)
    values = predictive_values(high, outcome, 60)
    assert values.sensitivity.value + values.specificity.value == pytest.approx(1, abs=0.04)


@given(st.integers(0, 10_000))
def test_a_curve_with_equal_weights_is_the_plain_curve(seed):
    rng = np.random.default_rng(seed)
    outcome = Outcome.of(rng.integers(0, 12, 30), rng.random(30) < 0.6)
    plain, weighted = kaplan_meier(outcome), kaplan_meier(outcome, weight=np.full(30, rng.uniform(0.1, 9)))
    np.testing.assert_allclose([weighted.survival, weighted.lower], [plain.survival, plain.lower], atol=1e-9)


@given(st.integers(0, 10_000), st.integers(1, 14))
def test_a_p_and_an_interval_take_ten_events(seed, events):
    rng = np.random.default_rng(seed)
    score, outcome = rng.normal(size=40), Outcome.of(np.arange(40) + 1, np.arange(40) < events)
    groups = compare_groups(np.arange(40) % 2, "ab", outcome, tested=True)
    for estimate in filter(
        None, (c_estimate(score, outcome), time_auc(score, outcome, 20), groups.hazard_ratios[1])
    ):
        assert np.isfinite(estimate.value)
        assert (estimate.p_value is not None) == np.isfinite(estimate.lower) == (events >= 10)
    assert (groups.log_rank_p is not None) == (events >= 10)


def test_degenerate_cohorts_print_no_nan(cohorts):
    new = cohorts[1]
    one_event = replace(new, name="One", outcome=Outcome.of(new.outcome.time, np.arange(150) == 4))
    tied = replace(cohorts[2], name="Tied", outcome=Outcome.of(np.full(120, 12), np.ones(120)))
    constant = with_values(new, np.ones_like)
    for other in (one_event, tied, subset(new, [0, 1])):
        assert not re.search(r"\bnan\b|P = –", describe_result(validated(cohorts, other)))
    assert "only 1 event, this is no evidence" in describe_result(validated(cohorts, one_event))
    with pytest.raises(InputError, match="no patient with an event can be scored"):
        validated(cohorts, constant)


def test_an_apparent_hazard_ratio_has_no_interval(planted_result):
    training, validation = whole_populations(planted_result)
    apparent, fair = (
        survival_chart(subnetwork_curves(planted_result, planted_result.subnetworks[0], population)).notes
        for population in (training, validation)
    )
    assert re.fullmatch(r"Apparent HR [\d.]+", " ".join(apparent))
    assert " to " in fair[0]


def test_stability_stands_beside_that_of_shuffled_data(planted_result):
    by_source = {item.subnetwork.source: item.chance_stability for item in planted_result.subnetworks}
    assert 0 <= by_source["diffusion"] < by_source["pathway"] <= 1


@pytest.mark.parametrize("share", [0.2, 0.9])
def test_blank_cells_count_against_coverage(cohorts, share):
    blank = np.random.default_rng(0).random((150, 300)) < share
    sparse = with_values(cohorts[1], lambda values: np.where(blank, np.nan, values))
    if share > 0.5:
        with pytest.raises(InputError, match=r"the average patient has (9|10|11)%"):
            validated(cohorts, sparse)
    else:
        assert validated(cohorts, sparse).validation[0].coverage == pytest.approx(0.8, abs=0.03)


def test_a_validation_patient_whom_scoring_refuses_joins_the_flow(cohorts):
    factor = np.select([np.arange(150) == 0, np.arange(150) == 1], [np.nan, 3.0], 1.0)[:, None]
    result = validated(cohorts, with_values(cohorts[1], lambda values: values * factor))
    assert result.validation[0].patients == len(result.validation_cohorts[0].patients) == 148
    left_out = [step.left_out for step in result.validation_cohorts[0].patient_flow[1:]]
    assert left_out == [cohorts[1].patients[:1], cohorts[1].patients[1:2]]


@pytest.mark.parametrize("column", ["os_event", "os_months", "pfs_event", "logged"])
def test_an_outcome_cannot_be_the_existing_score(cohorts, column):
    with pytest.raises(InputError, match="is an outcome"):
        validated(
            cohorts, with_clinical(cohorts[1], logged=-np.log(cohorts[1].outcome.time)), existing_score=column
        )


@pytest.mark.parametrize(
    ("change", "calibrated"),
    [
        (lambda cohort: cohort, True),
        (lambda cohort: with_values(cohort, lambda values: values + 1), True),
        (lambda cohort: with_values(cohort, lambda values: values * 2), False),
        (
            lambda cohort: with_values(cohort, lambda values: np.where(np.arange(300) % 3, values, np.nan)),
            False,
        ),
    ],
    ids=["same", "shifted", "other scale", "fewer genes"],
)
def test_calibration_is_shown_only_where_scoring_gives_a_risk(cohorts, change, calibrated):
    (validation,) = validated(cohorts, change(cohorts[1])).validation
    assert (validation.at_horizon.calibration is not None) == calibrated


def test_an_unnamed_endpoint_equals_no_other(cohorts):
    (validation,) = run_cohorts([replace(c, endpoint="survival") for c in cohorts[:2]], **QUICK).validation
    assert validation.at_horizon.calibration is None
    assert not validation.at_horizon.measures


def test_a_pathway_needs_three_measured_genes(cohorts):
    pathways = [s.subnetwork for s in validated(cohorts).subnetworks if s.subnetwork.source == "pathway"]
    assert min(len(found.genes) for found in pathways) >= 3


def test_a_curved_covariate_is_allowed_for_without_a_hazard_ratio_of_its_own(cohorts):
    rng, new = np.random.default_rng(0), cohorts[1]
    lifetime = rng.exponential(np.exp(-(((new.clinical.age - 60) / 11) ** 2)))
    (validation,) = validated(
        cohorts, replace(new, outcome=Outcome.of(60 * lifetime, np.ones(150)))
    ).validation
    table = validation.cox_table.set_index("term")
    assert table.multivariable_hazard_ratio.isna().to_dict() == {
        "Signature, per SD": False,
        "age, as a curve": True,
        "stage: II vs I": False,
        "stage: III vs I": False,
    }
    assert table.multivariable_hazard_ratio.iloc[0] == validation.adjusted_per_sd.value


def test_further_analyses_leave_out_a_cohorts_age_in_days(cohorts):
    ages = variable([cohorts[0], with_clinical(cohorts[1], age=cohorts[1].clinical.age * 365)], "age").values
    assert [np.isnan(values).mean() for values in ages.values()] == [0, 1]
