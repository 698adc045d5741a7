"""The cheap first stage, which drops most anchors."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..kernels.channels import store_quads
from ..kernels.compiler import kernel
from ..kernels.convolution import FIRST_INPUT, LARGEST, Filters, Route, convolve
from ..kernels.simd import LANES, aligned_empty, load, rectified, splat, total
from ..kernels.tiles import QUAD, RUN
from .windows import FARTHER_MM, HOLE_MM

UNIT_STEP = 4  # the model's format has a multiple of this many units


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
        """Of the first windows of (groups, length, lanes) descriptors, whose values are from 0 to 1."""
        return _margins(descriptors, count, *self._plan)

    @cached_property
    def _plan(self) -> tuple:
        """The windows of a group are the pixels of a convolution."""
        spare = (0, -len(self.bias) % RUN)
        weights, bias = np.pad(self.weights, ((0, 0), spare)), np.pad(self.bias, spare)
        route = Route.of(np.arange(LANES)[:, None] * len(weights), len(weights), len(bias))
        output = np.pad(self.output[:-1], spare).astype(np.float32)
        return tuple(Filters.rounded(weights[:, None], bias)), tuple(route), output, float(self.output[-1])

    def __reduce__(self) -> tuple:
        """Without the plan, which suits only this processor."""
        return Gate, (self.weights, self.bias, self.output, self.hole_mm)


@kernel
def _margins(
    descriptors: np.ndarray, count: int, filters: tuple, route: tuple, output: np.ndarray, output_bias: float
) -> np.ndarray:
    length, units = descriptors.shape[1], len(output)
    inputs, hidden = np.empty(FIRST_INPUT + LANES * length, np.uint8), aligned_empty(LANES * units)
    margins = np.empty(count, np.float32)
    for first in range(0, count, LANES):
        for at in range(0, length, QUAD):
            store_quads(inputs, FIRST_INPUT + at, length, descriptors, first * length + at * LANES, LARGEST)
        convolve(inputs, 1 / LARGEST, Filters(*filters), Route(*route), hidden)
        for lane in range(min(LANES, count - first)):
            sums = splat(0)
            for unit in range(0, units, LANES):
                sums = sums + rectified(load(hidden, lane * units + unit)) * load(output, unit)
            margins[first + lane] = total(sums) + output_bias
    return margins
