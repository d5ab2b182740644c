import math
from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chi2, kstest

from prognet.cohort.model import Outcome
from prognet.errors import CancelledError
from prognet.runtime.parallel import using_threads
from prognet.runtime.progress import Progress
from prognet.survival.cox import fit_cox
from prognet.survival.screen import GOOD_ENOUGH, Flag, first_equal_columns, screen_features
from tests.core.slow_cox import R_VALUES, r_cohort, random_outcome, slow_likelihood


def screen(values, outcome, covariates=None, **options):
    covariates = np.empty((len(outcome), 0)) if covariates is None else covariates
    return screen_features(
        np.asarray(values, np.float32), np.arange(len(outcome)), outcome, covariates, **options
    )


def assert_identical(first, second):
    np.testing.assert_equal(asdict(first), asdict(second))


@pytest.mark.parametrize("adjusted", [True, False])
@pytest.mark.parametrize("name", ["veteran", "gbsg"])
def test_screen_matches_r_on_every_feature(name, adjusted):
    table, outcome = r_cohort(name)
    expected = pd.read_csv(R_VALUES / "cox_per_feature.tsv", sep="\t")
    expected = expected[(expected.data == name) & (expected.age_adjusted == adjusted)]
    found = screen(table[expected.feature], outcome, table[["age"] * adjusted].to_numpy(float))

    flags = {"h_all_missing": Flag.MISSING, "h_constant": Flag.CONSTANT}
    flags |= {"h_age_copy": Flag.COLLINEAR} if adjusted else {}
    flags |= dict.fromkeys(["h_sep_no_events", "h_sep_early", "h_sep_continuous"], Flag.SEPARATED)
    assert list(found.flag) == [flags.get(feature, Flag.OK) for feature in expected.feature]
    assert list(found.patients) == list(expected.n)
    tested = found.flag == Flag.OK
    sd = found.sd[0, tested]
    np.testing.assert_allclose(found.coefficient[tested] / sd, expected.coef[tested], rtol=1e-6)
    np.testing.assert_allclose(found.standard_error[tested] / sd, expected.se[tested], rtol=1e-6)
    np.testing.assert_allclose(found.p_value[tested], expected.lrt_p[tested], rtol=1e-6)
    assert np.isnan([found.p_value[~tested], found.coefficient[~tested]]).all()
    assert not found.score_z[~tested].any()


@given(
    st.integers(0, 10_000),
    st.integers(30, 70),
    st.integers(0, 3),
    st.integers(1, 3),
    st.sampled_from(["complete", "scattered", "stratum"]),
)
def test_screen_equals_one_model_at_a_time(seed, patients, columns, strata, missing):
    rng = np.random.default_rng(seed)
    outcome, covariates = random_outcome(rng, patients, strata=strata), rng.normal(50, 9, (patients, columns))
    values = (rng.gamma(2, size=(patients, 18)) * (1 + outcome.strata[:, None])).astype(np.float32)
    if missing == "scattered":
        values[rng.random(values.shape) < 0.1] = np.nan
    elif missing == "stratum":
        values[outcome.strata == 1, ::2] = np.nan
    found = screen(values, outcome, covariates)

    by_stratum = pd.DataFrame(values, dtype=float).groupby(outcome.strata)
    np.testing.assert_allclose(found.mean, by_stratum.mean())
    np.testing.assert_allclose(found.sd, by_stratum.std())
    scaled = ((values - by_stratum.transform("mean")) / by_stratum.transform("std")).to_numpy()
    null = np.append(fit_cox(covariates, outcome).coefficients, 0)
    for feature, x in enumerate(scaled.T):
        known = ~np.isnan(x)
        design, own = np.column_stack([covariates, x])[known], outcome.take(known)
        full, reduced = fit_cox(design, own), fit_cox(design[:, :-1], own)
        assert (found.flag[feature] == Flag.SEPARATED) == full.diverging[-1]
        if found.flag[feature] == Flag.SEPARATED:
            continue
        assert found.coefficient[feature] == pytest.approx(full.coefficients[-1], abs=1e-6)
        assert found.standard_error[feature] == pytest.approx(math.sqrt(full.covariance[-1, -1]))
        assert found.p_value[feature] == pytest.approx(
            math.erfc(math.sqrt(full.log_likelihood - reduced.log_likelihood))
        )
        if feature < 2:
            _, gradient, information = slow_likelihood(design, null, own)
            inverse = np.linalg.inv(information)
            assert found.score_z[feature] == pytest.approx(
                inverse[-1] @ gradient / math.sqrt(inverse[-1, -1])
            )


