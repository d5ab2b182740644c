"""Pairs of samples whose profiles are alike, whatever the platform, and how far each pair stands out."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import betainc

from prognet.arrays import BoolArray, FloatArray, IntArray
from prognet.cohort.model import Cohort, Layer

_FEWEST_FEATURES = 10
_MOST_FEATURES = 600
_ENOUGH_WITHOUT_MERGING_PROBES = 100
_FEWEST_LEVELS = 12
_FEWEST_TO_STANDARDISE = 3
_LARGEST_Z = 4.0
_DAMPED_PATTERNS = 8
_SAMPLES_FOR_PATTERNS = 256
# Calls tell patients apart only beyond this many altered genes, and copy number beyond a few arms.
_FEWEST_ALTERED, _SMALLEST_COPY_NUMBER_SHARE = 10, 0.15
_NEIGHBOURS = 12
_LOWEST_CORRELATION = 0.3
# Profiles nearer than this are equal but for rounding.
_SMALLEST_DISTANCE = 1e-3
# Lest a third copy hide a pair, none counts as nearer than this share of the last neighbour's distance.
_NEAREST_THIRD = 0.15
_CELLS_AT_ONCE = 2_000_000
_SAMPLES_FOR_NULL = 200


@dataclass(frozen=True, eq=False)
class Profiles:
    """Samples by features. Each row has length 1, or is 0 if it says nothing; so is a value not `known`."""

    values: FloatArray
    known: BoolArray


@dataclass(frozen=True, eq=False)
class Comparison:
    """Our samples and, from row `split`, any other cohort's. Unrelated genomes can have equal `calls`."""

    samples: Profiles
    split: int
    calls: bool


def comparisons(cohort: Cohort, other: Cohort) -> Iterator[Comparison]:
    """For each layer that both have; calls only where there is nothing better. `other` may be `cohort`."""
    layers = [
        (ours, *_shared_values(ours, theirs))
        for ours in cohort.layers.values()
        for theirs in other.layers.values()
        if ours is theirs or (cohort is not other and (ours.name == theirs.name or ours.kind == theirs.kind))
    ]
    usable = [(layer, ours, theirs) for layer, ours, theirs in layers if ours.shape[1] >= _FEWEST_FEATURES]
    measured = [(layer, ours, theirs) for layer, ours, theirs in usable if not _are_calls(layer, ours)]
    for layer, ours, theirs in measured or usable:
        parts = [ours] if cohort is other else [ours, theirs]
        for standardised in _standardisations(parts):
            if not measured:
                standardised[np.concatenate([_quiet(layer, part) for part in parts])] = np.nan
            known = ~np.isnan(standardised)
            samples = Profiles(_without_shared_patterns(standardised, known), known)
            yield Comparison(samples, len(ours), calls=not measured)


def _shared_values(ours: Layer, theirs: Layer) -> tuple[FloatArray, FloatArray]:
    """Some of the features that both have or, where one has probes and the other genes, of the genes."""
    where = pd.Index(theirs.features).get_indexer(pd.Index(ours.features))
    shared = np.flatnonzero(where >= 0)
    if len(shared) < _ENOUGH_WITHOUT_MERGING_PROBES:
        genes = pd.Index(ours.genes).intersection(pd.Index(theirs.genes))
        if len(genes) > len(shared):
            genes = genes[_evenly(len(genes), _MOST_FEATURES)]
            return _gene_means(ours, genes), _gene_means(theirs, genes)
    if ours.kind == "mutation":
        commonest = np.argsort(-(ours.values > 0).sum(axis=0)[shared], kind="stable")
        shared = shared[commonest[:_MOST_FEATURES]]
    shared = shared[_evenly(len(shared), _MOST_FEATURES)]
    return ours.values.take(shared, axis=1), theirs.values.take(where[shared], axis=1)


def _evenly(count: int, most: int) -> IntArray:
    return np.arange(count) if count <= most else np.arange(most) * count // most


