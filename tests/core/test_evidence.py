from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from prognet.cohort.model import Outcome
from prognet.datasets.simulation import simulate_cohorts
from prognet.errors import CancelledError, InputError
from prognet.evidence import cross_validation
from prognet.runtime.progress import Progress
from prognet.signature.risk import fit_risk
from prognet.study.run import run_study
from prognet.survival.concordance import harrell_c
from prognet.survival.folds import fold_mean
from tests.studies import real_cohort, run_cohorts, settings_for, space_for, with_values


@pytest.fixture(scope="module")
def small():
    return simulate_cohorts(patients=(120,), genes=400, seed=4).cohorts[0]


@pytest.mark.parametrize(
    "analysis",
    [
        {},
        {"clinical_terms": True, "scaling": "median"},
        {"learner": "ridge"},
        {"protocol": "published", "module_model": "node+edge", "scaling": "median", "top_modules": "auto"},
        {"learner": "forward", "clinical_terms": True, "categorical_copy_number": True},
    ],
)
def test_held_out_patients_cannot_move_their_folds_model(small, monkeypatch, analysis):
    rng = np.random.default_rng(0)
    folds = rng.permutation(len(small.patients)) % 5
    held_out = folds == 0
    monkeypatch.setattr(cross_validation, "assign_folds", lambda *_: folds)

    def vandalise(values):
        return np.where(held_out[:, None], rng.choice([np.nan, -40, 0, 90], values.shape), values).astype(
            np.float32
        )

    time = np.where(held_out, rng.random(len(folds)) * 500, small.outcome.time)
    clinical = small.clinical.assign(age=np.where(held_out, 200.0, small.clinical.age))
    changed = replace(
        with_values(small, vandalise),
        outcome=Outcome.of(time, small.outcome.event ^ held_out),
        clinical=clinical,
    )

    def first_fold(cohort):
        space = space_for([cohort], covariates=("age",), repeats=1, **analysis)
        patients = space.pool.patients
        _, model = cross_validation.learn(space, patients.take(~held_out), Progress())
        fold = cross_validation.nested_repeats(space, patients, Progress())[0][0]
        np.testing.assert_array_equal(
            fold.held_out.signature.values, model.predict(space.pool, patients.take(held_out)).values
        )
        risk = fit_risk(fold.inner, fold.parts(patients)[0], 60.0, 1, clinical=True)
        scoring, formula = model.scoring, model.formula
        assert formula.terms.weight.any()
        return [
            *(
                scoring.features,
                scoring.reference,
                scoring.centre,
                scoring.spread,
                formula.terms.weight,
                formula.coefficients,
            ),
            *(
                formula.cuts,
                fold.inner,
                risk.slope,
                risk.clinical,
                risk.hazard,
            ),
        ]

    for before, after in zip(first_fold(small), first_fold(changed), strict=True):
        np.testing.assert_array_equal(before, after)


def test_planted_signal_is_prognostic_and_adds(planted_result):
    verdict, models = planted_result.verdict, {m.kind: m for m in planted_result.held_out.models}
    assert (verdict.prognostic, verdict.added_value) == ("prognostic", "adds")
    assert verdict.test.p_value < 0.01
    assert list(models) == ["signature", "clinical", "combined", "baseline"]
    assert models["signature"].harrell_c.value > 0.65
    assert verdict.standing == "replicates"
    assert models["combined"].brier.value < models["clinical"].brier.value
    assert models["combined"].lead.value == pytest.approx(
        models["combined"].harrell_c.value - models["clinical"].harrell_c.value
    )


def test_out_of_fold_scores_belong_to_their_patients(planted_result):
    cohort = planted_result.training[0]
    held_out = harrell_c(planted_result.held_out.scores[cohort.name].values, cohort.outcome)
    assert 0.62 < held_out < harrell_c(planted_result.scores[cohort.name].values, cohort.outcome)


def test_noise_is_rarely_called_prognostic():
    results = []
    for seed in range(20):
        noise = simulate_cohorts(patients=(80,), genes=400, layers=("mrna", "cna"), hazard_ratio=1, seed=seed)
        results.append(run_cohorts(noise.cohorts, permutations=19, repeats=1, seed=seed))
    # Four or more of twenty would happen 1.6% of the time at a true rate of 5%.
    assert sum(result.verdict.prognostic == "prognostic" for result in results) <= 3
    assert sum(any(s.p_value <= 0.05 for s in result.subnetworks) for result in results) <= 3
    assert np.mean([result.held_out.c_index.value for result in results]) == pytest.approx(0.5, abs=0.04)
    found = [result.subnetworks for result in results if result.subnetworks]
    assert np.mean([max(s.apparent_c_index for s in subnetworks) for subnetworks in found]) > 0.65
    assert any("events" in result.verdict.detail for result in results)


@pytest.mark.shared
def test_nki_is_prognostic():
    assert run_cohorts([real_cohort("NKI")], permutations=19, repeats=1).verdict.prognostic == "prognostic"


def test_threads_do_not_change_the_result(small):
    one, three = (
        run_cohorts([small], threads, covariates=("age",), permutations=19, repeats=1) for threads in (1, 3)
    )
    pd.testing.assert_frame_equal(one.held_out.folds, three.held_out.folds, check_exact=True)
    np.testing.assert_array_equal(one.verdict.test.null, three.verdict.test.null)
    assert one.verdict.added_sentence == three.verdict.added_sentence
    assert [(s.subnetwork, s.p_value) for s in one.subnetworks] == [
        (s.subnetwork, s.p_value) for s in three.subnetworks
    ]


@pytest.mark.parametrize("permutations", [0, 5])
def test_too_few_permutations_give_no_verdict(small, permutations):
    result = run_cohorts([small], permutations=permutations, repeats=1)
    assert (result.verdict.prognostic, result.verdict.added_value) == ("not tested", "not tested")
    assert "not compared with clinical variables" in result.verdict.added_sentence
    assert result.held_out.c_index.value > 0.55


def test_too_few_events_are_refused_with_the_number_needed(small):
    rare = replace(small, outcome=Outcome.of(small.outcome.time, np.arange(len(small.patients)) < 7))
    with pytest.raises(InputError, match="7 events, and 5 folds need at least 10"):
        run_cohorts([rare])


def test_a_covariate_that_is_the_outcome_is_refused(small):
    with pytest.raises(InputError, match="is the outcome again"):
        run_cohorts([small], covariates=("os_event",))


def test_results_arrive_in_stages_and_cancel_stops_the_run(small):
    progress, seen = Progress(), []

    def look(result):
        seen.append(result)
        if result.held_out:
            progress.cancel()

    with pytest.raises(CancelledError):
        run_study(settings_for([small], repeats=1), cohorts=(small,), progress=progress, on_result=look)
    assert [(bool(r.subnetworks), r.held_out is not None, r.verdict) for r in seen] == [
        (True, False, None),
        (True, True, None),
    ]


def test_more_repeats_cannot_shrink_an_interval_to_nothing():
    estimate = fold_mean(np.tile([0.5, 0.55, 0.6, 0.65, 0.7], 1000), 5)
    assert estimate.upper - estimate.lower == pytest.approx(2 * 1.96 * np.sqrt(0.005 / 4), rel=0.01)
