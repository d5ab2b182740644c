"""Where the genes of a network go. The same network always gives the same picture."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import shortest_path

from prognet.arrays import BoolArray, FloatArray, IntArray
from prognet.figures.charts import LABEL_DROP, LABEL_SIZE

_EDGE_LENGTH = 50.0
_ROUNDS = 60
_GAP = 3.0
_ASPECT = 2.0
_BOX_HEIGHT = 2 * LABEL_DROP + LABEL_SIZE + _GAP
_GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))
_CANDIDATES = 48
_TIDIED_UP_TO = 45


def label_width(text: str) -> float:
    """At least the width of this label in the usual sans-serif fonts."""
    ems = (1.05 if letter in "MWmw@%&" or not letter.isascii() else 0.74 for letter in text)
    return LABEL_SIZE * sum(ems)


def network_layout(edges: IntArray, label_widths: FloatArray) -> FloatArray:
    """Nodes by (x, y), such that no node or label overlaps another. `edges` is edges by two nodes."""
    widths = np.maximum(label_widths, 2 * LABEL_DROP) + _GAP
    if len(widths) == 1:
        return np.zeros((1, 2))
    places = _stress_layout(_distances(edges, len(widths)))
    places = places @ np.linalg.svd(places, full_matrices=False)[2].T
    places = _separated(_spread(places, widths), widths)
    return _off_the_edges(places, widths, edges) if len(edges) and len(widths) <= _TIDIED_UP_TO else places


def _distances(edges: IntArray, count: int) -> FloatArray:
    """Path lengths, with longer edges in crowds. Parts that no path joins lie a little apart."""
    degree = np.bincount(edges.ravel(), minlength=count)
    lengths = _EDGE_LENGTH * np.maximum(1, (degree[edges].max(axis=1) / 6) ** 0.4)
    graph = csr_array((lengths, tuple(edges.T.astype(np.int32))), shape=(count, count))
    distances = shortest_path(graph, directed=False)
    joined = np.isfinite(distances)
    return np.where(joined, distances, 0.6 * distances[joined].max() + _EDGE_LENGTH)


def _sunflower(count: int) -> FloatArray:
    """Points that fill a disc evenly from its centre outwards, about 1.8 apart."""
    turn = np.arange(count)
    angle = turn * _GOLDEN_ANGLE
    return np.sqrt(turn)[:, None] * np.column_stack([np.cos(angle), np.sin(angle)])


def _stress_layout(distances: FloatArray) -> FloatArray:
    """Stress majorisation (Gansner, Koren and North 2004), from a classical scaling on a few pivots.

    networkx's `kamada_kawai_layout` has the same aim, but is too slow to show a large network at a click.
    """
    count = len(distances)
    squares = distances[:, :: max(1, count // 30)] ** 2
    squares = squares - squares.mean(axis=0) - squares.mean(axis=1)[:, None] + squares.mean()
    start = np.linalg.svd(squares, full_matrices=False)[0][:, :2] * _EDGE_LENGTH * np.sqrt(count)
    # Nodes with the same neighbours would otherwise start, and stay, on one spot.
    places = start + _sunflower(count) * _EDGE_LENGTH / 5 / np.sqrt(count)
    weights = 1 / (distances + np.diag(np.full(count, np.inf))) ** 2
    solver = np.linalg.inv(np.diag(weights.sum(axis=1)) - weights + weights.mean())
    pulls = weights * distances
    for _ in range(_ROUNDS if count <= 100 else _ROUNDS // 3):
        norms = (places**2).sum(axis=1)
        ratio = pulls / np.sqrt(np.maximum(norms[:, None] + norms - 2 * places @ places.T, 1e-6))
        places = solver @ (ratio.sum(axis=1)[:, None] * places - ratio @ places)
    return places - places.mean(axis=0)


def _spread(places: FloatArray, widths: FloatArray) -> FloatArray:
    """Stretched towards a landscape page, and to an area that has room for the labels."""
    width, height = np.maximum(np.ptp(places, axis=0), _EDGE_LENGTH)
    stretch = np.clip(np.sqrt(_ASPECT * height / width), 0.85, 1.3)
    room = np.sqrt(1.6 * widths.sum() * _BOX_HEIGHT / (width * height))
    return places * [stretch, 1 / stretch] * max(room, 1.0)


def _collides(spots: FloatArray, width: float, others: FloatArray, widths: FloatArray) -> BoolArray:
    across = np.abs(spots[:, :1] - others[:, 0]) < (widths + width) / 2
    return np.asarray((across & (np.abs(spots[:, 1:] - others[:, 1]) < _BOX_HEIGHT)).any(axis=1))


def _separated(places: FloatArray, widths: FloatArray) -> FloatArray:
    """From the centre outwards, each node takes the nearest free spot."""
    order = np.argsort(((places / np.maximum(places.std(axis=0), 1)) ** 2).sum(axis=1), kind="stable")
    wanted, widths, offsets = places[order], widths[order], _sunflower(_CANDIDATES)
    for node in range(1, len(order)):
        step = 4.0
        while True:
            spots = wanted[node] + step * offsets
            free = ~_collides(spots, widths[node], wanted[:node], widths[:node])
            if free.any():
                wanted[node] = spots[free.argmax()]
                break
            step *= 1.6
    return wanted[np.argsort(order)]


def _off_the_edges(places: FloatArray, widths: FloatArray, edges: IntArray) -> FloatArray:
    """Nudge each node that lies on an edge between two others, where it would seem to belong to it."""
    offsets = 3.5 * _sunflower(_CANDIDATES)
    on_edge = _edge_gaps(places, places[edges]) < LABEL_DROP
    on_edge[edges.T, np.arange(len(edges))] = False
    for node in np.flatnonzero(on_edge.any(axis=1)):
        spots, others = places[node] + offsets, np.arange(len(places)) != node
        gaps = _edge_gaps(spots, places[edges[(edges != node).all(axis=1)]])
        cost = (np.maximum(LABEL_DROP + 2 - gaps, 0) ** 2).sum(axis=1) + np.arange(_CANDIDATES) / 4
        cost[1:][_collides(spots[1:], widths[node], places[others], widths[others])] = np.inf
        places[node] = spots[cost.argmin()]
    return places


def _edge_gaps(points: FloatArray, segments: FloatArray) -> FloatArray:
    """Points by segments: the distance between them."""
    start, end = (segments[:, side] @ [1, 1j] for side in (0, 1))
    along = ((points @ [1, 1j])[:, None] - start) / (end - start)
    return np.abs(along - np.clip(along.real, 0, 1)) * np.abs(end - start)
