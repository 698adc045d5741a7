"""The cheap first stage, which drops most anchors."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..kernels.compiler import kernel
from ..kernels.simd import LANES, broadcast, load, splat, store
from .windows import FARTHER_MM, HOLE_MM

UNIT_STEP = 4  # outputs that are summed in one pass over a descriptor


@dataclass(frozen=True, eq=False)
class Gate:
    """One hidden layer on the coarse HDD. At equal recall a linear gate lets far more clutter through."""

    weights: np.ndarray  # (descriptor length, units), float32
    bias: np.ndarray
    output: np.ndarray  # a weight for each unit, then the output's bias
    hole_mm: float = HOLE_MM  # how far behind an anchor its windows put a hole

    @property
    def sees_holes(self) -> bool:
        """Whether it can tell a hole from the far background, and so find a body that has no readings."""
        return self.hole_mm < FARTHER_MM

    def margins(self, descriptors: np.ndarray, count: int) -> np.ndarray:
        return _output_layer(_products(descriptors, self._in_steps), self.bias, self.output)[:count]

    @cached_property
    def _in_steps(self) -> np.ndarray:
        return np.ascontiguousarray(self.weights.reshape(len(self.weights), -1, UNIT_STEP).swapaxes(0, 1))


@kernel
def _output_layer(sums: np.ndarray, bias: np.ndarray, output: np.ndarray) -> np.ndarray:
    margins = np.full(sums.shape[1], output[-1], np.float32)
    for unit in range(len(sums)):
        for n in range(len(margins)):
            margins[n] += max(sums[unit, n] + bias[unit], np.float32(0)) * output[unit]
    return margins


@kernel
def _products(descriptors: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """(outputs, windows), from weights of (outputs / UNIT_STEP, an even length, UNIT_STEP)."""
    steps, length, _ = weights.shape
    sums = np.empty((steps * UNIT_STEP, len(descriptors) * LANES), np.float32)
    for group in range(len(descriptors)):
        values = descriptors[group]
        for step in range(steps):
            # Odd and even terms are summed apart, so that no sum waits for its last addition.
            a = b = c = d = e = f = g = h = splat(0)
            for i in range(0, length, 2):
                value, at = load(values, i * LANES), (step * length + i) * UNIT_STEP
                a, b = a + value * broadcast(weights, at), b + value * broadcast(weights, at + 1)
                c, d = c + value * broadcast(weights, at + 2), d + value * broadcast(weights, at + 3)
                value, at = load(values, (i + 1) * LANES), at + UNIT_STEP
                e, f = e + value * broadcast(weights, at), f + value * broadcast(weights, at + 1)
                g, h = g + value * broadcast(weights, at + 2), h + value * broadcast(weights, at + 3)
            for i, total in enumerate((a + e, b + f, c + g, d + h)):
                store(sums, (step * UNIT_STEP + i) * sums.shape[1] + group * LANES, total)
    return sums
