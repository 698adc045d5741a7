"""How each kind of processor multiplies bytes, and how many sums fit in its registers.

A lane holds one output's weights for four inputs. All kinds give the very same sums.
"""

from dataclasses import dataclass
from typing import Any

from llvmlite import ir

from . import processor
from .emitting import BYTE, INT, SHORT, call, elements


@dataclass(frozen=True)
class Instructions:
    """Any processor can do these: it widens the bytes to 16 bits, and multiplies those."""

    name: str
    lanes: int  # outputs in a register
    pixels: int  # with `registers` for each, the sums that are worked on together
    registers: int
    reads_lanes: bool = False  # whether a product can take its four inputs from any lane of a register

    def start(self, sums: Any) -> Any:
        """What a run of products is added to."""
        return ir.VectorType(SHORT, 4 * self.lanes)(None)

    def add(self, builder: Any, run: Any, inputs: Any, weights: Any) -> Any:
        return builder.add(run, builder.mul(builder.sext(inputs, run.type), builder.sext(weights, run.type)))

    def finish(self, builder: Any, sums: Any, run: Any) -> Any:
        wide = builder.sext(run, ir.VectorType(INT, run.type.count))
        while wide.type.count > self.lanes:
            wide = builder.add(*(elements(builder, wide, range(first, wide.type.count, 2)) for first in (0, 1)))
        return builder.add(sums, wide)


@dataclass(frozen=True)
class PairProducts(Instructions):
    """x86 multiplies bytes and adds them in pairs. Widening the sums costs as much again, so it is done once a run."""

    multiply: str = ""
    widen: str = ""

    def start(self, sums: Any) -> Any:
        return ir.VectorType(SHORT, 2 * self.lanes)(None)

    def add(self, builder: Any, run: Any, inputs: Any, weights: Any) -> Any:
        total = builder.add(run, call(builder, self.multiply, run.type, inputs, weights))
        # Empty assembly keeps LLVM from reordering the additions, after which the products would not fit in registers.
        return builder.asm(ir.FunctionType(run.type, [run.type]), "", "=v,0", [total], side_effect=False)

    def finish(self, builder: Any, sums: Any, run: Any) -> Any:
        return builder.add(sums, call(builder, self.widen, sums.type, run, run.type([1] * run.type.count)))


@dataclass(frozen=True)
class DotProducts(Instructions):
    """One instruction adds four products to a 32-bit sum."""

    multiply: str = ""
    operand: Any = BYTE  # LLVM before 22 takes x86's bytes as 32-bit integers, and later ones still accept that

    def start(self, sums: Any) -> Any:
        return sums

    def add(self, builder: Any, run: Any, inputs: Any, weights: Any) -> Any:
        operands = ir.VectorType(self.operand, self.lanes * INT.width // self.operand.width)
        return call(builder, self.multiply, run.type, run, *(builder.bitcast(x, operands) for x in (inputs, weights)))

    def finish(self, builder: Any, sums: Any, run: Any) -> Any:
        return run


def _best() -> Instructions:
    if processor.has("avx512vnni") and processor.has("avx512bw"):
        return DotProducts("AVX-512 VNNI", 16, 4, 2, multiply="x86.avx512.vpdpbusd.512", operand=INT)
    if processor.has("avx512bw"):
        return PairProducts("AVX-512", 16, 2, 2, multiply="x86.avx512.pmaddubs.w.512", widen="x86.avx512.pmaddw.d.512")
    if processor.has("avxvnni"):
        return DotProducts("AVX-VNNI", 8, 2, 4, multiply="x86.avx512.vpdpbusd.256", operand=INT)
    if processor.has("avx2"):
        return PairProducts("AVX2", 8, 2, 4, multiply="x86.avx2.pmadd.ub.sw", widen="x86.avx2.pmadd.wd")
    if processor.has("ssse3"):
        return PairProducts("SSSE3", 4, 2, 4, multiply="x86.ssse3.pmadd.ub.sw.128", widen="x86.sse2.pmadd.wd")
    if processor.has_arm_dot_products():
        return DotProducts("NEON dot products", 4, 2, 8, reads_lanes=True, multiply="aarch64.neon.sdot.v4i32.v16i8")
    return Instructions("16-bit products", 4, 2, 2, reads_lanes=True)


BEST = _best()
