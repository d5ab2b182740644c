"""The kernel that solves (D - (1 - beta) A) x = beta e_j for a block of source genes j at once."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from prognet.arrays import FloatArray, IntArray
from prognet.runtime.compiled import kernel

LANES = 16
_VECTOR = ir.VectorType(ir.DoubleType(), LANES)


def _emit_relax_row(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
    def data(position: int) -> Any:
        return context.make_array(signature.args[position])(context, builder, arguments[position]).data

    def address(array: Any, row: Any) -> Any:
        return builder.gep(builder.bitcast(array, _VECTOR.as_pointer()), [row])

    def load(array: Any, row: Any) -> Any:
        return builder.load(address(array, row), align=8)

    def broadcast(value: Any) -> Any:
        first = builder.insert_element(ir.Constant(_VECTOR, None), value, cgutils.int32_t(0))
        return builder.shuffle_vector(first, first, ir.Constant(ir.VectorType(cgutils.int32_t, LANES), None))

    x, neighbours, steps, moves = map(data, range(4))
    row, source_row, start, stop, share, degree = arguments[4:]
    zero = cgutils.intp_t(0)

    total = cgutils.alloca_once_value(builder, load(x, source_row))
    with cgutils.for_range(builder, stop, start=start) as loop:
        neighbour = builder.zext(builder.load(builder.gep(neighbours, [loop.index])), cgutils.intp_t)
        builder.store(builder.fadd(builder.load(total), load(x, neighbour)), total)

    old = load(x, row)
    gap = builder.fsub(builder.fmul(builder.load(total), broadcast(share)), old)
    move = builder.fmul(gap, load(steps, zero))
    builder.store(builder.fadd(old, move), address(x, row), align=8)
    heat = builder.fmul(move, broadcast(degree))
    builder.store(builder.fadd(load(moves, zero), builder.fmul(heat, heat)), address(moves, zero), align=8)


@intrinsic
def _relax_row(
    typing: Any,
    x: Any,
    neighbours: Any,
    steps: Any,
    moves: Any,
    row: Any,
    source_row: Any,
    start: Any,
    stop: Any,
    share: Any,
    degree: Any,
) -> Any:
    """One gene's update in every lane. Numba's own loops keep the sums in memory, not in registers.

    move = steps * (share * (x[source_row] + x[neighbours[start:stop]].sum(0)) - x[row])
    x[row] += move;  moves += (degree * move) ** 2
    """
    signature = types.void(x, neighbours, steps, moves, *[types.intp] * 4, *[types.float64] * 2)
    return signature, _emit_relax_row


@kernel
def relax(
    indptr: IntArray,
    neighbours: IntArray,
    source_rows: IntArray,
    onward: float,
    tolerance: float,
    x: FloatArray,
    steps: FloatArray,
    moves: FloatArray,
    sweeps: int,
) -> bool:
    """Up to `sweeps` rounds of over-relaxation on `x`; true once every lane has settled.

    A settled lane gets a step of 0, so that its result does not depend on the other lanes.
    """
    for _ in range(sweeps):
        for lane in range(LANES):
            moves[lane] = 0.0
        for row in range(len(source_rows)):
            start, stop = indptr[row], indptr[row + 1]
            degree = np.float64(stop - start)
            _relax_row(
                x, neighbours, steps, moves, row, source_rows[row], start, stop, onward / degree, degree
            )  # type: ignore[call-arg]
        settled = True
        for lane in range(LANES):
            if moves[lane] <= tolerance * tolerance:
                steps[lane] = 0.0
            else:
                settled = False
        if settled:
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