def _gene_means(layer: Layer, genes: pd.Index) -> FloatArray:
    gene = genes.get_indexer(pd.Index(layer.genes))
    return pd.DataFrame(layer.values[:, gene >= 0].T).groupby(gene[gene >= 0]).mean().to_numpy().T


def _are_calls(layer: Layer, values: FloatArray) -> bool:
    levels = [len(np.unique(row)) for row in values[_evenly(len(values), 25)]]
    few = np.median(levels) < min(_FEWEST_LEVELS, values.shape[1] / 2)
    return layer.kind in ("copy number", "mutation") or bool(few)


def _quiet(layer: Layer, values: FloatArray) -> BoolArray:
    usual = pd.DataFrame(values).median().to_numpy() if len(values) >= _FEWEST_TO_STANDARDISE else 0.0
    altered = (np.abs(values - usual) > 0).sum(axis=1)
    share = 0.0 if layer.kind == "mutation" else _SMALLEST_COPY_NUMBER_SHARE
    return altered < max(_FEWEST_ALTERED, share * values.shape[1])


def _standardisations(parts: list[FloatArray]) -> Iterator[FloatArray]:
    """Each cohort on its own, which undoes any normalisation. Then both as the larger one, which a small or
    one-sided cohort needs: its own means would be far from those of the cohort that it was drawn from."""
    scales = [_mean_and_spread(part) for part in parts]
    if min(map(len, parts)) >= _FEWEST_TO_STANDARDISE:
        yield np.vstack([_standardised(part, *scale) for part, scale in zip(parts, scales, strict=True)])
    if len(parts) > 1 and max(map(len, parts)) >= _FEWEST_TO_STANDARDISE:
        yield _standardised(np.vstack(parts), *scales[int(len(parts[1]) > len(parts[0]))])


def _standardised(values: FloatArray, mean: FloatArray, spread: FloatArray) -> FloatArray:
    """Less each sample's own level, so that adding a constant to a sample changes nothing."""
    centred = values - mean
    known, weights = np.isfinite(centred), np.nan_to_num(spread**-2.0)
    level = np.where(known, centred, 0) @ weights / np.maximum(known @ weights, 1e-30)
    return np.where(known, centred - level[:, None], np.nan) / spread


def _mean_and_spread(values: FloatArray) -> tuple[FloatArray, FloatArray]:
    """By column, of the finite values. The spread of a constant column is NaN."""
    known = np.isfinite(values)
    count = np.maximum(known.sum(axis=0), 1)
    mean = (np.where(known, values, 0).sum(axis=0, dtype=np.float64) / count).astype(np.float32)
    spread = np.sqrt((np.where(known, values - mean, 0) ** 2).sum(axis=0) / count).astype(np.float32)
    return mean, np.where(spread > 1e-6 * np.abs(mean), spread, np.nan)


def _without_shared_patterns(standardised: FloatArray, known: BoolArray) -> FloatArray:
    """Subtypes and batches make strangers alike, so the leading components shrink to the next one."""
    values = np.where(known, standardised.clip(-_LARGEST_Z, _LARGEST_Z), 0).astype(np.float32, copy=False)
    level = values.sum(axis=1) / np.maximum(known.sum(axis=1), 1, dtype=np.float32)
    values = _unit_rows((values - level[:, None]) * known)
    sample = values[_evenly(len(values), _SAMPLES_FOR_PATTERNS)]
    count = min(_DAMPED_PATTERNS, min(sample.shape) // 5)
    variances, loadings = np.linalg.eigh(sample @ sample.T)
    if count and (kept := variances[-count - 1]) > 1e-4 * variances[-1]:
        patterns = sample.T @ loadings[:, -count:] / np.sqrt(variances[-count:])
        values -= (values @ patterns * (1 - np.sqrt(kept / variances[-count:]))) @ patterns.T
    return _unit_rows(values * known)


def _unit_rows(values: FloatArray) -> FloatArray:
    length = np.linalg.norm(values, axis=1, keepdims=True)
    return values / np.where(length > 1e-6, length, np.inf)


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
    return np.where(shared >= _FEWEST_FEATURES, betainc(freedom / 2, 0.5, distance * (2 - distance)) / 2, 1.0)