@pytest.mark.parametrize("exact_below", [1.0, 0.05])
def test_only_the_given_rows_are_read(exact_below):
    rng = np.random.default_rng(0)
    values, rows = rng.standard_normal((80, 100), dtype=np.float32), rng.permutation(80)[:50]
    outcome, covariates = random_outcome(rng, 50), rng.normal(size=(50, 1))
    expected = screen(values[rows], outcome, covariates, exact_below=exact_below)
    values[np.setdiff1d(np.arange(80), rows)] = rng.choice([np.nan, 1e30, 0], (30, 100))
    assert_identical(screen_features(values, rows, outcome, covariates, exact_below=exact_below), expected)
    with pytest.raises(IndexError):
        screen_features(values, rows + 40, outcome, covariates)


def test_noise_gives_uniform_p_and_a_planted_effect_is_found():
    rng = np.random.default_rng(1)
    values, age = rng.normal(size=(600, 2000)), rng.normal(size=(600, 1))
    values[:, 1] = age[:, 0] + 0.3 * values[:, 1]
    time = rng.exponential(np.exp(0.7 * values[:, 0] - age[:, 0]))
    found = screen(values, Outcome.of(time.clip(max=1), time < 1), age)
    assert found.coefficient[0] == pytest.approx(-0.7, abs=0.15)
    assert found.score_z[0] < -8
    assert found.p_value[1] > 0.01
    assert kstest(found.p_value[2:], "uniform").pvalue > 0.01


def assert_same_discoveries(values, rows, outcome, covariates):
    full = screen_features(values, rows, outcome, covariates)
    quick = screen_features(values, rows, outcome, covariates, exact_below=0.05)
    significant = full.p_value < 0.05
    np.testing.assert_array_equal(quick.p_value < 0.05, significant)
    np.testing.assert_array_equal(quick.p_value[significant], full.p_value[significant])
    np.testing.assert_array_equal(quick.coefficient[significant], full.coefficient[significant])
    spared = (full.flag == Flag.OK) & (quick.coefficient != full.coefficient)
    np.testing.assert_allclose(quick.p_value[spared], chi2.sf(full.score_z[spared] ** 2, 1))
    return significant.sum(), spared.mean()


@pytest.mark.parametrize("kind", ["normal", "counts", "mutations", "gaps"])
def test_the_quick_screen_finds_what_the_full_one_does(kind):
    rng = np.random.default_rng(2)
    values = rng.standard_normal((100, 5000), dtype=np.float32)
    values = {
        "normal": values,
        "counts": np.exp(2 * values),
        "mutations": (values > 1.3).astype(np.float32),
        "gaps": np.where(rng.random(values.shape) < 0.2, np.nan, values),
    }[kind]
    outcome = random_outcome(rng, 100, events=0.25)
    found, spared = assert_same_discoveries(values, np.arange(100), outcome, rng.normal(size=(100, 1)))
    assert found > 50
    assert spared > 0.4


