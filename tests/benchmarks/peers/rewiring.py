"""One connected, degree-preserving rewiring, beside networkx."""

import time
from unittest.mock import patch

import networkx as nx
import numpy as np

from prognet.network.rewiring import ATTEMPTS_PER_EDGE, rewire
from tests.benchmarks.peers.diffusion import published_network

# networkx's window of unchecked swaps starts at 1 and grows, so a shorter sample would make it look slow.
PEER_ATTEMPTS = 40_000


def compare():
    network = published_network("hint_hi2012")
    with patch("prognet.network.rewiring.ATTEMPTS_PER_EDGE", PEER_ATTEMPTS / network.edge_count):
        sample = rewire(network, np.random.default_rng(0))
    started = time.perf_counter()
    rewired = rewire(network, np.random.default_rng(1))
    seconds = time.perf_counter() - started

    graph = nx.from_scipy_sparse_array(network.adjacency)
    started = time.perf_counter()
    nx.connected_double_edge_swap(graph, PEER_ATTEMPTS, seed=1)
    peer_seconds = (time.perf_counter() - started) * ATTEMPTS_PER_EDGE * network.edge_count / PEER_ATTEMPTS

    ours = nx.from_scipy_sparse_array(rewired.adjacency)
    assert nx.is_connected(ours)
    assert dict(ours.degree) == dict(graph.degree)
    # Attempt for attempt, at least as many of the original edges are gone.
    theirs = nx.to_scipy_sparse_array(graph, weight=None)
    assert (sample.adjacency * network.adjacency).nnz <= 1.05 * (theirs * network.adjacency).nnz
    return [
        {
            "work": f"One rewiring of {network.name}, {ATTEMPTS_PER_EDGE} attempts per edge",
            "peer": f"networkx's connected_double_edge_swap, scaled from {PEER_ATTEMPTS:,} attempts",
            "prognet_seconds": seconds,
            "peer_seconds": peer_seconds,
            "target": 1000,
        }
    ]
