"""A numba type for 16 floats that move together.

numba vectorises only long, simple loops, and keeps their sums in memory. With this type a kernel reads
like scalar code and runs in registers; LLVM maps it to AVX-512, AVX2 or NEON.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

LANES = 16

# With NumPy's error model a division has no zero check, which would block vectorisation.
kernel = njit(cache=True, nogil=True, error_model="numpy")

_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_FUSABLE = ("contract",)


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Lanes")


_lanes = _LanesType()


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


def _as_vector(context: Any, builder: Any, value: Any, numba_type: Any) -> Any:
    if numba_type == _lanes:
        return value
    scalar = context.cast(builder, value, numba_type, types.float32)
    first = builder.insert_element(_VECTOR(ir.Undefined), scalar, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))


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


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, values[0])
    return builder.gep(array.data, [values[1]])


def _is_flat_floats(array: Any) -> bool:
    return bool(array.dtype == types.float32 and array.layout == "C")


@intrinsic
def load(typing: Any, array: Any, offset: Any) -> Any:
    """The 16 floats from a flat offset on. Unchecked, like all numba indexing."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pointer = builder.bitcast(_address(context, builder, signature, values), _VECTOR.as_pointer())
        return builder.load(pointer, align=4)

    return (_lanes(array, types.intp), generate) if _is_flat_floats(array) else None


@intrinsic
def broadcast(typing: Any, array: Any, offset: Any) -> Any:
    """The float at a flat offset, in every lane."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        scalar = builder.load(_address(context, builder, signature, values))
        return _as_vector(context, builder, scalar, types.float32)

    return (_lanes(array, types.intp), generate) if _is_flat_floats(array) else None


@intrinsic
def store(typing: Any, array: Any, offset: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pointer = builder.bitcast(_address(context, builder, signature, values), _VECTOR.as_pointer())
        builder.store(values[2], pointer, align=4)
        return context.get_dummy_value()

    return (types.none(array, types.intp, _lanes), generate) if _is_flat_floats(array) else None


@kernel
def aligned_empty(size: int) -> np.ndarray:
    """Floats that start on a cache line: a load across two lines costs double."""
    padded = np.empty(size + LANES, np.float32)
    start = -np.int64(padded.ctypes.data // 4) % LANES
    return padded[start : start + size]
