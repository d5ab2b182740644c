from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.decomposition import non_negative_factorization
from sklearn.metrics import adjusted_rand_score

from prognet.analyses.further.across_studies import chance_hits, overlap_test
from prognet.analyses.further.associations import associate
from prognet.analyses.further.genome_wide import genome_wide_c_indices
from prognet.analyses.further.score_clusters import rank_correlations
from prognet.cohort.model import Outcome
from prognet.datasets.simulation import simulate_cohorts
from prognet.discovery.heat import score_genes, screen_layers
from prognet.discovery.sources.pathways import ModuleCount, count_modules
from prognet.discovery.training_pool import pool_cohorts
from prognet.evidence import consensus_nmf as nmf
from prognet.evidence.random_splits import Split, draw_splits, median_beside
from prognet.evidence.unseen_patients import Scores, judge_subnetworks
from prognet.runtime.parallel import using_threads
from prognet.runtime.progress import Progress
from prognet.signature.groups import RiskScores, quantile_cuts
from prognet.signature.learning import learn
from prognet.survival.concordance import harrell_c
from prognet.survival.cox import hazard_ratios
from prognet.survival.elastic_net import cross_validated_elastic_net
from tests.core.model_data import simulate
from tests.studies import space_for, with_values


def test_splits_hold_out_a_fifth_of_the_patients_and_of_the_events():
    _, outcome = simulate(1, 115, 3, 22)
    splits = draw_splits(outcome, 10, seed=1)
    for split in splits:
        assert sorted([*split.training, *split.test]) == list(range(115))
        assert len(split.test) == 23
        assert split.test_outcome.events in (4, 5)
    assert len({split.test.tobytes() for split in splits}) == 10


def test_the_shortened_median_is_on_the_same_side_as_the_full_one():
    design, outcome = simulate(2, 90, 6, 30, effect=0.4)
    for count in (10, 11):
        splits = draw_splits(outcome, count, seed=1)
        c_indices = np.array([split.fit(design, Progress())[0] for split in splits])
        for level in (0.0, 1.0, np.median(c_indices), *c_indices, *(c_indices + 1e-6)):
            found = median_beside(level, design, splits, Progress())
            assert (found >= level) == (np.median(c_indices) >= level)


def test_genome_wide_models_agree_with_an_obvious_twin():
    (cohort,) = simulate_cohorts(patients=(120,), genes=150, layers=("mrna",), seed=4).cohorts
    pool = pool_cohorts([cohort])
    (split,) = draw_splits(cohort.outcome, 1, seed=1)
    training = pool.patients.take(split.training)
    values = cohort.layers["mrna"].values.astype(float)
    values = values[:, screen_layers(pool, training, exact_below=1.0)[0].p_value < 0.05]
    values = np.nan_to_num(values - np.nanmean(values[split.training], axis=0))
    fit = cross_validated_elastic_net(values[split.training], training.outcome, split.inner_folds, alpha=0.5)
    expected = harrell_c(values[split.test] @ fit.coefficients, split.test_outcome)
    assert expected > 0.6
    assert genome_wide_c_indices(pool, pool.patients, split, Progress()) == pytest.approx([expected])


def test_test_outcomes_have_no_say_in_a_genome_wide_model(planted):
    pool = pool_cohorts(planted.cohorts[:1])
    (split,) = draw_splits(pool.patients.outcome, 1, seed=1)
    # With every test patient dead, reversing the times turns C into 1 - C only if the model stays the same.
    time = np.arange(1.0, len(split.test) + 1)
    found = []
    for months in (time, time[::-1]):
        outcome = pool.patients.outcome.take(np.arange(len(pool.patients)))
        outcome.time[split.test], outcome.event[split.test] = months, True
        changed = replace(split, test_outcome=outcome.take(split.test))
        found.append(
            genome_wide_c_indices(pool, replace(pool.patients, outcome=outcome), changed, Progress())
        )
    assert len(found[0]) == 4
    assert np.add(*found) == pytest.approx(1.0)
    assert found[0] != found[1]


