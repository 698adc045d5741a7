"""Things so near that a part of them is lost, or that too little of them is in view to tell what they are."""

import numpy as np

from ..kernels.compiler import helper, kernel
from .blocks import SAID_TOO_NEAR_M, TOO_NEAR_M, Focals, is_level
from .regions import FIELDS, enclose, take_patch

_RIM_M = 0.85  # a body that is entering the minimum range is a hole with a rim of readings this near
_WALL_M = 1.4  # what goes on smoothly from there to here is no body
_SAME_SURFACE = 0.1  # of the depth, from block to block
_FEWEST_BLOCKS = 3
# Areas, in tangents squared.
_TRUNK_AREA = 0.15  # a quarter of one at TOO_NEAR_M
_SAID_AREA = 0.04  # where the driver itself says that something is too near


@kernel
def near_things(depths: np.ndarray, focals: Focals) -> tuple[np.ndarray, np.ndarray]:
    """The regions of those that are too near, and a mask of all that could be a body's rim."""
    (rows, columns), (fx, fy) = depths.shape, focals
    upright = _upright_surfaces(depths, fy)
    is_rim, room = np.zeros(depths.shape, np.bool_), np.empty((depths.size, 2), np.int64)
    regions, count = np.zeros((depths.size, FIELDS)), 0
    for row in range(rows):
        for column in range(columns):
            if not 0 < upright[row, column] < _RIM_M:
                continue
            patch = take_patch(upright, row, column, _SAME_SURFACE, room)
            if len(patch) >= _FEWEST_BLOCKS and _count_within(depths, patch, _WALL_M) == len(patch):
                for n in range(len(patch)):
                    is_rim[patch[n, 0], patch[n, 1]] = depths[patch[n, 0], patch[n, 1]] < _RIM_M
            too_near = _count_within(depths, patch, TOO_NEAR_M) / (fx * fy)
            said = _count_within(depths, patch, SAID_TOO_NEAR_M) / (fx * fy)
            if too_near >= _TRUNK_AREA or said >= _SAID_AREA:
                enclose(depths, patch, regions[count])
                count += 1
    return regions[:count], is_rim


@kernel
def _upright_surfaces(depths: np.ndarray, fy: float) -> np.ndarray:
    """Without the floor, which a low camera sees as near as anything, and without what lies past a wall's start."""
    upright = np.zeros_like(depths)
    for row in range(depths.shape[0]):
        for column in range(depths.shape[1]):
            z = depths[row, column]
            if 0 < z < _WALL_M * (1 + _SAME_SURFACE) and not is_level(depths, row, column, fy):
                upright[row, column] = z
    return upright


@helper
def _count_within(depths: np.ndarray, patch: np.ndarray, reach: float) -> int:
    count = 0
    for n in range(len(patch)):
        count += depths[patch[n, 0], patch[n, 1]] <= np.float32(reach)
    return count
