"""The steady genes against which a sample's overall level is measured, so that it cannot move a score."""

import numpy as np

from prognet.arrays import BoolArray, FloatArray, IntArray
from prognet.discovery.centring import has_levels
from prognet.discovery.scaling import medians, standardised_values
from prognet.discovery.training_pool import Patients, Pool
from prognet.survival.screen import Flag, Screen

_MOST_REFERENCES, FEWEST_REFERENCES = 30, 10
# A layer that was filtered for variance has no gene this steady, and its steadiest may all follow one tumour
# type. So references are then picked from this many, for swings that cancel.
_STEADY, _CANDIDATES = 0.6, 400
# In a small panel only the steadiest part can serve, as most of its genes were chosen for varying.
_LARGEST_SHARE = 0.2
_LARGEST_Z, _MEASURED_SHARE = 1.3, 0.95


def unsteadiness(pool: Pool, screens: tuple[Screen, ...]) -> FloatArray:
    """Each feature's SD over its layer's mean SD, or infinity where it cannot be a reference gene.

    A reference is in the better expressed half, is nearly always measured, and is unrelated to the outcome.
    """
    sd = np.full(pool.starts[-1], np.inf)
    for layer, centred, screen, start in zip(pool.layers, pool.centred, screens, pool.starts, strict=False):
        if not has_levels(layer) or centred.any() or not (strata := (screen.sd > 0).any(axis=1)).any():
            continue
        usable = (screen.flag == Flag.OK) & (screen.patients >= _MEASURED_SHARE * screen.patients.max())
        columns = np.flatnonzero(usable & (screen.sd[strata] > 0).all(axis=0))
        if not len(columns):
            continue
        # In each stratum's own units, since cohorts may be on different scales.
        mean, spread = screen.mean[strata][:, columns], screen.sd[strata][:, columns]
        unit = spread.mean(axis=1, keepdims=True)
        level = (mean / unit).mean(axis=0)
        fit = (level >= np.median(level)) & (np.abs(screen.score_z[columns]) < _LARGEST_Z)
        sd[start + columns[fit]] = (spread / unit).mean(axis=0)[fit]
    return sd


def choose_references(
    pool: Pool, patients: Patients, unsteadiness: FloatArray, features: IntArray, measured: BoolArray | None
) -> IntArray:
    """Steady `measured` features in each layer of these `features`; none where there are too few."""
    chosen = [np.empty(0, dtype=np.int64)]
    for layer in np.unique(pool.layer_of(features)):
        block = slice(pool.starts[layer], pool.starts[layer + 1])
        present = np.ones(block.stop - block.start, dtype=np.bool_) if measured is None else measured[block]
        usable = block.start + np.flatnonzero(present & np.isfinite(unsteadiness[block]))
        count = min(_MOST_REFERENCES, len(usable), int(_LARGEST_SHARE * present.sum()))
        if count >= FEWEST_REFERENCES:
            steadiest = usable[np.argsort(unsteadiness[usable], kind="stable")]
            if unsteadiness[steadiest[count - 1]] > _STEADY:
                among = np.sort(steadiest[:_CANDIDATES])
                steadiest = among[
                    _cancelling(standardised_values(pool, patients, among) * unsteadiness[among], count)
                ]
            chosen.append(steadiest[:count])
    return np.concatenate(chosen)


def _cancelling(swings: FloatArray, count: int) -> list[int]:
    """Columns whose sum varies least, one at a time."""
    added_variance, chosen = np.einsum("ij,ij->j", swings, swings), []
    for _ in range(count):
        chosen.append(best := int(added_variance.argmin()))
        added_variance += 2 * swings[:, best] @ swings
        added_variance[best] = np.inf
    return chosen


def has_references(values: FloatArray) -> BoolArray:
    """Which patients, of patients by reference genes, have enough of them to tell their level."""
    return np.isfinite(values).sum(axis=1) >= FEWEST_REFERENCES


def sample_levels(deviations: FloatArray) -> FloatArray:
    """Each patient's median over patients by reference genes, less their centres; 0 without enough."""
    enough = has_references(deviations)
    return np.where(enough, medians(deviations.T), 0.0) if enough.any() else np.zeros(len(deviations))
