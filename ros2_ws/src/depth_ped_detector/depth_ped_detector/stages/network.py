"""Inference for the verifier: a stack of convolutions, on one thread and without BLAS."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .simd import LANES, aligned_empty, broadcast, kernel, load, maximum, splat, store

CHANNEL_STEP = 2 * LANES


@dataclass(frozen=True, eq=False)
class Layer:
    """A convolution. A dense layer is one whose kernel covers its whole input."""

    weights: np.ndarray  # (height, width, inputs, outputs); outputs are a multiple of CHANNEL_STEP
    bias: np.ndarray
    stride: int
    padding: int

    @cached_property
    def packed(self) -> np.ndarray:
        """The weights in the order that the kernel reads them."""
        height, _, _, outputs = self.weights.shape
        ordered = self.weights.reshape(height, -1, outputs // CHANNEL_STEP, CHANNEL_STEP).transpose(2, 0, 1, 3)
        packed = aligned_empty(ordered.size).reshape(ordered.shape)
        packed[:] = ordered
        return packed


def run_network(layers: tuple[Layer, ...], inputs: np.ndarray) -> np.ndarray:
    """(N, height, width, channels), padded for the first layer, to (N, outputs). ReLU between layers."""
    for layer, following in zip(layers, [*layers[1:], None], strict=True):
        border, floor = (following.padding, 0.0) if following else (0, -np.inf)
        inputs = _convolve(inputs, layer.packed, layer.bias, layer.stride, border, floor)
    return inputs[:, 0, 0]


@kernel
def _convolve(
    inputs: np.ndarray, weights: np.ndarray, bias: np.ndarray, stride: int, border: int, floor: float
) -> np.ndarray:
    count, height, width, channels = inputs.shape
    _, kernel_height, kernel_row, _ = weights.shape
    rows = (height - kernel_height) // stride + 1
    columns = (width - kernel_row // channels) // stride + 1
    shape = (count, rows + 2 * border, columns + 2 * border, len(bias))
    outputs = aligned_empty(shape[0] * shape[1] * shape[2] * shape[3])
    for at in range(0, len(outputs), LANES):
        store(outputs, at, splat(0))

    pixels = count * rows * columns
    sources, targets = np.empty(pixels + 3, np.intp), np.empty(pixels + 3, np.intp)
    pixel = 0
    for n in range(count):
        for y in range(rows):
            for x in range(columns):
                sources[pixel] = ((n * height + y * stride) * width + x * stride) * channels
                targets[pixel] = ((n * shape[1] + y + border) * shape[2] + x + border) * shape[3]
                pixel += 1
    # The last step of four repeats the last pixel.
    sources[pixels:], targets[pixels:] = sources[pixels - 1], targets[pixels - 1]

    # Four pixels by 32 outputs: eight independent sums keep the multipliers busy.
    for first in range(0, len(bias), CHANNEL_STEP):
        for pixel in range(0, pixels, 4):
            a0 = b0 = c0 = d0 = load(bias, first)
            a1 = b1 = c1 = d1 = load(bias, first + LANES)
            at = first * kernel_height * kernel_row
            a, b, c, d = sources[pixel], sources[pixel + 1], sources[pixel + 2], sources[pixel + 3]
            for y in range(kernel_height):
                for k in range(y * width * channels, y * width * channels + kernel_row):
                    w0, w1 = load(weights, at), load(weights, at + LANES)
                    at += CHANNEL_STEP
                    value = broadcast(inputs, a + k)
                    a0, a1 = a0 + value * w0, a1 + value * w1
                    value = broadcast(inputs, b + k)
                    b0, b1 = b0 + value * w0, b1 + value * w1
                    value = broadcast(inputs, c + k)
                    c0, c1 = c0 + value * w0, c1 + value * w1
                    value = broadcast(inputs, d + k)
                    d0, d1 = d0 + value * w0, d1 + value * w1
            for i, (low, high) in enumerate(((a0, a1), (b0, b1), (c0, c1), (d0, d1))):
                store(outputs, targets[pixel + i] + first, maximum(low, floor))
                store(outputs, targets[pixel + i] + first + LANES, maximum(high, floor))
    return outputs.reshape(shape)
