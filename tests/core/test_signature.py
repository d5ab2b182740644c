import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from prognet.datasets.simulation import simulate_cohorts
from prognet.errors import InputError
from prognet.signature.applying import apply_saved
from prognet.signature.file import read_signature, write_signature
from prognet.signature.groups import RiskScores, quantile_cuts
from prognet.study.score import score_files
from prognet.survival.concordance import harrell_c
from tests.studies import run_cohorts, write_layers


@pytest.fixture
def saved(planted_result, tmp_path):
    write_signature(planted_result.signature, tmp_path / "signature.json")
    return tmp_path / "signature.json"


@pytest.mark.parametrize(
    "analysis",
    [
        *({"learner": name} for name in ("ridge", "lasso", "elastic net", "forward", "backward", "forest")),
        {"module_model": "node+edge", "categorical_copy_number": True, "scaling": "median"},
        {"clinical_terms": True, "covariates": ("age", "stage"), "risk_groups": "tertiles"},
    ],
    ids=str,
)
def test_every_model_predicts_and_survives_its_file(tmp_path, analysis):
    training, validation = simulate_cohorts(
        patients=(200, 200), genes=200, planted=1, hazard_ratio=3, seed=6
    ).cohorts
    result = run_cohorts(
        [training, validation], permutations=0, repeats=1, folds=3, top_modules=3, **analysis
    )
    write_signature(result.signature, tmp_path / "signature.json")
    scores = apply_saved(read_signature(tmp_path / "signature.json"), validation.layers, name="").score
    np.testing.assert_allclose(scores.values, result.scores[validation.name].values, atol=1e-12)
    assert harrell_c(scores.values, validation.outcome) > 0.65


def test_the_file_can_be_applied_by_its_own_instructions(saved, planted, planted_result):
    content, cohort = json.loads(saved.read_text()), planted.cohorts[1]
    blocks = []
    for scaling in content["layers"]:
        layer = cohort.layers[scaling["name"]]
        values = pd.DataFrame(layer.values, columns=layer.features)[scaling["features"]].to_numpy()
        deviations = values - scaling["centre"][0]
        level = np.median(deviations[:, scaling["reference"]], axis=1)[:, None] if scaling["reference"] else 0
        blocks.append((deviations - level) / scaling["spread"][0])
    features = np.hstack(blocks)
    formula, terms = content["formula"], content["formula"]["terms"]
    sums = np.zeros((len(features), terms["count"]))
    for subnetwork, first, weight in zip(terms["subnetwork"], terms["first"], terms["weight"], strict=True):
        sums[:, subnetwork] += weight * np.nan_to_num(features[:, first])
    total = (sums - formula["subnetwork_mean"]) / formula["subnetwork_sd"] @ formula["coefficients"]
    np.testing.assert_allclose(
        (total - formula["mean"]) / formula["sd"], planted_result.scores[cohort.name].values, atol=1e-5
    )


def test_the_file_holds_no_patient(saved, planted):
    text, training = saved.read_text(), planted.cohorts[0]
    assert not any(patient in text for patient in training.patients)
    assert all(month % 6 == 0 for month in json.loads(text)["risk"]["months"])


def test_one_patient_scores_as_in_the_cohort(saved, planted, planted_result, tmp_path):
    cohort, signature = planted.cohorts[1], read_signature(saved)
    cohort.clinical.iloc[::-1].to_csv(tmp_path / "clinical.csv", index_label="patient")
    everyone = score_files(
        signature, write_layers(cohort, tmp_path), clinical=tmp_path / "clinical.csv"
    ).table
    np.testing.assert_allclose(everyone.score, planted_result.scores[cohort.name].values, atol=1e-5)
    assert harrell_c(everyone.combined_score, cohort.outcome) == pytest.approx(
        planted_result.validation[0].combined_c_index.value, abs=1e-3
    )
    one = score_files(signature, write_layers(cohort, tmp_path, slice(7, 8))).table
    pd.testing.assert_frame_equal(one, everyone.iloc[7:8][one.columns].reset_index(drop=True))
    assert 0 < one.risk_by_60_months[0] < 1


@pytest.mark.parametrize("change", [lambda v: v * np.log(2), lambda v: v * 0.5, lambda v: v - v.mean(axis=0)])
def test_another_scale_is_never_scored_silently(saved, planted, tmp_path, change):
    cohort, signature = planted.cohorts[1], read_signature(saved)
    others = write_layers(cohort, tmp_path)
    mrna = replace(cohort, layers={"mrna": cohort.layers["mrna"]})
    scored = score_files(signature, others | write_layers(mrna, tmp_path, change=change))
    assert set(scored.table.group_relative_to) == {"these patients"}
    assert not any(column.startswith("risk") for column in scored.table)
    assert set(scored.table.group) == {"bottom half of this file", "top half of this file"}
    np.testing.assert_array_equal(scored.table.percentile_in_this_file.rank(), scored.table.score.rank())
    with pytest.raises(InputError, match="not on the scale of the training data"):
        score_files(signature, others | write_layers(mrna, tmp_path, slice(1), change))


def test_a_patient_with_few_values_gets_no_score(saved, planted, tmp_path):
    def blank_first(values):
        return np.where(
            (np.arange(len(values))[:, None] == 0) & (np.arange(values.shape[1]) % 5 > 0), np.nan, values
        )

    table = score_files(
        read_signature(saved), write_layers(planted.cohorts[1], tmp_path, change=blank_first)
    ).table
    assert table.group[0] == "not scored"
    assert table.score.isna().tolist() == [True] + [False] * (len(table) - 1)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[: len(text) // 2], "damaged"),
        (lambda text: "[]", "not a Prognet signature"),
        (
            lambda text: text.replace('"first": [', '"first": [99999, ').replace(
                '"second": [-1, ', '"second": ['
            ),
            "damaged",
        ),
        (lambda text: text.replace('"format_version": ', '"format_version": 1'), "newer Prognet"),
    ],
)
def test_a_bad_file_gets_a_clear_message(saved, damage, message):
    saved.write_text(damage(saved.read_text()))
    with pytest.raises(InputError, match=message):
        read_signature(saved)


def test_an_empty_signature_scores_nobody(empty_result, tmp_path):
    write_signature(empty_result.signature, tmp_path / "empty.json")
    with pytest.raises(InputError, match="empty"):
        apply_saved(read_signature(tmp_path / "empty.json"), empty_result.cohorts[1].layers, name="")


@given(st.integers(0, 1000), st.integers(5, 60), st.sampled_from([2, 3, 4]))
def test_groups_are_cut_at_the_quantiles(seed, patients, count):
    scores = np.random.default_rng(seed).normal(size=patients)
    cuts = np.quantile(scores, np.arange(1, count) / count)
    expected = (scores[:, None] > cuts + 1e-5).sum(axis=1)
    np.testing.assert_array_equal(RiskScores.cut_at(scores, quantile_cuts(scores)).groups(count), expected)
