"""HDD and HOG: one block-normalised gradient histogram, with different settings.

The kernel works on several windows at once, one in each lane, so its arrays end in a lane axis.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numba import njit

from .compiler import kernel
from .simd import LANES, absolute, aligned_empty, broadcast, if_less, load, maximum, minimum, splat, sqrt, store

HYSTERESIS_CLIP, CELL = 0.2, 8


@dataclass(frozen=True)
class Descriptor:
    """Blocks of 2 x 2 cells, one cell apart, L2-Hys normalised, in the order of OpenCV's HOG."""

    degrees: int
    gradient_scale: float
    noise_floor: float  # added to a block's norm, so that sensor noise isn't scaled up into edges
    bins: int = 9
    cell: int = CELL

    def length(self, height: int, width: int) -> int:
        return (height // self.cell - 1) * (width // self.cell - 1) * 4 * self.bins

    @cached_property
    def _weights(self) -> np.ndarray:
        """A pixel's share in each of its block's two cells along one axis: Gaussian times linear."""
        offsets = np.arange(2 * self.cell)
        gaussian = np.exp(-0.5 * ((offsets - self.cell) / (self.cell / 2)) ** 2)
        in_cells = (offsets + 0.5) / self.cell - 0.5
        return (gaussian * np.maximum(0, 1 - np.abs(in_cells - [[0], [1]]))).astype(np.float32)

    def of_lanes(self, windows: np.ndarray) -> np.ndarray:
        """(groups, height + 2, width, lanes) windows to (groups, length, lanes) descriptors."""
        floor = self.noise_floor / self.gradient_scale
        return _describe(windows, self._weights, self.bins, self.degrees, floor)

    def of_strips(self, windows: np.ndarray, count: int, strips: int) -> np.ndarray:
        """(count, length) descriptors, of windows that are each spread over several lanes."""
        return _join_strips(self.of_lanes(windows), count, strips, windows.shape[2] // self.cell - 1)


HDD = Descriptor(degrees=360, gradient_scale=0.5, noise_floor=400.0)  # on millimetres
HOG = Descriptor(degrees=180, gradient_scale=1.0, noise_floor=3.6)  # on grey levels 0 to 255


def from_lanes(values: np.ndarray, count: int) -> np.ndarray:
    """(groups, length, lanes) to (count, length)."""
    return _join_strips(values, count, 1, 1)


@kernel
def _join_strips(values: np.ndarray, count: int, strips: int, columns: int) -> np.ndarray:
    run = values.shape[1] // columns
    joined = np.empty((count, columns, strips, run), np.float32)
    for strip in range(count * strips):
        for column in range(columns):
            source = values[strip // LANES, column * run :, strip % LANES]
            target = joined[strip // strips, column, strip % strips]
            for i in range(run):
                target[i] = source[i]
    return joined.reshape(count, columns * strips * run)


@kernel
def _row_gradients(
    window: np.ndarray, y: int, bins: int, degrees: int, magnitudes: np.ndarray, positions: np.ndarray
) -> None:
    """Each pixel's gradient magnitude, and its orientation in bins. The sides are mirrored."""
    width, above, below = window.shape[1], y - 1, y + 1
    for x in range(width):
        left, right = abs(x - 1), width - 1 - abs(width - 2 - x)
        dx = load(window, (y * width + right) * LANES) - load(window, (y * width + left) * LANES)
        dy = load(window, (below * width + x) * LANES) - load(window, (above * width + x) * LANES)
        run, rise = absolute(dx), absolute(dy)
        ratio = minimum(run, rise) / (maximum(run, rise) + 1e-20)
        square = ratio * ratio
        # Arctangent in degrees on [0, 1], good to 0.01.
        angle = ratio * (57.2837 + square * (-18.6674 + square * (8.9140 - square * 2.5397)))
        angle = if_less(run, rise, 90 - angle, angle)
        angle = if_less(dx, 0, 180 - angle, angle)
        angle = if_less(dy, 0, degrees - angle, angle)
        store(magnitudes, x * LANES, sqrt(dx * dx + dy * dy))
        store(positions, x * LANES, angle * (bins / degrees))


@njit(inline="always")
def _vote(magnitudes: np.ndarray, positions: np.ndarray, at: int, centre: Any, bins: int, wraps: bool) -> Any:
    distance, magnitude = absolute(load(positions, at) - centre), load(magnitudes, at)
    if wraps:
        distance = minimum(distance, bins - distance)
    return maximum(magnitude - magnitude * distance, 0)


@kernel
def _row_votes(
    magnitudes: np.ndarray, positions: np.ndarray, weights: np.ndarray, bins: int, votes: np.ndarray
) -> None:
    """One image row's votes for each block column, cell column and bin."""
    cell = weights.shape[1] // 2
    for orientation in range(bins):
        centre, wraps = splat(orientation + 0.5), orientation == 0 or orientation == bins - 1
        first, second = splat(0), splat(0)
        for column in range(len(magnitudes) // LANES // cell):
            # These pixels end one block and begin the next. Each half has no share in one far cell.
            next_first, next_second = splat(0), splat(0)
            for x in range(cell // 2):
                left, right = x, x + cell // 2
                vote = _vote(magnitudes, positions, (column * cell + left) * LANES, centre, bins, wraps)
                first = first + vote * broadcast(weights, cell + left)
                second = second + vote * broadcast(weights, 3 * cell + left)
                next_first = next_first + vote * broadcast(weights, left)
                vote = _vote(magnitudes, positions, (column * cell + right) * LANES, centre, bins, wraps)
                second = second + vote * broadcast(weights, 3 * cell + right)
                next_first = next_first + vote * broadcast(weights, right)
                next_second = next_second + vote * broadcast(weights, 2 * cell + right)
            if column > 0:
                store(votes, ((2 * column - 2) * bins + orientation) * LANES, first)
                store(votes, ((2 * column - 1) * bins + orientation) * LANES, second)
            first, second = next_first, next_second


@njit(inline="always")
def _norm(blocks: np.ndarray, start: int, length: int) -> Any:
    a = b = c = d = splat(0)  # summed apart, so that no sum waits for its last addition
    for at in range(start, start + length * LANES, 4 * LANES):
        p, q = load(blocks, at), load(blocks, at + LANES)
        r, s = load(blocks, at + 2 * LANES), load(blocks, at + 3 * LANES)
        a, b, c, d = a + p * p, b + q * q, c + r * r, d + s * s
    return sqrt((a + b) + (c + d))


@kernel
def _normalise(blocks: np.ndarray, block_length: int, noise_floor: float) -> None:
    for start in range(0, blocks.size, block_length * LANES):
        values = range(start, start + block_length * LANES, LANES)
        scale = 1 / (_norm(blocks, start, block_length) + noise_floor)
        for at in values:
            store(blocks, at, minimum(load(blocks, at) * scale, HYSTERESIS_CLIP))
        scale = 1 / (_norm(blocks, start, block_length) + 1e-3)
        for at in values:
            store(blocks, at, load(blocks, at) * scale)


@kernel
def _describe(windows: np.ndarray, weights: np.ndarray, bins: int, degrees: int, noise_floor: float) -> np.ndarray:
    groups, height, width = windows.shape[:3]
    cell = weights.shape[1] // 2
    rows, columns = (height - 2) // cell - 1, width // cell - 1
    length = rows * columns * 4 * bins
    descriptors = aligned_empty(groups * length * LANES).reshape(groups, length, LANES)
    magnitudes, positions = aligned_empty(width * LANES), aligned_empty(width * LANES)
    votes = aligned_empty(columns * 2 * bins * LANES)
    for group in range(groups):
        blocks = descriptors[group]
        for i in range(length):
            store(blocks, i * LANES, splat(0))
        for y in range((rows + 1) * cell):
            _row_gradients(windows[group], y + 1, bins, degrees, magnitudes, positions)
            _row_votes(magnitudes, positions, weights, bins, votes)
            for row in range(max(y // cell - 1, 0), min(y // cell + 1, rows)):
                upper, lower = splat(weights[0, y - row * cell]), splat(weights[1, y - row * cell])
                for half in range(2 * columns):
                    cell_start = ((half // 2 * rows + row) * 4 + half % 2 * 2) * bins
                    for orientation in range(bins):
                        vote = load(votes, (half * bins + orientation) * LANES)
                        at = (cell_start + orientation) * LANES
                        store(blocks, at, load(blocks, at) + vote * upper)
                        at += bins * LANES
                        store(blocks, at, load(blocks, at) + vote * lower)
        _normalise(blocks, 4 * bins, noise_floor)
    return descriptors
