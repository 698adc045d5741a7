"""Scores descriptors: linear SVMs, and the one-layer gate in front of them."""

from dataclasses import dataclass

import numpy as np

from .simd import LANES, broadcast, kernel, load, splat, store

# One hyperplane can't fit all of these, so each has its own, and a window gets the best margin.
VIEWS = ("whole body", "upper body or short", "head out of view", "lying or bent")
GATE_UNITS = 48


@dataclass(frozen=True, eq=False)
class Svm:
    weights: np.ndarray  # (descriptor length, views), float32
    bias: np.ndarray  # (views,)

    def products(self, descriptors: np.ndarray, count: int, start: int = 0) -> np.ndarray:
        """(count, views) dot products with the weights from `start` on: one part of a fused margin."""
        return _products(descriptors, self.weights[start : start + descriptors.shape[1]], count)

    def margins(self, descriptors: np.ndarray, count: int) -> np.ndarray:
        return (self.products(descriptors, count) + self.bias).max(axis=1)


@dataclass(frozen=True, eq=False)
class Gate:
    """One hidden layer on the coarse HDD. At equal recall a linear gate lets far more clutter through."""

    weights: np.ndarray  # (descriptor length, GATE_UNITS), float32
    bias: np.ndarray
    output: np.ndarray  # a weight for each unit, then the output's bias

    def margins(self, descriptors: np.ndarray, count: int) -> np.ndarray:
        hidden = np.maximum(_products(descriptors, self.weights, count) + self.bias, 0)
        return np.einsum("nk,k->n", hidden, self.output[:-1]) + self.output[-1]


@kernel
def _products(descriptors: np.ndarray, weights: np.ndarray, count: int) -> np.ndarray:
    """The weights have an even number of rows, and a multiple of four columns."""
    length, outputs = weights.shape
    sums = np.empty((outputs, len(descriptors) * LANES), np.float32)
    for group in range(len(descriptors)):
        values = descriptors[group]
        for first in range(0, outputs, 4):
            # Odd and even terms are summed apart, so that no sum waits for its last addition.
            a = b = c = d = e = f = g = h = splat(0)
            for i in range(0, length, 2):
                value, at = load(values, i * LANES), i * outputs + first
                a, b = a + value * broadcast(weights, at), b + value * broadcast(weights, at + 1)
                c, d = c + value * broadcast(weights, at + 2), d + value * broadcast(weights, at + 3)
                value, at = load(values, (i + 1) * LANES), at + outputs
                e, f = e + value * broadcast(weights, at), f + value * broadcast(weights, at + 1)
                g, h = g + value * broadcast(weights, at + 2), h + value * broadcast(weights, at + 3)
            for i, total in enumerate((a + e, b + f, c + g, d + h)):
                store(sums, (first + i) * sums.shape[1] + group * LANES, total)
    return sums.T[:count]
