from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from prognet.cohort.model import Outcome, subset
from prognet.datasets.simulation import simulate_cohorts
from prognet.errors import CancelledError
from prognet.evidence import null_tests
from prognet.evidence.clinical_null import ClinicalNull
from prognet.evidence.global_test import Omics, added_value_test, prognostic_test
from prognet.evidence.null_tests import MOST_DRAWS, drawn_test, passed, sequential_test, shuffles
from prognet.runtime.parallel import using_threads
from prognet.runtime.progress import Progress
from prognet.survival.cox import fit_cox, martingale_residuals
from tests.studies import space_for, with_values


@pytest.fixture(scope="module")
def noise():
    return simulate_cohorts(patients=(160,), genes=200, layers=("mrna",), hazard_ratio=1, seed=1).cohorts[0]


@pytest.fixture
def few_draws(monkeypatch):
    monkeypatch.setattr(null_tests, "MOST_DRAWS", 199)


def prepared(*cohorts, **analysis):
    space = space_for(cohorts, **{"permutations": 199} | analysis)
    return Omics.of(space, Progress()), space.pool.patients, space.settings


def outcome_of(log_hazard, rng):
    lifetime, follow_up = rng.exponential(np.exp(-log_hazard)), rng.uniform(0.3, 1.5, len(log_hazard))
    return Outcome.of(np.minimum(lifetime, follow_up), lifetime < follow_up)


def p_values(test, omics, patients, settings, outcomes):
    tests = (
        test(omics, replace(patients, outcome=one), settings.model_copy(update={"seed": seed}), Progress())
        for seed, one in enumerate(outcomes)
    )
    with using_threads(1):
        return np.array([one.p_value for one in tests])


def normal_test(observed, draws=9999, seed=1):
    def draw(rng, count):
        return rng.standard_normal((count, len(observed)))

    parts = list("abc")[: len(observed)]
    return drawn_test(
        np.array(observed), draw, parts, draws=draws, seed=seed, purpose="", progress=Progress()
    )


def test_the_best_of_independent_parts_has_tippetts_p():
    test = normal_test([0.0, 1.2816, -1.0])
    assert test.p_value == pytest.approx(1 - 0.9**3, abs=0.025)
    assert test.parts == pytest.approx({"a": 0.5, "b": 0.1, "c": 0.84}, abs=0.015)
    assert (test.observed, test.draws, len(test.null), test.borderline) == (1.2816, 9999, 999, False)


def test_more_are_drawn_near_the_level_and_what_stays_near_is_borderline():
    clear, near, on_it = (normal_test([z]) for z in (5.0, 1.69, 1.645))
    assert (clear.p_value, clear.draws) == (1 / 10_000, 9999)
    assert (passed(near), near.borderline, near.draws > 9999) == (True, False, True)
    assert (on_it.borderline, on_it.draws) == (True, MOST_DRAWS)


@given(st.integers(0, 10_000), st.integers(1, 4))
def test_shuffles_stay_within_strata(seed, count):
    rng = np.random.default_rng(seed)
    strata = rng.integers(count, size=30)
    dealt = shuffles(np.arange(30), strata)(rng, 5)
    assert (strata[dealt] == strata).all()
    assert (np.sort(dealt) == np.arange(30)).all()
    assert (dealt != np.arange(30)).any()


@given(st.integers(0, 10_000), st.sampled_from([19, 40, 99]), st.floats(0.8, 1.0))
def test_stopping_early_never_changes_the_answer(seed, draws, observed):
    null = np.random.default_rng(seed).random(draws)
    with using_threads(2):
        test = sequential_test(observed, lambda draw: null[draw], draws, Progress())
    assert (test.p_value <= 0.05) == (((null >= observed).sum() + 1) / (draws + 1) <= 0.05)
    np.testing.assert_array_equal(test.null, null[: len(test.null)])


def test_the_statistics_are_the_stated_ones(planted):
    cohort = replace(planted.cohorts[0], layers={"mrna": planted.cohorts[0].layers["mrna"]})
    omics, patients, settings = prepared(cohort)
    values = cohort.layers["mrna"].values.astype(float)
    residuals = martingale_residuals(np.zeros(len(values)), cohort.outcome)

    def z(columns):
        return np.sqrt(len(values)) * np.array([np.corrcoef(one, residuals)[0, 1] for one in columns])

    expected = {
        "dense": np.average(z(values.T) ** 2, weights=values.var(axis=0)) ** (1 / 2),
        "sparse": np.average(z(values.T) ** 8, weights=values.var(axis=0)) ** (1 / 8),
        "coexpression": (np.abs(z(omics.coexpression.activity)) * omics.coexpression.weights).max(),
    }
    test = prognostic_test(omics, patients, settings, Progress())
    assert passed(test)
    assert test.observed == pytest.approx(expected[min(test.parts, key=test.parts.get)], rel=1e-4)


