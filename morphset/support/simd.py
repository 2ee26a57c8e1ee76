"""Four floats in one register, for numba kernels.

LLVM does not vectorise a bicubic look-up by itself. Written with vectors it runs five times as fast, and
LLVM still picks the instructions, so the same code serves x86 and Arm. No index is checked here.
"""

import operator
from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

_FLOAT = ir.FloatType()
_BYTE = ir.IntType(8)
_INT = ir.IntType(32)
_FLOAT4 = ir.VectorType(_FLOAT, 4)
_FLOAT16 = ir.VectorType(_FLOAT, 16)


class Float4(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Float4")


@register_model(Float4)
class _Float4Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _FLOAT4)


float4 = Float4()


def _address(context: Any, builder: Any, kind: Any, array: Any, index: Any, vector: Any) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [index]), vector.as_pointer())


def _pick(builder: Any, vector: Any, lanes: Sequence[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(_INT, len(lanes)), list(lanes)))


def _spread(builder: Any, value: Any, count: int) -> Any:
    return _pick(builder, builder.insert_element(_FLOAT4(ir.Undefined), value, _INT(0)), [0] * count)


def _multiply_add(builder: Any, a: Any, b: Any, c: Any) -> Any:
    signature = ir.FunctionType(a.type, [a.type] * 3)
    name = f"llvm.fmuladd.v{a.type.count}f32"
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), [a, b, c])


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """Four floats of a contiguous float32 array, from a flat index."""

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, array, args[0], args[1], _FLOAT4), align=4)

    return float4(array, types.intp), emit


@intrinsic
def store(_: Any, array: Any, index: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, array, args[0], args[1], _FLOAT4), align=4)

    return types.void(array, types.intp, float4), emit


@intrinsic
def store_bytes(_: Any, array: Any, index: Any, value: Any) -> Any:
    """Truncate four floats from 0 to 255 and write them as four bytes."""

    def emit(context: Any, builder: Any, _: Any, args: Any) -> None:
        packed = builder.trunc(builder.fptosi(args[2], ir.VectorType(_INT, 4)), ir.VectorType(_BYTE, 4))
        builder.store(packed, _address(context, builder, array, args[0], args[1], packed.type), align=1)

    return types.void(array, types.intp, float4), emit


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start to bring a flat index into the cache. It may lie outside the array."""

    def emit(context: Any, builder: Any, _: Any, args: Any) -> None:
        address = _address(context, builder, array, args[0], args[1], _BYTE)
        signature = ir.FunctionType(ir.VoidType(), [address.type, _INT, _INT, _INT])
        function = cgutils.get_or_insert_function(builder.module, signature, "llvm.prefetch.p0")
        builder.call(function, [address, _INT(0), _INT(3), _INT(1)])  # for reading, into every level, as data

    return types.void(array, types.intp), emit


@intrinsic
def splat(_: Any, value: Any) -> Any:
    return float4(types.float32), lambda _, builder, __, args: _spread(builder, args[0], 4)


@intrinsic
def lane(_: Any, vector: Any, index: Any) -> Any:
    return types.float32(float4, types.int32), lambda _, builder, __, args: builder.extract_element(*args)


@intrinsic
def store_whole(_: Any, array: Any, index: Any, value: Any) -> Any:
    """Truncate four floats and write them to an array of 32-bit integers."""

    def emit(context: Any, builder: Any, _: Any, args: Any) -> None:
        whole = builder.fptosi(args[2], ir.VectorType(_INT, 4))
        builder.store(whole, _address(context, builder, array, args[0], args[1], whole.type), align=4)

    return types.void(array, types.intp, float4), emit


@intrinsic
def clamp(_: Any, vector: Any, low: Any, high: Any) -> Any:
    """A NaN becomes `low`, so a clamped coordinate is always safe to read from."""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        value, least, most = args
        value = builder.select(builder.fcmp_ordered(">", value, least), value, least)
        return builder.select(builder.fcmp_ordered("<", value, most), value, most)

    return float4(float4, float4, float4), emit


@intrinsic
def convolve_patch(_: Any, rgb: Any, start: Any, stride: Any, taps: Any, across: Any, down: Any) -> Any:
    """The weighted sum of 4 x 4 RGB pixels, in lanes 0 to 2. Reads 16 bytes of each row.

    `across` and `down` are flat indices into `taps`: of 16 floats that hold each column's weight three
    times, and of the four rows' weights.
    """

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        pixels, index, step, table, columns, rows = args
        total = None
        for row in range(4):
            address = _address(context, builder, rgb, pixels, index, ir.VectorType(_BYTE, 16))
            values = builder.uitofp(builder.load(address, align=1), _FLOAT16)
            tap = _address(context, builder, taps, table, builder.add(rows, rows.type(row)), _FLOAT)
            weight = _spread(builder, builder.load(tap), 16)
            total = _multiply_add(builder, values, weight, total) if row else builder.fmul(values, weight)
            index = builder.add(index, step)
        weights = builder.load(_address(context, builder, taps, table, columns, _FLOAT16), align=4)
        total = builder.fmul(total, weights)
        half = builder.fadd(_pick(builder, total, range(8)), _pick(builder, total, range(6, 14)))
        return builder.fadd(_pick(builder, half, range(4)), _pick(builder, half, range(3, 7)))

    return float4(rgb, types.intp, types.intp, taps, types.intp, types.intp), emit


def _define(symbol: Callable[..., Any], instruction: str) -> None:
    @intrinsic
    def run(_: Any, a: Any, b: Any) -> Any:
        return float4(float4, float4), lambda _, builder, __, args: getattr(builder, instruction)(*args)

    @overload(symbol, strict=False)
    def choose(a: Any, b: Any) -> Any:
        if a == float4 and b == float4:
            return lambda a, b: run(a, b)
        if a == float4 and isinstance(b, types.Number):
            return lambda a, b: run(a, splat(b))
        return None


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
