"""A patient's score, group and risk rest on their own values, or say that they are only a rank."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from prognet.cohort.model import Outcome, subset
from prognet.datasets.simulation import simulate_cohorts
from prognet.errors import InputError
from prognet.signature.applying import apply_saved
from prognet.signature.file import read_signature, write_signature
from prognet.study.score import score_files
from prognet.survival.curves import kaplan_meier
from tests.studies import disease_cohort, run_cohorts, with_values, write_layers

QUICK = {"permutations": 0, "repeats": 2, "folds": 3, "further": {"analyses": ()}}
RISK = "risk_by_60_months"


@pytest.fixture(scope="module")
def cohorts():
    return simulate_cohorts(patients=(200, 120, 100), genes=400, planted=2, layers=("mrna",), seed=8).cohorts


@pytest.fixture(scope="module")
def signature(cohorts):
    return run_cohorts(cohorts[:1], covariates=("age", "stage"), **QUICK).signature


def z_scores(values):
    return (values - values.mean(axis=0)) / values.std(axis=0)


def observed_risk(cohort):
    return 1 - kaplan_meier(cohort.outcome).survival_at(60).value


@given(st.integers(0, 10_000), st.integers(1, 60))
def test_neither_the_other_patients_nor_a_samples_level_moves_a_score(cohorts, signature, seed, count):
    rng, new = np.random.default_rng(seed), cohorts[1]
    whole = apply_saved(signature, new.layers, name="")
    # The patients at most risk, who are the least like the training cohort as a whole.
    rows = rng.permutation(np.argsort(-whole.score.values)[:60])[:count]
    shifted = with_values(subset(new, rows), lambda values: values + rng.uniform(-2, 2, (count, 1)))
    part = apply_saved(signature, shifted.layers, name="")
    assert not part.relative
    np.testing.assert_allclose(part.score.values, whole.score.values[rows], atol=1e-5)
    np.testing.assert_array_equal(part.score.twelfths, whole.score.twelfths[rows])


def test_the_reference_genes_are_few_and_are_not_the_signal(cohorts):
    truth = simulate_cohorts(patients=(200,), genes=400, planted=2, layers=("mrna",), seed=8).planted
    references = run_cohorts(cohorts[:1], **QUICK).signature.reference_table()["gene"]
    assert len(references) == 30
    assert not set(references) & {gene for genes in truth for gene in genes}


def test_a_few_patients_on_another_scale_get_no_score_and_move_no_other(cohorts, signature, tmp_path):
    odd = np.arange(120) < 9
    clean = score_files(signature, write_layers(cohorts[1], tmp_path)).table
    paths = write_layers(cohorts[1], tmp_path, change=lambda v: v * np.where(odd, 0.5, 1)[:, None])
    mixed = score_files(signature, paths)
    assert set(mixed.table.group[odd]) == {"not scored"}
    assert mixed.table.loc[odd, ["score", RISK]].isna().all(axis=None)
    pd.testing.assert_frame_equal(mixed.table[~odd], clean[~odd])
    assert any(cohorts[1].patients[0] in note and "not on the scale" in note for note in mixed.cautions)


@pytest.mark.parametrize("centring", [z_scores, lambda values: values - np.median(values, axis=0)])
def test_a_signature_of_centred_genes_only_ranks(cohorts, centring, tmp_path):
    signature = run_cohorts([with_values(cohorts[0], centring)], **QUICK).signature
    table = score_files(signature, write_layers(cohorts[1], tmp_path, change=centring)).table
    assert table.group.value_counts().to_dict() == {
        "bottom half of this file": 60,
        "top half of this file": 60,
    }
    assert not table.filter(like="risk").size
    one = write_layers(cohorts[1], tmp_path, slice(1), centring)
    with pytest.raises(InputError, match="training genes were centred"):
        score_files(signature, one)
    assert score_files(signature, one, scale="training").table.group[0] in ("low", "high")


def test_log_ratios_give_fixed_groups_until_they_are_centred_anew(cohorts, tmp_path):
    levels = cohorts[0].layers["mrna"].values.mean(axis=0) + np.random.default_rng(0).normal(0, 0.3, 400)
    training, new = (with_values(cohort, lambda values: (values - levels) / 3) for cohort in cohorts[:2])
    signature = run_cohorts([training], **QUICK).signature
    assert not apply_saved(signature, new.layers, name="").relative
    centred = with_values(new, lambda values: values - values.mean(axis=0))
    assert "centred among these patients" in apply_saved(signature, centred.layers, name="").relative["mrna"]


def test_a_file_without_the_reference_genes_only_ranks(cohorts, signature):
    layer = cohorts[1].layers["mrna"]
    values = np.where(np.isin(layer.genes, signature.reference_table()["gene"]), np.nan, layer.values)
    applied = apply_saved(signature, {"mrna": replace(layer, values=values)}, name="")
    assert "reference genes" in applied.relative["mrna"]


def test_each_training_cohort_has_its_own_level_of_risk(cohorts, tmp_path):
    ill, well = cohorts[0], replace(cohorts[1], role="training")
    well = replace(well, outcome=Outcome.of(well.outcome.time * 3, well.outcome.event))
    write_signature(run_cohorts([ill, well], horizon=60, **QUICK).signature, tmp_path / "signature.json")
    signature = read_signature(tmp_path / "signature.json")
    assert observed_risk(ill) > observed_risk(well) + 0.1
    for cohort in (ill, well):
        paths = write_layers(cohort, tmp_path)
        table = score_files(signature, paths, cohort=cohort.name).table
        assert table[RISK].mean() == pytest.approx(observed_risk(cohort), abs=0.03)
        assert set(table.group_relative_to) == {f"training patients of {cohort.name}"}
    unnamed = score_files(signature, paths)
    assert RISK not in unnamed.table
    assert any(well.name in note for note in unnamed.cautions)
    alone = score_files(signature, write_layers(well, tmp_path, slice(5, 6))).table
    pd.testing.assert_frame_equal(alone, unnamed.table.iloc[5:6].reset_index(drop=True))
    with pytest.raises(InputError, match='no training cohort "Other"'):
        score_files(signature, paths, cohort="Other")


def test_a_category_without_events_keeps_a_risk_and_a_wide_interval(cohorts, tmp_path):
    cohort = cohorts[0]
    rare = np.isin(np.arange(200), np.flatnonzero(~cohort.outcome.event & (cohort.outcome.time > 60))[:6])
    cohort = replace(
        cohort, clinical=cohort.clinical.assign(kind=pd.Categorical(np.where(rare, "a rare one", "usual")))
    )
    signature = run_cohorts([cohort], covariates=("kind",), **QUICK).signature
    cohort.clinical.to_csv(tmp_path / "clinical.csv")
    table = score_files(signature, write_layers(cohort, tmp_path), clinical=tmp_path / "clinical.csv").table
    risk, lower, upper = table.loc[rare, [f"combined_{RISK}{end}" for end in ("", "_lower", "_upper")]].mean()
    assert lower < 0.02 < risk < observed_risk(cohort)
    assert upper > 0.2


@pytest.mark.parametrize("factor", [365.25, 12, 0.1])
def test_a_covariate_in_another_unit_is_refused(cohorts, signature, tmp_path, factor):
    new = cohorts[1]
    new.clinical.assign(age=new.clinical.age * factor).to_csv(tmp_path / "clinical.csv")
    with pytest.raises(InputError, match=r'"age" is typically .* another unit'):
        score_files(signature, write_layers(new, tmp_path), clinical=tmp_path / "clinical.csv")


def test_one_impossible_age_costs_that_patient_alone_their_combined_risk(cohorts, signature, tmp_path):
    new = cohorts[1]
    new.clinical.assign(age=np.where(np.arange(120) == 3, 650, new.clinical.age)).to_csv(tmp_path / "c.csv")
    table = score_files(signature, write_layers(new, tmp_path), clinical=tmp_path / "c.csv").table
    assert np.flatnonzero(table[f"combined_{RISK}"].isna()).tolist() == [3]
    assert table[RISK].notna().all()


def test_training_cohorts_in_different_units_are_refused(cohorts):
    days = replace(
        cohorts[1], role="training", clinical=cohorts[1].clinical.assign(age=lambda t: t.age * 365)
    )
    with pytest.raises(InputError, match="another unit"):
        run_cohorts([cohorts[0], days], covariates=("age",), **QUICK)


@pytest.mark.shared
def test_real_patients_keep_their_groups_under_another_scaling_target(tmp_path):
    cohort = disease_cohort("glioma_freije")
    signature = run_cohorts([cohort], **QUICK).signature
    plain, shifted = (
        score_files(signature, write_layers(cohort, tmp_path, change=lambda v, by=by: v + by)).table
        for by in (0, 0.5)
    )
    assert plain.group.value_counts().to_dict() == {"low": 40, "high": 39}
    pd.testing.assert_frame_equal(plain, shifted, atol=1e-4)


def test_the_published_protocol_subtracts_no_level_and_so_only_ranks_a_shifted_file(cohorts):
    signature = run_cohorts(
        cohorts[:1], protocol="published", networks=(), learner="ridge", **QUICK
    ).signature
    assert not apply_saved(signature, cohorts[1].layers, name="").relative
    assert apply_saved(
        signature, with_values(cohorts[1], lambda values: values + 0.5).layers, name=""
    ).relative


def test_a_file_whose_values_are_stretched_a_little_only_ranks(cohorts, signature):
    assert apply_saved(
        signature, with_values(cohorts[1], lambda values: values * 1.2).layers, name=""
    ).relative


def test_codes_that_have_shifted_are_refused(cohorts, tmp_path):
    late = [replace(c, clinical=c.clinical.assign(late=(c.clinical.stage == "III") * 1.0)) for c in cohorts]
    signature = run_cohorts(late[:1], covariates=("late",), **QUICK).signature
    late[1].clinical.assign(late=lambda table: table.late + 1).to_csv(tmp_path / "clinical.csv")
    with pytest.raises(InputError, match="codes seem to mean something else"):
        score_files(signature, write_layers(late[1], tmp_path), clinical=tmp_path / "clinical.csv")


def test_the_counts_of_a_panel_score_as_those_of_the_whole_transcriptome(cohorts):
    def log_cpm(counts):
        return np.log2(1e6 * counts / counts.sum(axis=1, keepdims=True) + 1)

    layer = cohorts[0].layers["mrna"]
    # As in real data, some genes are steady; and those that the panel lacks hold 99% of the reads.
    steady = np.random.default_rng(0).normal(10, 0.15, (len(layer.values), 100))
    genes = (*layer.features, *(f"STEADY{n}" for n in range(100)))
    layer, counts = replace(layer, features=genes, genes=genes), 2 ** np.hstack([layer.values, steady])
    whole = log_cpm(np.column_stack([counts, np.full(len(counts), 99 * counts.sum(axis=1).mean())]))[:, :-1]
    training, panel = (
        {"mrna": replace(layer, values=v, transform="log2 CPM")} for v in (whole, log_cpm(counts))
    )
    result = run_cohorts([replace(cohorts[0], layers=training)], **QUICK)
    scores = apply_saved(result.signature, panel, name="").score.values
    assert np.abs(scores - result.scores[cohorts[0].name].values).max() < 0.1
