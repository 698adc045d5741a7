"""Rigid transforms."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from ..errors import InputError


@dataclass(frozen=True, eq=False)
class Pose:
    """A rigid transform. A camera's pose takes its optical frame to a fixed frame whose z is up."""

    rotation: np.ndarray
    translation: np.ndarray

    @classmethod
    def identity(cls) -> Pose:
        return cls(np.eye(3), np.zeros(3))

    @classmethod
    def from_quaternion(cls, translation: Sequence[float], xyzw: Sequence[float]) -> Pose:
        norm = math.hypot(*xyzw)
        if not (1e-6 < norm < math.inf and math.hypot(*translation) < 1e9):
            raise InputError(f"not a transform: translation {translation}, quaternion {xyzw}")
        return cls(Rotation.from_quat(xyzw).as_matrix(), np.array(translation, float))

    @classmethod
    def from_mount(cls, height: float, pitch: float, roll: float = 0.0) -> Pose:
        """A camera `height` m above the origin, looking along x and `pitch` radians down."""
        down, level = math.sin(pitch), math.cos(pitch)
        cos, sin = math.cos(roll), math.sin(roll)
        rotation = [[-sin * down, -cos * down, level], [-cos, sin, 0], [-sin * level, -cos * level, -down]]
        return cls(np.array(rotation), np.array([0.0, 0, height]))

    @classmethod
    def on_floor(cls, x: float, y: float, yaw: float) -> Pose:
        cos, sin = math.cos(yaw), math.sin(yaw)
        return cls(np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]]), np.array([x, y, 0.0]))

    @classmethod
    def from_up(cls, up: Sequence[float] | np.ndarray, height: float = 0.0) -> Pose:
        """The mount of a camera that sees up in this direction of its optical frame."""
        x, y, z = map(float, up)
        return cls.from_mount(height, math.atan2(-z, math.hypot(x, y)), math.atan2(-x, -y) if x or y else 0)

    @property
    def up(self) -> np.ndarray:
        """The outer frame's z, in the inner frame."""
        return np.asarray(self.rotation[2])

    @property
    def pitch_degrees(self) -> float:
        """Of a camera: how far it looks down."""
        return math.degrees(math.asin(min(max(-self.up[2], -1), 1)))

    def quaternion(self) -> np.ndarray:
        """x, y, z, w."""
        return np.asarray(Rotation.from_matrix(self.rotation).as_quat())

    def apply(self, points: np.ndarray) -> np.ndarray:
        return points @ self.rotation.T + self.translation

    def inverse(self) -> Pose:
        return Pose(self.rotation.T, -self.translation @ self.rotation)

    def __matmul__(self, inner: Pose) -> Pose:
        return Pose(self.rotation @ inner.rotation, self.apply(inner.translation))
