from dataclasses import replace

import numpy as np
import pytest

from prognet.analyses.own_subnetwork import own_subnetwork
from prognet.cohort.model import Outcome, subset
from prognet.errors import InputError
from prognet.readers.study_file import read_study
from prognet.study.later_validation import validate_signature, with_validation
from prognet.study.run import run_study
from tests.studies import run_cohorts, settings_for, with_values

QUICK = {"permutations": 0, "repeats": 1}


def added(result, cohort, name="Other"):
    cohort = replace(cohort, name=name)
    settings = settings_for([result.cohorts[0], cohort]).cohort[1]
    return with_validation(result, settings, cohort)


def scrambled(cohort):
    return replace(cohort, outcome=Outcome.of(cohort.outcome.time[::-1], ~cohort.outcome.event))


def test_planted_signal_validates(planted_result):
    (validation,) = planted_result.validation
    assert (validation.coverage, validation.relative, validation.notes) == (1.0, False, ())
    assert validation.c_index.value > 0.65
    assert validation.c_index.p_value < 0.001
    assert validation.adjusted_per_sd.lower > 1
    assert validation.combined_c_index.value > validation.clinical_c_index.value
    calibration = validation.at_horizon.calibration.dropna()
    assert np.abs(calibration.predicted - calibration.observed).mean() < 0.12
    leading = planted_result.subnetworks[0].validation[0]
    assert leading.hazard_ratio.p_value < min(0.01, leading.q_value)
    assert leading.beats_random > 0.9


def test_a_cohort_added_later_gets_the_same_results(planted, planted_result):
    result = added(planted_result, planted.cohorts[1])
    first, again = result.validation
    assert first.c_index == again.c_index == planted_result.validation[0].c_index
    for before, after in zip(planted_result.subnetworks, result.subnetworks, strict=True):
        assert before.validation[0] == after.validation[0] == replace(after.validation[1], cohort=first.name)


def test_validation_outcomes_change_no_score(planted):
    training, validation = planted.cohorts
    validation = replace(validation, layers={"mrna": validation.layers["mrna"]})
    one, other = (run_cohorts([training, cohort], **QUICK) for cohort in (validation, scrambled(validation)))
    np.testing.assert_array_equal(one.scores[validation.name].values, other.scores[validation.name].values)
    assert [s.subnetwork.name for s in one.subnetworks] == [s.subnetwork.name for s in other.subnetworks]
    assert one.validation[0].c_index.value > 0.6 > other.validation[0].c_index.value


@pytest.mark.shared
def test_breast_transfer_reports_three_cohorts_whose_outcomes_change_no_score(shared):
    settings = read_study(shared / "studies/breast-transfer.toml")
    settings = settings.model_copy(update={"analysis": settings.analysis.model_copy(update=QUICK)})
    result = run_study(settings)
    assert [validation.name for validation in result.validation] == ["Duke", "UNC", "GSE25066 and GSE16446"]
    assert all(validation.c_index.lower > 0.5 and validation.relative for validation in result.validation)
    other = run_study(settings, cohorts=(result.cohorts[0], *map(scrambled, result.validation_cohorts)))
    for name, scores in result.scores.items():
        np.testing.assert_array_equal(scores.values, other.scores[name].values)


def test_missing_layers_refit_the_weights(planted, planted_result):
    cohort = replace(planted.cohorts[1], layers={"mrna": planted.cohorts[1].layers["mrna"]})
    validation = added(planted_result, cohort).validation[1]
    weights = planted_result.signature.formula_table().set_index("layer")["weight_in_score"].abs()
    assert validation.coverage == pytest.approx(weights["mrna"].sum() / weights.sum())
    assert validation.coverage < 0.95
    assert validation.c_index != validation.unchanged_c_index
    assert validation.c_index.lower > 0.55
    assert "refitted" in validation.notes[0]


def test_another_scale_is_standardised_within_the_cohort(planted, planted_result):
    result = added(planted_result, with_values(planted.cohorts[1], lambda values: values * 3 + 10))
    same, other = result.validation
    assert other.relative
    assert other.c_index.value == pytest.approx(same.c_index.value, abs=0.02)
    assert np.bincount(result.scores["Other"].groups(4)).tolist() == [40] * 4


def test_a_few_patients_on_another_scale_are_refused(planted, planted_result):
    few = subset(planted.cohorts[1], np.arange(12))
    assert not added(planted_result, few).validation[1].relative
    with pytest.raises(InputError, match="at least 20 patients, and there are 12"):
        added(planted_result, with_values(few, lambda values: values * 3 + 10))


def test_another_endpoint_gets_discrimination_only(planted, planted_result):
    validation = added(planted_result, replace(planted.cohorts[1], endpoint="relapse")).validation[1]
    assert validation.at_horizon.auc.value > 0.6
    assert validation.at_horizon.calibration is validation.at_horizon.risk_by_score is None
    assert "ppv" not in validation.at_horizon.measures


def test_a_missing_covariate_costs_only_the_results_that_need_it(planted, planted_result):
    cohort = planted.cohorts[1]
    validation = added(
        planted_result, replace(cohort, clinical=cohort.clinical.drop(columns="stage"))
    ).validation[1]
    assert validation.combined_c_index is None
    assert validation.cox_table.term.tolist() == ["Signature, per SD", "age"]
    assert "stage is not recorded" in validation.notes[-1]


def test_comparison_with_an_existing_score(planted):
    measures = (
        run_cohorts(planted.cohorts, existing_score="age", learner="ridge", **QUICK)
        .validation[0]
        .at_horizon.measures
    )
    assert measures["auc_difference"].value > 0
    assert measures["nri"].value > 0


def test_a_saved_signature_needs_half_of_its_weight(planted, planted_result):
    cohort = planted.cohorts[1]
    assert (
        validate_signature(planted_result.signature, cohort).c_index == planted_result.validation[0].c_index
    )
    with pytest.raises(InputError, match="at least half"):
        validate_signature(planted_result.signature, replace(cohort, layers={"cna": cohort.layers["cna"]}))


def test_a_saved_signature_is_not_validated_on_its_training_cohort(planted, planted_result):
    with pytest.raises(InputError, match="was trained on"):
        validate_signature(planted_result.signature, planted.cohorts[0])
    with pytest.raises(InputError, match="was trained on"):
        validate_signature(
            planted_result.signature, with_values(planted.cohorts[0], lambda v: v - v.mean(axis=0))
        )


def test_a_subnetwork_of_ones_own_is_scored_like_any_other(planted_result):
    found = next(s for s in planted_result.subnetworks if s.subnetwork.source == "diffusion")
    own = own_subnetwork(
        planted_result, "Mine", [*(gene.lower() for gene in found.subnetwork.genes), "NOSUCH"]
    )
    assert own.subnetwork.genes == found.subnetwork.genes
    for name, scores in found.scores.items():
        np.testing.assert_allclose(own.scores[name].values, scores.values, atol=1e-9)
    assert own.p_value is None
    with pytest.raises(InputError, match="None of these genes"):
        own_subnetwork(planted_result, "Mine", ["NOSUCH"])
