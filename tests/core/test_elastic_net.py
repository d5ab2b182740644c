from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from prognet.cohort.model import Outcome
from prognet.errors import CancelledError
from prognet.runtime.progress import Progress
from prognet.survival import elastic_net
from prognet.survival.elastic_net import cross_validated_elastic_net
from prognet.survival.folds import stratified_folds
from tests.core.model_data import simulate
from tests.core.slow_cox import R_VALUES, r_cohort, r_models, random_outcome

PATHS = pd.read_csv(R_VALUES / "glmnet_paths.tsv", sep="\t").groupby(["data", "alpha", "case"])
CURVES = pd.read_csv(R_VALUES / "cv_glmnet.tsv", sep="\t").groupby(["data", "alpha"])
EXTRA_COLUMNS = {"std_constant": ["h_constant"], "std_separation": ["h_sep_no_events"]}


def breslow(design, coefficients, outcome):
    """The log partial likelihood and its gradient, from the definition."""
    total, gradient, predictor = 0.0, np.zeros(design.shape[1]), design @ coefficients
    for i in np.flatnonzero(outcome.event):
        risk = np.exp(predictor) * (outcome.time >= outcome.time[i]) * (outcome.strata == outcome.strata[i])
        total += predictor[i] - np.log(risk.sum())
        gradient += design[i] - risk @ design / risk.sum()
    return total, gradient


def elastic_net_path(design, outcome, *, alpha, penalties=None, standardise=True, unpenalised=None):
    """Fits to all patients, at glmnet's 100 penalties unless others are given."""
    everyone = np.ones((1, len(outcome)), dtype=bool)
    fits = elastic_net._Fits(design, outcome, everyone, alpha, standardise, unpenalised)
    penalties, beta = fits.usual_penalties() if penalties is None else penalties, np.zeros(design.shape[1])
    return SimpleNamespace(
        penalties=penalties, coefficients=np.array([fits.refine(beta, at) for at in penalties])
    )


def with_folds(seed, *shape, **options):
    design, outcome = simulate(seed, *shape, **options)
    return design, outcome, stratified_folds(outcome, 5, np.random.default_rng(seed))


@pytest.mark.parametrize(("name", "alpha", "case"), list(PATHS.groups))
def test_path_matches_glmnet(name, alpha, case):
    data, outcome = r_cohort(name)
    design = data[r_models(name)["variables"] + EXTRA_COLUMNS.get(case, [])].to_numpy(float)
    expected = PATHS.get_group((name, alpha, case))
    path = elastic_net_path(design, outcome, alpha=alpha, standardise=case != "raw")
    np.testing.assert_allclose(path.penalties[expected.step], expected["lambda"], rtol=1e-7)
    error = path.coefficients[expected.step] - np.loadtxt(expected.coefficients)
    assert np.abs(error * design.std(axis=0)).max() < 1e-4


@pytest.mark.parametrize(("name", "alpha"), list(CURVES.groups))
def test_cross_validation_matches_cv_glmnet(name, alpha):
    data, outcome = r_cohort(name)
    design, expected = data[r_models(name)["variables"]].to_numpy(float), CURVES.get_group((name, alpha))
    folds = pd.read_csv(R_VALUES / "per_patient.tsv", sep="\t").query("data == @name").fold.to_numpy() - 1
    fit = cross_validated_elastic_net(design, outcome, folds, alpha=alpha)
    assert fit.penalty == pytest.approx(expected["lambda"][expected.is_min].item(), rel=1e-7)
    # cv.glmnet interpolates between each fold's own penalties, where these are fitted exactly.
    np.testing.assert_allclose(fit.deviance[: len(expected)], expected.cvm, rtol=2e-4)
    refit = elastic_net_path(design, outcome, alpha=alpha, penalties=[fit.penalty]).coefficients[0]
    np.testing.assert_allclose(fit.coefficients, refit, atol=1e-5)


@given(st.integers(0, 1000), st.sampled_from([0, 0.1, 0.5, 1]), st.booleans(), st.sampled_from([4, 70]))
def test_fits_are_optimal_with_strata_ties_and_unpenalised_columns(seed, alpha, standardise, columns):
    rng = np.random.default_rng(seed)
    outcome = random_outcome(rng, 50, strata=3)
    design = rng.normal(size=(50, columns)) * rng.uniform(0.5, 3, columns) + 5
    unpenalised = np.arange(columns) == 1
    path = elastic_net_path(design, outcome, alpha=alpha, standardise=standardise, unpenalised=unpenalised)
    unit = design.std(axis=0) if standardise else 1.0
    for step in (0, 10, 50):
        beta = path.coefficients[step] * unit
        penalty = path.penalties[step] * ~unpenalised * columns / (columns - 1)
        slope = breslow(design / unit, beta, outcome)[1] / 50 - penalty * (1 - alpha) * beta
        np.testing.assert_allclose(slope[beta != 0], (penalty * alpha * np.sign(beta))[beta != 0], atol=1e-6)
        assert (np.abs(slope) <= penalty * alpha + 1e-6).all()
    if alpha:
        assert np.flatnonzero(path.coefficients[0]).tolist() == [1]
        assert np.count_nonzero(path.coefficients[1]) > 1


