"""What the world tells of one track."""

from dataclasses import dataclass, replace

import numpy as np

from ..geometry.pose import Pose


@dataclass(eq=False)
class Tracked:
    """A track at one moment, in the world."""

    id: int
    position: np.ndarray
    velocity: np.ndarray
    covariance: np.ndarray  # (3, 3), of the position
    size: np.ndarray
    score: float
    places: np.ndarray  # (N, 3): everywhere that they may be
    slacks: np.ndarray  # (N,): how far from each of those
    is_detected: bool  # in the newest frame of some camera

    def moved(self, change: Pose) -> "Tracked":
        """In another frame."""
        turn = change.rotation
        return replace(
            self,
            position=change.apply(self.position),
            velocity=turn @ self.velocity,
            covariance=turn @ self.covariance @ turn.T,
            places=change.apply(self.places),
        )
