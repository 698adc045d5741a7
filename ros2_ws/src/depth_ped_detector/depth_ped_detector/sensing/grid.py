"""A depth image thinned to about one angular resolution and set upright, whatever the camera."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ..geometry.camera import Intrinsics
from ..geometry.roll import Upright
from ..kernels.compiler import kernel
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

    def pixels(self, points: np.ndarray) -> np.ndarray:
        """Rows that start with a cell's column and row, in upright pixels."""
        return np.asarray(_rescaled(points, float(self.steps[0]), float(self.steps[1])))


@lru_cache(maxsize=64)
def _plan(upright: Upright) -> tuple[int, int, np.ndarray, Intrinsics, np.ndarray, np.ndarray]:
    """Rows, columns, the map from cells to the image's pixels, and the grid's last three fields."""
    (height, width), camera = upright.shape, upright.camera
    columns = max(min(round(width * GRID_FOCAL / camera.fx), width, MAX_GRID_SIDE), 8)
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


@kernel
def _rescaled(points: np.ndarray, x: float, y: float) -> np.ndarray:
    moved = points.copy()
    for n in range(len(moved)):
        moved[n, 0], moved[n, 1] = (moved[n, 0] + 0.5) * x - 0.5, (moved[n, 1] + 0.5) * y - 0.5
    return moved


@kernel
def _row_sources(
    to_pixels: np.ndarray, row: int, within: float, shape: tuple[int, int], sources: np.ndarray, inside: np.ndarray
) -> None:
    """For a point `within` each cell of a row: the nearest pixel's flat index, and whether that is the point's own."""
    height, width = np.float32(shape[0]), np.float32(shape[1])
    # The margin keeps rounding from moving a point that lies on a pixel's edge.
    first_x = np.float32(to_pixels[0, 0] * within + to_pixels[0, 1] * (row + within) + to_pixels[0, 2] + 1e-3)
    first_y = np.float32(to_pixels[1, 0] * within + to_pixels[1, 1] * (row + within) + to_pixels[1, 2] + 1e-3)
    step_x, step_y = np.float32(to_pixels[0, 0]), np.float32(to_pixels[1, 0])
    zero, one = np.float32(0), np.float32(1)
    for column in range(len(sources)):
        x, y = first_x + step_x * np.float32(column), first_y + step_y * np.float32(column)
        inside[column] = (x >= zero) & (x < width) & (y >= zero) & (y < height)
        x, y = min(max(x, zero), width - one), min(max(y, zero), height - one)
        sources[column] = np.int32(y) * np.int32(width) + np.int32(x)


@kernel
def _thin(depth: np.ndarray, rows: int, columns: int, to_pixels: np.ndarray) -> tuple[np.ndarray, ...]:
    metres, millimetres = np.empty((rows, columns), np.float32), np.empty((rows, columns), np.uint16)
    in_view = np.empty((rows, columns), np.uint8)  # booleans don't vectorise
    centres, corners, pixels = np.empty(columns, np.uint32), np.empty(columns, np.uint32), depth.reshape(-1)
    for row in range(rows):
        whole, scaled, inside = millimetres[row], metres[row], in_view[row]
        _row_sources(to_pixels, row, 0.0, depth.shape, corners, inside)
        _row_sources(to_pixels, row, 0.5, depth.shape, centres, inside)
        for column in range(np.uint64(columns)):
            whole[column] = pixels[centres[column]]
        for column in range(np.uint64(columns)):
            if not whole[column]:
                whole[column] = pixels[corners[column]]
        for column in range(columns):
            value = np.float32(whole[column])
            reading = value * np.float32(0.001) if is_reading(value) else np.float32(0)
            scaled[column] = reading * np.float32(inside[column])
        for column in range(columns):
            inside[column] &= whole[column] != np.uint16(OUTSIDE)
    return metres, millimetres, in_view.view(np.bool_)
