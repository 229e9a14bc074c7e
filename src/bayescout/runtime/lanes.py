"""A number type for kernels that holds `WIDTH` independent values in vector registers.

Kernels keep their tables in a *workspace*, a cell to a row. A workspace with one axis gives plain numbers, and one of
shape (rows, WIDTH) gives lanes, so a kernel written with `load`, `store` and arithmetic serves both.

Each primitive is first written in NumPy, which defines it and is what runs under NUMBA_DISABLE_JIT=1. The second half
of the file gives the instructions that take its place in a compiled kernel.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable
from numpy.typing import NDArray

WIDTH = 16


def workspace(rows: int) -> NDArray[np.float64]:
    """Zeroed rows of lanes, aligned to cache lines."""
    block = np.zeros(rows * WIDTH + 8)
    start = -block.__array_interface__["data"][0] % 64 // 8
    return block[start : start + rows * WIDTH].reshape(rows, WIDTH)


def load(work: NDArray[Any], row: Any) -> Any:
    """The cell in this row of a contiguous workspace. Unlike `work[row]`, it spends no time on negative rows."""
    _refuse_negative(row)
    return _cell(work[row])


def store(work: NDArray[Any], row: Any, value: Any) -> None:
    """Write a cell, or one number into all its lanes."""
    _refuse_negative(row)
    work[row] = value


def spread(work: NDArray[Any], number: Any) -> Any:
    """A number as a cell of this workspace, to start a sum with."""
    return _cell(np.full(work.shape[1:], number, work.dtype))


def larger(left: Any, right: Any) -> Any:
    """The greater of two cells, lane by lane."""
    return _cell(np.where(left > right, left, right))


def smaller(left: Any, right: Any) -> Any:
    """The lesser of two cells, lane by lane."""
    return _cell(np.where(left < right, left, right))


def beyond(value: Any, limit: Any) -> Any:
    """The value if it is further from 0 than the limit, and otherwise 0, lane by lane."""
    return _cell(np.where(abs(value) > limit, value, 0.0))


def log2(lanes: Any) -> Any:
    """The logarithm of each lane, to about 1e-16. Zero gives -1023, so that p * log2(p) needs no test."""
    return np.log2(larger(lanes, 2.0**-1023))


def root(lanes: Any) -> Any:
    """The square root of each lane."""
    return np.sqrt(lanes)


class _UncompiledLanes(np.ndarray[Any, Any]):
    """Like a number, it never changes: `total += term` makes a new one, and other names keep the old."""

    __iadd__: Any = np.ndarray.__add__
    __isub__: Any = np.ndarray.__sub__
    __imul__: Any = np.ndarray.__mul__
    __itruediv__: Any = np.ndarray.__truediv__


def _cell(values: Any) -> Any:
    """Lanes or a single number, sharing no memory with the values."""
    if values.ndim == 0:
        return values[()]
    return values.copy().view(_UncompiledLanes)


def _refuse_negative(row: int) -> None:
    if row < 0:
        raise IndexError(f"row {row} is out of bounds")


# The compiled forms. Each has a rule that gives the type of its result, and a function that emits its instructions.


class _LanesType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__(name="Lanes")


_LANES = _LanesType()
_FLOATS = ir.VectorType(ir.DoubleType(), WIDTH)
_BITS = ir.VectorType(ir.IntType(64), WIDTH)
_INTEGERS = ir.VectorType(ir.IntType(32), WIDTH)
_FUSE = ("contract",)  # allows fused multiply-adds, and nothing else of fastmath

register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


def _compile_as(function: Callable[..., Any], result_type: Callable[..., Any], emit: Callable[..., Any]) -> None:
    """Overload a function with inline instructions. Numba's `overload` would compile a wrapper for each signature."""
    type_callable(function)(lambda _: result_type)
    lower_builtin(function, types.VarArg(types.Any))(emit)


def _cell_type(work: Any) -> Any:
    return _LANES if work.ndim == 2 else work.dtype


