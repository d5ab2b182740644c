from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from prognet.cohort.model import Layer
from prognet.datasets.simulation import simulate_cohorts
from prognet.discovery.heat import GeneScores, score_genes, screen_layers
from prognet.discovery.patient_scores import Terms
from prognet.discovery.scaling import centre_and_spread
from prognet.discovery.search import discover, weigh
from prognet.discovery.shuffled import on_shuffles
from prognet.discovery.subnetwork import recurs, single_locus
from prognet.discovery.training_pool import pool_cohorts
from prognet.runtime.progress import Progress
from prognet_resources.data import gene_table
from tests.studies import run_cohorts, space_for, with_values


def jaccard(one, other):
    return len(set(one) & set(other)) / len(set(one) | set(other))


def test_planted_subnetworks_lead_the_table(planted, planted_result):
    leading = planted_result.subnetworks[:5]
    for genes in planted.planted:
        assert max(jaccard(found.subnetwork.genes, genes) for found in leading) >= 0.8
    assert leading[0].p_value <= 0.05
    assert leading[0].stability == 1
    assert all(found.p_value > 0.05 for found in planted_result.subnetworks[3:])


@pytest.mark.parametrize("analysis", [{}, {"networks": ()}, {"modules": ()}])
def test_shuffles_searched_together_give_the_subnetworks_of_each(planted, analysis):
    space = space_for(planted.cohorts[:1], **analysis)
    patients = space.pool.patients
    parts = [np.ones(len(patients), bool), np.arange(len(patients)) % 4 > 0]

    def both(shuffled, weighing):
        found = (discover(space, shuffled, each) for each in (weighing, weigh(space, shuffled)))
        return shuffled, *([list(one.genes) for one in each.candidates] for each in found)

    searches = on_shuffles(both, space, patients, 2, parts, Progress())
    assert [len(shuffled) for shuffled, _, _ in searches] == [part.sum() for part in parts] * 2
    assert len({shuffled.rows.tobytes() for shuffled, _, _ in searches}) == 4
    assert any(alone for _, _, alone in searches)
    assert all(together == alone for _, together, alone in searches)


def test_heat_is_fishers_sum_over_significant_layers(planted_result):
    significant = planted_result.features.query("p_value < 0.05")
    expected = (-2 * np.log(significant.p_value)).groupby(significant.gene).sum()
    heat = planted_result.genes.set_index("gene").heat
    np.testing.assert_allclose(heat[expected.index], expected)
    assert not heat.drop(expected.index).any()


def test_many_probes_do_not_make_a_gene_hot(planted):
    cohort, probes, genes = planted.cohorts[0], 12, 500
    values = np.random.default_rng(0).standard_normal(
        (len(cohort.patients), genes * probes), dtype=np.float32
    )
    names = tuple(f"G{number % genes:03}" for number in range(genes * probes))
    layer = Layer("methylation", tuple(map(str, range(genes * probes))), names, values)
    pool = pool_cohorts([replace(cohort, layers={"methylation": layer})])
    screens = screen_layers(pool, pool.patients, exact_below=1.0)
    by_gene = np.sort(screens[0].p_value.reshape(probes, genes), axis=0)

    simes, smallest = score_genes(pool, screens), score_genes(pool, screens, smallest_p=True)
    np.testing.assert_allclose(
        simes.p_value[0], (by_gene * probes / np.arange(1, probes + 1)[:, None]).min(axis=0)
    )
    np.testing.assert_allclose(smallest.p_value[0], by_gene[0])
    assert (simes.heat > 0).mean() < 0.08 < 0.35 < (smallest.heat > 0).mean()
    assert (np.abs(simes.z) <= np.abs(smallest.z)).all()


def test_copy_number_within_one_band_is_one_locus(planted):
    table = gene_table()
    genes = (*table.index[table.band.str.startswith("8q24")][:3], "TP53")
    values = np.zeros((len(planted.cohorts[0].patients), 4), dtype=np.float32)
    layers = {kind: Layer(kind, genes, genes, values, kind) for kind in ("copy number", "expression")}
    pool = pool_cohorts([replace(planted.cohorts[0], layers=layers)])
    heat = np.array([[0.0 if gene == "TP53" else 10.0 for gene in pool.genes], [2.0] * 4])

    def locus(heat):
        return single_locus(pool, GeneScores(None, None, None, heat, heat.sum(axis=0)), np.arange(4))

    assert locus(heat) == "8q24"
    assert locus(heat[::-1]) is None


