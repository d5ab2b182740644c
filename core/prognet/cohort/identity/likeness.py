"""Pairs of samples whose profiles are alike, and how far each pair stands out from the others."""

from dataclasses import dataclass

import numpy as np
from scipy.special import betainc

from prognet.arrays import FloatArray, IntArray
from prognet.cohort.identity.profiles import FEWEST_FEATURES, Comparison, Profiles

_NEIGHBOURS = 12
_LOWEST_CORRELATION = 0.3
# Profiles nearer than this are equal but for rounding.
_SMALLEST_DISTANCE = 1e-3
# Lest a third copy hide a pair, none counts as nearer than this share of the last neighbour's distance.
_NEAREST_THIRD = 0.15
_CELLS_AT_ONCE = 2_000_000
_SAMPLES_FOR_NULL = 200


@dataclass(frozen=True, eq=False)
class Pairs:
    """Rows of our cohort and of theirs. The distance of two samples is 1 less their correlation.

    `ratio` is a pair's distance over that from either sample to any third. `ratio_to_strangers` passes over
    thirds with the pair's label. `by_chance` is how many pairs of unrelated profiles would be as near.
    """

    ours: IntArray
    theirs: IntArray
    ratio: FloatArray
    ratio_to_strangers: FloatArray
    by_chance: FloatArray


def pairs_between(comparison: Comparison) -> Pairs:
    samples, split = comparison.samples, comparison.split
    rows, columns, distance = _near_pairs(samples, np.arange(split), slice(split, None), 2)
    ratios = distance / _nearest_thirds(samples, rows, columns, np.arange(len(samples.values)))
    chance = _chance(samples, rows, columns, distance) * split * (len(samples.values) - split)
    return Pairs(rows, columns - split, ratios[0], ratios[1], chance)


def pairs_within(comparison: Comparison, labels: IntArray) -> Pairs:
    """Patients with one outcome have one label."""
    samples = comparison.samples
    rows, columns, distance = _near_pairs(samples, np.arange(len(labels)), slice(0, None), _NEIGHBOURS)
    wanted = rows < columns
    rows, columns, distance = rows[wanted], columns[wanted], distance[wanted]
    ratios = distance / _nearest_thirds(samples, rows, columns, labels)
    chance = _chance(samples, rows, columns, distance) * len(labels) ** 2 / 2
    return Pairs(rows, columns, ratios[0], ratios[1], chance)


def _near_pairs(
    samples: Profiles, rows: IntArray, among: slice, most: int
) -> tuple[IntArray, IntArray, FloatArray]:
    neighbours, distances = _nearest(samples, rows, among, beyond=_LOWEST_CORRELATION)
    at, rank = np.nonzero(distances[:, :most] < 1 - _LOWEST_CORRELATION)
    return rows[at], neighbours[at, rank], distances[at, rank]


def _nearest_thirds(samples: Profiles, rows: IntArray, columns: IntArray, labels: IntArray) -> FloatArray:
    """By pair: the distance from either sample to any third, and below it to one with another label."""
    ends, partners = np.concatenate([rows, columns]), np.concatenate([columns, rows])
    distinct, at = np.unique(ends, return_inverse=True)
    neighbours, distances = _nearest(samples, distinct, slice(0, None))
    neighbours, distances = neighbours[at], distances[at]
    partner, last = neighbours == partners[:, None], distances[:, -1:]
    passed_over = np.array([partner, partner | (labels[neighbours] == labels[ends, None])])
    nearest = np.where(passed_over, last, np.maximum(distances, _NEAREST_THIRD * last)).min(axis=2)
    return np.minimum(nearest[:, : len(rows)], nearest[:, len(rows) :])


def _nearest(
    samples: Profiles, rows: IntArray, among: slice, *, beyond: float = 0.0
) -> tuple[IntArray, FloatArray]:
    """Nearest first. The distance is at most 1, as it is for a row that correlates with none `beyond`."""
    others = Profiles(samples.values[among], samples.known[among])
    neighbours = np.zeros((len(rows), _NEIGHBOURS), np.int64)
    distances = np.ones(neighbours.shape)
    count, step = min(_NEIGHBOURS, len(others.values)), _CELLS_AT_ONCE // len(others.values) + 1
    for start in range(0, len(rows), step):
        block = rows[start : start + step]
        correlations = _correlations(Profiles(samples.values[block], samples.known[block]), others)
        itself = np.flatnonzero(block >= among.start)
        correlations[itself, block[itself] - among.start] = -1
        at = np.flatnonzero(correlations.max(axis=1) > beyond)
        best = np.argpartition(correlations[at], -count, axis=1)[:, -count:]
        best = np.take_along_axis(best, np.lexsort((best, -correlations[at[:, None], best])), axis=1)
        neighbours[start + at, :count] = among.start + best
        distances[start + at, :count] = np.clip(1 - correlations[at[:, None], best], _SMALLEST_DISTANCE, 1)
    return neighbours, distances


def _correlations(ours: Profiles, theirs: Profiles) -> FloatArray:
    """Each over the features that both samples have."""
    return ours.values @ theirs.values.T / _length_left(ours, theirs) / _length_left(theirs, ours).T


def _length_left(ours: Profiles, theirs: Profiles) -> FloatArray:
    """Of each of our profiles, without the features that each of theirs lacks."""
    gaps = ours.known.any(axis=0) & ~theirs.known.all(axis=0)
    if not gaps.any():
        return np.ones((1, 1), np.float32)
    lost = ours.values[:, gaps] ** 2 @ (~theirs.known[:, gaps]).T.astype(np.float32)
    return np.sqrt(np.maximum(1 - lost, 0.05))


def _chance(samples: Profiles, rows: IntArray, columns: IntArray, distance: FloatArray) -> FloatArray:
    """The P of each correlation, for as many independent features as the spread of all of them implies."""
    if not len(rows):
        return np.zeros(0)
    telling = np.flatnonzero(samples.values.any(axis=1))
    some = samples.values[telling[:: len(telling) // _SAMPLES_FOR_NULL + 1]]
    squares = (some @ some.T)[np.triu_indices(len(some), 1)] ** 2
    variance = np.median(squares) / 0.455  # the median of a squared normal deviate
    shared = (samples.known[rows] & samples.known[columns]).sum(axis=1)
    freedom = np.maximum(np.minimum(1 / max(variance, 1e-6), shared) - 2, 1e-3)
    return np.where(shared >= FEWEST_FEATURES, betainc(freedom / 2, 0.5, distance * (2 - distance)) / 2, 1.0)
