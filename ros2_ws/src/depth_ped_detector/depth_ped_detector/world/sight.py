"""One camera's frame, placed in the world."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..geometry.pose import Pose
from ..sensing.view import View

_HALF_WIDTH_M, _MARGIN_M = 0.22, 0.1


@dataclass(frozen=True, eq=False)
class Sight:
    camera: int
    pose: Pose  # from the optical frame to the world, whose z is up
    floor: float | None  # its z
    view: View | None
    is_blind: bool  # so that it can't be trusted to show free space
    is_anchored: bool  # whether the world stands still while the robot moves

    @cached_property
    def upright_pose(self) -> Pose:
        """Of the view's upright camera."""
        assert self.view
        return self.pose @ self.view.upright.to_optical if self.view.upright.roll else self.pose

    def cuts(self, centre: np.ndarray, width: float) -> bool:
        """Whether a body that is seen here reaches the side of the view."""
        if self.view is None:
            return False
        grid, pose = self.view.grid, self.upright_pose
        x, y, z = ((centre - pose.translation) @ pose.rotation).tolist()
        camera, (rows, columns) = grid.camera, grid.in_view.shape
        z, reach = max(z, 0.1), max(width / 2, _HALF_WIDTH_M) + _MARGIN_M
        row = min(max(round(y / z * camera.fy + camera.cy), 0), rows - 1)
        left, right = (round((x + side) / z * camera.fx + camera.cx) for side in (-reach, reach))
        return not (left >= 0 and right < columns and grid.in_view[row, left] and grid.in_view[row, right])
