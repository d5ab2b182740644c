import gc
import weakref
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import false_discovery_control, hypergeom

from prognet.analyses.main.enrichment import _upper_tail, enrich, own_gene_sets
from prognet.analyses.main.patients import characteristics, described_columns
from prognet.analyses.main.risk_curves import (
    gene_curves,
    group_characteristics,
    signature_curves,
    subnetwork_curves,
)
from prognet.cohort.endpoint.follow_up import endpoints
from prognet.cohort.model import subset
from prognet.results.gene_lookup import gene_features, gene_table, neighbourhood, neighbours
from prognet.results.populations import populations
from prognet.survival.curves import kaplan_meier
from prognet_resources.data import gene_sets


def test_each_curve_says_where_it_comes_from_and_only_validation_has_an_ordinary_p(planted_result):
    result, item = planted_result, planted_result.subnetworks[0]
    training, validation = populations(result)
    gene = item.subnetwork.genes[0]
    chosen_here = [
        signature_curves(replace(result, held_out=None), training),
        subnetwork_curves(result, item, training),
        gene_curves(result, gene, training),
    ]
    held_out = signature_curves(result, training)
    assert [(curves.basis, curves.permutation_p) for curves in chosen_here] == [("apparent", None)] * 3
    assert (held_out.basis, held_out.permutation_p) == ("held out", None)
    assert np.array_equal(held_out.groups, result.held_out.scores[training.name].groups(2))
    for curves in (*chosen_here, held_out):
        assert curves.comparison.log_rank_p is None
        assert curves.comparison.hazard_ratios[1].p_value is None
    validated = signature_curves(result, validation)
    assert validated.basis == "validation"
    assert validated.comparison.log_rank_p == result.validation[0].groups.log_rank_p


def test_another_endpoint_keeps_the_groups_but_not_the_verdicts_p(planted_result):
    training = populations(planted_result)[0]
    other = training.endpoints[1]
    curves = signature_curves(planted_result, training, endpoint=other, groups=3)
    rows, outcome = endpoints(training.cohorts[0])[other]
    assert curves.permutation_p is None
    assert curves.labels == ("Low risk", "Middle risk", "High risk")
    expected = kaplan_meier(outcome.take(curves.groups[rows] == 2))
    assert np.array_equal(curves.comparison.curves[2].survival, expected.survival)


def test_pooled_populations_keep_each_patient_with_their_own_outcome(planted_result):
    training, validation = planted_result.cohorts
    halves = [np.arange(70), np.arange(70, len(validation.patients))]
    parts = [replace(subset(validation, rows), name=name) for name, rows in zip("AB", halves, strict=True)]
    scores = {"B": planted_result.scores[validation.name].take(halves[1])}
    result = replace(planted_result, cohorts=(training, *parts), scores=scores)
    _, pooled, first, _ = populations(result)
    rows, outcome = pooled.follow_up(pooled.endpoints[1])
    whole_rows, whole = endpoints(validation)[pooled.endpoints[1]]
    assert np.array_equal(rows, whole_rows)
    assert np.array_equal(outcome.time, whole.time)
    assert np.array_equal(outcome.strata, rows >= 70)
    assert signature_curves(result, first) is None
    assert np.array_equal(signature_curves(result, pooled).groups < 0, np.arange(160) < 70)


def test_a_genes_curves_split_its_values_at_the_median(planted_result):
    training = populations(planted_result)[0]
    layer = training.cohorts[0].layers["mrna"]
    values = layer.values[:, 5]
    curves = gene_curves(planted_result, layer.genes[5], training, layer="mrna")
    assert np.array_equal(curves.groups, values > np.median(values))
    assert gene_curves(planted_result, "NO-SUCH-GENE", training) is None
    table = group_characteristics(training, curves)
    assert table.loc[0, ["Low", "High"]].tolist() == ["120", "120"]


def test_gene_look_ups_give_the_screens_numbers(planted_result):
    features, genes = planted_result.features, planted_result.subnetworks[0].subnetwork.genes
    table = gene_table(planted_result, ["NO-SUCH-GENE", *genes]).set_index("gene")
    assert table["heat"].iloc[:-1].is_monotonic_decreasing
    assert table.iloc[-1].drop(["name", "band"]).isna().all()
    best = features[features["gene"].isin(genes)].sort_values("p_value").drop_duplicates(["gene", "layer"])
    assert len(gene_features(planted_result, genes)) == len(best)
    for row in best.dropna().itertuples():
        assert table.loc[row.gene, f"{row.layer} hazard_ratio"] == row.hazard_ratio


