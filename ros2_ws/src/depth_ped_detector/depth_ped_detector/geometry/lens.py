"""Lens distortion."""

from __future__ import annotations

import math
from dataclasses import dataclass

import cv2
import numpy as np

from ..errors import InputError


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
