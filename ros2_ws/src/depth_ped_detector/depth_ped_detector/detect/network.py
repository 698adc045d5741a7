"""Runs the screen, the verifier and the refiner: stacks of convolutions, on one thread and in 16-bit fixed point."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..kernels.compiler import kernel
from ..kernels.convolution import BLOCK, LARGEST, ONE, convolve
from ..kernels.simd import aligned
from .windows import CODE_CHANNELS

CHANNEL_STEP = 32  # the widest block that any processor's kernel takes
BATCH = 4  # patches that go through all layers together
# The screen has only the first output. Lengths are metres from the anchor, but a close-up's edges are in its own units.
LOGIT, EDGES, BODY_DEPTH = 0, slice(1, 5), 5
_INPUTS = 4  # CODE_CHANNELS, padded to whole pairs
_INPUT_OF_CODE = np.rint(np.pad(CODE_CHANNELS, ((0, 0), (0, 1))) * ONE).astype(np.int16).view(np.int64).ravel()


@dataclass(frozen=True, eq=False)
class Layer:
    """A convolution. A dense layer is one whose kernel covers its whole input."""

    weights: np.ndarray  # (height, width, inputs, outputs); outputs are a multiple of CHANNEL_STEP
    bias: np.ndarray
    stride: int
    padding: int

    def quantised(self) -> tuple[np.ndarray, np.ndarray]:
        """int16 weights in the kernel's order, and each output's factor back to floats."""
        weights = np.pad(self.weights, ((0, 0), (0, 0), (0, self.weights.shape[2] % 2), (0, 0)))
        weights = weights.reshape(-1, len(self.bias))
        # Inputs are never far below zero, so a 32-bit sum holds if the weights of each sign add up to under 2**16.
        heaviest = np.maximum(weights.clip(0).sum(0), (-weights).clip(0).sum(0))
        steps = np.maximum(heaviest / max(60_000 - len(weights), 1000), np.abs(weights).max(0) / LARGEST) + 1e-20
        pairs = np.rint(weights / steps).astype(np.int16).reshape(-1, 2, len(steps) // BLOCK, BLOCK)
        return pairs.transpose(2, 0, 3, 1).ravel(), steps


@dataclass(frozen=True, eq=False)
class Network:
    layers: tuple[Layer, ...]  # with ReLU between them

    def __call__(self, patches: np.ndarray) -> np.ndarray:
        """(N, height, width) codes to (N, outputs)."""
        return _run(patches, *self._packed)

    @cached_property
    def _packed(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        weights, steps = (np.concatenate(parts) for parts in zip(*map(Layer.quantised, self.layers), strict=True))
        plan = np.array([(*each.weights.shape[:2], len(each.bias), each.stride, each.padding) for each in self.layers])
        bias = np.concatenate([layer.bias for layer in self.layers]) * ONE
        return plan, aligned(weights), steps.astype(np.float32), bias.astype(np.float32)


@kernel
def _run(patches: np.ndarray, plan: np.ndarray, weights: np.ndarray, steps: np.ndarray, bias: np.ndarray) -> np.ndarray:
    results = np.empty((len(patches), plan[-1, 2]), np.float32)
    for first in range(0, len(patches), BATCH):
        values, weight, output = _expand(patches[first : first + BATCH], plan[0, 4]), 0, 0
        for index in range(len(plan)):
            height, width, outputs, stride, _ = plan[index]
            is_last, size = index == len(plan) - 1, height * width * values.shape[3] * outputs
            values = convolve(
                values,
                weights[weight : weight + size],
                steps[output : output + outputs],
                bias[output : output + outputs],
                (height, width, stride, 0 if is_last else plan[index + 1, 4]),
                results[first:] if is_last else results[:0],
            )
            weight, output = weight + size, output + outputs
    return results


@kernel
def _expand(codes: np.ndarray, border: int) -> np.ndarray:
    count, height, width = codes.shape
    pixels = np.zeros((count, height + 2 * border, width + 2 * border), np.int64)
    for n in range(count):
        for y in range(height):
            source, target = codes[n, y], pixels[n, y + border, border:]
            for x in range(width):
                target[x] = _INPUT_OF_CODE[source[x]]
    return pixels.view(np.int16).reshape(count, height + 2 * border, width + 2 * border, _INPUTS)
