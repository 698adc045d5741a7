"""The linear SVMs, on HDD alone and on HDD joined with HOG."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..kernels.compiler import helper, kernel
from ..kernels.simd import LANES, load, splat, total

# One hyperplane can't fit all of these, so each has its own, and a window gets the best margin.
VIEWS = ("whole body", "upper body or short", "head out of view", "lying or bent")
WHOLE_BODY, UPPER_BODY, HEADLESS, LYING = range(len(VIEWS))


@dataclass(frozen=True, eq=False)
class Svm:
    weights: np.ndarray  # (descriptor length, views), float32
    bias: np.ndarray  # (views,)

    def margins(self, descriptors: np.ndarray) -> np.ndarray:
        return np.asarray(_margins(descriptors, self._planes, self.bias))

    def second_halves(self, second: np.ndarray) -> np.ndarray:
        """(N, views): what the second part of a joined descriptor adds to each margin."""
        return np.asarray(_products(second, self._planes, len(self.weights) - second.shape[1]))

    def support(self, first: np.ndarray, second: np.ndarray, chance: np.ndarray) -> np.ndarray:
        """By how much that exceeds `chance` (views,), if at all, for the view with the best margin."""
        return np.asarray(_support(first, second, self._planes, self.bias, chance))

    @cached_property
    def _planes(self) -> np.ndarray:
        return np.ascontiguousarray(self.weights.T)


@helper
def _product(values: np.ndarray, plane: np.ndarray) -> float:
    a = b = splat(0)  # summed apart, so that neither sum waits for its last addition
    in_lanes = len(values) - len(values) % (2 * LANES)
    for at in range(0, in_lanes, 2 * LANES):
        a, b = a + load(values, at) * load(plane, at), b + load(values, at + LANES) * load(plane, at + LANES)
    product = total(a + b)
    for at in range(in_lanes, len(values)):
        product += values[at] * plane[at]
    return product


@kernel
def _products(descriptors: np.ndarray, planes: np.ndarray, start: int) -> np.ndarray:
    """(N, views), with the part of each plane that begins at `start`."""
    results = np.empty((len(descriptors), len(planes)), np.float32)
    for n in range(len(descriptors)):
        for view in range(len(planes)):
            results[n, view] = _product(descriptors[n], planes[view, start:])
    return results


@kernel
def _margins(descriptors: np.ndarray, planes: np.ndarray, bias: np.ndarray) -> np.ndarray:
    margins = np.empty(len(descriptors), np.float32)
    for n in range(len(margins)):
        margins[n] = -np.inf
        for view in range(len(planes)):
            margins[n] = max(margins[n], _product(descriptors[n], planes[view]) + bias[view])
    return margins


@kernel
def _support(
    first: np.ndarray, second: np.ndarray, planes: np.ndarray, bias: np.ndarray, chance: np.ndarray
) -> np.ndarray:
    support = np.empty(len(first), np.float32)
    for n in range(len(support)):
        best, support[n] = -np.inf, 0
        for view in range(len(planes)):
            added = _product(second[n], planes[view, first.shape[1] :])
            margin = _product(first[n], planes[view]) + added + bias[view]
            if margin > best:
                best, support[n] = margin, max(added - chance[view], 0.0)
    return support
