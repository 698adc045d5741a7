"""A constant-velocity Kalman filter."""

import math

import numpy as np

from ..geometry.pose import Pose
from ..kernels.compiler import kernel

# Along x, y and z. The centre of what is visible rises when the legs go out of view, so height says little.
_ACCELERATION_NOISE = (0.35, 0.35, 0.05)  # m²/s³
_FIRST_COVARIANCE = np.diag([3.0, 3.0, 3.0, 1.2, 1.2, 0.4]) ** 2
_HEIGHT_SIGMA_M = 0.12
SLOWEST_WALK = 0.3  # m/s
_RANGE_NOISE = 0.002  # metres at 1 m. It grows with the square of the range


def level_variance(covariance: np.ndarray) -> float:
    """Along one level axis."""
    return float(covariance[0, 0] + covariance[1, 1]) / 2


class Motion:
    def __init__(self, position: np.ndarray, camera: np.ndarray, sigma: float) -> None:
        """From a first measurement; see `correct`."""
        self._state, self._covariance = np.zeros(6), _FIRST_COVARIANCE.copy()
        # Views, which change with every step.
        self.position, self.velocity = self._state[:3], self._state[3:]
        self.position_covariance, self.velocity_covariance = self._covariance[:3, :3], self._covariance[3:, 3:]
        self.position[:] = position
        self.correct(position, camera, sigma)

    @property
    def floor_variance(self) -> float:
        return level_variance(self.position_covariance)

    @property
    def speed_variance(self) -> float:
        return level_variance(self.velocity_covariance)

    @property
    def walking_speed(self) -> float:
        """0 for a speed that is too low, or too unsure, to be a walk."""
        speed = math.hypot(*self.velocity[:2].tolist())
        return speed if speed > SLOWEST_WALK and speed**2 > self.speed_variance else 0.0

    def predict(self, seconds: float) -> None:
        _predict(self._state, self._covariance, seconds)

    def correct(self, position: np.ndarray, camera: np.ndarray, sigma: float) -> None:
        """By a position that was measured from `camera`. `sigma` is its error apart from the sensor's noise."""
        _correct(self._state, self._covariance, position, camera, sigma)

    def rest_at(self, position: np.ndarray, sigma: float) -> None:
        """Forgets the velocity."""
        self.position[:], self.velocity[:] = position, 0
        self._covariance[:] = _FIRST_COVARIANCE
        self.position_covariance[:] = sigma**2 * np.eye(3)

    def move(self, change: Pose) -> None:
        turn = np.kron(np.eye(2), change.rotation)
        self.position[:], self.velocity[:] = change.apply(self.position), change.rotation @ self.velocity
        self._covariance[:] = turn @ self._covariance @ turn.T


@kernel
def _predict(state: np.ndarray, covariance: np.ndarray, seconds: float) -> None:
    for axis in range(3):
        state[axis] += seconds * state[axis + 3]
        for other in range(6):
            covariance[axis, other] += seconds * covariance[axis + 3, other]
    for axis in range(3):
        for other in range(6):
            covariance[other, axis] += seconds * covariance[other, axis + 3]
        noise = _ACCELERATION_NOISE[axis] * seconds
        covariance[axis, axis] += noise * seconds**2 / 3
        covariance[axis, axis + 3] += noise * seconds / 2
        covariance[axis + 3, axis] += noise * seconds / 2
        covariance[axis + 3, axis + 3] += noise


@kernel
def _correct(state: np.ndarray, covariance: np.ndarray, position: np.ndarray, camera: np.ndarray, sigma: float) -> None:
    """Away from the camera, across and up, the errors are independent, so each is an update of its own."""
    east, north = position[0] - camera[0] + 1e-9, position[1] - camera[1]
    distance = np.hypot(east, north)
    east, north = east / distance, north / distance
    leverage = np.empty(6)
    for x, y, z, extra in (
        (east, north, 0.0, _RANGE_NOISE * distance**2),
        (-north, east, 0.0, 0.0),
        (0.0, 0.0, 1.0, _HEIGHT_SIGMA_M),
    ):
        for row in range(6):
            leverage[row] = covariance[row, 0] * x + covariance[row, 1] * y + covariance[row, 2] * z
        variance = leverage[0] * x + leverage[1] * y + leverage[2] * z + sigma**2 + extra**2
        error = (position[0] - state[0]) * x + (position[1] - state[1]) * y + (position[2] - state[2]) * z
        for row in range(6):
            state[row] += leverage[row] * error / variance
            for column in range(6):
                covariance[row, column] -= leverage[row] * leverage[column] / variance
