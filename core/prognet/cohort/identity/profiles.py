"""Omics values made comparable between samples, whatever the platform or normalisation."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from prognet.arrays import BoolArray, FloatArray, IntArray
from prognet.cohort.model import Cohort, Layer

FEWEST_FEATURES = 10
_MOST_FEATURES = 600
_ENOUGH_WITHOUT_MERGING_PROBES = 100
_FEWEST_LEVELS = 12
_FEWEST_TO_STANDARDISE = 3
_LARGEST_Z = 4.0
_DAMPED_PATTERNS = 8
_SAMPLES_FOR_PATTERNS = 256
# Calls tell patients apart only beyond this many altered genes, and copy number beyond a few arms.
_FEWEST_ALTERED, _SMALLEST_COPY_NUMBER_SHARE = 10, 0.15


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
    usable = [(layer, ours, theirs) for layer, ours, theirs in layers if ours.shape[1] >= FEWEST_FEATURES]
    measured = [(layer, ours, theirs) for layer, ours, theirs in usable if not _are_calls(layer, ours)]
    for layer, ours, theirs in measured or usable:
        parts = [ours] if cohort is other else [ours, theirs]
        for standardised in _standardisations(parts):
            if not measured:
                standardised[np.concatenate([_quiet(layer, part) for part in parts])] = np.nan
            known = ~np.isnan(standardised)
            yield Comparison(
                Profiles(_without_shared_patterns(standardised, known), known), len(ours), not measured
            )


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
