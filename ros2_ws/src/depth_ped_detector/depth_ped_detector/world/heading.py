"""The way that somebody faces, which depth shows only by the way that they walk."""

import math

import numpy as np

from ..geometry.pose import Pose
from .motion import Motion

ANY_WAY_VARIANCE = math.pi**2 / 3
_TURNING = 0.5  # radians squared a second, by which somebody who stands may turn


class Heading:
    def __init__(self) -> None:
        self.direction = np.array([1.0, 0, 0])
        self._variance, self._walked_at = ANY_WAY_VARIANCE, 0.0

    def follow(self, motion: Motion, time: float) -> None:
        if speed := motion.walking_speed:
            self.direction = motion.velocity * (1 / speed, 1 / speed, 0)
            self._variance, self._walked_at = motion.speed_variance / speed**2, time

    def variance(self, time: float) -> float:
        return min(self._variance + _TURNING * abs(time - self._walked_at), ANY_WAY_VARIANCE)

    def move(self, change: Pose) -> None:
        self.direction = change.rotation @ self.direction
