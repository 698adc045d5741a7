"""A numba type for floats that move together: 16 with AVX-512, and 8 elsewhere.

numba vectorises only long, simple loops, and keeps their sums in memory. With this type a kernel reads
like scalar code and runs in registers; LLVM maps it to AVX-512, AVX2 or NEON.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, type_callable

from . import processor
from .compiler import kernel
from .emitting import FLOAT, INT, RegisterType, address, at_least_zero, call, elements, read, repeat, write

# Kernels keep up to 16 values at hand. With more lanes, those wouldn't fit AVX2's or NEON's registers.
MOST_LANES = 16
LANES = MOST_LANES if processor.has("avx512bw") else 8
_CACHE_LINE = 16  # floats

_VECTOR, _INTS = ir.VectorType(FLOAT, LANES), ir.VectorType(INT, LANES)
_FUSABLE = ("contract",)
_lanes = RegisterType("Lanes", _VECTOR)


def _generator(emit: Callable[..., Any]) -> Any:
    """Gives `emit` vectors, with a number among its arguments in every lane."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vectors = (
            value if kind == _lanes else repeat(builder, context.cast(builder, value, kind, types.float32), LANES)
            for value, kind in zip(values, signature.args, strict=True)
        )
        return emit(builder, *vectors)

    return generate


def _unary(emit: Callable[..., Any]) -> Any:
    return intrinsic(lambda typing, a: (_lanes(a), _generator(emit)))


def _binary(emit: Callable[..., Any]) -> Any:
    return intrinsic(lambda typing, a, b: (_lanes(a, b), _generator(emit)))


def _llvm_function(name: str) -> Any:
    return _unary(lambda builder, a: call(builder, f"{name}.v{LANES}f32", _VECTOR, a))


def _define_operator(python_operator: Any, instruction: str) -> None:
    type_callable(python_operator)(lambda context: lambda a, b: _lanes if _lanes in (a, b) else None)
    generate = _generator(lambda builder, a, b: getattr(builder, instruction)(a, b, flags=_FUSABLE))
    for operands in ((_lanes, _lanes), (_lanes, types.Number), (types.Number, _lanes)):
        lower_builtin(python_operator, *operands)(generate)


def _emit_if_less(builder: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, b), then, otherwise)


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")
splat = _unary(lambda builder, a: a)
sqrt = _llvm_function("sqrt")
rectified = _unary(at_least_zero)
absolute = _llvm_function("fabs")
# NEON has one instruction for IEEE's minimum, and x86 for the lesser by comparison. They differ only on NaN.
if processor.IS_ARM:
    minimum = _binary(lambda builder, a, b: call(builder, f"minnum.v{LANES}f32", _VECTOR, a, b))
    maximum = _binary(lambda builder, a, b: call(builder, f"maxnum.v{LANES}f32", _VECTOR, a, b))
else:
    minimum = _binary(lambda builder, a, b: _emit_if_less(builder, a, b, a, b))
    maximum = _binary(lambda builder, a, b: _emit_if_less(builder, b, a, a, b))
if_less = intrinsic(lambda typing, a, b, then, otherwise: (_lanes(a, b, then, otherwise), _generator(_emit_if_less)))


def _across_lanes(combine: Callable[..., Any]) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        rest = values[0]
        while half := rest.type.count // 2:
            rest = combine(
                builder, elements(builder, rest, range(half)), elements(builder, rest, range(half, 2 * half))
            )
        return builder.extract_element(rest, INT(0))

    return intrinsic(lambda typing, lanes: (types.float32(_lanes), generate))


total = _across_lanes(lambda builder, a, b: builder.fadd(a, b))
largest = _across_lanes(lambda builder, a, b: _emit_if_less(builder, a, b, b, a))


@intrinsic
def positive_lanes(typing: Any, lanes: Any) -> Any:
    """A bit for each lane, from the lowest on."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered(">", values[0], _VECTOR(None)), ir.IntType(LANES))
        return builder.zext(bits, context.get_value_type(types.intp))

    return types.intp(_lanes), generate


def _is_flat(array: Any) -> bool:
    return bool(array.dtype == types.float32 and array.layout == "C")


@intrinsic
def load(typing: Any, array: Any, offset: Any) -> Any:
    """A float for each lane, from a flat offset on."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return read(builder, address(context, builder, array, *values), _VECTOR)

    return (_lanes(array, types.intp), generate) if _is_flat(array) else None


@intrinsic
def store(typing: Any, array: Any, offset: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        write(builder, address(context, builder, array, *values[:2]), values[2])
        return context.get_dummy_value()

    return (types.none(array, types.intp, _lanes), generate) if _is_flat(array) else None


@intrinsic
def store_indices(typing: Any, indices: Any, offset: Any, rows: Any, columns: Any, width: Any) -> Any:
    """The flat uint32 indices of the pixels that hold the lanes' points, which must lie inside the image."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        row, column = (builder.fptosi(lanes, _INTS) for lanes in values[2:4])
        stride = repeat(builder, builder.trunc(values[4], INT), LANES)
        write(builder, address(context, builder, indices, *values[:2]), builder.add(builder.mul(row, stride), column))
        return context.get_dummy_value()

    return types.none(indices, types.intp, _lanes, _lanes, types.intp), generate


@intrinsic
def pick(typing: Any, pixels: Any, start: Any, indices: Any, at: Any) -> Any:
    """`pixels.flat[start + indices[at + lane]]` in each lane. Pixels are unsigned, and the indices uint32."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        first, chosen = address(context, builder, pixels, *values[:2]), address(context, builder, indices, *values[2:])
        picked = ir.VectorType(context.get_data_type(pixels.dtype), LANES)(ir.Undefined)
        for lane in range(LANES):
            index = builder.zext(read(builder, chosen, INT, lane), ir.IntType(64))
            picked = builder.insert_element(picked, builder.load(builder.gep(first, [index])), INT(lane))
        return builder.uitofp(picked, _VECTOR)

    return _lanes(pixels, types.intp, indices, types.intp), generate


@kernel
def aligned_empty(size: int) -> np.ndarray:
    """Floats that start on a cache line: a load across two lines costs double."""
    padded = np.empty(size + _CACHE_LINE, np.float32)
    start = -np.int64(padded.ctypes.data // 4) % _CACHE_LINE
    return padded[start : start + size]


def aligned(values: np.ndarray) -> np.ndarray:
    """A copy that starts on a cache line."""
    copy = aligned_empty(values.nbytes // 4).view(values.dtype).reshape(values.shape)
    copy[:] = values
    return copy
