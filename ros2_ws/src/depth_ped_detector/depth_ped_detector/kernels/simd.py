"""numba types for floats, or pairs of integers, that move together: 16 with AVX-512, and 8 elsewhere.

numba vectorises only long, simple loops, and keeps their sums in memory. With these types a kernel reads
like scalar code and runs in registers; LLVM maps it to AVX-512, AVX2 or NEON.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic, models, overload, register_model

from .compiler import kernel

# Kernels keep up to 16 values at hand. With more lanes, those wouldn't fit AVX2's or NEON's registers.
LANES = 16 if "+avx512bw" in cpu_target.target_context.codegen().magic_tuple()[2] else 8
_CACHE_LINE = 16  # floats

_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_SUMS = ir.VectorType(ir.IntType(32), LANES)
_SHORTS = ir.VectorType(ir.IntType(16), LANES)
_PAIRS = ir.VectorType(ir.IntType(16), 2 * LANES)
_FUSABLE = ("contract",)


class _LanesType(types.Type):
    pass


_lanes, _pairs, _sums = _LanesType("Lanes"), _LanesType("Pairs"), _LanesType("Sums")
_LLVM_TYPES = {_lanes: _VECTOR, _pairs: _PAIRS, _sums: _SUMS}
_LOADED_AS = {types.float32: _lanes, types.int16: _pairs}


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _LLVM_TYPES[numba_type])


def _repeat(builder: Any, scalar: Any) -> Any:
    first = builder.insert_element(ir.VectorType(scalar.type, LANES)(ir.Undefined), scalar, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, _SUMS(None))


def _as_vector(context: Any, builder: Any, value: Any, numba_type: Any) -> Any:
    return value if numba_type == _lanes else _repeat(builder, context.cast(builder, value, numba_type, types.float32))


def _lanewise(emit: Callable[..., Any], *argument_types: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(values, signature.args, strict=True)
        return emit(builder, *(_as_vector(context, builder, *pair) for pair in pairs))

    return _lanes(*argument_types), generate


def _unary(emit: Callable[..., Any]) -> Any:
    return intrinsic(lambda typing, a: _lanewise(emit, a))


def _binary(emit: Callable[..., Any]) -> Any:
    return intrinsic(lambda typing, a, b: _lanewise(emit, a, b))


def _llvm_function(name: str) -> Any:
    def emit(builder: Any, value: Any) -> Any:
        signature = ir.FunctionType(_VECTOR, [_VECTOR])
        function = cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}.v{LANES}f32")
        return builder.call(function, [value])

    return _unary(emit)


def _define_operator(python_operator: Any, instruction: str) -> None:
    operation = _binary(lambda builder, a, b: getattr(builder, instruction)(a, b, flags=_FUSABLE))
    overload(python_operator)(lambda a, b: (lambda a, b: operation(a, b)) if _lanes in (a, b) else None)


def _emit_if_less(builder: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, b), then, otherwise)


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")
splat = _unary(lambda builder, a: a)
sqrt = _llvm_function("sqrt")
absolute = _llvm_function("fabs")
minimum = _binary(lambda builder, a, b: _emit_if_less(builder, a, b, a, b))
maximum = _binary(lambda builder, a, b: _emit_if_less(builder, b, a, a, b))
if_less = intrinsic(lambda typing, a, b, then, otherwise: _lanewise(_emit_if_less, a, b, then, otherwise))


@intrinsic
def zero_sums(typing: Any) -> Any:
    return _sums(), lambda *_: _SUMS(None)


@intrinsic
def add_products(typing: Any, sums: Any, a: Any, b: Any) -> Any:
    """Each lane's sum plus the dot product of its pairs: one instruction on x86, for twice the work of a float one."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        products = builder.mul(*(builder.sext(pairs, ir.VectorType(ir.IntType(32), 2 * LANES)) for pairs in values[1:]))
        even, odd = (builder.shuffle_vector(products, products, _SUMS([*range(i, 2 * LANES, 2)])) for i in (0, 1))
        return builder.add(values[0], builder.add(even, odd))

    return _sums(_sums, _pairs, _pairs), generate


@intrinsic
def as_floats(typing: Any, sums: Any) -> Any:
    return _lanes(_sums), lambda context, builder, signature, values: builder.sitofp(values[0], _VECTOR)


def _pointer(context: Any, builder: Any, signature: Any, values: Any, to: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, values[0])
    return builder.bitcast(builder.gep(array.data, [values[1]]), to.as_pointer())


def _is_flat(array: Any) -> bool:
    return bool(array.dtype in _LOADED_AS and array.layout == "C")


@intrinsic
def load(typing: Any, array: Any, offset: Any) -> Any:
    """A float, or a pair of int16, for each lane, from a flat offset on. Unchecked, like all numba indexing."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_pointer(context, builder, signature, values, _LLVM_TYPES[signature.return_type]), align=4)

    return (_LOADED_AS[array.dtype](array, types.intp), generate) if _is_flat(array) else None


@intrinsic
def broadcast(typing: Any, array: Any, offset: Any) -> Any:
    """The float, or the pair of int16, at a flat offset, in every lane."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        element = ir.FloatType() if signature.return_type == _lanes else ir.IntType(32)
        scalar = builder.load(_pointer(context, builder, signature, values, element))
        return builder.bitcast(_repeat(builder, scalar), _LLVM_TYPES[signature.return_type])

    return (_LOADED_AS[array.dtype](array, types.intp), generate) if _is_flat(array) else None


@intrinsic
def store_indices(typing: Any, indices: Any, offset: Any, rows: Any, columns: Any, width: Any) -> Any:
    """The flat uint32 indices of the pixels that hold the lanes' points, which must lie inside the image."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        row, column = (builder.fptosi(lanes, _SUMS) for lanes in values[2:4])
        stride = _repeat(builder, builder.trunc(values[4], ir.IntType(32)))
        flat = builder.add(builder.mul(row, stride), column)
        builder.store(flat, _pointer(context, builder, signature, values, _SUMS), align=4)
        return context.get_dummy_value()

    return types.none(indices, types.intp, _lanes, _lanes, types.intp), generate


@intrinsic
def pick(typing: Any, pixels: Any, indices: Any, at: Any) -> Any:
    """`pixels[indices[at + lane]]` in each lane. Pixels are unsigned, and the indices uint32."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        source, chosen = (context.make_array(signature.args[i])(context, builder, values[i]) for i in range(2))
        picked = ir.VectorType(context.get_data_type(pixels.dtype), LANES)(ir.Undefined)
        for lane in map(ir.IntType(32), range(LANES)):
            index = builder.load(builder.gep(builder.gep(chosen.data, [values[2]]), [lane]))
            pixel = builder.load(builder.gep(source.data, [builder.zext(index, ir.IntType(64))]))
            picked = builder.insert_element(picked, pixel, lane)
        return builder.uitofp(picked, _VECTOR)

    return _lanes(pixels, indices, types.intp), generate


@intrinsic
def store(typing: Any, array: Any, offset: Any, value: Any) -> Any:
    """The lanes' floats. An int16 array gets their whole parts, which must fit."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        lanes = values[2] if array.dtype == types.float32 else builder.trunc(builder.fptosi(values[2], _SUMS), _SHORTS)
        builder.store(lanes, _pointer(context, builder, signature, values, lanes.type), align=4)
        return context.get_dummy_value()

    return (types.none(array, types.intp, _lanes), generate) if _is_flat(array) else None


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
