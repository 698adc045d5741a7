"""Fits windows to bodies' boxes."""

from typing import NamedTuple

import numpy as np

from ..geometry.camera import Intrinsics
from ..kernels.compiler import helper, kernel
from .anchors import COLUMN, DEPTH, ROW

STATURE_M, _WIDEST_M = 1.72, 0.85  # the body that an unstretched SVM window fits
_MARGIN_SHARE, _MARGIN_M = 0.1, 0.18  # around a close-up. The part in metres lets a network tell a body's true size
UNSTRETCHED = np.empty((0, 2), np.float32)


class Framing(NamedTuple):
    anchors: np.ndarray  # (N, 3)
    stretches: np.ndarray = UNSTRETCHED  # (N, 2): of the windows' width and height


def close_ups(bodies: np.ndarray, camera: Intrinsics) -> Framing:
    """Around each box's centre. A stretch is then half the window's side, in metres."""
    return Framing(*_frame(bodies, camera.fx, camera.fy, True))


def portraits(bodies: np.ndarray, camera: Intrinsics) -> Framing:
    """From each box's top, so that every body fills the SVMs' window from head to foot, as in the HDD paper."""
    return Framing(*_frame(bodies, camera.fx, camera.fy, False))


@helper
def stretch_of(stretches: np.ndarray, n: int, axis: int) -> float:
    return float(stretches[n, axis]) if len(stretches) else 1.0


@kernel
def _frame(bodies: np.ndarray, fx: float, fy: float, is_close_up: bool) -> tuple[np.ndarray, np.ndarray]:
    anchors, stretches = np.empty((len(bodies), 3), np.float32), np.empty((len(bodies), 2), np.float32)
    for n in range(len(bodies)):
        left, top, right, bottom, z = bodies[n]
        width, height = (right - left) * z / fx, (bottom - top) * z / fy
        anchors[n, COLUMN], anchors[n, DEPTH] = (left + right - 1) / 2, z
        if is_close_up:
            anchors[n, ROW] = (top + bottom - 1) / 2
            stretches[n, 0] = (0.5 + _MARGIN_SHARE) * width + _MARGIN_M
            stretches[n, 1] = (0.5 + _MARGIN_SHARE) * height + _MARGIN_M
        else:
            anchors[n, ROW] = top - 0.5
            stretches[n, 0] = max(width / _WIDEST_M, height / STATURE_M)
            stretches[n, 1] = height / STATURE_M
    return anchors, stretches
