"""Absolute risks and their intervals, against a known truth."""

import numpy as np
import pandas as pd
import pytest

from prognet.cohort.covariates.coding import code_covariates
from prognet.cohort.model import Outcome
from prognet.discovery.training_pool import Patients
from prognet.signature.risk import fit_predictor, fit_risk, risk_design


def patients_with(time, event, **columns):
    table = pd.DataFrame(columns, index=range(len(time)))
    coding = code_covariates([table], list(columns))
    return Patients(np.arange(len(time)), Outcome.of(time, event), coding.design(table), coding)


def test_the_interval_covers_the_true_risk():
    covered = []
    for seed in range(200):
        rng = np.random.default_rng(seed)
        score = rng.normal(size=150)
        lifetime, follow_up = rng.exponential(100 * np.exp(-0.6 * score)), rng.uniform(30, 150, 150)
        patients = patients_with(np.minimum(lifetime, follow_up), lifetime < follow_up)
        model = fit_risk(score, patients, 60.0, 1, clinical=False)
        _, lower, upper = model.risks(np.array([0.5]), None, np.array([0]), 60.0)[0]
        covered.append(lower < 1 - np.exp(-0.6 * np.exp(0.3)) < upper)
    assert 0.92 <= np.mean(covered) <= 0.99


def test_a_score_that_foretells_only_early_events_gets_their_slope():
    rng = np.random.default_rng(1)
    score = rng.normal(size=3000)
    early = rng.exponential(300 * np.exp(-score))
    time = np.where(early < 60, early, 60 + rng.exponential(30, 3000))
    assert fit_risk(score, patients_with(time, time > 0), 60.0, 1, clinical=False).slope == pytest.approx(
        1, abs=0.1
    )


def test_a_few_whole_numbers_are_categories_and_other_numbers_are_not():
    table = pd.DataFrame(
        {"subtype": [1.0, 2, 3] * 20, "age": np.arange(20.0, 80), "dose": [0.5, 1, 1.5] * 20}
    )
    assert code_covariates([table], list(table)).terms == (
        "subtype: 2 vs 1",
        "subtype: 3 vs 1",
        "age",
        "dose",
    )


def test_the_clinical_model_follows_a_u_shape():
    rng = np.random.default_rng(2)
    weight = rng.normal(70, 10, 600)
    truth = 0.5 * ((weight - 70) / 10) ** 2
    patients, nothing = (
        patients_with(rng.exponential(np.exp(-truth)), np.ones(600), weight=weight),
        np.zeros(600),
    )
    fitted = (
        risk_design(nothing, patients, clinical=True) @ fit_predictor(nothing, patients, clinical=True)[0]
    )
    assert np.corrcoef(fitted, truth)[0, 1] > 0.95


def test_a_stored_range_gives_away_no_patients_value():
    (known,) = code_covariates([pd.DataFrame({"age": np.linspace(27.3, 93.6, 50)})], ["age"]).ranges.values()
    assert (known.low, known.high) == (20, 100)
