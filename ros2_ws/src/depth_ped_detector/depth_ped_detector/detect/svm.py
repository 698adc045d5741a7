"""The linear SVMs, on HDD alone and on HDD joined with HOG."""

from dataclasses import dataclass

import numpy as np

from ..kernels.compiler import kernel

# One hyperplane can't fit all of these, so each has its own, and a window gets the best margin.
VIEWS = ("whole body", "upper body or short", "head out of view", "lying or bent")


@dataclass(frozen=True, eq=False)
class Svm:
    weights: np.ndarray  # (descriptor length, views), float32
    bias: np.ndarray  # (views,)

    def margins(self, descriptors: np.ndarray) -> np.ndarray:
        return _margins(descriptors, self.weights, self.bias)[0]

    def second_half(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """What the second part of a joined descriptor adds to the best view's margin."""
        return _margins(np.hstack([first, second]), self.weights, self.bias)[1]


@kernel
def _margins(descriptors: np.ndarray, weights: np.ndarray, bias: np.ndarray) -> np.ndarray:
    """(2, N): the best of the four views' margins, and the share of it from the descriptor's second half."""
    results, half = np.full((2, len(descriptors)), -np.inf, np.float32), descriptors.shape[1] // 2
    for n, values in enumerate(descriptors):
        a = b = c = d = np.float32(0)
        halfway = (a, b, c, d)
        for start in (0, half):
            halfway = (a, b, c, d)
            for i in range(np.uint64(start), np.uint64(start + half)):
                a, b = a + values[i] * weights[i, 0], b + values[i] * weights[i, 1]
                c, d = c + values[i] * weights[i, 2], d + values[i] * weights[i, 3]
        for view, total in enumerate((a, b, c, d)):
            if total + bias[view] > results[0, n]:
                results[0, n], results[1, n] = total + bias[view], total - halfway[view]
    return results