def test_neighbours_are_those_of_the_network(planted_result):
    network = planted_result.networks[0]
    partners = network.names(network.neighbours(network.positions(["TP53"])[0]))
    assert sorted(neighbours(planted_result, "TP53")["gene"]) == list(partners)
    assert neighbours(planted_result, "NO-SUCH-GENE").empty
    drawn = neighbourhood(planted_result, "TP53", limit=5)
    assert sum("TP53" in edge for edge in drawn.edges) == 5


def test_look_ups_do_not_keep_a_result_alive(planted_result):
    result = replace(planted_result)
    alive = weakref.ref(result)
    del result
    gc.collect()
    assert alive() is None


def test_characteristics_count_levels_and_missing_values():
    table = pd.DataFrame({"age": [40.0, 50, 60, 70, 80, 90], "er": pd.Categorical([*"aab", None, *"bb"])})
    rows = characteristics({"All": table, "Other": table[["age"]].head(1)}, ["age", "er"]).to_numpy().tolist()
    assert rows[1:] == [
        ["age", "median (quartiles)", "65 (52.5 to 77.5)", "40 (40 to 40)"],
        ["er", "a", "2 (40%)", "–"],
        ["er", "b", "3 (60%)", "–"],
        ["er", "missing", "1", "1"],
    ]


def test_columns_that_could_name_a_patient_are_not_described(planted):
    cohort = planted.cohorts[0]
    numbers = np.arange(len(cohort.patients)) + 7_000_000.0
    clinical = cohort.clinical.assign(record=numbers, barcode=pd.Categorical(cohort.patients))
    names = described_columns([replace(cohort, clinical=clinical)])
    assert {"age", "stage"} <= set(names)
    assert not {"record", "barcode"} & set(names)


def with_gene_sets(result, *sources):
    analysis = result.settings.analysis
    further = analysis.further.model_copy(update={"gene_sets": sources})
    analysis = analysis.model_copy(update={"further": further})
    settings = result.settings.model_copy(update={"analysis": analysis})
    return replace(result, settings=settings, gene_sets=own_gene_sets(analysis))


def test_enrichment_matches_the_hypergeometric_test_on_the_measured_genes_of_the_network(planted_result):
    background = set(planted_result.genes["gene"]) & set(planted_result.networks[0].genes)
    sets = {title: background & set(genes) for title, genes in gene_sets("hallmark").items()}
    sets = {title: genes for title, genes in sets.items() if len(genes) >= 3}
    query = {*sorted(max(sets.values(), key=len))[:8], *sorted(background)[:40]}
    p_values = [hypergeom.sf(len(s & query) - 1, len(background), len(s), len(query)) for s in sets.values()]
    expected = pd.DataFrame(
        {"p_value": p_values, "q_value": false_discovery_control(p_values)}, index=list(sets)
    )
    table = enrich(with_gene_sets(planted_result, "hallmark"), [*query, "NO-SUCH-GENE"]).set_index("gene_set")
    assert set(table.index) == {title for title, genes in sets.items() if len(genes & query) >= 2}
    assert table["p_value"].is_monotonic_increasing
    assert table[list(expected)].to_numpy() == pytest.approx(expected.loc[table.index].to_numpy(), rel=1e-8)
    assert [set(genes.split(", ")) for genes in table["genes"]] == [
        sets[title] & query for title in table.index
    ]


@given(st.integers(0, 1000), st.sampled_from([3, 12, 600, 20_000]), st.floats(0, 1))
def test_the_hypergeometric_tail_matches_scipy(seed, total, share):
    rng, drawn = np.random.default_rng(seed), round(share * total)
    sizes = rng.integers(1, min(total, 500) + 1, 5)
    overlap = rng.integers(np.maximum(sizes + drawn - total, 0), np.minimum(sizes, drawn) + 1)
    expected = hypergeom.sf(overlap - 1, total, sizes, drawn)
    np.testing.assert_allclose(_upper_tail(overlap, sizes, drawn, total), expected, rtol=1e-8, atol=1e-290)


def test_the_users_gene_sets_outlast_their_file(planted, planted_result, tmp_path):
    path = tmp_path / "mine.gmt"
    path.write_text("Planted\tnote\t" + "\t".join(planted.planted[0]) + "\n")
    result = with_gene_sets(planted_result, str(path))
    path.unlink()
    (row,) = enrich(result, planted.planted[0]).to_dict("records")
    assert (row["collection"], row["overlap"]) == ("mine.gmt", len(planted.planted[0]))
    assert enrich(result, []).empty
    assert enrich(with_gene_sets(planted_result), planted.planted[0]).empty
