"""A depth image thinned to about one angular resolution, whatever the camera."""

from dataclasses import dataclass

import numpy as np

from ..geometry.camera import Intrinsics
from ..kernels.compiler import kernel

GRID_FOCAL = 140.0  # a head at 8 m is still three cells wide
MAX_GRID_SIDE = 360
SENSOR_FAR_MM = 40_000  # beyond this, values are drivers' codes for "no reading"


@dataclass(frozen=True, eq=False)
class Grid:
    """A depth image thinned to about one angular resolution, whatever the camera."""

    metres: np.ndarray  # 0 for no reading
    millimetres: np.ndarray  # the same, as uint16
    camera: Intrinsics
    steps: np.ndarray  # image pixels for each cell, in x and y

    @classmethod
    def thin(cls, depth: np.ndarray, camera: Intrinsics) -> "Grid":
        height, width = depth.shape
        columns = max(min(round(width * GRID_FOCAL / camera.fx), width, MAX_GRID_SIDE), 8)
        rows = max(min(round(height * GRID_FOCAL / camera.fy), height, MAX_GRID_SIDE), 8)
        steps = np.array([width / columns, height / rows], np.float32)
        metres, millimetres = _thin(depth, rows, columns)
        millimetres.flags.writeable = False  # as the full image is, so that the windows' kernels compile once
        return cls(metres, millimetres, camera.scaled(columns / width, rows / height), steps)

    def cells(self, anchors: np.ndarray) -> np.ndarray:
        """Anchors in the full image, as they lie in the grid."""
        return rescaled(anchors, 1 / float(self.steps[0]), 1 / float(self.steps[1]))


@kernel
def rescaled(anchors: np.ndarray, x: float, y: float) -> np.ndarray:
    moved = anchors.copy()
    for n in range(len(moved)):
        moved[n, 0], moved[n, 1] = (moved[n, 0] + 0.5) * x - 0.5, (moved[n, 1] + 0.5) * y - 0.5
    return moved


@kernel
def _thin(depth: np.ndarray, rows: int, columns: int) -> tuple[np.ndarray, np.ndarray]:
    height, width = depth.shape
    metres, millimetres = np.empty((rows, columns), np.float32), np.empty((rows, columns), np.uint16)
    centres, corners = np.empty(columns, np.uint32), np.empty(columns, np.uint32)
    for column in range(columns):
        centres[column], corners[column] = int((column + 0.5) * width / columns), column * width // columns
    for row in range(rows):
        centre_row, corner_row = depth[int((row + 0.5) * height / rows)], depth[row * height // rows]
        whole, scaled = millimetres[row], metres[row]
        for column in range(columns):
            whole[column] = centre_row[centres[column]] or corner_row[corners[column]]
        for column in range(columns):
            scaled[column] = np.float32(whole[column] if whole[column] < SENSOR_FAR_MM else 0) * np.float32(0.001)
    return metres, millimetres
