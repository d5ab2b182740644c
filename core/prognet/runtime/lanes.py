"""`Lanes`: a Numba type of 16 doubles, on which every operator is a SIMD instruction.

A kernel reads as if it fitted one feature, and fits 16. LLVM maps the type to whatever vectors the processor
has. Plain numbers mix freely with lanes. A comparison gives 1.0 or 0.0 in each lane, so `*` serves as "and",
and `where` takes the place of `if`. Only kernels can call the functions that take or give `Lanes`.
"""

import itertools
import math
import operator
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.typeconv import Conversion
from numba.extending import (
    intrinsic,
    lower_builtin,
    lower_cast,
    models,
    register_model,
    type_callable,
    typeof_impl,
)

WIDTH = 16
Lanes: TypeAlias = Any

_DOUBLES = ir.VectorType(ir.DoubleType(), WIDTH)
_INTEGERS = ir.VectorType(ir.IntType(64), WIDTH)
_INT32 = ir.IntType(32)
_ITEM = np.dtype([("lanes", np.float64, WIDTH)])
_BYTES = _ITEM.itemsize
_MANTISSA_BITS, _EXPONENT_BIAS = 52, 1023
# Callers leave out an intrinsic's first argument, which Numba's annotations do not say.
_intrinsic: Callable[[Any], Callable[..., Lanes]] = intrinsic


class _LanesType(types.Type):
    def can_convert_from(self, context: Any, other: Any) -> Any:
        return Conversion.safe if isinstance(other, types.Float) else None

    def unify(self, context: Any, other: Any) -> Any:
        # A sum that starts as 0.0 is a float, and its comparisons are booleans, until lanes are added.
        return self if isinstance(other, types.Float | types.Boolean) else None