def test_deviance_is_that_of_separate_fits_to_each_training_part():
    design, outcome, folds = with_folds(0, 80, 6, 40)
    outcome = Outcome.of(outcome.time, outcome.event, np.arange(80) % 2)
    design[:, 5] *= folds == 0  # constant in one training part
    fit = cross_validated_elastic_net(design, outcome, folds, alpha=0.5)
    expected = np.zeros(len(fit.penalties[::6]))
    for fold in range(5):
        part = design[folds != fold], outcome.take(folds != fold)
        for i, beta in enumerate(
            elastic_net_path(*part, alpha=0.5, penalties=fit.penalties[::6]).coefficients
        ):
            expected[i] += 2 * (breslow(part[0], beta, part[1])[0] - breslow(design, beta, outcome)[0])
    np.testing.assert_allclose(fit.deviance[::6], expected / 40, rtol=2e-4)


@pytest.mark.parametrize(("columns", "cohorts"), [(15, 40), (60, 3)])
@pytest.mark.parametrize("effect", [0, 0.8])
def test_stopping_early_picks_the_same_penalty(columns, cohorts, effect, monkeypatch):
    saved = 0
    for seed in range(cohorts):
        data = with_folds(seed, 92, columns, 18, effect=effect)
        short = cross_validated_elastic_net(*data, alpha=0.5)
        with monkeypatch.context() as patch:
            patch.setattr(elastic_net, "_CLEAR_RISE", np.inf)
            whole = cross_validated_elastic_net(*data, alpha=0.5)
        assert short.penalty == whole.penalty
        saved += len(whole.penalties) - len(short.penalties)
    assert saved > 40 * cohorts


def test_planted_columns_are_found_among_more_columns_than_patients():
    fit = cross_validated_elastic_net(*with_folds(0, 200, 1000, 120, effect=1), alpha=0.5)
    assert set(np.argsort(-np.abs(fit.coefficients))[:3]) == {0, 1, 2}
    assert np.sign(fit.coefficients[:3]).tolist() == [1, -1, 1]


def test_result_does_not_depend_on_how_the_work_is_divided(monkeypatch):
    data = with_folds(0, 92, 20, 30)
    whole = cross_validated_elastic_net(*data, alpha=1)
    monkeypatch.setattr(elastic_net, "_ENTRIES_PER_CALL", 1)
    np.testing.assert_array_equal(cross_validated_elastic_net(*data, alpha=1).deviance, whole.deviance)


@pytest.mark.parametrize(("columns", "events"), [(0, True), (3, False)])
def test_nothing_to_learn_gives_an_empty_model(columns, events):
    design, outcome = (
        np.random.default_rng(0).normal(size=(20, columns)),
        Outcome.of(range(20), [events] * 20),
    )
    fit = cross_validated_elastic_net(design, outcome, np.arange(20) % 5, alpha=0.5)
    assert fit.coefficients.tolist() == [0] * columns


@pytest.mark.parametrize("alpha", [0, 0.5, 1])
@pytest.mark.parametrize("free", [False, True])
def test_a_perfect_predictor_and_a_copy_stay_finite(alpha, free):
    design, outcome, folds = with_folds(0, 40, 4, 20)
    design[:, 0], design[:, 2] = -outcome.time, design[:, 1]
    fit = cross_validated_elastic_net(design, outcome, folds, alpha=alpha, unpenalised=np.arange(4) < free)
    assert np.isfinite(fit.coefficients).all()
    assert np.isfinite(fit.deviance).all()
    assert fit.coefficients[0] > 0


def test_cancelling_and_missing_values_stop_the_fit():
    design, outcome, folds = with_folds(0, 40, 4, 20)
    progress = Progress()
    progress.cancel()
    with pytest.raises(CancelledError):
        cross_validated_elastic_net(design, outcome, folds, alpha=1, progress=progress)
    design[3, 2] = np.nan
    with pytest.raises(ValueError, match="complete"):
        cross_validated_elastic_net(design, outcome, folds, alpha=1)
