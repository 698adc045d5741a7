"""One convolution with its ReLU, in 16-bit fixed point."""

import numpy as np

from .compiler import kernel
from .simd import (
    LANES,
    add_products,
    aligned_empty,
    as_floats,
    broadcast,
    load,
    maximum,
    minimum,
    splat,
    store,
    zero_sums,
)

BLOCK = 2 * LANES  # outputs that are summed together
ONE, LARGEST = 1024, 32767  # so activations stop at 32; those of the shipped networks stay under 10


@kernel
def convolve(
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

    # Four pixels by a block of outputs: eight independent sums keep the multipliers busy.
    kernel_row = kernel_width * channels
    for first in range(0, len(bias), BLOCK):
        for pixel in range(0, pixels, 4):
            a0 = b0 = c0 = d0 = a1 = b1 = c1 = d1 = zero_sums()
            at = first * kernel_height * kernel_row
            a, b, c, d = sources[pixel], sources[pixel + 1], sources[pixel + 2], sources[pixel + 3]
            for y in range(kernel_height):
                for k in range(y * width * channels, y * width * channels + kernel_row, 2):
                    w0, w1 = load(weights, at), load(weights, at + BLOCK)
                    at += 2 * BLOCK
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
                    store(results, target + output, total / ONE)
                else:
                    store(outputs, target + output, minimum(maximum(total + 0.5, 0), LARGEST))
    return outputs.reshape(shape)