def _converted(context: Any, builder: Any, value: Any, kind: Any, wanted: Any) -> Any:
    """A value as the wanted type. A number becomes lanes by being repeated."""
    if kind == wanted or wanted != _LANES:
        return context.cast(builder, value, kind, wanted)
    number = context.cast(builder, value, kind, types.float64)
    first_lane = builder.insert_element(_FLOATS(None), number, ir.IntType(32)(0))
    return builder.shuffle_vector(first_lane, first_lane, _INTEGERS(None))


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Where the cell lies, for a call whose first arguments are a workspace and a row."""
    work_type, row_type = signature.args[:2]
    work = context.make_array(work_type)(context, builder, arguments[0])
    row = context.cast(builder, arguments[1], row_type, types.intp)
    if context.enable_boundscheck:
        last_lane = row.type(WIDTH - 1)
        for index, length in zip((row, last_lane), cgutils.unpack_tuple(builder, work.shape)):
            cgutils.do_boundscheck(context, builder, index, length)
    cells = builder.bitcast(work.data, context.get_value_type(_cell_type(work_type)).as_pointer())
    return builder.gep(cells, [row], inbounds=True)


def _emit_load(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.load(_address(context, builder, signature, arguments), align=8)


def _emit_store(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    work_type, _, value_type = signature.args
    cell = _converted(context, builder, arguments[2], value_type, _cell_type(work_type))
    builder.store(cell, _address(context, builder, signature, arguments), align=8)
    return context.get_dummy_value()


def _emit_spread(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return _converted(context, builder, arguments[1], signature.args[1], signature.return_type)


def _emit_log2(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """With x = m 2^e and m in [√½, √2): log2 x = e + (2 / ln 2) (z + z³/3 + z⁵/5 + …), where z = (m − 1) / (m + 1)."""
    multiply_add = cgutils.get_or_insert_function(
        builder.module, ir.FunctionType(_FLOATS, [_FLOATS] * 3), f"llvm.fmuladd.v{WIDTH}f64"
    )
    one = _FLOATS([1.0] * WIDTH)
    mantissa_bits = _BITS([52] * WIDTH)
    root_half = _BITS([int(np.float64(math.sqrt(0.5)).view(np.int64))] * WIDTH)

    def coefficient(power: int) -> Any:
        return _FLOATS([2 / math.log(2) / power] * WIDTH)

    bits = builder.bitcast(arguments[0], _BITS)
    exponent = builder.ashr(builder.sub(bits, root_half), mantissa_bits)
    mantissa = builder.bitcast(builder.sub(bits, builder.shl(exponent, mantissa_bits)), _FLOATS)
    z = builder.fdiv(builder.fsub(mantissa, one), builder.fadd(mantissa, one))
    square = builder.fmul(z, z)
    series = coefficient(19)
    for power in range(17, 0, -2):
        series = builder.call(multiply_add, [series, square, coefficient(power)])
    whole_part = builder.sitofp(builder.trunc(exponent, _INTEGERS), _FLOATS)
    return builder.call(multiply_add, [series, z, whole_part])


def _emit_root(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    kind = ir.FunctionType(_FLOATS, [_FLOATS])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.sqrt.v{WIDTH}f64"), arguments)


def _lane_by_lane(instruction: Callable[[Any, Any, Any], Any]) -> Callable[..., Any]:
    """Emits the instruction on two operands, once both have the type of the result."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        left = _converted(context, builder, arguments[0], signature.args[0], signature.return_type)
        right = _converted(context, builder, arguments[1], signature.args[1], signature.return_type)
        return instruction(builder, left, right)

    return emit


def _larger(builder: Any, left: Any, right: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", left, right), left, right)


def _smaller(builder: Any, left: Any, right: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", left, right), left, right)


def _beyond(builder: Any, value: Any, limit: Any) -> Any:
    size = _larger(builder, value, builder.fneg(value))
    return builder.select(builder.fcmp_ordered(">", size, limit), value, value.type(None))


def _lanes_or_float(left: Any, right: Any) -> Any:
    return _LANES if _LANES in (left, right) else types.float64


def _lanes_or_nothing(left: Any, right: Any) -> Any:
    return _LANES if _LANES in (left, right) else None


def _compile_operators(instruction: Callable[[Any, Any, Any], Any], *operators: Callable[..., Any]) -> None:
    """Only where an operand is lanes, since Numba has its own for the rest."""
    for function in operators:
        type_callable(function)(lambda _: _lanes_or_nothing)
        for operands in ((_LanesType, _LanesType), (_LanesType, types.Number), (types.Number, _LanesType)):
            lower_builtin(function, *operands)(_lane_by_lane(instruction))


_compile_as(load, lambda work, row: _cell_type(work), _emit_load)
_compile_as(store, lambda work, row, value: types.void, _emit_store)
_compile_as(spread, lambda work, number: _cell_type(work), _emit_spread)
_compile_as(larger, _lanes_or_float, _lane_by_lane(_larger))
_compile_as(smaller, _lanes_or_float, _lane_by_lane(_smaller))
_compile_as(beyond, _lanes_or_float, _lane_by_lane(_beyond))
_compile_as(log2, lambda lanes: _LANES if lanes == _LANES else None, _emit_log2)
_compile_as(root, lambda lanes: _LANES if lanes == _LANES else None, _emit_root)
_compile_operators(lambda builder, left, right: builder.fadd(left, right, flags=_FUSE), operator.add, operator.iadd)
_compile_operators(lambda builder, left, right: builder.fsub(left, right, flags=_FUSE), operator.sub, operator.isub)
_compile_operators(lambda builder, left, right: builder.fmul(left, right, flags=_FUSE), operator.mul, operator.imul)
_compile_operators(lambda builder, left, right: builder.fdiv(left, right), operator.truediv, operator.itruediv)
