"""One camera's frame, placed in the world."""

from dataclasses import dataclass
from functools import cached_property

from ..geometry.pose import Pose
from ..sensing.view import View


@dataclass(frozen=True, eq=False)
class Sight:
    camera: int
    pose: Pose  # from the optical frame to the world, whose z is up
    floor: float | None  # its z
    view: View | None  # None where it can't be trusted to show free space
    is_anchored: bool  # whether the world stands still while the robot moves

    @cached_property
    def upright_pose(self) -> Pose:
        """Of the view's upright camera."""
        assert self.view
        return self.pose @ self.view.upright.to_optical if self.view.upright.roll else self.pose
