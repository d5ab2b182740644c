"""The kernel that solves (D - (1 - beta) A) x = beta e_j for a block of source genes j at once."""

import numpy as np

from prognet.arrays import FloatArray, IntArray
from prognet.runtime.compiled import kernel
from prognet.runtime.lanes import any_lane, where


@kernel
def relax(
    indptr: IntArray,
    neighbours: IntArray,
    source_rows: IntArray,
    onward: float,
    tolerance: float,
    x: np.ndarray,
    steps: np.ndarray,
    sweeps: int,
) -> bool:
    """Up to `sweeps` rounds of over-relaxation on the lanes `x`; true once every lane has settled.

    A settled lane gets a step of 0 in `steps[0]`, so that its result does not depend on the other lanes.
    """
    for _ in range(sweeps):
        moves = 0.0
        for row in range(len(source_rows)):
            degree, total = np.float64(indptr[row + 1] - indptr[row]), x[source_rows[row]]
            for edge in range(indptr[row], indptr[row + 1]):
                total += x[neighbours[edge]]
            move = (total * (onward / degree) - x[row]) * steps[0]
            x[row] += move
            moves += (move * degree) * (move * degree)
        steps[0] = where(moves <= tolerance * tolerance, 0.0, steps[0])
        if not any_lane(steps[0]):
            return True
    return False


@kernel
def keep_large_entries(
    x: FloatArray,
    indptr: IntArray,
    order: IntArray,
    floors: FloatArray,
    counts: IntArray,
    receivers: IntArray,
    shares: FloatArray,
) -> None:
    """Fill each lane's row of `receivers` and `shares` with the entries of F that reach its floor."""
    for row in range(len(order)):
        degree = indptr[row + 1] - indptr[row]
        for lane in range(len(floors)):
            share = x[row, lane] * degree
            if share >= floors[lane]:
                receivers[lane, counts[lane]] = order[row]
                shares[lane, counts[lane]] = share
                counts[lane] += 1
