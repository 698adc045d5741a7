"""Where the robot is in the world, also while its transform is missing."""

import math

import numpy as np
from scipy.spatial.transform import Rotation

from ..geometry.pose import Pose

_COASTING_S = 0.5  # how long the robot is taken to go on as it went


class Odometry:
    """The world is the fixed frame from the first transform on. Until then it moves with the robot."""

    def __init__(self) -> None:
        self._latest = self._earlier = (-math.inf, Pose.identity())

    def is_fresh(self, time: float) -> bool:
        return time - self._latest[0] <= _COASTING_S

    def robot_at(self, time: float) -> Pose:
        (earlier_time, earlier), (latest_time, latest) = self._earlier, self._latest
        if not 0 < latest_time - earlier_time <= _COASTING_S:
            return latest
        share = min(time - latest_time, _COASTING_S) / (latest_time - earlier_time)
        step = earlier.inverse() @ latest
        turn = Rotation.from_rotvec(Rotation.from_matrix(step.rotation).as_rotvec() * share)
        return latest @ Pose(np.asarray(turn.as_matrix()), step.translation * share)

    def record(self, time: float, robot: Pose) -> Pose | None:
        """After a gap: the move that keeps what is remembered in its place beside the robot."""
        correction = None if self.is_fresh(time) else robot @ self.robot_at(time).inverse()
        if time - self._latest[0] > 0.02:  # a shorter step gives no usable speed
            self._earlier, self._latest = self._latest, (time, robot)
        return correction
