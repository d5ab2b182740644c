"""Standardising features. Matrices here are in Fortran order, so that each feature's values lie together."""

import numpy as np

from prognet.arrays import FloatArray, IntArray
from prognet.discovery.training_pool import Patients, Pool
from prognet.runtime.compiled import kernel

# Makes the median absolute deviation of normal data equal to their SD.
_MAD_TO_SD = 1.4826
_GATHER_ROWS = 16


def feature_values(pool: Pool, rows: IntArray, features: IntArray) -> FloatArray:
    """Patients by the sorted `features`, as measured."""
    by_feature = np.empty((len(features), len(rows)))
    done = 0
    for layer, columns in zip(pool.layers, pool.columns(features), strict=True):
        _gather(layer.values, rows, columns, by_feature[done : done + len(columns)])
        done += len(columns)
    return by_feature.T


def medians(values: FloatArray) -> FloatArray:
    """Each column's median, without its missing values; several times quicker than `np.nanmedian`."""
    ordered = np.sort(values, axis=0)
    counts = len(values) - np.isnan(values).sum(axis=0)
    columns = np.arange(values.shape[1])
    return (ordered[np.maximum(counts - 1, 0) // 2, columns] + ordered[counts // 2, columns]) / 2


def centre_and_spread(values: FloatArray, *, median: bool = False) -> tuple[FloatArray, FloatArray]:
    """Each column's mean and SD, or median and scaled MAD. The spread is NaN where there is none.

    Where most values are equal, as with mutations, the MAD is 0 and the SD takes its place.
    """
    centre, spread = np.empty((2, values.shape[1]))
    _moments(np.ascontiguousarray(values.T), centre, spread)
    if median:
        centre[:] = medians(values)
        deviation = _MAD_TO_SD * medians(np.abs(values - centre))
        spread = np.where(deviation > 0, deviation, spread)
    return centre, np.where(spread > 1e-12 * np.abs(centre), spread, np.nan)


def scales_by_stratum(
    values: FloatArray, strata: IntArray, count: int, *, median: bool = False
) -> tuple[FloatArray, FloatArray]:
    """`centre_and_spread` within each of `count` strata, as strata by columns; NaN in an empty one."""
    parts = [values] if count == 1 else [values.T[:, strata == stratum].T for stratum in range(count)]
    nobody = np.full((1, values.shape[1]), np.nan)
    scales = [centre_and_spread(part if len(part) else nobody, median=median) for part in parts]
    centres, spreads = zip(*scales, strict=True)
    return np.array(centres), np.array(spreads)


def standardise(values: FloatArray, strata: IntArray, centre: FloatArray, spread: FloatArray) -> FloatArray:
    """Standardise `values` in place, each patient by their stratum's row of `centre` and `spread`."""
    rows = strata if len(centre) > 1 else slice(None)
    values -= centre[rows]
    values /= spread[rows]
    return values


def standardised_values(pool: Pool, patients: Patients, features: IntArray) -> FloatArray:
    """Patients by the sorted `features`, standardised among these patients in each stratum; 0 if missing."""
    values, strata = feature_values(pool, patients.rows, features), patients.outcome.strata
    standardise(values, strata, *scales_by_stratum(values, strata, len(pool.strata)))
    values[np.isnan(values)] = 0.0
    return values


@kernel
def _gather(values: FloatArray, rows: IntArray, columns: IntArray, by_feature: FloatArray) -> None:
    # A few rows at a time, so that both the reads and the writes stay in the cache.
    for start in range(0, len(rows), _GATHER_ROWS):
        for feature in range(len(columns)):
            for patient in range(start, min(start + _GATHER_ROWS, len(rows))):
                by_feature[feature, patient] = values[rows[patient], columns[feature]]


@kernel
def _moments(by_feature: FloatArray, mean: FloatArray, sd: FloatArray) -> None:
    for feature in range(len(by_feature)):
        values = by_feature[feature]
        count, total, squares = 0.0, 0.0, 0.0
        for patient in range(len(values)):
            count += 0.0 if np.isnan(values[patient]) else 1.0
            total += 0.0 if np.isnan(values[patient]) else values[patient]
        centre = total / count
        for patient in range(len(values)):
            squares += 0.0 if np.isnan(values[patient]) else (values[patient] - centre) ** 2
        mean[feature], sd[feature] = centre, np.sqrt(squares / (count - 1))
