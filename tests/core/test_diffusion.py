import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from prognet.errors import CancelledError, InputError
from prognet.network import diffusion
from prognet.network.columns import FULL_PRECISION, TOLERANCE, ColumnSolver
from prognet.network.diffusion import Diffusion, warm_diffusion
from prognet.network.graph import load_network
from prognet.runtime.parallel import parallel_map, using_threads
from prognet.runtime.progress import Progress
from tests.core.small_networks import (
    dense_components,
    dense_diffusion,
    dense_exchange,
    network_of,
    random_heat,
    scale_free,
)

NETWORK = scale_free(400)


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("PROGNET_CACHE", str(tmp_path))
    return tmp_path


def diffusion_on(network, beta=0.45, *, on_disk=False, progress=None):
    return Diffusion(network, beta, np.arange(len(network.genes)), progress, on_disk=on_disk)


def as_lists(components):
    return [component.tolist() for component in components]


def solved(network, beta, sources, tolerance=TOLERANCE):
    columns = ColumnSolver(network, beta, Progress()).solve(
        sources, np.zeros(len(sources)), tolerance=tolerance
    )
    matrix = np.zeros((len(network.genes), len(sources)))
    matrix[columns.receivers, np.repeat(np.arange(len(sources)), columns.counts)] = columns.shares
    return matrix


@pytest.mark.parametrize("beta", [0.01, 0.2, 0.45, 0.99])
@pytest.mark.parametrize("network", [NETWORK, network_of(nx.star_graph(40)), network_of(nx.path_graph(2))])
def test_columns_match_the_dense_inverse(network, beta):
    everyone, expected = np.arange(len(network.genes)), dense_diffusion(network, beta)
    np.testing.assert_allclose(solved(network, beta, everyone), expected, rtol=1e-7, atol=1e-9)
    np.testing.assert_allclose(
        solved(network, beta, everyone, FULL_PRECISION), expected, rtol=1e-7, atol=1e-14
    )


def test_a_column_does_not_depend_on_the_others_in_its_block():
    alone = solved(NETWORK, 0.45, np.array([7]))
    np.testing.assert_array_equal(alone[:, 0], solved(NETWORK, 0.45, np.arange(40))[:, 7])


@given(st.integers(0, 999), st.integers(1, 120), st.floats(-9, 0), st.sampled_from([0.2, 0.45, 0.8]))
def test_components_match_the_dense_twin_at_any_delta(seed, hot, log_delta, beta):
    network = scale_free(150, seed)
    heat, delta = random_heat(network, hot, seed), 10**log_delta
    expected = dense_components(dense_exchange(network, beta, heat), heat, delta)
    assert as_lists(diffusion_on(network, beta).components(heat, delta)) == expected


@pytest.mark.parametrize("delta", [1e-11, 1e-8, 1e-5])
def test_distant_genes_join_at_tiny_deltas_when_columns_come_in_batches(delta, monkeypatch):
    monkeypatch.setattr(diffusion, "_DENSE_ENTRIES_AT_ONCE", 1000)
    chain = network_of(nx.path_graph(400))
    heat = random_heat(chain, 40, 0)
    expected = dense_components(dense_exchange(chain, 0.45, heat), heat, delta)
    assert len(expected) > 2
    assert as_lists(diffusion_on(chain).components(heat, delta)) == expected


def test_an_arc_of_exactly_delta_counts():
    triangle = diffusion_on(network_of(nx.complete_graph(3)), beta=1 / 3)  # Each neighbour gets a quarter.
    assert as_lists(triangle.components(np.ones(3), 0.25)) == [[0, 1, 2]]
    assert triangle.components(np.ones(3), 0.2500001) == []


@given(st.integers(0, 999), st.integers(20, 150), st.integers(2, 20))
def test_critical_delta_is_the_largest_entry_that_gives_the_size(seed, hot, size):
    network = scale_free(150, seed)
    heat = random_heat(network, hot, seed)
    exchange, critical = dense_exchange(network, 0.45, heat), diffusion_on(network).critical_delta(heat, size)
    assert dense_components(exchange, heat, critical * (1 - 1e-5), size)
    assert not dense_components(exchange, heat, critical * (1 + 1e-5), size)