def test_genome_wide_models_are_at_chance_on_noise():
    (cohort,) = simulate_cohorts(patients=(100,), genes=600, layers=("mrna",), seed=4).cohorts
    pool, c_indices = pool_cohorts([cohort]), []
    for seed, split in enumerate(draw_splits(cohort.outcome, 40, seed=1)):
        shuffled = pool.patients.shuffled(np.random.default_rng(seed))
        c_indices += genome_wide_c_indices(pool, shuffled, split, Progress())
    assert np.mean(c_indices) == pytest.approx(0.5, abs=0.05)


def test_a_model_without_features_has_the_c_index_of_chance():
    _, outcome = simulate(1, 60, 3, 20)
    assert Split.fit(draw_splits(outcome, 1, seed=1)[0], np.empty((60, 0)), Progress())[0] == 0.5


def clustered(groups, patients=90, shift=1.0):
    rng = np.random.default_rng(groups)
    truth = np.arange(patients) % groups
    values = shift * rng.normal(size=(groups, 60))[truth] + rng.normal(size=(patients, 60))
    return stats.zscore(values), truth


def cluster(values, rank, runs=8):
    return nmf.consensus_nmf(values, rank, runs=runs, seed=1, progress=Progress())


@pytest.mark.parametrize("groups", [2, 3, 4])
def test_consensus_nmf_recovers_planted_clusters_and_their_number(groups):
    values, truth = clustered(groups)
    found = nmf.most_stable([cluster(values, rank, runs=20) for rank in (2, 3, 4, 5)])
    assert found.clusters.max() + 1 == groups
    assert adjusted_rand_score(truth, found.clusters) > 0.95


@pytest.mark.parametrize("rank", [2, 3, 5])
@pytest.mark.parametrize("shift", [0, 1])
def test_factorisation_matches_scikit_learn(rank, shift):
    values = np.maximum(clustered(3, shift=shift)[0], 0).astype(np.float32)
    amounts, factors, _ = non_negative_factorization(
        values, n_components=rank, init="random", random_state=7, tol=0, max_iter=100
    )
    expected = (amounts * np.linalg.norm(factors, axis=1)).argmax(axis=1)
    np.testing.assert_array_equal(nmf.factorise(values, rank, 7), expected)


def test_values_that_are_all_zero_give_one_factor():
    assert not nmf.factorise(np.zeros((6, 4)), 3, 0).any()


def test_noise_does_not_look_like_stable_clusters():
    noise = cluster(clustered(3, shift=0)[0], 3)
    assert noise.cophenetic < 0.9
    assert noise.agreement.mean() < 0.8


def test_patients_beyond_the_tree_join_their_cluster(monkeypatch):
    monkeypatch.setattr(nmf, "_MOST_IN_TREE", 30)
    values, truth = clustered(3)
    assert adjusted_rand_score(truth, cluster(values, 3).clusters) == 1


def test_clusters_do_not_depend_on_the_threads():
    values, found = clustered(3, shift=0.2)[0], []
    for threads in (1, 3):
        with using_threads(threads):
            found.append(cluster(values, 3).memberships)
    np.testing.assert_array_equal(*found)


@given(st.integers(1, 6), st.integers(1, 8), st.integers(0, 100))
def test_the_consensus_is_the_share_of_runs_together(runs, patients, seed):
    memberships = np.random.default_rng(seed).integers(3, size=(runs, patients))
    expected = [[np.mean(a == b) for b in memberships.T] for a in memberships.T]
    np.testing.assert_allclose(nmf.consensus_matrix(memberships), expected)


def test_subnetworks_are_judged_as_by_single_cox_models():
    design, outcome = simulate(3, 200, 4, 80, correlation=0)
    design[:, 3] = 0.0
    table = judge_subnetworks(Scores(design[:, 0], design, design > 0), outcome)
    for column in range(3):
        (expected,) = hazard_ratios(design[:, [column]] > 0, outcome)
        assert table["hazard_ratio"][column] == pytest.approx(expected.value, rel=1e-5)
        assert table["p_value"][column] == pytest.approx(expected.p_value, rel=1e-3)
    assert table["p_value"][1] < 0.05
    assert table["validated"].tolist() == [True, False, True, False]
    assert np.isnan(table["c_index"][3])


