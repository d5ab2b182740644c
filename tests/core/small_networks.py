"""Toy networks, and slow, obvious twins of diffusion on a dense matrix."""

import networkx as nx
import numpy as np
from scipy.sparse.csgraph import connected_components

from prognet.network.graph import build_network


def network_of(graph):
    graph = nx.convert_node_labels_to_integers(graph)
    return build_network("toy", [f"G{node:04}" for node in graph], np.array(graph.edges))


def scale_free(genes, seed=0):
    """Hubs, triangles and leaves, as in a real network."""
    return network_of(nx.dual_barabasi_albert_graph(genes, 1, 4, 0.5, seed=seed))


def random_heat(network, hot, seed):
    rng = np.random.default_rng(seed)
    heat = np.zeros(len(network.genes))
    heat[rng.choice(len(heat), hot, replace=False)] = 6 + rng.exponential(4, hot)
    return heat


def dense_diffusion(network, beta):
    walk = network.adjacency.toarray() / network.degrees
    return beta * np.linalg.inv(np.eye(len(walk)) - (1 - beta) * walk)


def dense_exchange(network, beta, heat):
    hot = np.flatnonzero(heat)
    return dense_diffusion(network, beta).astype(np.float32)[np.ix_(hot, hot)] * heat[hot]


def dense_components(exchange, heat, delta, min_size=2):
    count, labels = connected_components(exchange >= delta, connection="strong")
    groups = [np.flatnonzero(heat)[labels == label].tolist() for label in range(count)]
    return sorted((group for group in groups if len(group) >= min_size), key=lambda g: (-len(g), g))