@pytest.mark.parametrize("hot", [150, 400])
def test_the_threshold_is_the_smallest_without_an_oversized_component(hot):
    heat, spread = random_heat(NETWORK, hot, 1), diffusion_on(NETWORK)
    delta, found = spread.subnetworks(heat, largest=12)
    exchange = dense_exchange(NETWORK, 0.45, heat)
    assert delta > spread.neighbour_floor(heat)
    assert as_lists(found) == dense_components(exchange, heat, delta, 4)
    assert len(found[0]) <= 12 < len(dense_components(exchange, heat, delta * (1 - 1e-5))[0])


def test_in_a_small_panel_neighbours_join_and_the_rest_do_not():
    string = load_network("string")
    complex_ = ["EXOC1", "EXOC2", "EXOC3", "EXOC4", "EXOC5"]
    hubs = ["TP53", "EGFR", "AKT1", "ESR1", "CTNNB1"]
    heat = np.zeros(len(string.genes))
    heat[string.positions([*complex_, *hubs, "HBB", "COL1A1", "KRT5", "MKI67"])] = 8
    _, found = diffusion_on(string).subnetworks(heat, min_size=2)
    assert [string.names(component) for component in found] == [tuple(complex_)]


def test_scaling_the_heat_scales_the_threshold_alone():
    heat, spread = random_heat(NETWORK, 100, 2), diffusion_on(NETWORK)
    (delta, found), (scaled, again) = spread.subnetworks(heat), spread.subnetworks(heat / 1024)
    assert (scaled, as_lists(again)) == (delta / 1024, as_lists(found))


def test_no_heat_gives_no_subnetwork():
    warm_diffusion()
    assert diffusion_on(NETWORK).subnetworks(np.zeros(400)) == (0, [])
    assert diffusion_on(NETWORK).components(np.zeros(400), 0.1) == []


def outcomes(spread):
    def outcome(seed):
        heat = random_heat(NETWORK, 20 + 10 * seed, seed)
        delta, found = spread.subnetworks(heat)
        return delta, as_lists(found), as_lists(spread.components(heat, 0.1 / 2**seed))

    return parallel_map(outcome, range(12))


def test_results_depend_on_neither_the_cache_nor_the_threads(cache, monkeypatch):
    with using_threads(1):
        expected = outcomes(diffusion_on(NETWORK))
    with using_threads(4):
        first = diffusion_on(NETWORK, on_disk=True)
        assert outcomes(first) == expected
        first.prepare()
        assert outcomes(diffusion_on(NETWORK, on_disk=True)) == expected
    monkeypatch.delattr(ColumnSolver, "solve")
    diffusion_on(NETWORK, on_disk=True).prepare()
    with pytest.raises(AttributeError):
        diffusion_on(NETWORK, beta=0.5, on_disk=True).prepare()


@pytest.mark.parametrize(
    "damage", [lambda b: b"", lambda b: b[:5000], lambda b: b[:20000] + bytes(999) + b[20999:]]
)
def test_a_damaged_cache_is_replaced(cache, damage):
    diffusion_on(NETWORK, on_disk=True).prepare()
    (path,) = cache.rglob("*.npz")
    path.write_bytes(damaged := damage(path.read_bytes()))
    spread = diffusion_on(NETWORK, on_disk=True)
    spread.prepare()
    assert outcomes(spread) == outcomes(diffusion_on(NETWORK))
    assert path.read_bytes() != damaged


def test_an_unwritable_cache_does_not_stop_a_run(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("PROGNET_CACHE", str(tmp_path / "file"))
    spread = diffusion_on(NETWORK, on_disk=True)
    spread.prepare()
    assert outcomes(spread) == outcomes(diffusion_on(NETWORK))


def test_the_cache_keeps_to_its_size(cache, monkeypatch):
    diffusion_on(NETWORK, beta=0.4, on_disk=True).prepare()
    monkeypatch.setattr(
        "prognet.network.columns.MAX_BYTES_ON_DISK", next(cache.rglob("*.npz")).stat().st_size
    )
    diffusion_on(NETWORK, beta=0.5, on_disk=True).prepare()
    assert [path.name[-7:] for path in cache.rglob("*.npz")] == ["0.5.npz"]


def test_diffusion_can_be_cancelled():
    progress = Progress()
    progress.cancel()
    with pytest.raises(CancelledError):
        diffusion_on(NETWORK, progress=progress).prepare()


@pytest.mark.parametrize("beta", [0, 1, -0.4, float("nan")])
def test_an_impossible_beta_is_refused(beta):
    with pytest.raises(InputError, match="restart probability"):
        diffusion_on(NETWORK, beta)
