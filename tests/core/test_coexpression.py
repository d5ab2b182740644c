from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

from prognet.cohort.model import Layer, Outcome, subset
from prognet.datasets.simulation import simulate_cohorts
from prognet.discovery import unit_features as units
from prognet.discovery.coexpression import find_coexpression, free_labels, linked_labels
from prognet.discovery.training_pool import pool_cohorts
from prognet.discovery.unit_features import to_unit_length, unit_features
from prognet.runtime.progress import Progress
from tests.studies import space_for, with_values


@pytest.fixture(scope="module")
def simulated():
    return simulate_cohorts(patients=(150,), genes=600, planted=2, planted_size=14, seed=5)


def profiles(rng, genes, patients=25):
    factors = rng.standard_normal((3, patients))
    values = factors[rng.integers(3, size=genes)] + rng.standard_normal((genes, patients))
    return to_unit_length(values - values.mean(axis=1, keepdims=True)).astype(np.float32)


def partition(labels):
    return {frozenset(np.flatnonzero(labels == label).tolist()) for label in labels}


def slow_clusters(values, linked):
    correlation, clusters = np.corrcoef(values), [[gene] for gene in range(len(values))]
    while True:
        pairs = [pair for pair in combinations(clusters, 2) if linked[np.ix_(*pair)].any()]
        best = max(pairs, key=lambda pair: correlation[np.ix_(*pair)].mean(), default=None)
        if best is None or correlation[np.ix_(*best)].mean() < 0.3:
            return set(map(frozenset, clusters))
        clusters = [one for one in clusters if one not in best] + [best[0] + best[1]]


@given(st.integers(0, 10_000), st.integers(2, 22), st.sampled_from([0.0, 0.1, 0.3, 1.0]))
def test_clusters_are_those_of_merging_the_best_linked_pair(seed, genes, density):
    rng = np.random.default_rng(seed)
    values, linked = profiles(rng, genes), np.triu(rng.random((genes, genes)) < density, 1)
    linked |= linked.T
    assert partition(linked_labels(values, csr_array(linked))) == slow_clusters(values, linked)


def test_without_a_network_every_pair_is_linked():
    values = profiles(np.random.default_rng(0), 300)
    assert partition(free_labels(values)) == partition(linked_labels(values, csr_array(1 - np.eye(300))))


def clusters_of(cohort):
    space = space_for([cohort])
    layers = unit_features(space.pool, Progress())
    return space.pool, find_coexpression(space.pool, layers, [*space.networks, None], Progress())


def test_planted_genes_form_a_cluster_with_the_stated_activity_and_weight(simulated):
    pool, found = clusters_of(simulated.cohorts[0])
    for network in ("string", None):
        sets = [set(pool.genes[one.genes]) for one in found.clusters if one.network == network]
        assert any(genes <= set(planted) for genes in sets for planted in simulated.planted)
    mrna = pool.layers[0].values
    for cluster, activity, weight in zip(found.clusters, found.activity, found.weights, strict=True):
        values = mrna[:, cluster.features]
        assert len(cluster.genes) >= 4
        assert np.corrcoef(activity, (values / values.std(axis=0)).mean(axis=1))[0, 1] > 0.9999
        sd = values.std(axis=0).mean() / np.median(mrna.std(axis=0))
        assert weight == pytest.approx(np.log2(len(cluster.genes)) * sd, rel=1e-4)


def test_the_outcome_has_no_part_in_the_clusters(simulated):
    cohort = simulated.cohorts[0]
    other = replace(cohort, outcome=Outcome.of(cohort.outcome.time[::-1], ~cohort.outcome.event))
    np.testing.assert_array_equal(clusters_of(cohort)[1].activity, clusters_of(other)[1].activity)


def test_a_gene_with_several_probes_joins_once_by_its_most_variable(simulated):
    mrna = simulated.cohorts[0].layers["mrna"]
    probes = tuple(map(str, range(1200)))
    doubled = Layer("mrna", probes, mrna.genes * 2, np.hstack([mrna.values, 2 * mrna.values]), "expression")
    _, found = clusters_of(replace(simulated.cohorts[0], layers={"mrna": doubled}))
    assert found.clusters
    assert all(len(set(one.genes)) == len(one.genes) and one.features.min() >= 600 for one in found.clusters)


def test_unusable_features_are_left_out_and_segments_count_once(simulated, monkeypatch):
    def spoil(values):
        values = values.copy()
        values[:, 0], values[:, 1], values[5:, 2], values[:75, 3] = 7, np.nan, 0, np.nan
        values[0, 4] = 1e6
        return values

    cohort = with_values(simulated.cohorts[0], spoil)
    pool = pool_cohorts(
        [replace(cohort, layers=cohort.layers | {"mrna": replace(cohort.layers["mrna"], min_detected=0.2)})]
    )
    mrna, cna, _ = unit_features(pool, Progress())
    assert mrna.features.tolist() == list(range(3, 600))
    np.testing.assert_allclose(np.linalg.norm(mrna.values, axis=1), 1, rtol=1e-5)
    assert not mrna.values[0, :75].any()
    assert mrna.sd.max() == mrna.sd[1] == 10
    assert len(cna.features) < 1.1 * np.unique(pool.layers[1].values[:, 5:], axis=1).shape[1] < 300
    monkeypatch.setattr(units, "MOST_FEATURES", 50)
    assert sorted(unit_features(pool, Progress())[0].sd) == sorted(mrna.sd)[-50:]


def test_a_cohorts_own_level_and_scale_change_nothing(simulated):
    first, second = (subset(simulated.cohorts[0], np.arange(150) % 2 == half) for half in (0, 1))
    second = replace(second, name="Second")
    plain, moved = (
        unit_features(pool_cohorts([first, other]), Progress())[0]
        for other in (second, with_values(second, lambda values: 8 * values + 30))
    )
    np.testing.assert_allclose(plain.values, moved.values, atol=1e-4)
    np.testing.assert_allclose(plain.sd, moved.sd, rtol=1e-4)
