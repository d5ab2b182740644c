import json
from collections import Counter

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import brentq
from scipy.stats import chisquare

from prognet.errors import CancelledError, InputError
from prognet.network.balance import balanced_beta
from prognet.network.columns import FULL_PRECISION
from prognet.network.consensus import ConsensusSubnetwork, consensus
from prognet.network.diffusion import Diffusion
from prognet.network.graph import build_network, load_network
from prognet.network.hotnet2 import overall_p_value, permuted_counts, run_hotnet2
from prognet.network.rewiring import rewire
from prognet.readers.gene_scores import read_gene_scores
from prognet.runtime.parallel import using_threads
from prognet.runtime.progress import Progress
from tests.core.references import diffusion_cases
from tests.core.small_networks import dense_diffusion, network_of, random_heat, scale_free
from tests.core.test_diffusion import diffusion_on, solved


@pytest.fixture(autouse=True)
def _own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("PROGNET_CACHE", str(tmp_path))


def graph_of(network):
    return nx.from_scipy_sparse_array(network.adjacency)


def assert_valid_rewiring(network, rewired):
    graph = graph_of(rewired)
    assert (rewired.adjacency != rewired.adjacency.T).nnz == 0
    assert rewired.adjacency.has_canonical_format
    assert [degree for _, degree in graph.degree] == network.degrees.tolist()
    assert nx.is_connected(graph)
    assert nx.number_of_selfloops(graph) == 0


@given(st.integers(0, 999), st.integers(2, 80), st.integers(0, 60))
def test_rewiring_keeps_degrees_and_connection(seed, genes, extra_edges):
    graph = nx.compose(
        nx.random_labeled_tree(genes, seed=seed), nx.gnm_random_graph(genes, extra_edges, seed)
    )
    network = network_of(graph)
    assert_valid_rewiring(network, rewire(network, np.random.default_rng(seed)))


@pytest.mark.parametrize("graph", [nx.cycle_graph(200), nx.star_graph(30), nx.complete_graph(9)])
def test_rewiring_ends_on_fragile_and_rigid_networks(graph):
    network = network_of(graph)
    assert_valid_rewiring(network, rewire(network, np.random.default_rng(0)))


def test_rewiring_reaches_every_connected_network_equally_often():
    ring = network_of(nx.cycle_graph(6))  # 60 rings, and 10 pairs of triangles that must never appear.
    rng = np.random.default_rng(0)
    seen = Counter(rewire(ring, rng).fingerprint for _ in range(900))
    assert len(seen) == 60
    assert chisquare(list(seen.values())).pvalue > 0.01


def test_rewiring_forgets_the_original_edges():
    network = network_of(nx.connected_watts_strogatz_graph(1000, 6, 0.05, seed=0))
    rewired = rewire(network, np.random.default_rng(0))
    assert (rewired.adjacency * network.adjacency).nnz < 0.02 * network.adjacency.nnz


def planted_case():
    graph = nx.dual_barabasi_albert_graph(500, 1, 4, 0.5, seed=0)
    cliques = [range(start, start + 7) for start in (400, 430, 460)]
    for clique in cliques:
        graph.add_edges_from(nx.complete_graph(clique).edges)
    network = network_of(graph)
    heat = random_heat(network, 30, 0)
    heat[np.concatenate(cliques)] = 25
    return network, dict(zip(network.genes, heat, strict=True)), [{f"G{n:04}" for n in c} for c in cliques]


def test_planted_subnetworks_are_found_and_significant_on_any_number_of_threads():
    network, heat, planted = planted_case()
    results = []
    for threads in (1, 3):
        with using_threads(threads):
            results.append(run_hotnet2(network, heat, rewired_networks=10))
    result = results[0]
    assert result.significant
    assert result.p_value == result.significance.p_value.min() == 1 / 101
    assert result.delta in result.candidate_deltas
    assert len(result.significance) == 4 * 9
    for genes in planted:
        assert any(len(genes & set(found)) >= 5 for found in result.components)
    assert results[1].components == result.components
    pd.testing.assert_frame_equal(results[1].significance, result.significance)


def test_noise_is_reported_as_not_significant():
    network = scale_free(400)
    heat = dict(zip(network.genes, random_heat(network, 80, 0), strict=True))
    result = run_hotnet2(network, heat, rewired_networks=5)
    assert not result.significant
    assert result.conclusion.startswith("No threshold is significant")


