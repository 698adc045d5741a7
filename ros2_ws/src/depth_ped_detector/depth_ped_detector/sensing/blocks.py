"""A grid in blocks of under two degrees, which is all that the search for unseen regions needs."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..kernels.compiler import helper, kernel
from .grid import Grid
from .readings import BEYOND_RANGE, TOO_NEAR

TOO_NEAR_M = 0.4  # nearer than this, too little of a body is in view to recognise it
HOLE, OUT_OF_VIEW = 0.0, -1.0
SAID_TOO_NEAR_M, _SAID_FREE_M = 0.2, 40.0  # stand for the driver's codes
_SIDE = 4  # cells
_FEWEST_CELLS = 3  # of a block's: fewer are specks, which a sensor also makes up where it can't measure
_HIGHEST_CAMERA_M = 2.5  # from a higher one, the floor is not near
Focals = tuple[float, float]  # blocks for each unit of tangent, across and down


@dataclass(frozen=True, eq=False)
class Blocks:
    """The odd cells are left out at the top and the right, since the bottom edge tells the most."""

    grid: Grid
    depths: np.ndarray  # of the nearest surface in each, else HOLE or OUT_OF_VIEW
    reading_share: float  # of the view, beyond TOO_NEAR_M
    surface_share: float  # the same, of readings that agree with a neighbour

    @classmethod
    def of(cls, grid: Grid) -> Blocks:
        return cls(grid, *_reduce(grid.metres, grid.millimetres, grid.in_view))

    @property
    def focals(self) -> Focals:
        return self.grid.camera.fx / _SIDE, self.grid.camera.fy / _SIDE

    def pixel_boxes(self, corners: np.ndarray) -> np.ndarray:
        """Upright boxes, from rows of left, top, right and bottom. A margin of one block takes in the outline."""
        spare = len(self.grid.metres) % _SIDE
        low = ((corners[:, :2] - 1) * _SIDE + (0, spare)) * self.grid.steps
        high = ((corners[:, 2:] + 1) * _SIDE + (0, spare)) * self.grid.steps
        return np.hstack([low, high - low])


@kernel
def _reduce(metres: np.ndarray, codes: np.ndarray, in_view: np.ndarray) -> tuple[np.ndarray, float, float]:
    rows, columns = metres.shape
    depths = np.empty((rows // _SIDE, columns // _SIDE), np.float32)
    inside, surface = np.empty(columns, np.int32), np.empty(columns, np.int32)
    nearest, kept = np.empty(columns, np.float32), np.empty(columns, np.float32)
    in_bytes = in_view.view(np.uint8)
    cells = readings = surfaces = 0
    for band in range(len(depths)):
        for column in range(columns):
            inside[column], surface[column], nearest[column] = 0, 0, np.inf
        first = rows % _SIDE + band * _SIDE
        for row in range(first, first + _SIDE):
            _keep_surfaces(metres[row], metres[row - 1 if row else 1], kept)
            readings += _count_far_enough(metres[row])
            surfaces += _count_far_enough(kept)
            _add_row(kept, codes[row], in_bytes[row], inside, surface, nearest)
        cells += _close_band(inside, surface, nearest, depths[band])
    # A mask over nearly everything must not make the rest pass for a whole view.
    cells = max(cells, metres.size // 4)
    return depths, readings / cells, surfaces / cells


@helper
def _keep_surfaces(here: np.ndarray, above: np.ndarray, kept: np.ndarray) -> None:
    """Keeps the readings that agree with the one above or to the left. A floor may recede too fast for the first."""
    kept[0] = here[0] if _agree(here[0], above[0]) else 0
    depths, lefts, uppers, rest = here[1:], here[:-1], above[1:], kept[1:]
    for column in range(len(depths)):
        z = depths[column]
        rest[column] = z if _agree(z, uppers[column]) | _agree(z, lefts[column]) else np.float32(0)


@helper
def _agree(z: float, other: float) -> bool:
    """False where there is no reading."""
    return bool(abs(z - other) < np.float32(0.06) * z)


@helper
def _count_far_enough(depths: np.ndarray) -> int:
    count = np.int32(0)
    for column in range(len(depths)):
        count = np.int32(count + (depths[column] > np.float32(TOO_NEAR_M)))
    return int(count)


@helper
def _add_row(
    kept: np.ndarray,
    codes: np.ndarray,
    in_view: np.ndarray,
    inside: np.ndarray,
    surface: np.ndarray,
    nearest: np.ndarray,
) -> None:
    """To each column's counts. `in_view` is bytes, since booleans don't vectorise."""
    for column in range(len(kept)):
        code, counts = np.int32(codes[column]), np.int32(in_view[column])
        z = kept[column] if kept[column] > 0 else np.float32(np.inf)
        z = np.float32(_SAID_FREE_M) if code == np.int32(BEYOND_RANGE) else z
        z = np.float32(SAID_TOO_NEAR_M) if code == np.int32(TOO_NEAR) else z
        z = z if counts else np.float32(np.inf)
        inside[column] += counts
        surface[column] += z < np.float32(np.inf)
        nearest[column] = min(z, nearest[column])


@helper
def _close_band(inside: np.ndarray, surface: np.ndarray, nearest: np.ndarray, depths: np.ndarray) -> int:
    """From the columns' counts to a row of blocks. Returns how many cells are in view."""
    for block in range(len(depths)):
        shown, count, depth = 0, 0, np.float32(np.inf)
        for offset in range(_SIDE):
            column = np.uint64(block * _SIDE + offset)
            shown += inside[column]
            count += surface[column]
            depth = min(depth, nearest[column])
        depths[block] = OUT_OF_VIEW if 2 * shown < _SIDE**2 else HOLE if count < _FEWEST_CELLS else depth
    cells = 0
    for in_column in inside:
        cells += in_column
    return cells


@helper
def depth_at(depths: np.ndarray, row: int, column: int) -> float:
    is_inside = 0 <= row < depths.shape[0] and 0 <= column < depths.shape[1]
    return float(depths[row, column]) if is_inside else OUT_OF_VIEW


@helper
def is_level(depths: np.ndarray, row: int, column: int, fy: float) -> bool:
    """Whether a block shows a surface that recedes up the image, as a floor or a table's top does."""
    z, least = depths[row, column], 1 + 0.5 / fy
    below, above = depth_at(depths, row + 1, column), depth_at(depths, row - 1, column)
    if z <= 0 or (below <= 0 and above <= 0):
        return False
    return bool((below <= 0 or z > least * below) and (above <= 0 or above > least * z))


@helper
def is_floor(depths: np.ndarray, row: int, column: int, fy: float) -> bool:
    """Stricter: on a floor, the inverse depth falls evenly up the image, by one over the camera's height."""
    least, most, total = np.inf, 0.0, 0.0
    for lower in range(row, row - 3, -1):
        nearer, farther = depth_at(depths, lower, column), depth_at(depths, lower - 1, column)
        if nearer <= 0 or farther <= 0:
            return False
        fall = 1 / nearer - 1 / farther
        least, most, total = min(least, fall), max(most, fall), total + fall
    return total / 3 * fy > 1 / _HIGHEST_CAMERA_M and most < 3 * least
