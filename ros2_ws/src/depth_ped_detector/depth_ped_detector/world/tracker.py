"""Gives people ids and velocities: a constant-velocity Kalman filter for each, matched by position."""

from dataclasses import dataclass, field, replace

import numpy as np
from scipy.optimize import linear_sum_assignment

from ..detect.people import People
from ..errors import InputError
from ..geometry.pose import Pose

MEMORY_S = 2.0  # how long somebody out of sight keeps their id
_ACCELERATION_NOISE = 0.35  # m²/s³
_FIRST_SPEED_VARIANCE = 1.2**2
_GATE_M, _WIDEST_GATE_M = 0.55, 1.6
# The centre of what is visible rises when the legs go out of view, so height says little.
_HEIGHT_WEIGHT = 0.35


@dataclass(eq=False)
class Track:
    id: int
    position: np.ndarray
    seen: float  # when last detected
    variance: float  # of the position, the same along every axis
    velocity: np.ndarray = field(default_factory=lambda: np.zeros(3))
    covariance: float = 0.0
    speed_variance: float = _FIRST_SPEED_VARIANCE
    hits: int = 1
    streak: int = 1  # frames in a row with a detection

    def predict(self, dt: float) -> None:
        self.position = self.position + self.velocity * dt
        self.variance += dt * (2 * self.covariance + dt * self.speed_variance) + _ACCELERATION_NOISE * dt**3 / 3
        self.covariance += dt * self.speed_variance + _ACCELERATION_NOISE * dt**2 / 2
        self.speed_variance += _ACCELERATION_NOISE * dt

    def correct(self, position: np.ndarray, variance: float, stamp: float, axis_weights: np.ndarray) -> None:
        total, error = self.variance + variance, position - self.position
        self.position = self.position + error * (self.variance / total)
        self.velocity = self.velocity + error * axis_weights * (self.covariance / total)
        self.speed_variance -= self.covariance**2 / total
        self.covariance *= variance / total
        self.variance *= variance / total
        self.seen, self.hits, self.streak = stamp, self.hits + 1, self.streak + 1


class Tracker:
    """Everybody who is detected gets an id at once. Ids are never reused."""

    def __init__(self) -> None:
        self.tracks: list[Track] = []
        self._next_id = 1
        self._stamp = -np.inf
        self._pose: Pose | None = None

    def reset(self) -> None:
        self.tracks = []

    def update(self, people: People, stamp: float, pose: Pose | None = None) -> People:
        """`stamp` is in seconds. With the camera's `pose` in a fixed frame, its own motion is taken out."""
        if not np.isfinite(stamp):
            raise InputError(f"the stamp must be a number of seconds, got {stamp}")
        if stamp < self._stamp:
            self.reset()
        if (pose is None) != (self._pose is None):
            self._change_frame(pose)
        self.tracks = [track for track in self.tracks if stamp - track.seen <= MEMORY_S]
        for track in self.tracks:
            track.predict(stamp - self._stamp)
            track.streak *= track.seen == self._stamp
        self._stamp, self._pose = stamp, pose

        positions = pose.apply(people.positions) if pose else people.positions
        axis_weights = np.array([1, 1, _HEIGHT_WEIGHT] if pose else [1, _HEIGHT_WEIGHT, 1])
        variances = (0.045 + 0.007 * people.positions[:, 2]) ** 2
        matches = self._match(positions, axis_weights)
        for row, position in enumerate(positions):
            if row in matches:
                matches[row].correct(position, variances[row], stamp, axis_weights)
            else:
                matches[row] = Track(self._next_id, position, stamp, variances[row])
                self.tracks.append(matches[row])
                self._next_id += 1
        ids = np.array([matches[row].id for row in range(len(people))], int)
        velocities = np.array([matches[row].velocity for row in range(len(people))]).reshape(-1, 3)
        return replace(people, ids=ids, velocities=velocities @ pose.rotation if pose else velocities)

    def _change_frame(self, pose: Pose | None) -> None:
        """Carries the tracks over when poses start or stop coming. Their velocities don't carry."""
        change = pose or (self._pose or Pose.identity()).inverse()
        for track in self.tracks:
            track.position, track.velocity = change.apply(track.position), np.zeros(3)
            track.covariance, track.speed_variance = 0.0, _FIRST_SPEED_VARIANCE

    def _match(self, positions: np.ndarray, axis_weights: np.ndarray) -> dict[int, Track]:
        if not self.tracks or not len(positions):
            return {}
        offsets = (positions[:, None] - [track.position for track in self.tracks]) * axis_weights
        squares = (offsets**2).sum(axis=2)
        spreads = np.array([track.variance for track in self.tracks]) + 0.15**2
        allowed = squares < np.minimum(_GATE_M + 2 * np.sqrt(spreads - 0.15**2), _WIDEST_GATE_M) ** 2
        # The negative log likelihood: a well-known track wins over a vague one at the same distance.
        costs = np.where(allowed, squares / (2 * spreads) + np.log(spreads), 12.0)
        rows, columns = linear_sum_assignment(costs)
        return {
            int(row): self.tracks[column] for row, column in zip(rows, columns, strict=True) if allowed[row, column]
        }
