"""A numba type for the 32-bit sums of a few pixels by a few outputs, as many as the processor's registers hold."""

from itertools import product
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from .emitting import BYTE, FLOAT, INT, RegisterType, address, call, elements, read, repeat, write
from .instructions import BEST

PIXELS, OUTPUTS = BEST.pixels, BEST.registers * BEST.lanes
QUAD, RUN = 4, 32  # inputs: in a lane, and in one call of `add_run`

_SUMS, _FLOATS = ir.VectorType(INT, BEST.lanes), ir.VectorType(FLOAT, BEST.lanes)
_BYTES = ir.VectorType(BYTE, QUAD * BEST.lanes)
_PLACES = list(product(range(PIXELS), range(BEST.registers)))
_tile = RegisterType("Tile", ir.ArrayType(_SUMS, len(_PLACES)))


@intrinsic
def empty_tile(typing: Any) -> Any:
    return _tile(), lambda *_: _tile.llvm_type(None)


def _quad_in_every_lane(builder: Any, inputs: Any, quad: int) -> Any:
    if BEST.reads_lanes:
        lanes = elements(builder, read(builder, inputs, _SUMS, quad // BEST.lanes), [quad % BEST.lanes] * BEST.lanes)
    else:
        lanes = repeat(builder, read(builder, inputs, INT, quad), BEST.lanes)
    return builder.bitcast(lanes, _BYTES)


@intrinsic
def add_run(typing: Any, tile: Any, inputs: Any, weights: Any, offsets: Any, at: Any) -> Any:
    """Adds the products of RUN inputs of each pixel, which are 0 to 127.

    From `at` on, `offsets` holds where the weights (RUN / QUAD, OUTPUTS, QUAD) start, and then each pixel's inputs.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        listed = address(context, builder, offsets, values[3], values[4])
        starts = [builder.zext(read(builder, listed, INT, n), ir.IntType(64)) for n in range(1 + PIXELS)]
        filters = address(context, builder, weights, values[2], starts[0])
        pixels = [address(context, builder, inputs, values[1], start) for start in starts[1:]]
        sums = [builder.extract_value(values[0], n) for n in range(len(_PLACES))]
        runs = [BEST.start(each) for each in sums]
        for quad in range(RUN // QUAD):
            quads = [_quad_in_every_lane(builder, pixel, quad) for pixel in pixels]
            for register in range(BEST.registers):
                factors = read(builder, filters, _BYTES, quad * BEST.registers + register)
                for pixel in range(PIXELS):
                    n = _PLACES.index((pixel, register))
                    runs[n] = BEST.add(builder, runs[n], quads[pixel], factors)
        result = values[0]
        for n, run in enumerate(runs):
            result = builder.insert_value(result, BEST.finish(builder, sums[n], run), n)
        return result

    return _tile(_tile, inputs, weights, offsets, types.intp), generate


@intrinsic
def store_tile(typing: Any, results: Any, targets: Any, at: Any, first: Any, tile: Any, terms: Any, step: Any) -> Any:
    """Each sum as a float, for the outputs from `first` on. From `at` on, `targets` holds where each pixel starts.

    `terms` (blocks, 2, OUTPUTS) holds the weights' steps and the biases, and `step` is that of the inputs.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        listed = address(context, builder, targets, values[1], values[2])
        block = address(context, builder, terms, values[5], builder.add(values[3], values[3]))
        input_step = repeat(builder, values[6], BEST.lanes)
        starts = [builder.zext(read(builder, listed, INT, pixel), ir.IntType(64)) for pixel in range(PIXELS)]
        pixels = [address(context, builder, results, values[0], builder.add(start, values[3])) for start in starts]
        for register in range(BEST.registers):
            steps = builder.fmul(read(builder, block, _FLOATS, register), input_step)
            bias = read(builder, block, _FLOATS, BEST.registers + register)
            for pixel, start in enumerate(pixels):
                sums = builder.sitofp(builder.extract_value(values[4], _PLACES.index((pixel, register))), _FLOATS)
                write(builder, start, call(builder, f"fmuladd.v{BEST.lanes}f32", _FLOATS, sums, steps, bias), register)
        return context.get_dummy_value()

    return types.none(results, targets, types.intp, types.intp, _tile, terms, types.float32), generate
