"""Counts the instructions in the hottest loops, as they are compiled for this processor. Counts are not timings.

`python -m benchmarks.loops` needs only the detector, so it also runs under an emulator.
"""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
from numba.core.caching import NullCache

from depth_ped_detector import Detector
from depth_ped_detector.detect import network, windows
from depth_ped_detector.detect.features import COARSE_HDD
from depth_ped_detector.kernels import histograms, processor
from depth_ped_detector.kernels.instructions import BEST
from depth_ped_detector.kernels.simd import LANES

_ACCESS = re.compile(r"\[sp|%rsp")
# What each loop could not do without: its arithmetic. Loads, moves and counters are what it adds to that.
_ARITHMETIC = re.compile(
    r"v?(pmadd|padd[wd]|pdpbusd|pmax|pmin|fn?m(add|sub)|(add|sub|mul|div|max|min|sqrt|and|or|blendv|cmp\w*)ps|cvt)"
    r"|(sdot|smlal|smull|sadalp|smax|smin|[su]cvtf|fcvt|bsl|bit|bif)|f(ml[as]|add|sub|mul|div|ab[sd]|neg|sqrt|max|min|cm)"
)


def _loops(kernel: Any) -> Iterator[list[str]]:
    """Each block that jumps back to its own start."""
    for block in re.split(r"\n(?=\.LBB)", kernel.inspect_asm(kernel.signatures[0])):
        label, *lines = block.splitlines()
        steps = [line.strip() for line in lines if re.match(r"\s+[a-z]", line)]
        if ends := [n for n, step in enumerate(steps) if step.endswith(label.rstrip(":"))]:
            yield steps[: ends[0] + 1]


def _report(name: str, kernel: Any, most: int) -> None:
    def arithmetic(loop: list[str]) -> Counter[str]:
        return Counter(step.split()[0] for step in loop if _ARITHMETIC.match(step))

    for loop in sorted(_loops(kernel), key=lambda loop: -arithmetic(loop).total())[:most]:
        counts, stack = arithmetic(loop), sum(bool(_ACCESS.search(step)) for step in loop)
        chief = ", ".join(f"{count} {step}" for step, count in counts.most_common(3))
        ratio = f"{len(loop) / counts.total():.2f} times its arithmetic"
        print(f"{name}: {len(loop)} instructions, {stack} on the stack; {ratio} ({chief})")


def main() -> None:
    for kernel in (network._run, histograms._describe, windows._encode):
        kernel._cache = NullCache()  # cached code has no assembly
    print(f"{processor.NAME}, with {BEST.name}")
    anchors, places = np.ones((1, 3), np.float32), np.ones((1, 2, 3), np.float32)
    Detector().model.screen(windows.patches(np.ones((16, 16), np.uint16), anchors, places, windows.PATCH))
    COARSE_HDD.of_lanes(np.zeros((1, 30, 20, LANES), np.float32))
    _report("networks", network._run, 2)
    _report("histograms", histograms._describe, 4)
    _report("patches", windows._encode, 1)


if __name__ == "__main__":
    main()
