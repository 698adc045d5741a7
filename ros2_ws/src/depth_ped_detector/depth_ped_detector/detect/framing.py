"""Fits windows to bodies' boxes."""

from typing import NamedTuple

import numpy as np

from ..geometry.camera import Intrinsics
from ..kernels.compiler import kernel
from .anchors import COLUMN, DEPTH, ROW

STATURE_M, _WIDEST_M = 1.72, 0.85  # the body that an unstretched SVM window fits
_MARGIN_SHARE, _MARGIN_M = 0.1, 0.18  # around a close-up. The part in metres lets a network tell a body's true size


class Framing(NamedTuple):
    anchors: np.ndarray  # (N, 3)
    stretches: np.ndarray | None = None  # (N, 2): of the windows' width and height


def close_ups(bodies: np.ndarray, camera: Intrinsics) -> Framing:
    """Around each box's centre. A stretch is then half the window's side, in metres."""
    return Framing(*_close_ups(bodies, camera.fx, camera.fy))


def portraits(bodies: np.ndarray, camera: Intrinsics) -> Framing:
    """From each box's top, so that every body fills the SVMs' window from head to foot, as in the HDD paper."""
    return Framing(*_portraits(bodies, camera.fx, camera.fy))


@kernel
def _measure(bodies: np.ndarray, fx: float, fy: float, down: float) -> tuple[np.ndarray, np.ndarray]:
    """Anchors this share of the way down each box, and the boxes' sides in metres."""
    anchors, sides = np.empty((len(bodies), 3), np.float32), np.empty((len(bodies), 2), np.float32)
    for n in range(len(bodies)):
        left, top, right, bottom, z = bodies[n]
        anchors[n, COLUMN], anchors[n, ROW] = (left + right - 1) / 2, top + down * (bottom - top) - 0.5
        anchors[n, DEPTH] = z
        sides[n, 0], sides[n, 1] = (right - left) * z / fx, (bottom - top) * z / fy
    return anchors, sides


@kernel
def _close_ups(bodies: np.ndarray, fx: float, fy: float) -> tuple[np.ndarray, np.ndarray]:
    anchors, sides = _measure(bodies, fx, fy, 0.5)
    for n, axis in np.ndindex(len(sides), 2):
        sides[n, axis] = (0.5 + _MARGIN_SHARE) * sides[n, axis] + _MARGIN_M
    return anchors, sides


@kernel
def _portraits(bodies: np.ndarray, fx: float, fy: float) -> tuple[np.ndarray, np.ndarray]:
    anchors, sides = _measure(bodies, fx, fy, 0.0)
    for n in range(len(sides)):
        sides[n, 1] /= STATURE_M
        sides[n, 0] = max(sides[n, 0] / _WIDEST_M, sides[n, 1])
    return anchors, sides
