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

    @property
    def known_at(self) -> float:
        return self._latest[0]

    def guess(self, time: float) -> Pose:
        (earlier_time, earlier), (latest_time, latest) = self._earlier, self._latest
        if not 0 < latest_time - earlier_time <= _COASTING_S:
            return latest
        share = min(time - latest_time, _COASTING_S) / (latest_time - earlier_time)
        step = earlier.inverse() @ latest
        turn = Rotation.from_rotvec(Rotation.from_matrix(step.rotation).as_rotvec() * share)
        return latest @ Pose(np.asarray(turn.as_matrix()), step.translation * share)

    def record(self, time: float, robot: Pose) -> Pose | None:
        """After a gap: the move that corrects whatever was placed by a guess."""
        correction = robot @ self.guess(time).inverse() if time - self.known_at > _COASTING_S else None
        if time - self._latest[0] > 0.02:  # a shorter step gives no usable speed
            self._earlier, self._latest = self._latest, (time, robot)
        return correction
