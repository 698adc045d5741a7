"""A constant-velocity Kalman filter."""

from functools import lru_cache

import numpy as np

from ..geometry.pose import Pose

# Along x, y and z. The centre of what is visible rises when the legs go out of view, so height says little.
_ACCELERATION_NOISE = np.array([0.35, 0.35, 0.05])  # m²/s³
_FIRST_SPEED_VARIANCE = np.array([1.2, 1.2, 0.4]) ** 2
_HEIGHT_VARIANCE = np.diag([0, 0, 0.12**2])


def measurement_covariance(offset: np.ndarray, sigma: float) -> np.ndarray:
    """For a body at this `offset` from the camera, whose noise grows along the ray with the square of the range."""
    return np.asarray(sigma**2 * np.eye(3) + _HEIGHT_VARIANCE + np.outer(offset, offset) * (0.002**2 * offset @ offset))


class Motion:
    def __init__(self, position: np.ndarray, covariance: np.ndarray) -> None:
        self._state = np.concatenate([position, np.zeros(3)])
        self._covariance = np.diag([0, 0, 0, *_FIRST_SPEED_VARIANCE])
        self._covariance[:3, :3] = covariance

    @property
    def position(self) -> np.ndarray:
        return self._state[:3]

    @property
    def velocity(self) -> np.ndarray:
        return self._state[3:]

    @property
    def position_covariance(self) -> np.ndarray:
        return self._covariance[:3, :3]

    def predict(self, seconds: float) -> None:
        step, noise = _step(seconds)
        self._state = step @ self._state
        self._covariance = step @ self._covariance @ step.T + noise

    def correct(self, position: np.ndarray, covariance: np.ndarray) -> None:
        gain = self._covariance[:, :3] @ np.linalg.inv(self.position_covariance + covariance)
        self._state = self._state + gain @ (position - self.position)
        self._covariance = self._covariance - gain @ self._covariance[:3]

    def rest_at(self, position: np.ndarray, sigma: float) -> None:
        """Forgets the velocity."""
        resting = Motion(position, sigma**2 * np.eye(3))
        self._state, self._covariance = resting._state, resting._covariance

    def move(self, change: Pose) -> None:
        turn = np.kron(np.eye(2), change.rotation)
        self._state = np.concatenate([change.apply(self.position), change.rotation @ self.velocity])
        self._covariance = turn @ self._covariance @ turn.T


@lru_cache(maxsize=1)
def _step(seconds: float) -> tuple[np.ndarray, np.ndarray]:
    """The transition, and the noise that it adds."""
    step, noise = np.eye(6), np.zeros((6, 6))
    positions, velocities = np.arange(3), np.arange(3, 6)
    step[positions, velocities] = seconds
    noise[positions, positions] = _ACCELERATION_NOISE * (seconds**3 / 3)
    noise[positions, velocities] = noise[velocities, positions] = _ACCELERATION_NOISE * (seconds**2 / 2)
    noise[velocities, velocities] = _ACCELERATION_NOISE * seconds
    return step, noise
