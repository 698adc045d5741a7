"""Small steps of writing LLVM's code, which all vector types share."""

from collections.abc import Iterable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import models, register_model

BYTE, SHORT, INT, FLOAT = ir.IntType(8), ir.IntType(16), ir.IntType(32), ir.FloatType()


class RegisterType(types.Type):
    """A numba type for a value that LLVM keeps in registers."""

    def __init__(self, name: str, llvm_type: Any) -> None:
        super().__init__(name)
        self.llvm_type = llvm_type


@register_model(RegisterType)
class _RegisterModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, numba_type.llvm_type)


def elements(builder: Any, vector: Any, chosen: Iterable[int]) -> Any:
    indices = list(chosen)
    return builder.shuffle_vector(vector, vector, ir.VectorType(INT, len(indices))(indices))


def repeat(builder: Any, scalar: Any, count: int) -> Any:
    first = builder.insert_element(ir.VectorType(scalar.type, count)(ir.Undefined), scalar, INT(0))
    return elements(builder, first, [0] * count)


def call(builder: Any, intrinsic: str, result: Any, *arguments: Any) -> Any:
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, f"llvm.{intrinsic}"), arguments)


def address(context: Any, builder: Any, array_type: Any, array: Any, offset: Any) -> Any:
    """Of an array's element at a flat offset. Unchecked, like all numba indexing."""
    return builder.gep(context.make_array(array_type)(context, builder, array).data, [offset])


def read(builder: Any, start: Any, kind: Any, skipped: int = 0) -> Any:
    """A value of any type from an address, after `skipped` others of that type."""
    return builder.load(builder.gep(builder.bitcast(start, kind.as_pointer()), [INT(skipped)]), align=1)


def write(builder: Any, start: Any, value: Any, skipped: int = 0) -> None:
    builder.store(value, builder.gep(builder.bitcast(start, value.type.as_pointer()), [INT(skipped)]), align=1)


def at_least_zero(builder: Any, floats: Any) -> Any:
    """By comparing the bits as integers, which leaves the units that multiply floats free."""
    bits = builder.bitcast(floats, ir.VectorType(INT, floats.type.count))
    return builder.bitcast(
        builder.select(builder.icmp_signed(">", bits, bits.type(None)), bits, bits.type(None)), floats.type
    )