def test_the_overall_p_is_calibrated():
    network = scale_free(400)
    everyone = np.arange(400)
    spread = Diffusion(network, 0.45, everyone, on_disk=False)
    counts = permuted_counts(spread, random_heat(network, 80, 0), everyone, [0.1, 0.2, 0.3], 199, seed=1)
    # Under the null any of the heats could have been the real one.
    p_values = np.array([overall_p_value(np.roll(counts, shift, axis=0)) for shift in range(200)])
    assert 0.03 <= (p_values <= 0.05).mean() <= 0.05


def test_only_listed_genes_receive_permuted_heat():
    network, heat, _ = planted_case()
    hot_only = {gene: 1.0 for gene, score in heat.items() if score}
    unlisted = run_hotnet2(network, hot_only, delta=0.02).significance
    listed = run_hotnet2(network, dict.fromkeys(heat, 0.0) | hot_only, delta=0.02).significance
    assert (unlisted.expected == unlisted.observed).all()
    assert (listed.observed == unlisted.observed).all()
    assert listed.p_value.min() == 1 / 101


@pytest.mark.parametrize("hot", [0, 1, 4, 7])
def test_too_few_hot_genes_for_a_target_size(hot):
    network = scale_free(300)
    result = run_hotnet2(
        network, dict(zip(network.genes, random_heat(network, hot, 0), strict=True)), rewired_networks=3
    )
    assert len(result.candidate_deltas) == 1
    assert not result.significant
    assert all(len(genes) < hot for genes in result.components)


def test_hotnet2_can_be_cancelled_while_rewiring():
    network, heat, _ = planted_case()
    progress = Progress(lambda update: update.done == 2 and progress.cancel())
    with pytest.raises(CancelledError):
        run_hotnet2(network, heat, progress=progress)


@pytest.mark.parametrize("network", [scale_free(600), network_of(nx.cycle_graph(30))])
def test_balanced_beta_matches_the_dense_root(network):
    def lead(beta):
        shares = dense_diffusion(network, beta)
        near = shares[network.adjacency.toarray()].sum()
        return near - (shares.sum() - shares.trace() - near)

    assert balanced_beta(network) == round(brentq(lead, 0.01, 0.9, xtol=1e-4), 2)


def test_a_complete_network_has_no_balanced_beta():
    with pytest.raises(InputError, match="none is balanced"):
        balanced_beta(network_of(nx.complete_graph(5)))


def test_consensus_has_cores_expansions_and_linkers():
    found = consensus(
        {
            "one": ["ABCDLEW", "YZ"],
            "two": ["ABLE", "CD", "YZ"],
            "three": ["AB", "CDL"],
        }
    )
    assert found.subnetworks == (ConsensusSubnetwork(("A", "B"), ("E",)), ConsensusSubnetwork(("C", "D"), ()))
    assert found.linkers == ("L",)
    assert consensus({"one": ["AB"], "two": []}).subnetworks == ()


def reference_json(case, name):
    return json.loads((case.folder / name).read_text())


def reference_network(case, number=0):
    return load_network(case.folder / f"inputs/{case.networks[number]}_edge_list", keep_ids=True)


def reference_scores(case, name):
    return read_gene_scores(case.folder / "inputs" / case.heats[name], keep_ids=True)[0]


def reference_heat(case, name, network):
    scores = reference_scores(case, name)
    return np.array([scores.get(gene, 0) for gene in network.genes])


def cores_and_expansions(found):
    return [{"core": list(one.core), "expansion": list(one.expansion)} for one in found.subnetworks]


@diffusion_cases
@pytest.mark.parametrize("number", [0, 1, 2])
def test_entries_and_components_match_hotnet2(case, number):
    name, network = case.networks[number], reference_network(case, number)
    reference = reference_json(case, f"components_{name}.json")
    assert (len(network.genes), network.edge_count) == (reference["lcc_nodes"], reference["lcc_edges"])

    entries = case.table(f"diffusion_{name}.tsv")
    sources, column = np.unique(network.positions(entries.col_gene_source), return_inverse=True)
    ours = solved(network, reference["beta"], sources, FULL_PRECISION)
    receivers = network.positions(entries.row_gene_receiver)
    np.testing.assert_allclose(ours[receivers, column], entries.F, rtol=1e-6, atol=1e-12)
    usual = solved(network, reference["beta"], sources)
    np.testing.assert_allclose(usual[ours > 2e-4], ours[ours > 2e-4], rtol=1e-6)

    spread = diffusion_on(network, reference["beta"])
    for heat_name in list(case.heats)[:2]:
        heat = reference_heat(case, heat_name, network)
        for run in reference["heats"][heat_name]["runs"]:
            found = spread.components(heat, run["delta"])
            assert [list(network.names(one)) for one in found] == run["components"]


