"""Runs the screen and the verifier: stacks of convolutions, on one thread and in 16-bit fixed point."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .simd import (
    LANES,
    add_products,
    aligned,
    aligned_empty,
    as_floats,
    broadcast,
    kernel,
    load,
    maximum,
    minimum,
    splat,
    store,
    zero_sums,
)
from .windows import CODE_CHANNELS

CHANNEL_STEP = 2 * LANES
BATCH = 4  # patches that go through all layers together
_ONE, _LARGEST = 1024, 32767  # so activations stop at 32; those of the shipped networks stay under 10
# The verifier's outputs; the screen has only the first. Lengths are metres from the anchor.
LOGIT, EDGES, BODY_DEPTH = 0, slice(1, 5), 5
_INPUTS = 4  # CODE_CHANNELS, padded to whole pairs
_INPUT_OF_CODE = np.rint(np.pad(CODE_CHANNELS, ((0, 0), (0, 1))) * _ONE).astype(np.int16).view(np.int64).ravel()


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
        steps = np.maximum(heaviest / max(60_000 - len(weights), 1000), np.abs(weights).max(0) / _LARGEST) + 1e-20
        pairs = np.rint(weights / steps).astype(np.int16).reshape(-1, 2, len(steps) // CHANNEL_STEP, CHANNEL_STEP)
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
        bias = np.concatenate([layer.bias for layer in self.layers]) * _ONE
        return plan, aligned(weights), steps.astype(np.float32), bias.astype(np.float32)


@kernel
def _run(patches: np.ndarray, plan: np.ndarray, weights: np.ndarray, steps: np.ndarray, bias: np.ndarray) -> np.ndarray:
    results = np.empty((len(patches), plan[-1, 2]), np.float32)
    for first in range(0, len(patches), BATCH):
        values, weight, output = _expand(patches[first : first + BATCH], plan[0, 4]), 0, 0
        for index in range(len(plan)):
            height, width, outputs, stride, _ = plan[index]
            is_last, size = index == len(plan) - 1, height * width * values.shape[3] * outputs
            values = _convolve(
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


@kernel
def _convolve(
    inputs: np.ndarray,
    weights: np.ndarray,
    steps: np.ndarray,
    bias: np.ndarray,
    layout: tuple[int, int, int, int],
    results: np.ndarray,
) -> np.ndarray:
    """The next layer's padded input. The last layer is given `results` to fill instead."""
    (count, height, width, channels), (kernel_height, kernel_width, stride, border) = inputs.shape, layout
    rows, columns = (height - kernel_height) // stride + 1, (width - kernel_width) // stride + 1
    shape = (count, rows + 2 * border, columns + 2 * border, len(bias))
    memory = aligned_empty(shape[0] * shape[1] * shape[2] * shape[3] // 2)
    for at in range(0, len(memory) if border else 0, LANES):
        store(memory, at, splat(0))
    outputs = memory.view(np.int16)

    pixels = count * rows * columns
    sources, targets = np.empty(pixels + 3, np.intp), np.empty(pixels + 3, np.intp)
    pixel = 0
    for n in range(count):
        for y in range(rows):
            for x in range(columns):
                sources[pixel] = ((n * height + y * stride) * width + x * stride) * channels
                targets[pixel] = ((n * shape[1] + y + border) * shape[2] + x + border) * shape[3]
                pixel += 1
    for spare in range(pixels, pixels + 3):  # the last step of four repeats the last pixel
        sources[spare], targets[spare] = sources[pixels - 1], targets[pixels - 1]

    # Four pixels by 32 outputs: eight independent sums keep the multipliers busy.
    kernel_row = kernel_width * channels
    for first in range(0, len(bias), CHANNEL_STEP):
        for pixel in range(0, pixels, 4):
            a0 = b0 = c0 = d0 = a1 = b1 = c1 = d1 = zero_sums()
            at = first * kernel_height * kernel_row
            a, b, c, d = sources[pixel], sources[pixel + 1], sources[pixel + 2], sources[pixel + 3]
            for y in range(kernel_height):
                for k in range(y * width * channels, y * width * channels + kernel_row, 2):
                    w0, w1 = load(weights, at), load(weights, at + CHANNEL_STEP)
                    at += 2 * CHANNEL_STEP
                    value = broadcast(inputs, a + k)
                    a0, a1 = add_products(a0, value, w0), add_products(a1, value, w1)
                    value = broadcast(inputs, b + k)
                    b0, b1 = add_products(b0, value, w0), add_products(b1, value, w1)
                    value = broadcast(inputs, c + k)
                    c0, c1 = add_products(c0, value, w0), add_products(c1, value, w1)
                    value = broadcast(inputs, d + k)
                    d0, d1 = add_products(d0, value, w0), add_products(d1, value, w1)
            sums = (a0, a1, b0, b1, c0, c1, d0, d1)
            for i in range(8):
                output, target = first + i % 2 * LANES, targets[pixel + i // 2]
                total = as_floats(sums[i]) * load(steps, output) + load(bias, output)
                if len(results):
                    store(results, target + output, total / _ONE)
                else:
                    store(outputs, target + output, minimum(maximum(total + 0.5, 0), _LARGEST))
    return outputs.reshape(shape)
