"""One camera's frame, placed in the world."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..geometry.pose import Pose
from ..kernels.compiler import kernel
from ..sensing.grid import Lens
from ..sensing.unseen import Unseen
from ..sensing.view import View

_HALF_WIDTH_M, _MARGIN_M = 0.22, 0.1


@dataclass(frozen=True, eq=False)
class Sight:
    camera: int
    pose: Pose  # from the optical frame to the world, whose z is up
    floor: float | None  # its z
    view: View | None
    unseen: Unseen
    is_anchored: bool  # whether the world stands still while the robot moves

    @cached_property
    def upright_pose(self) -> Pose:
        """Of the view's upright camera."""
        assert self.view
        # The product is a new array, so the kernels get one memory layout.
        return Pose(self.pose.rotation @ self.view.upright.to_optical.rotation, self.pose.translation + 0.0)

    def cuts(self, centre: np.ndarray, width: float) -> bool:
        """Whether a body that is seen here reaches the side of the view."""
        if self.view is None:
            return False
        grid, pose, reach = self.view.grid, self.upright_pose, max(width / 2, _HALF_WIDTH_M) + _MARGIN_M
        return bool(_reaches_side(grid.in_view, grid.lens, pose.rotation, centre - pose.translation, reach))

    def distance_to(self, point: np.ndarray) -> float:
        """From the camera, along the floor."""
        x, y, _ = self.pose.translation.tolist()
        return math.hypot(point[0] - x, point[1] - y)


@kernel
def _reaches_side(in_view: np.ndarray, lens: Lens, rotation: np.ndarray, offset: np.ndarray, reach: float) -> bool:
    (fx, fy, cx, cy), x, y, z = lens, 0.0, 0.0, 0.0
    for axis in range(3):
        x += offset[axis] * rotation[axis, 0]
        y += offset[axis] * rotation[axis, 1]
        z += offset[axis] * rotation[axis, 2]
    z = max(z, 0.1)
    row = min(max(round(y / z * fy + cy), 0), len(in_view) - 1)
    left, right = round((x - reach) / z * fx + cx), round((x + reach) / z * fx + cx)
    return not (left >= 0 and right < in_view.shape[1] and in_view[row, left] and in_view[row, right])
