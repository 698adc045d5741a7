"""Blocks that hang together, and the regions around them."""

import numpy as np

from ..kernels.compiler import helper, kernel
from .blocks import HOLE, depth_at

LEFT, TOP, RIGHT, BOTTOM, DEPTH = range(5)  # a region's fields: blocks, and the least depth of somebody in it
FIELDS = 5
_WAYS = ((0, 1), (0, -1), (1, 0), (-1, 0))


@kernel
def take_patch(depths: np.ndarray, row: int, column: int, step: float, room: np.ndarray) -> np.ndarray:
    """Rows and columns of the blocks that join this one, each within a share `step` of a neighbour's depth.

    It clears them in `depths`, where 0 is no part of anything. The result lies in `room`, which has a row a block.
    """
    room[0, 0], room[0, 1] = row, column
    depths[row, column] *= -1  # taken, but its depth is needed until its neighbours have been looked at
    count, done = 1, 0
    while done < count:
        row, column = room[done, 0], room[done, 1]
        z = -depths[row, column]
        depths[row, column] = 0
        for down, across in _WAYS:
            other = depth_at(depths, row + down, column + across)
            if other > 0 and abs(other - z) <= step * min(other, z):
                depths[row + down, column + across] = -other
                room[count, 0], room[count, 1] = row + down, column + across
                count += 1
        done += 1
    return room[:count]


@helper
def enclose(depths: np.ndarray, patch: np.ndarray, region: np.ndarray) -> None:
    """Sets a region's edges around a patch and the holes straight above and below it, which may be the same body."""
    top, left = depths.shape
    right = bottom = 0
    for n in range(len(patch)):
        row, column = patch[n, 0], patch[n, 1]
        first = last = row
        while depth_at(depths, first - 1, column) == HOLE:
            first -= 1
        while depth_at(depths, last + 1, column) == HOLE:
            last += 1
        left, right = min(left, column), max(right, column + 1)
        top, bottom = min(top, first), max(bottom, last + 1)
    region[LEFT], region[TOP], region[RIGHT], region[BOTTOM] = left, top, right, bottom


@kernel
def merged(regions: np.ndarray) -> np.ndarray:
    """Regions that overlap become one, as near as the nearest. It overwrites its input."""
    count = 0
    for n in range(len(regions)):
        new, other = regions[n], 0
        while other < count:
            if _overlap(new, regions[other]):
                _widen(new, regions[other])
                count -= 1
                _copy(regions[count], regions[other])
                other = 0
            else:
                other += 1
        _copy(new, regions[count])
        count += 1
    return regions[:count]


@helper
def _overlap(one: np.ndarray, other: np.ndarray) -> bool:
    across = one[LEFT] < other[RIGHT] and other[LEFT] < one[RIGHT]
    return bool(across and one[TOP] < other[BOTTOM] and other[TOP] < one[BOTTOM])


@helper
def _widen(region: np.ndarray, other: np.ndarray) -> None:
    for field in (LEFT, TOP, DEPTH):
        region[field] = min(region[field], other[field])
    for field in (RIGHT, BOTTOM):
        region[field] = max(region[field], other[field])


@helper
def _copy(source: np.ndarray, target: np.ndarray) -> None:
    for field in range(FIELDS):  # numba takes seconds to compile a slice's assignment
        target[field] = source[field]
