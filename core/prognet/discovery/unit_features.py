"""A layer's features as vectors of length 1, whose products are correlations. No outcome is read."""

from dataclasses import dataclass

import numpy as np

from prognet.arrays import BoolArray, FloatArray, IntArray
from prognet.discovery.scaling import feature_values, scales_by_stratum, standardise
from prognet.discovery.training_pool import Pool
from prognet.readers.gene_ids import chromosome_bands
from prognet.runtime.parallel import parallel_map
from prognet.runtime.progress import Progress

# More than a genome has expressed genes, so that only arrays of probes are cut down.
MOST_FEATURES = 25_000
# Copy numbers that correlate this well lie on one segment.
SAME_SEGMENT = 0.95
# In typical SDs of its layer. Only a wild value or another unit goes beyond it, and must not drown the rest.
_LARGEST_SD = 10.0
_BLOCK = 256


@dataclass(frozen=True, eq=False)
class UnitFeatures:
    """`values` is the pool's `features` by patients, in float32, standardised within each stratum.

    A missing value is 0. `sd` is that before standardising, against the layer's median.
    """

    features: IntArray
    values: FloatArray
    sd: FloatArray


def unit_features(pool: Pool, progress: Progress) -> tuple[UnitFeatures, ...]:
    """For each layer, its most variable features, without the constant and the rarely detected ones.

    A segment of copy number is one feature, or the long ones would drown every other.
    """
    return tuple(_of_layer(pool, number, progress) for number in range(len(pool.layers)))


def to_unit_length(rows: FloatArray) -> FloatArray:
    """In place. A row of zeros stays so."""
    lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows))
    rows /= np.where(lengths > 0, lengths, 1)[:, None]
    return rows


def _of_layer(pool: Pool, number: int, progress: Progress) -> UnitFeatures:
    layer, start = pool.layers[number], pool.starts[number]
    rows, strata = pool.patients.rows, pool.patients.outcome.strata
    centre, spread, sd = _scales(pool, number, progress)
    kept = np.argsort(-sd, kind="stable")[: min(MOST_FEATURES, np.count_nonzero(sd))]

    def in_unit_length(columns: IntArray) -> FloatArray:
        progress.check()
        values = feature_values(pool, rows, start + columns)
        block = standardise(values, strata, centre[:, columns], spread[:, columns]).T.astype(np.float32)
        block[np.isnan(block)] = 0
        return to_unit_length(block)

    def one_per_segment(columns: IntArray) -> IntArray:
        columns = np.sort(columns)
        return columns[_distinct_rows(in_unit_length(columns))]

    if layer.kind == "copy number" and len(kept):
        bands = np.array(chromosome_bands(layer.genes[at] for at in kept.tolist()))
        kept = np.concatenate(parallel_map(one_per_segment, _blocks(kept[np.lexsort((kept, bands))])))
    kept = np.sort(kept)
    values = np.empty((len(kept), len(rows)), dtype=np.float32)

    def fill(places: IntArray) -> None:
        values[places] = in_unit_length(kept[places])

    parallel_map(fill, _blocks(np.arange(len(kept))))
    return UnitFeatures(start + kept, values, sd[kept])


def _scales(pool: Pool, number: int, progress: Progress) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Centres and spreads, as strata by features, and each feature's SD: 0 for one that is not to be used."""
    layer, rows, strata = pool.layers[number], pool.patients.rows, pool.patients.outcome.strata
    in_stratum = (strata == np.arange(len(pool.strata))[:, None]).astype(np.float32)

    def measure(columns: IntArray) -> tuple[FloatArray, ...]:
        progress.check()
        values = feature_values(pool, rows, pool.starts[number] + columns)
        present = in_stratum @ np.isfinite(values).astype(np.float32)
        detected = present.sum(axis=0) - (values == 0).sum(axis=0)
        common = detected + 1e-3 >= layer.min_detected * present.sum(axis=0)
        return *scales_by_stratum(values, strata, len(pool.strata)), present * common

    parts = parallel_map(measure, _blocks(np.arange(len(layer.features))))
    centre, spread, present = (np.hstack(part) for part in zip(*parts, strict=True))
    variance = np.zeros(len(layer.features))
    # Cohorts may be on different scales, so each one's spreads count against its own median.
    for own, counts in zip(spread, present, strict=True):
        if (used := np.isfinite(own) & (counts > 0)).any():
            relative = np.minimum(own[used] / np.median(own[used]), _LARGEST_SD)
            variance[used] += relative**2 * counts[used] / len(rows)
    return centre, spread, np.sqrt(variance)


def _distinct_rows(block: FloatArray) -> BoolArray:
    """Those that are not all but the same as an earlier distinct one."""
    unlike, distinct = block @ block.T < SAME_SEGMENT, np.ones(len(block), dtype=np.bool_)
    for row in range(len(block)):
        if distinct[row]:
            distinct[row + 1 :] &= unlike[row, row + 1 :]
    return distinct


def _blocks(numbers: IntArray) -> list[IntArray]:
    return [numbers[at : at + _BLOCK] for at in range(0, len(numbers), _BLOCK)]