_LANES = _LanesType("Lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _DOUBLES)


class _LaneArray(np.ndarray):
    """Marks an array whose items kernels see as lanes."""


typeof_impl.register(_LaneArray)(lambda array, context: types.Array(_LANES, array.ndim, "C"))


def lane_array(*shape: int) -> np.ndarray:
    """An array of lanes, all 0, aligned as vector instructions need."""
    size = math.prod(shape) * _BYTES
    memory = np.zeros(size + _BYTES, dtype=np.uint8)
    offset = -memory.ctypes.data % _BYTES
    return _LaneArray(shape, _ITEM, memory, offset)


def as_numbers(lanes: np.ndarray) -> np.ndarray:
    """The same memory as rows of plain numbers. Each starts on a cache line, so no vector straddles two."""
    return np.ndarray((len(lanes), math.prod(lanes.shape[1:]) * WIDTH), np.float64, lanes)


def _all(value: float, kind: Any = _DOUBLES) -> Any:
    return ir.Constant(kind, [value] * WIDTH)


@lower_cast(types.Float, _LanesType)
def _to_lanes(context: Any, builder: Any, source: Any, target: Any, value: Any) -> Any:
    if source == _LANES:
        return value
    first = builder.insert_element(_all(0.0), context.cast(builder, value, source, types.float64), _INT32(0))
    return builder.shuffle_vector(first, first, _all(0, ir.VectorType(_INT32, WIDTH)))


def _define(function: Any, arity: int, emit: Callable[..., Any], result: Any = _LANES) -> None:
    """Teach kernels to call `function` with lanes; `emit(builder, *vectors)` writes its instructions."""

    def typer(*kinds: Any) -> Any:
        return result if _LANES in kinds else None

    typers = (lambda a: typer(a), lambda a, b: typer(a, b), lambda a, b, c: typer(a, b, c))
    type_callable(function)(lambda context: typers[arity - 1])

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(signature.args, values, strict=True)
        return emit(builder, *(_to_lanes(context, builder, kind, _LANES, value) for kind, value in pairs))

    for kinds in itertools.product((_LANES, types.Number), repeat=arity):
        if _LANES in kinds:
            lower_builtin(function, *kinds)(lower)


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def _each(name: str) -> Callable[..., Any]:
    return lambda builder, x: _call(builder, f"llvm.{name}.v{WIDTH}f64", _DOUBLES, x)


def _compare(relation: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.select(builder.fcmp_ordered(relation, a, b), _all(1.0), _all(0.0))


def _is_set(builder: Any, condition: Any) -> Any:
    return builder.fcmp_ordered("!=", condition, _all(0.0))


def _emit_any(builder: Any, condition: Any) -> Any:
    bits = builder.bitcast(_is_set(builder, condition), ir.IntType(WIDTH))
    return builder.icmp_unsigned("!=", bits, bits.type(0))


def _emit_exp(builder: Any, x: Any) -> Any:
    """2 to a whole power, times a Taylor series for the rest. Good to 1e-13 for |x| up to 700."""
    power = builder.fmul(x, _all(1 / math.log(2)))
    whole = _each("rint")(builder, power)
    rest = builder.fsub(power, whole)
    series, *terms = (_all(math.log(2) ** degree / math.factorial(degree)) for degree in range(11, -1, -1))
    for term in terms:
        series = builder.fadd(builder.fmul(series, rest), term)
    exponent = builder.sext(builder.fptosi(whole, ir.VectorType(_INT32, WIDTH)), _INTEGERS)
    biased = builder.add(exponent, _all(_EXPONENT_BIAS, _INTEGERS))
    bits = builder.shl(biased, _all(_MANTISSA_BITS, _INTEGERS))
    return builder.fmul(series, builder.bitcast(bits, _DOUBLES))


def _emit_mantissa(builder: Any, x: Any) -> Any:
    bits = builder.and_(builder.bitcast(x, _INTEGERS), _all((1 << _MANTISSA_BITS) - 1, _INTEGERS))
    return builder.bitcast(builder.or_(bits, _all(_EXPONENT_BIAS << _MANTISSA_BITS, _INTEGERS)), _DOUBLES)


def _emit_exponent(builder: Any, x: Any) -> Any:
    biased = builder.lshr(builder.bitcast(x, _INTEGERS), _all(_MANTISSA_BITS, _INTEGERS))
    narrow = builder.trunc(biased, ir.VectorType(_INT32, WIDTH))
    return builder.fsub(builder.sitofp(narrow, _DOUBLES), _all(float(_EXPONENT_BIAS)))


def where(condition: Lanes, then: Lanes, otherwise: Lanes) -> Lanes:
    """`then` in the lanes where `condition` is not 0."""


def any_lane(condition: Lanes) -> Any:
    """Whether any lane is not 0."""


def mantissa(x: Lanes) -> Lanes:
    """For positive x, the factor in [1, 2) that makes it a power of 2."""


def exponent(x: Lanes) -> Lanes:
    """That power."""


for _plain, _in_place, _instruction in (
    (operator.add, operator.iadd, ir.IRBuilder.fadd),
    (operator.sub, operator.isub, ir.IRBuilder.fsub),
    (operator.mul, operator.imul, ir.IRBuilder.fmul),
    (operator.truediv, operator.itruediv, ir.IRBuilder.fdiv),
):
    _define(_plain, 2, _instruction)
    _define(_in_place, 2, _instruction)
for _name, _relation in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "=="}.items():
    _define(getattr(operator, _name), 2, _compare(_relation))
_define(abs, 1, _each("fabs"))
_define(math.sqrt, 1, _each("sqrt"))
_define(math.log, 1, _each("log"))
_define(math.exp, 1, _emit_exp)
_define(where, 3, lambda builder, condition, a, b: builder.select(_is_set(builder, condition), a, b))
_define(any_lane, 1, _emit_any, types.boolean)
_define(mantissa, 1, _emit_mantissa)
_define(exponent, 1, _emit_exponent)


def _addresses(context: Any, builder: Any, signature: Any, values: Any) -> tuple[Any, Any]:
    """Where the row starts, and where the numbers of the columns do."""
    matrix = context.make_array(signature.args[0])(context, builder, values[0])
    columns = context.make_array(signature.args[2])(context, builder, values[2])
    row = builder.gep(matrix.data, [builder.mul(values[1], builder.extract_value(matrix.shape, 1))])
    return row, columns.data


def _cell(builder: Any, row: Any, columns: Any, lane: int) -> Any:
    return builder.gep(row, [builder.load(builder.gep(columns, [_INT32(lane)]))])


def _widen(builder: Any, vector: Any) -> Any:
    if isinstance(vector.type.element, ir.IntType):
        return builder.sitofp(vector, _DOUBLES)
    return builder.fpext(vector, _DOUBLES)


@_intrinsic
def gather(typing: Any, matrix: Any, row: Any, columns: Any) -> Any:
    """`matrix[row, columns]` of a C-ordered matrix, for 16 columns."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        start, numbers = _addresses(context, builder, signature, values)
        vector = ir.Constant(ir.VectorType(start.type.pointee, WIDTH), None)
        for lane in range(WIDTH):
            cell = builder.load(_cell(builder, start, numbers, lane))
            vector = builder.insert_element(vector, cell, _INT32(lane))
        return _widen(builder, vector)

    return _LANES(matrix, types.intp, columns), emit


@_intrinsic
def as_lanes(typing: Any, matrix: Any, row: Any) -> Any:
    """`matrix[row]` of a C-ordered matrix of 16 columns."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        numbers = context.make_array(signature.args[0])(context, builder, values[0]).data
        rows = builder.bitcast(numbers, ir.VectorType(numbers.type.pointee, WIDTH).as_pointer())
        return _widen(builder, builder.load(builder.gep(rows, [values[1]]), align=1))

    return _LANES(matrix, types.intp), emit


@_intrinsic
def scatter(typing: Any, matrix: Any, row: Any, columns: Any, lanes: Any) -> Any:
    """`matrix[row, columns] = lanes`, for a C-ordered matrix of doubles."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        start, numbers = _addresses(context, builder, signature, values)
        for lane in range(WIDTH):
            value = builder.extract_element(values[3], _INT32(lane))
            builder.store(value, _cell(builder, start, numbers, lane))
        return context.get_dummy_value()

    return types.none(matrix, types.intp, columns, _LANES), emit


def in_blocks(numbers: np.ndarray) -> np.ndarray:
    """Rows of 16 numbers. The last row is filled up by repeating the last number."""
    padding = np.repeat(numbers[-1:], -len(numbers) % WIDTH)
    return np.concatenate((numbers, padding), dtype=np.int64).reshape(-1, WIDTH)
