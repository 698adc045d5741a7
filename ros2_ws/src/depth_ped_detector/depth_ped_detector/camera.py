"""Camera geometry: the pinhole model and rigid poses."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from .errors import InputError


@dataclass(frozen=True)
class Intrinsics:
    """Focal lengths and principal point, in pixels of the depth image."""

    fx: float
    fy: float
    cx: float
    cy: float

    def __post_init__(self) -> None:
        for name in ("fx", "fy", "cx", "cy"):
            # One type for every caller, so that the kernels compile once.
            object.__setattr__(self, name, float(getattr(self, name)))
        if not (self.fx > 0 and self.fy > 0 and math.isfinite(self.fx + self.fy + self.cx + self.cy)):
            raise InputError(f"no usable calibration: fx and fy must be positive and all finite, got {self}")

    @classmethod
    def parse(cls, text: str) -> Intrinsics:
        """From "fx,fy,cx,cy"."""
        try:
            return cls(*map(float, text.strip("[]() ").replace(",", " ").split()))
        except (TypeError, ValueError) as error:
            raise InputError(
                f"intrinsics must be four numbers FX,FY,CX,CY with FX and FY above 0, got {text!r}"
            ) from error

    def scaled(self, x: float, y: float) -> Intrinsics:
        """The same camera after its image is resized by these factors."""
        return Intrinsics(self.fx * x, self.fy * y, (self.cx + 0.5) * x - 0.5, (self.cy + 0.5) * y - 0.5)

    def unproject(self, u: np.ndarray, v: np.ndarray, z: np.ndarray) -> np.ndarray:
        """Points (..., 3) in the optical frame, from pixels and their depths."""
        return np.stack([(u - self.cx) / self.fx * z, (v - self.cy) / self.fy * z, z], axis=-1)

    def project(self, points: np.ndarray) -> np.ndarray:
        """Pixels (..., 2) of points in the optical frame."""
        return points[..., :2] / points[..., 2:] * (self.fx, self.fy) + (self.cx, self.cy)


@dataclass(frozen=True)
class Distortion:
    """A raw image's lens distortion. It hardly changes a body's shape, but it does move it."""

    coefficients: tuple[float, ...]
    fisheye: bool = False

    def __post_init__(self) -> None:
        lengths = (4,) if self.fisheye else (4, 5, 8, 12, 14)
        if len(self.coefficients) not in lengths or not math.isfinite(sum(self.coefficients)):
            raise InputError(f"the camera info has unusable distortion coefficients: {self.coefficients}")

    def correct(self, points: np.ndarray) -> np.ndarray:
        """Where points (N, 3) really are that were unprojected as if the lens were a pinhole."""
        if not len(points):
            return points
        undistort = cv2.fisheye.undistortPoints if self.fisheye else cv2.undistortPoints
        rays = undistort((points[:, :2] / points[:, 2:])[:, None], np.eye(3), np.array(self.coefficients))
        return np.column_stack([rays[:, 0] * points[:, 2:], points[:, 2]])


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
        if not (1e-6 < norm < math.inf and math.isfinite(sum(translation))):
            raise InputError(f"not a transform: translation {translation}, quaternion {xyzw}")
        return cls(Rotation.from_quat(xyzw).as_matrix(), np.array(translation, float))

    @classmethod
    def from_mount(cls, height: float, pitch: float, roll: float = 0.0) -> Pose:
        """A camera `height` m above the origin, looking along x and `pitch` radians down."""
        forward = np.array([math.cos(pitch), 0, -math.sin(pitch)])
        level_right = np.array([0.0, -1, 0])
        right = math.cos(roll) * level_right + math.sin(roll) * np.cross(forward, level_right)
        return cls(np.column_stack([right, np.cross(forward, right), forward]), np.array([0, 0, height]))

    @classmethod
    def on_floor(cls, x: float, y: float, yaw: float) -> Pose:
        cos, sin = math.cos(yaw), math.sin(yaw)
        return cls(np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]]), np.array([x, y, 0.0]))

    def quaternion(self) -> np.ndarray:
        """x, y, z, w."""
        return np.asarray(Rotation.from_matrix(self.rotation).as_quat())

    def apply(self, points: np.ndarray) -> np.ndarray:
        return points @ self.rotation.T + self.translation

    def inverse(self) -> Pose:
        return Pose(self.rotation.T, -self.translation @ self.rotation)

    def __matmul__(self, inner: Pose) -> Pose:
        return Pose(self.rotation @ inner.rotation, self.apply(inner.translation))
