"""The linear SVMs, on HDD alone and on HDD joined with HOG."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..kernels.compiler import kernel
from ..kernels.simd import LANES, load, splat, store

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
        """By how much that exceeds `chance` (views,), for the view with the best margin."""
        return np.asarray(_support(first, second, self._planes, self.bias, chance))

    @cached_property
    def _planes(self) -> np.ndarray:
        return np.ascontiguousarray(self.weights.T)


@kernel
def _products(descriptors: np.ndarray, planes: np.ndarray, start: int) -> np.ndarray:
    """(N, views), with the part of each plane that begins at `start`."""
    count, length = descriptors.shape
    results, lanes = np.empty((count, len(planes)), np.float32), np.empty(LANES, np.float32)
    in_lanes = length - length % LANES
    for n, view in np.ndindex(count, len(planes)):
        values, plane, sums = descriptors[n], planes[view, start:], splat(0)
        for at in range(0, in_lanes, LANES):
            sums = sums + load(descriptors, n * length + at) * load(planes, view * planes.shape[1] + start + at)
        store(lanes, 0, sums)
        results[n, view] = lanes.sum()
        for at in range(in_lanes, length):
            results[n, view] += values[at] * plane[at]
    return results


@kernel
def _margins(descriptors: np.ndarray, planes: np.ndarray, bias: np.ndarray) -> np.ndarray:
    products, best = _products(descriptors, planes, 0), np.full(len(descriptors), -np.inf, np.float32)
    for n, view in np.ndindex(len(best), len(bias)):
        best[n] = max(best[n], products[n, view] + bias[view])
    return best


@kernel
def _support(
    first: np.ndarray, second: np.ndarray, planes: np.ndarray, bias: np.ndarray, chance: np.ndarray
) -> np.ndarray:
    firsts, seconds = _products(first, planes, 0), _products(second, planes, first.shape[1])
    best, support = np.full(len(first), -np.inf, np.float32), np.zeros(len(first), np.float32)
    for n, view in np.ndindex(len(best), len(bias)):
        margin = firsts[n, view] + seconds[n, view] + bias[view]
        if margin > best[n]:
            best[n], support[n] = margin, seconds[n, view] - chance[view]
    return support