@pytest.mark.parametrize(
    "change",
    [
        lambda values: values,
        lambda values: np.exp(3 * (values - values.mean(axis=0))),
        lambda values: (values > np.quantile(values, 0.99, axis=0)).astype(np.float32),
        lambda values: np.where(values > np.quantile(values, 0.7, axis=0), np.nan, values),
    ],
    ids=["plain", "skewed", "rare", "missing"],
)
def test_p_is_uniform_on_noise_with_ties_and_ten_events(noise, change, few_draws):
    rng = np.random.default_rng(0)
    outcomes = [Outcome.of(rng.integers(1, 4, 160), rng.permutation(160) < 10) for _ in range(400)]
    found = p_values(prognostic_test, *prepared(with_values(noise, change)), outcomes)
    assert np.mean(found <= 0.05) < 0.08
    assert found.mean() == pytest.approx(0.5, abs=0.045)


def test_one_strong_gene_is_found_though_it_varies_little(noise):
    values = noise.layers["mrna"].values
    gene = values[:, values.std(axis=0).argmin()]
    outcome = outcome_of(1.2 * (gene - gene.mean()) / gene.std(), np.random.default_rng(0))
    test = prognostic_test(*prepared(replace(noise, outcome=outcome)), Progress())
    assert passed(test)
    assert min(test.parts, key=test.parts.get) == "sparse"


def test_cohorts_that_differ_in_omics_and_outcome_show_nothing(noise, few_draws):
    second, rng = np.arange(160) >= 70, np.random.default_rng(0)
    cohorts = subset(noise, ~second), replace(with_values(subset(noise, second), lambda v: v + 2), name="B")
    outcomes = [replace(outcome_of(2.0 * second, rng), strata=second.astype(int)) for _ in range(60)]
    assert p_values(prognostic_test, *prepared(*cohorts), outcomes).mean() == pytest.approx(0.5, abs=0.1)


def test_omics_that_say_nothing_give_a_p_of_one(noise):
    flat = prepared(with_values(noise, np.ones_like), covariates=("age",))
    assert [test(*flat, Progress()).p_value for test in (prognostic_test, added_value_test)] == [1, 1]


def test_the_third_part_follows_the_settings(planted):
    def parts(**analysis):
        return list(prognostic_test(*prepared(planted.cohorts[0], **analysis), Progress()).parts)

    assert parts() == parts(networks=()) == ["dense", "sparse", "coexpression"]
    assert parts(coexpression=False) == ["dense", "sparse"]


def test_threads_change_nothing_and_a_test_can_be_cancelled(planted):
    results = []
    for threads in (1, 3):
        with using_threads(threads):
            given = prepared(planted.cohorts[0], covariates=("age",), permutations=1200)
            results.append([test(*given, Progress()).null for test in (prognostic_test, added_value_test)])
    np.testing.assert_array_equal(*results)
    progress = Progress(lambda update: progress.cancel())
    with pytest.raises(CancelledError):
        prognostic_test(*given, progress)


@pytest.mark.parametrize(
    "shape",
    [lambda x: x, lambda x: 0.7 * x**2, lambda x: 2.5 * (x > 0.33), lambda x: 1.5 * (x == 1)],
    ids=["linear", "U shape", "step", "codes"],
)
def test_omics_that_only_mirror_a_covariate_do_not_add(noise, shape, few_draws, request):
    rng = np.random.default_rng(0)
    x = rng.integers(3, size=160) * 1.0 if "codes" in request.node.name else rng.standard_normal(160)
    mirror = np.outer(shape(x), 4 * (np.arange(200) < 40)).astype(np.float32)
    cohort = replace(with_values(noise, lambda values: values + mirror), clinical=noise.clinical.assign(x=x))
    given = prepared(cohort, covariates=("x",))
    outcomes = [outcome_of(shape(x) - 0.5, rng) for _ in range(100)]
    assert np.mean(p_values(prognostic_test, *given, outcomes[:10]) <= 0.05) == 1
    found = p_values(added_value_test, *given, outcomes)
    assert np.mean(found <= 0.05) <= 0.1
    assert found.mean() == pytest.approx(0.5, abs=0.09)


def test_null_outcomes_keep_the_clinical_effects_and_lose_the_omics(planted, planted_result):
    omics, patients, _ = prepared(planted.cohorts[0], covariates=("stage",))
    model = ClinicalNull(patients, omics.layers)
    fit = fit_cox(model.design, patients.outcome, ridge=np.ones(model.design.shape[1]))
    exact = martingale_residuals(model.design @ fit.coefficients, patients.outcome)
    np.testing.assert_allclose(model.residuals, exact, atol=0.02)
    drawn = model.draw(np.random.default_rng(0), 2000)
    assert np.abs(drawn.mean(axis=0)).max() < 0.08
    assert drawn.var() == pytest.approx(patients.outcome.event.mean(), rel=0.06)
    score = planted_result.scores[planted.cohorts[0].name].values
    assert abs((drawn @ score).mean()) < 0.1 * (drawn @ score).std() < 0.02 * (model.residuals @ score)
