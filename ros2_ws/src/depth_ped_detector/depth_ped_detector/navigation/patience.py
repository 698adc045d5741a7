"""Whether a robot that can't go on should wait, or leave it to Nav2's recoveries."""

import math

_PROGRESS_M, _NEW_GOAL_S = 2.0, 60.0


class Patience:
    """It runs out when the robot is held up at one place for too long."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._held_since = self._asked_at = -math.inf
        self._driven_m = 0.0

    def drive(self, metres: float) -> None:
        self._driven_m += metres

    def lasts(self, now: float) -> bool:
        """Asked whenever the robot is held up."""
        if self._driven_m > _PROGRESS_M or now - self._asked_at > _NEW_GOAL_S:
            self._held_since, self._driven_m = now, 0.0
        self._asked_at = now
        return now - self._held_since < self._seconds
