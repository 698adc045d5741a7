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
    velocity_covariance: np.ndarray
    is_walking: bool
    heading: np.ndarray  # a unit vector along the way that they walk, or last walked
    heading_variance: float  # radians squared
    unseen_for: float  # seconds since a camera last measured them
    size: np.ndarray
    score: float
    places: np.ndarray  # (N, 3): everywhere that they may be
    slacks: np.ndarray  # (N,): how far from each of those
    is_detected: bool  # in the newest frame of some camera
    is_lying: bool = False

    def predicted(self, seconds: np.ndarray) -> np.ndarray:
        """(N, 3): where they will be after each of these times."""
        speed = self.velocity @ self.heading if self.is_walking else 0.0
        return np.asarray(self.position + seconds[:, None] * speed * self.heading)

    def moved(self, change: Pose) -> "Tracked":
        """In another frame."""
        turn = change.rotation
        return replace(
            self,
            position=change.apply(self.position),
            velocity=turn @ self.velocity,
            covariance=turn @ self.covariance @ turn.T,
            velocity_covariance=turn @ self.velocity_covariance @ turn.T,
            heading=turn @ self.heading,
            places=change.apply(self.places),
        )