@diffusion_cases
@pytest.mark.parametrize("number", [0, 1])
def test_consensus_matches_hotnet2(case, number):
    heat = list(case.heats)[number]
    reference = reference_json(case, "consensus_three_networks.json")[heat]
    components = {}
    for name, delta in reference["deltas"].items():
        runs = reference_json(case, f"components_{name}.json")["heats"][heat]["runs"]
        components[name] = next(run["components"] for run in runs if run["delta"] == delta)
    found = consensus(components)
    assert cores_and_expansions(found) == reference["consensus"]
    assert list(found.linkers) == reference["linkers"]


@diffusion_cases
@pytest.mark.parametrize("number", [1, 2, 3, 4, 5])
def test_deltas_on_the_reference_rewirings_match_hotnet2(case, number):
    lines = (case.folder / f"inputs/{case.networks[0]}_index_gene").read_text().splitlines()
    index = dict(line.split()[:2] for line in lines)
    genes = [index[str(place + 1)] for place in range(len(index))]
    edges = np.loadtxt(case.folder / f"permuted_{case.rewired}/edges_{number}.tsv", int) - 1
    network = build_network("rewired", genes, edges)
    spread = diffusion_on(network, 0.4)
    for name, by_size in reference_json(case, f"permuted_{case.rewired}/deltas_{number}.json").items():
        heat = reference_heat(case, name, network)
        for size, one in by_size.items():
            expected = one["delta"] if one["largest_scc_at_delta"] >= int(size) else one["next_lower_weight"]
            assert spread.critical_delta(heat, int(size)) == pytest.approx(expected, rel=1e-6)


@diffusion_cases
def test_own_rewirings_give_thresholds_like_hotnet2(case):
    _, hottest, _ = case.heats
    reference = case.table(f"selected_deltas_{case.rewired}.tsv").query("heat == @hottest")
    result = run_hotnet2(
        reference_network(case), reference_scores(case, hottest), beta=0.4, rewired_networks=15
    )
    theirs = np.log(reference.filter(like="perm").to_numpy()[::-1])
    error_of_medians = 1.25 * np.sqrt(theirs.var(axis=1, ddof=1).mean() * (1 / 5 + 1 / 15))
    assert np.abs(np.log(result.candidate_deltas) - np.median(theirs, axis=1)).max() < 3 * error_of_medians


@diffusion_cases
@pytest.mark.parametrize("number", [0, 1, 2])
def test_heat_permutations_match_hotnet2(case, number):
    heat = list(case.heats)[number]
    reference = case.table(f"heat_permutations_{case.rewired}.tsv").query("heat == @heat")
    network, scores = reference_network(case), reference_scores(case, heat)
    assert len(reference)
    for delta, theirs in reference.groupby("delta"):
        ours = run_hotnet2(network, scores, beta=0.4, delta=delta).significance
        assert ours.observed.tolist() == theirs.observed.tolist()
        error = np.hypot(ours.sd.to_numpy(), theirs.sd.to_numpy()) / 10
        assert (np.abs(ours.expected.to_numpy() - theirs.expected.to_numpy()) <= 4 * error).all()


@diffusion_cases
def test_the_small_end_to_end_run_matches_hotnet2(case):
    small, components = case.folder / "small_end_to_end", {}
    heat, _ = read_gene_scores(small / "heat.tsv")
    betas = dict(line.split() for line in (small / "balanced_beta.tsv").read_text().splitlines())
    for name in "ABC":
        network = load_network(small / f"edges_{name}.tsv")
        result = run_hotnet2(network, heat, beta=0.4, delta=0.1, heat_permutations=1000)
        lines = (small / f"components_{name.lower()}.tsv").read_text().splitlines()
        assert result.components == tuple(tuple(line.split()) for line in lines)
        theirs = pd.read_csv(small / f"significance_{name.lower()}.tsv", sep="\t")
        assert result.significance.observed.tolist() == theirs.Actual.tolist()
        np.testing.assert_allclose(
            result.significance.p_value, theirs["p-value"], atol=4 * np.sqrt(0.5 / 1000)
        )
        assert balanced_beta(network) == float(betas[name])
        components[name] = result.components
    linkers, _, *rows = (small / "consensus.tsv").read_text().splitlines()
    found = consensus(components)
    assert linkers == f"#Linkers: {', '.join(found.linkers)}"
    assert set(rows) == {f"{' '.join(one.core)}\t{' '.join(one.expansion)}" for one in found.subnetworks}
