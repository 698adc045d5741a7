"""A depth image thinned to about one angular resolution and set upright, whatever the camera."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ..geometry.camera import Intrinsics
from ..geometry.roll import Upright
from ..kernels.compiler import helper, kernel
from ..kernels.simd import MOST_LANES
from .readings import OUTSIDE, is_reading

GRID_FOCAL = 140.0  # a head at 8 m is still three cells wide
MAX_GRID_SIDE = 560
Lens = tuple[float, float, float, float]  # fx, fy, cx and cy, as kernels take them


@dataclass(frozen=True, eq=False)
class Grid:
    metres: np.ndarray  # 0 for no reading
    millimetres: np.ndarray  # with a view's codes. Past a rolled image's edge, that edge repeats
    in_view: np.ndarray  # false past that edge, and on the robot's own body
    camera: Intrinsics
    steps: np.ndarray  # upright pixels for each cell, in x and y
    to_cells: np.ndarray  # (2, 3): from upright pixels, both measured from the corner

    @classmethod
    def thin(cls, depth: np.ndarray, upright: Upright) -> Grid:
        rows, columns, to_pixels, camera, steps, to_cells = _plan(upright)
        metres, millimetres, in_view = _thin(depth, rows, columns, to_pixels)
        millimetres.flags.writeable = False  # as the full image is, so that the windows' kernels compile once
        return cls(metres, millimetres, in_view, camera, steps, to_cells)

    @property
    def lens(self) -> Lens:
        return self.camera.fx, self.camera.fy, self.camera.cx, self.camera.cy


@lru_cache(maxsize=64)
def _plan(upright: Upright) -> tuple[int, int, np.ndarray, Intrinsics, np.ndarray, np.ndarray]:
    """Rows, columns, the map from cells to the image's pixels, and the grid's last three fields."""
    (height, width), camera = upright.shape, upright.camera
    columns = max(min(round(width * GRID_FOCAL / camera.fx), width, MAX_GRID_SIDE), MOST_LANES)
    rows = max(min(round(height * GRID_FOCAL / camera.fy), height, MAX_GRID_SIDE), 8)
    across, down = width / columns, height / rows
    steps = np.array([across, down], np.float32)
    return (
        rows,
        columns,
        upright.to_pixels * (across, down, 1),
        camera.scaled(columns / width, rows / height),
        steps,
        np.eye(2, 3) / (across, down, 1),
    )


@helper
def _first_point(to_pixels: np.ndarray, axis: int, row: int, within: float) -> np.float32:
    # The margin keeps rounding from moving a point that lies on a pixel's edge.
    return np.float32(to_pixels[axis, 0] * within + to_pixels[axis, 1] * (row + within) + to_pixels[axis, 2] + 1e-3)


@helper
def _row_sources(
    to_pixels: np.ndarray, row: int, within: float, shape: tuple[int, int], sources: np.ndarray, inside: np.ndarray
) -> None:
    """For a point `within` each cell of a row: the nearest pixel's flat index, and whether that is the point's own."""
    height, width = np.float32(shape[0]), np.float32(shape[1])
    first_x, first_y = _first_point(to_pixels, 0, row, within), _first_point(to_pixels, 1, row, within)
    step_x, step_y = np.float32(to_pixels[0, 0]), np.float32(to_pixels[1, 0])
    zero, one = np.float32(0), np.float32(1)
    for column in range(len(sources)):
        across = np.float32(np.int32(column))  # 64-bit integers don't vectorise
        x, y = first_x + step_x * across, first_y + step_y * across
        inside[column] = (x >= zero) & (x < width) & (y >= zero) & (y < height)
        x, y = min(max(x, zero), width - one), min(max(y, zero), height - one)
        sources[column] = np.int32(y) * np.int32(width) + np.int32(x)


@kernel
def _thin(depth: np.ndarray, rows: int, columns: int, to_pixels: np.ndarray) -> tuple[np.ndarray, ...]:
    metres, millimetres = np.empty((rows, columns), np.float32), np.empty((rows, columns), np.uint16)
    in_view = np.empty((rows, columns), np.bool_)
    # As bytes, since booleans don't vectorise.
    _sample(depth, to_pixels, np.empty((2, columns), np.uint32), millimetres, in_view.view(np.uint8))
    _convert(millimetres.reshape(-1), in_view.view(np.uint8).reshape(-1), metres.reshape(-1))
    return metres, millimetres, in_view


@helper
def _sample(depth: np.ndarray, to_pixels: np.ndarray, room: np.ndarray, cells: np.ndarray, inside: np.ndarray) -> None:
    """The pixel at each cell's centre, or at its corner where that one has no reading."""
    centres, corners, pixels = room[0], room[1], depth.reshape(-1)
    # Unless the image is turned, every row has the first one's columns.
    is_turned = not (to_pixels[0, 1] == 0 and to_pixels[1, 0] == 0 and to_pixels[1, 1] > 0)
    for row in range(len(cells)):
        whole, first_inside, own_inside = cells[row], inside[0], inside[row]
        at_centres = at_corners = pixels
        if is_turned or row == 0:
            _row_sources(to_pixels, row, 0.0, depth.shape, corners, own_inside)
            _row_sources(to_pixels, row, 0.5, depth.shape, centres, own_inside)
        else:
            at_centres = pixels[_rows_down(to_pixels, row, 0.5, len(depth)) * depth.shape[1] :]
            at_corners = pixels[_rows_down(to_pixels, row, 0.0, len(depth)) * depth.shape[1] :]
            for column in range(len(whole)):
                own_inside[column] = first_inside[column]
        for column in range(len(whole)):
            value = at_centres[centres[column]]
            whole[column] = value if value else at_corners[corners[column]]


@helper
def _rows_down(to_pixels: np.ndarray, row: int, within: float, height: int) -> int:
    """Pixels from the first row of cells."""
    return min(int(_first_point(to_pixels, 1, row, within)), height - 1) - int(_first_point(to_pixels, 1, 0, within))


@helper
def _convert(millimetres: np.ndarray, inside: np.ndarray, metres: np.ndarray) -> None:
    for at in range(len(metres)):
        value = np.float32(millimetres[at])
        reading = value * np.float32(0.001) if is_reading(value) else np.float32(0)
        metres[at] = reading * np.float32(inside[at])
        inside[at] &= value != np.float32(OUTSIDE)