@pytest.mark.shared
@pytest.mark.parametrize("layer", ["mrna", "cna", "methylation"])
def test_the_quick_screen_misses_nothing_in_tcga(shared, layer):
    folder = shared / "data/cohorts/tcga_brca"
    table = pd.read_csv(folder / f"{layer}.tsv.gz", sep="\t", index_col=0, engine="pyarrow").T
    clinical = pd.read_csv(folder / "clinical.tsv", sep="\t", index_col=0).reindex(table.index)
    values = np.ascontiguousarray(table, dtype=np.float32)
    if layer == "cna":
        values = np.hstack([values[:, ::2], values[:, 1::4] == 2, values[:, 3::4] == -2])
    usable = clinical[["os_months", "os_event", "age"]].notna().all(axis=1)
    covariates = pd.get_dummies(clinical[["age", "stage"]], drop_first=True).to_numpy(float)
    outcome = Outcome.of(clinical.os_months, clinical.os_event == 1)
    rng = np.random.default_rng(3)
    for chosen, columns, folds in [(clinical.tnbc == "yes", 1, 8), (clinical.stage.notna(), 4, 2)]:
        patients = np.flatnonzero(usable & chosen)
        for fold in range(folds):
            training = rng.permutation(patients)[: len(patients) * 4 // 5]
            rows = rng.permutation(training) if fold % 2 else training
            found, spared = assert_same_discoveries(
                values, rows, outcome.take(training), covariates[training, :columns]
            )
            assert found > 0
            assert spared > 0.25


def test_equal_columns_are_fitted_once_with_the_same_result():
    rng = np.random.default_rng(5)
    values = rng.integers(-2, 3, (60, 40)).astype(np.float32)[:, rng.integers(40, size=200)]
    stand_ins = first_equal_columns(values)
    twin = [next(k for k in range(200) if (values[:, k] == column).all()) for column in values.T]
    assert list(stand_ins) == twin
    outcome, covariates = random_outcome(rng, 60, strata=2), rng.normal(size=(60, 1))
    assert_identical(
        screen(values, outcome, covariates, stand_ins=stand_ins), screen(values, outcome, covariates)
    )


@pytest.mark.parametrize("shared_value", [1e37, np.inf, np.nan])
def test_a_value_that_swamps_the_rest_makes_no_columns_equal(shared_value):
    values = np.array([[shared_value] * 3, [1, 2, 3]], np.float32)
    assert list(first_equal_columns(values)) == [0, 1, 2]


def test_fits_that_stop_early_are_good_enough():
    rng = np.random.default_rng(6)
    values = rng.standard_normal((120, 900))
    values = np.hstack([values[:, :300], np.exp(values[:, 300:600]), values[:, 600:] > 1.5])
    values[rng.integers(120, size=99), rng.integers(900, size=99)] = np.nan
    outcome, covariates = random_outcome(rng, 120, events=0.3), rng.normal(size=(120, 2))
    full, early = (screen(values, outcome, covariates, tolerance=each) for each in (0.0, GOOD_ENOUGH))
    np.testing.assert_array_equal(early.flag, full.flag)
    np.testing.assert_allclose(chi2.isf(early.p_value, 1), chi2.isf(full.p_value, 1), atol=0.002)
    np.testing.assert_allclose(early.coefficient, full.coefficient, atol=0.003)


def test_untestable_features_are_flagged():
    outcome = Outcome.of(np.arange(10), [0, 1, 1, 0, 1, 1, 0, 1, 0, 0])
    varied = np.array([3, 1, 4, 1, 5, 9, 2, 6, 5, 3])
    columns = {
        Flag.OK: np.where(np.arange(10) < 3, varied, 0),
        Flag.MISSING: np.full(10, np.inf),
        Flag.CONSTANT: np.full(10, 0.1),
        Flag.RARELY_DETECTED: varied == 1,
        Flag.NO_EVENTS: np.where(outcome.event, np.nan, varied),
        Flag.COLLINEAR: 1 + (outcome.time == 0),
        Flag.SEPARATED: ~outcome.event,
    }
    found = screen(np.column_stack(list(columns.values())), outcome, min_detected=0.3)
    assert list(found.flag) == list(columns)


@pytest.mark.parametrize("patients", [0, 1, 5])
def test_a_cohort_without_events_tests_nothing(patients):
    values = np.arange(patients * 3).reshape(patients, 3)
    found = screen(values, Outcome.of(np.arange(patients), np.zeros(patients)), values[:, :1] * 1.0)
    assert found.flag.all()
    assert np.isnan(found.p_value).all()


@pytest.mark.parametrize("awkward", ["h_sep_no_events", "h_sep_early", "h_age_copy", "h_constant"])
def test_a_covariate_without_an_estimate_does_not_spoil_the_features(awkward):
    table, outcome = r_cohort("veteran")
    features = ["karno", "prior", "h_missing"]
    found = screen(table[features], outcome, table[["age", awkward]].to_numpy(float))
    for feature, p_value in zip(features, found.p_value, strict=True):
        known = table[feature].notna().to_numpy()
        design, own = table.loc[known, ["age", awkward, feature]].to_numpy(float), outcome.take(known)
        gain = fit_cox(design, own).log_likelihood - fit_cox(design[:, :2], own).log_likelihood
        assert p_value == pytest.approx(chi2.sf(2 * gain, 1), rel=1e-6)


def test_separation_together_with_a_covariate_is_flagged():
    table, outcome = r_cohort("veteran")
    found = screen((table.age + table.h_sep_no_events).to_frame(), outcome, table[["age"]].to_numpy(float))
    assert found.flag[0] == Flag.SEPARATED


def test_threads_change_nothing_and_the_screen_can_be_cancelled():
    rng = np.random.default_rng(4)
    values, outcome = rng.standard_normal((500, 9001), dtype=np.float32), random_outcome(rng, 500)
    values[rng.integers(500, size=99), rng.integers(9001, size=99)] = np.nan
    progress = Progress()
    with using_threads(2):
        assert_identical(screen(values, outcome, progress=progress), screen(values, outcome))
    progress.cancel()
    with pytest.raises(CancelledError):
        screen(values, outcome, progress=progress)