def overlap_p(seed, effect):
    """Two studies of 100 subnetworks, which come in 10 families of near copies."""
    rng, hits, by_chance = np.random.default_rng(seed), [], []
    for _ in range(2):
        families = rng.normal(size=(100, 10))
        scores = np.repeat(families, 10, axis=1) + 0.3 * rng.normal(size=(100, 100))
        outcome = Outcome.of(rng.exponential(np.exp(-effect * families[:, :3].sum(axis=1))), np.ones(100))
        table = judge_subnetworks(Scores(scores[:, 0], scores, scores > 0), outcome)
        hits.append((table["hazard_ratio"].rank(ascending=False) <= 30).to_numpy())
        by_chance.append(chance_hits(scores > 0, outcome, 30, rng))
    shared, _, p_value = overlap_test(hits, by_chance)
    return p_value, stats.hypergeom.sf(shared - 1, 100, 30, 30)


def test_the_overlap_test_allows_for_subnetworks_that_go_together():
    ours, one_by_one = (np.array([overlap_p(seed, 0.0) for seed in range(60)]) <= 0.05).sum(axis=0)
    assert ours <= 6 < one_by_one
    assert overlap_p(0, 1.0)[0] < 0.05


def test_associations_agree_with_scipy():
    rng = np.random.default_rng(1)
    values = rng.normal(size=120)
    score = values + rng.normal(size=120)
    scores = RiskScores.cut_at(score, quantile_cuts(score))
    _, rho = associate(scores, values)
    assert rho.lower < rho.value == pytest.approx(np.corrcoef(stats.rankdata([score, values], axis=1))[0, 1])

    measure, odds = associate(scores, (values > 0).astype(float), ("no", "yes"))
    counts = stats.contingency.crosstab(score > np.median(score), values > 0).count
    expected = stats.contingency.odds_ratio(counts, kind="sample")
    assert "yes" in measure
    assert (odds.value, odds.lower, odds.upper) == pytest.approx(
        (expected.statistic, *expected.confidence_interval())
    )

    thirds, ranks = np.digitize(values, [-0.5, 0.5]), stats.rankdata(score)
    means = np.array([ranks[thirds == level].mean() for level in range(3)])
    assert associate(scores, thirds.astype(float), "abc")[1].value == pytest.approx(
        means[thirds].var() / ranks.var()
    )


def test_a_marker_that_one_cohort_lacks_keeps_its_correlation():
    score = np.arange(40.0)
    assert rank_correlations(np.column_stack([score, np.where(score % 4, np.nan, score)]))[
        0, 1
    ] == pytest.approx(1)


def test_the_module_count_is_the_smallest_that_nearly_reaches_the_best():
    sizes = np.array([5, 10, 25, 50])
    assert ModuleCount(sizes, np.array([[0.6, 0.68, 0.695, 0.7]])).chosen == 25
    assert ModuleCount(sizes, np.full((1, 4), 0.45)).chosen == 5


def test_the_automatic_module_count_reads_the_training_patients_alone(planted):
    def scramble(values):
        return np.vstack([values[:160], values[160:][::-1] * 3])

    found = []
    for cohort in (planted.cohorts[0], with_values(planted.cohorts[0], scramble)):
        space = space_for([cohort], networks=(), top_modules="auto")
        training = space.pool.patients.take(np.arange(160))
        found.append(
            count_modules(space, training, score_genes(space.pool, screen_layers(space.pool, training)))
        )
        discovery, _ = learn(space, training, Progress())
        assert len(discovery.candidates) == min(
            found[-1].chosen,
            np.count_nonzero(discovery.found["pathway"].dysregulation[space.modules.well_measured]),
        )
    np.testing.assert_array_equal(found[0].c_indices, found[1].c_indices)
    assert found[0].c_indices[:, -1].mean() > found[0].c_indices[:, 0].mean()
