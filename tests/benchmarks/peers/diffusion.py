"""Diffusion with nothing cached, beside SciPy's dense inverse."""

import time
from pathlib import Path

import numpy as np
import scipy.linalg
from scipy.sparse.csgraph import breadth_first_order

from prognet.network.columns import ColumnSolver
from prognet.network.diffusion import Diffusion, warm_diffusion
from prognet.network.graph import build_network, load_network
from prognet.runtime.parallel import using_threads
from prognet.runtime.progress import Progress
from tests.core.small_networks import dense_components, random_heat

NETWORKS = Path(__file__).parents[4] / "shared/data/networks"
BETA, HOT_GENES, INVERTED_GENES = 0.5, 1200, 6000


def published_network(name):
    """One of Zhang's networks, or STRING where the reference data are absent."""
    return load_network(NETWORKS / f"{name}.tsv" if NETWORKS.is_dir() else "string", keep_ids=True)


def compare():
    network = published_network("multinet")
    heat = random_heat(network, HOT_GENES, 0)
    with using_threads(1):
        warm_diffusion()
        started = time.perf_counter()
        Diffusion(network, BETA, np.flatnonzero(heat), on_disk=False).subnetworks(heat)
        seconds = time.perf_counter() - started
        peer_seconds = _checked_inverse(network) * (len(network.genes) / INVERTED_GENES) ** 3
    return [
        {
            "work": f"Diffusion for {HOT_GENES:,} hot genes on {network.name}, nothing cached",
            "peer": f"SciPy's dense inverse, scaled by the cube from {INVERTED_GENES:,} genes",
            "prognet_seconds": seconds,
            "peer_seconds": peer_seconds,
            "target": 100,
        }
    ]


def _checked_inverse(whole):
    """Seconds to invert a connected part of the network, on which both sides must agree."""
    part = breadth_first_order(whole.adjacency, 0, return_predecessors=False)[:INVERTED_GENES]
    network = build_network("part", whole.genes, whole.edges_among(part))
    system = np.eye(INVERTED_GENES) - (1 - BETA) * network.adjacency.toarray() / network.degrees
    started = time.perf_counter()
    inverse = scipy.linalg.inv(system, overwrite_a=True, check_finite=False)
    seconds = time.perf_counter() - started

    shares, heat = (BETA * inverse).astype(np.float32), random_heat(network, HOT_GENES, 0)
    hot = np.flatnonzero(heat)
    columns = ColumnSolver(network, BETA, Progress()).solve(hot, np.full(HOT_GENES, 2e-4))
    expected = shares[columns.receivers, np.repeat(hot, columns.counts)]
    np.testing.assert_allclose(columns.shares, expected, rtol=1e-6)
    delta, found = Diffusion(network, BETA, hot, on_disk=False).subnetworks(heat)
    exchange = shares[np.ix_(hot, hot)] * heat[hot]
    assert [genes.tolist() for genes in found] == dense_components(exchange, heat, delta, 4)
    return seconds
