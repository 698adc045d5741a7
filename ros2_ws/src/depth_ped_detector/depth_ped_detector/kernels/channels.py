"""Turns floats into the bytes that a convolution reads."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from .emitting import BYTE, FLOAT, INT, address, at_least_zero, call, read, repeat, write
from .simd import LANES
from .tiles import QUAD, RUN


def _rounded(builder: Any, floats: Any, gain: Any) -> Any:
    count = floats.type.count
    gains, halves = repeat(builder, gain, count), floats.type([0.5] * count)
    scaled = call(builder, f"fmuladd.v{count}f32", floats.type, floats, gains, halves)
    return builder.fptosi(scaled, ir.VectorType(INT, count))


@intrinsic
def store_run(typing: Any, inputs: Any, to: Any, values: Any, start: Any, gain: Any) -> Any:
    """RUN values times `gain`, rounded. Negative ones give 0."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        floats = read(builder, address(context, builder, values, *arguments[2:4]), ir.VectorType(FLOAT, RUN))
        whole = _rounded(builder, at_least_zero(builder, floats), arguments[4])
        for comparison, limit in ((">", 0), ("<", 255)):  # with both, LLVM uses the saturating instructions
            limits = whole.type([limit] * RUN)
            whole = builder.select(builder.icmp_signed(comparison, whole, limits), whole, limits)
        write(
            builder, address(context, builder, inputs, *arguments[:2]), builder.trunc(whole, ir.VectorType(BYTE, RUN))
        )
        return context.get_dummy_value()

    return types.none(inputs, types.intp, values, types.intp, types.float32), generate


@intrinsic
def store_quads(typing: Any, inputs: Any, to: Any, apart: Any, values: Any, start: Any, gain: Any) -> Any:
    """The same for floats (QUAD, LANES), none of them negative. The lanes' quads go `apart` from each other."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        source, quads = address(context, builder, values, *arguments[3:5]), ir.VectorType(INT, LANES)(None)
        for n in range(QUAD):
            whole = _rounded(builder, read(builder, source, ir.VectorType(FLOAT, LANES), n), arguments[5])
            quads = builder.or_(quads, builder.shl(whole, whole.type([n * BYTE.width] * LANES)))
        target = address(context, builder, inputs, *arguments[:2])
        for lane in range(LANES):
            write(builder, target, builder.extract_element(quads, INT(lane)))
            target = builder.gep(target, [arguments[2]])
        return context.get_dummy_value()

    return types.none(inputs, types.intp, types.intp, values, types.intp, types.float32), generate
