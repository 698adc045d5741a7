"""HDD and HOG: one block-normalised gradient histogram, with different settings.

The kernel works on a small window, or a strip of a large one, in each lane. So its arrays end in a lane axis.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from .compiler import helper, inlined, kernel
from .simd import LANES, absolute, aligned_empty, if_less, load, minimum, rectified, splat, sqrt, store

HYSTERESIS_CLIP, CELL = 0.2, 8
_LARGEST_CELL = 16


def _shares(cell: int) -> np.ndarray:
    """A pixel's share in each of its block's two cells along one axis: Gaussian times linear."""
    offsets = np.arange(2 * _LARGEST_CELL)
    gaussian = np.exp(-0.5 * ((offsets - cell) / (cell / 2)) ** 2)
    in_cells = (offsets + 0.5) / cell - 0.5
    return np.asarray(gaussian * np.maximum(0, 1 - np.abs(in_cells - [[0], [1]])), np.float32)


_SHARES = np.array([_shares(2 * half) for half in range(1, _LARGEST_CELL // 2 + 1)])  # compiled in, for each even size


@dataclass(frozen=True)
class Descriptor:
    """Blocks of 2 x 2 cells, one cell apart, L2-Hys normalised, in the order of OpenCV's HOG."""

    degrees: int
    gradient_scale: float
    noise_floor: float  # added to a block's norm, so that sensor noise isn't scaled up into edges
    bins: int = 9
    cell: int = CELL  # even, and at most _LARGEST_CELL

    def length(self, height: int, width: int) -> int:
        return (height // self.cell - 1) * (width // self.cell - 1) * 4 * self.bins

    def of_lanes(self, windows: np.ndarray) -> np.ndarray:
        """(groups, height + 2, width, lanes) windows to (groups, length, lanes) descriptors."""
        return _describe(windows, False, *self._settings)

    def of_strips(self, windows: np.ndarray) -> np.ndarray:
        """(N, length) descriptors. Each window is cut into a strip for each lane, of one or two cells' height."""
        return _join_strips(_describe(windows, True, *self._settings), windows.shape[2] // self.cell - 1, 4 * self.bins)

    @cached_property
    def _settings(self) -> tuple:
        # A tuple's length is a part of its type, so loops over a cell are compiled for its size, and unrolled.
        side = (0,) * self.cell
        return side, self.bins, self.degrees, self.noise_floor / self.gradient_scale


HDD = Descriptor(degrees=360, gradient_scale=0.5, noise_floor=400.0)  # on millimetres
HOG = Descriptor(degrees=180, gradient_scale=1.0, noise_floor=3.6)  # on grey levels 0 to 255


def from_lanes(values: np.ndarray, count: int) -> np.ndarray:
    """(groups, length, lanes) to (count, length)."""
    return np.ascontiguousarray(values.swapaxes(1, 2).reshape(-1, values.shape[1])[:count])


@kernel
def _join_strips(values: np.ndarray, columns: int, block_length: int) -> np.ndarray:
    """Without the last strip's last row of blocks, which has no cells under it."""
    count, run = len(values), values.shape[1] // columns
    length = LANES * run - block_length
    joined = np.empty((count, columns * length), np.float32)
    for n in range(count):
        for column in range(columns):
            for lane in range(LANES):
                for i in range(np.uintp(min(run, length - lane * run))):
                    to, at = np.uintp(column * length + lane * run) + i, np.uintp(column * run) + i
                    joined[n, to] = values[n, at, lane]
    return joined


@inlined
def _gradients(window: np.ndarray, top: int, left: int, side: tuple, bins: int, degrees: int, room: np.ndarray) -> None:
    """For a cell's pixels, column by column. The window's sides are mirrored.

    `room` gets the magnitudes, the orientations in bins from the first one's centre, and those again for that bin.
    """
    cell, width, plane = len(side), window.shape[1], len(side) ** 2 * LANES
    # In two short loops, of which the processor can overlap more rounds than of a long one.
    for x in range(left, left + cell):
        before, after = abs(x - 1), width - 1 - abs(width - 2 - x)
        for y in range(cell):
            start, at = (top + y) * width, ((x - left) * cell + y) * LANES
            dx = load(window, (start + after) * LANES) - load(window, (start + before) * LANES)
            dy = load(window, (start + width + x) * LANES) - load(window, (start - width + x) * LANES)
            run, rise = absolute(dx), absolute(dy)
            tangent = (rise - run) / (rise + run + 1e-20)  # of the angle from the quadrant's diagonal
            store(room, at, sqrt(dx * dx + dy * dy))
            store(room, plane + at, if_less(dx * dy, 0, 0 - tangent, tangent))
            diagonal = if_less(dx * dy, 0, if_less(dy, 0, degrees - 45, 135), if_less(dx + dy, 0, degrees - 135, 45))
            store(room, 2 * plane + at, diagonal)
    for at in range(plane, 2 * plane, LANES):
        tangent = load(room, at)
        square = tangent * tangent
        # Arctangent in degrees on [-1, 1], good to 0.01.
        angle = tangent * (57.2837 + square * (-18.6674 + square * (8.9140 - square * 2.5397))) + load(room, plane + at)
        position = angle * (bins / degrees) - 0.5
        store(room, at, if_less(position, 0, position + bins, position))
        store(room, plane + at, minimum(position, bins - position))


@inlined
def _spread(sums: tuple, early: Any, late: Any, i: int, side: tuple) -> tuple:
    """Adds a value from each half of a cell to the two cells of the block that it begins, and of the one it ends.

    Each half has no share in one far cell.
    """
    cell, half = len(side), len(side) // 2
    return (
        sums[0] + early * _SHARES[half - 1, 0, i] + late * _SHARES[half - 1, 0, half + i],
        sums[1] + late * _SHARES[half - 1, 1, half + i],
        sums[2] + early * _SHARES[half - 1, 0, cell + i],
        sums[3] + early * _SHARES[half - 1, 1, cell + i] + late * _SHARES[half - 1, 1, cell + half + i],
    )


@inlined
def _vote(room: np.ndarray, pixel: int, positions: int, centre: Any) -> Any:
    magnitude = load(room, pixel * LANES)
    return rectified(magnitude - magnitude * absolute(load(room, (positions + pixel) * LANES) - centre))


@inlined
def _add_votes(sums: tuple, room: np.ndarray, x: int, y: int, orientation: int, side: tuple) -> tuple:
    cell, centre = len(side), splat(orientation)
    pixel, positions = x * cell + y, (1 if orientation else 2) * cell * cell
    early, late = _vote(room, pixel, positions, centre), _vote(room, pixel + cell // 2, positions, centre)
    return _spread(sums, early, late, y, side)


@inlined
def _pool_down(room: np.ndarray, orientation: int, side: tuple, pooled: np.ndarray) -> None:
    """One bin's votes, as four sums for each of a cell's columns. Two columns at a time share the loads of shares."""
    cell, none = len(side), splat(-0.0)  # adding -0.0 costs no instruction
    for x in range(0, cell, 2):
        first = second = (none, none, none, none)
        for y in range(cell // 2):
            first = _add_votes(first, room, x, y, orientation, side)
            second = _add_votes(second, room, x + 1, y, orientation, side)
        for share in range(4):
            at = ((4 * orientation + share) * cell + x) * LANES
            store(pooled, at, first[share])
            store(pooled, at + LANES, second[share])


@inlined
def _pool_across(pooled: np.ndarray, column: int, bins: int, side: tuple, halves: np.ndarray) -> None:
    """Adds all those sums to the block that the cell ends, and starts the next block with them."""
    cell, none = len(side), splat(-0.0)
    for share in range(4):
        for orientation in range(bins):
            sums, at = (none, none, none, none), (4 * orientation + share) * cell * LANES
            for x in range(cell // 2):
                sums = _spread(sums, load(pooled, at + x * LANES), load(pooled, at + (x + cell // 2) * LANES), x, side)
            left = share // 2 * halves.shape[1] + ((4 * column + share % 2) * bins + orientation) * LANES
            right = left + 2 * bins * LANES
            store(halves, left, load(halves, left) + sums[2])
            store(halves, right, load(halves, right) + sums[3])
            store(halves, left + 4 * bins * LANES, sums[0])
            store(halves, right + 4 * bins * LANES, sums[1])


@inlined
def _normalise(upper: np.ndarray, lower: np.ndarray, length: int, noise_floor: float, block: np.ndarray) -> None:
    """Joins a block's halves."""
    a = b = splat(0)  # summed apart, so that neither sum waits for its last addition
    for at in range(0, length, 2 * LANES):
        p, q = load(upper, at) + load(lower, at), load(upper, at + LANES) + load(lower, at + LANES)
        store(block, at, p)
        store(block, at + LANES, q)
        a, b = a + p * p, b + q * q
    scale = 1 / (sqrt(a + b) + noise_floor)
    a = b = splat(0)
    for at in range(0, length, 2 * LANES):
        p = minimum(load(block, at) * scale, HYSTERESIS_CLIP)
        q = minimum(load(block, at + LANES) * scale, HYSTERESIS_CLIP)
        store(block, at, p)
        store(block, at + LANES, q)
        a, b = a + p * p, b + q * q
    scale = 1 / (sqrt(a + b) + 1e-3)
    for at in range(0, length, LANES):
        store(block, at, load(block, at) * scale)


@kernel
def _describe(windows: np.ndarray, are_strips: bool, side: tuple, bins: int, degrees: int, floor: float) -> np.ndarray:
    """A strip has one more row of blocks, which it shares with the next lane's."""
    cell, length = len(side), 4 * bins * LANES
    rows, columns = (windows.shape[1] - 2) // cell - 1 + are_strips, windows.shape[2] // cell - 1
    blocks = aligned_empty(len(windows) * columns * rows * length).reshape(len(windows), columns, rows, length)
    room, pooled = aligned_empty(3 * cell * cell * LANES), aligned_empty(cell * length)
    # For the last two rows of cells: the blocks' upper halves and their lower ones, with a spare block at each end.
    halves = aligned_empty(4 * (columns + 2) * length).reshape(2, 2, (columns + 2) * length)
    for at in range(0, halves.size, LANES):
        store(halves, at, splat(0))
    _fill_blocks(windows, side, bins, degrees, floor, room, pooled, halves, blocks)
    return blocks.reshape(len(windows), columns * rows * 4 * bins, LANES)


@helper
def _fill_blocks(
    windows: np.ndarray,
    side: tuple,
    bins: int,
    degrees: int,
    noise_floor: float,
    room: np.ndarray,
    pooled: np.ndarray,
    halves: np.ndarray,
    blocks: np.ndarray,
) -> None:
    groups, columns, rows, length = blocks.shape
    cell_rows = (windows.shape[1] - 2) // len(side)
    for group in range(groups):
        for row in range(rows + 1):
            for column in range(columns + 1 if row < cell_rows else 0):
                _gradients(windows[group], row * len(side) + 1, column * len(side), side, bins, degrees, room)
                for orientation in range(bins):
                    _pool_down(room, orientation, side, pooled)
                _pool_across(pooled, column, bins, side, halves[row % 2])
            upper = halves[(row + 1) % 2, 0]
            lower = halves[row % 2, 1] if row < cell_rows else halves[0, 1, 1:]
            for column in range(columns if row else 0):
                at = (column + 1) * length
                _normalise(upper[at:], lower[at:], length, noise_floor, blocks[group, column, row - 1])
