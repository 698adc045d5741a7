"""What the processor that numba compiles for can do."""

from llvmlite import binding
from numba.core.registry import cpu_target

_TRIPLE, NAME, FEATURES = cpu_target.target_context.codegen().magic_tuple()
IS_ARM = _TRIPLE.startswith(("aarch64", "arm64"))
_DOT_PRODUCT = """
declare i32 @llvm.vector.reduce.add.v16i32(<16 x i32>)
define i32 @total(<16 x i8> %bytes) {
    %wide = sext <16 x i8> %bytes to <16 x i32>
    %total = call i32 @llvm.vector.reduce.add.v16i32(<16 x i32> %wide)
    ret i32 %total
}
"""


def has(feature: str) -> bool:
    """By LLVM's name for it."""
    return f"+{feature}" in FEATURES.split(",")


def has_arm_dot_products() -> bool:
    """LLVM may know of them only from the processor's name, so it is asked to use one."""
    if not IS_ARM:
        return False
    machine = binding.Target.from_triple(_TRIPLE).create_target_machine(NAME, FEATURES)
    return "sdot" in machine.emit_assembly(binding.parse_assembly(_DOT_PRODUCT))