def test_pooled_cohorts_are_each_standardised_on_their_own():
    first, second = simulate_cohorts(patients=(120, 100), genes=500, layers=("mrna",), seed=5).cohorts
    second = replace(second, role="training")
    rescaled = with_values(second, lambda values: values * 4 + 16)
    plain, other = (run_cohorts([first, c], permutations=0, repeats=1) for c in (second, rescaled))
    assert [s.subnetwork.genes for s in plain.subnetworks] == [s.subnetwork.genes for s in other.subnetworks]
    assert plain.held_out.c_index.value == pytest.approx(other.held_out.c_index.value, abs=1e-3)
    assert plain.held_out.c_index.value > 0.62


def test_pooling_takes_the_union_of_genes_and_layers(planted):
    first, second = planted.cohorts
    mrna = second.layers["mrna"]
    half = replace(
        mrna, features=mrna.features[::2], genes=mrna.genes[::2], values=mrna.values[:, ::2].copy()
    )
    result = run_cohorts(
        [first, replace(second, role="training", layers={"mrna": half})], permutations=0, repeats=1
    )
    counts = result.features.groupby("layer").patients.agg(["min", "max"])
    assert counts.loc["mrna"].tolist() == [240, 400]
    assert counts.loc["cna", "max"] == 240
    assert result.held_out.c_index.value > 0.62


def test_subnetworks_that_recur_across_networks_are_marked(planted):
    result = run_cohorts(
        planted.cohorts[:1], networks=("string", "biogrid"), modules=(), permutations=0, repeats=1
    )
    for found in (item.subnetwork for item in result.subnetworks if item.subnetwork.origin == "biogrid"):
        on_string = [s.subnetwork.genes for s in result.subnetworks if s.subnetwork.origin == "string"]
        assert bool(found.recurs_in) == any(jaccard(found.genes, genes) >= 0.5 for genes in on_string)
    assert set(result.thresholds) == {"string", "biogrid"}
    assert result.consensus is not None
    assert len({s.subnetwork.name for s in result.subnetworks}) == len(result.subnetworks)


def test_an_empty_result_names_the_stage(empty_result, planted):
    assert empty_result.subnetworks == ()
    assert empty_result.empty_reason.startswith("Diffusion on string left nothing")
    assert empty_result.held_out.c_index.value == empty_result.validation[0].c_index.value == 0.5
    assert empty_result.verdict.prognostic == "no evidence"
    constant = run_cohorts([with_values(planted.cohorts[0], np.ones_like)], permutations=0, repeats=1)
    assert constant.empty_reason.startswith("The screen left nothing: no feature varies")


@given(st.integers(0, 1000))
def test_terms_sum_as_written(seed):
    rng = np.random.default_rng(seed)
    values = rng.integers(-2, 3, (9, 6)).astype(float)
    values[rng.random(values.shape) < 0.2] = np.nan
    kind = rng.integers(3, size=20)
    second, level = np.where(kind == 1, rng.integers(6, size=20), -1), np.where(kind == 2, 1.0, np.nan)
    terms = Terms.of(
        3, rng.integers(3, size=20), rng.integers(6, size=20), rng.normal(size=20), second=second, level=level
    )
    expected = np.zeros((9, 3))
    for t in range(20):
        one = values[:, terms.first[t]]
        term = [one, one * values[:, second[t]], one == 1][kind[t]]
        expected[:, terms.subnetwork[t]] += terms.weight[t] * np.nan_to_num(term)
    features = terms.features
    compact = terms.numbered_among(features)
    np.testing.assert_allclose(compact.sums(values[:, features]), expected, atol=1e-12)


@given(st.integers(0, 1000))
def test_scaling_matches_numpy(seed):
    rng = np.random.default_rng(seed)
    values = rng.normal(5, 2, (rng.integers(8, 20), 4))
    values[rng.integers(8, size=4), np.arange(4)] = np.nan
    median = np.nanmedian(values, axis=0)
    np.testing.assert_allclose(
        centre_and_spread(values), [np.nanmean(values, 0), np.nanstd(values, 0, ddof=1)]
    )
    mad = 1.4826 * np.nanmedian(np.abs(values - median), axis=0)
    np.testing.assert_allclose(centre_and_spread(values, median=True), [median, mad])


@given(st.sets(st.integers(0, 9), min_size=1), st.sets(st.integers(0, 9), min_size=1))
def test_recurrence_is_a_jaccard_index_of_one_half(one, other):
    assert recurs([np.array(list(one))], [np.array(list(other))])[0] == (jaccard(one, other) >= 0.5)
