"""Finds the floor in a depth image, for when nothing else says where the camera is."""

import math

import cv2
import numpy as np

from .camera import Intrinsics
from .pose import Pose

_SAMPLES_ACROSS, _FARTHEST_MM = 80, 7000
_NORMALS = 400
_TILTS = [(pitch, roll) for pitch in range(-24, 61, 4) for roll in range(-15, 16, 5)]
_UPS = np.array([Pose.from_mount(0, *np.radians(tilt)).rotation[2] for tilt in _TILTS], np.float32)
_MIN_FLOOR_SHARE, _MAX_BENEATH_SHARE = 0.003, 0.006
# Under a low camera, only its size tells a floor from a desk or a worktop.
_LOW_CAMERA_M, _LOW_FLOOR_REACH_M = 1.0, 1.8


def fit_floor(depth: np.ndarray, camera: Intrinsics) -> Pose | None:
    """The camera's pose over the floor, or None if no floor is in view. `depth` is millimetres.

    Walls and level surfaces together tell which way is up, so a glimpse of the floor is enough. The floor is the
    lowest level surface, with next to nothing beneath it.
    """
    points, normals = _surfaces(depth, camera)
    if len(points) < 100:
        return None
    up = _up(normals[:: len(normals) // _NORMALS + 1])
    heights, tolerance = points @ up, 0.03 + 0.012 * points[:, 2]
    level, least = normals @ up > 0.94, max(round(_MIN_FLOOR_SHARE * len(points)), 8)
    levels = np.sort(heights[level])
    crowded = np.flatnonzero(levels[least:] - levels[:-least] < 0.08)
    if not len(crowded):
        return None
    height = np.median(levels[(levels >= levels[crowded[0]]) & (levels < levels[crowded[0]] + 0.16)])
    floor = points[level & (np.abs(heights - height) < 2 * tolerance)]
    if len(floor) < least:
        return None
    variances, axes = np.linalg.eigh(np.cov(floor.T))
    if variances[1] > 0.3**2 and abs(axes[:, 0] @ up) > 0.99:  # a wide floor knows its own slope best
        up = axes[:, 0] * np.sign(axes[:, 0] @ up)
    height = -float(np.median(floor @ up))
    beneath = np.mean(points @ up + height < -3 * tolerance)
    too_small = height < _LOW_CAMERA_M and 3.5 * math.sqrt(variances[2]) < _LOW_FLOOR_REACH_M
    if beneath > _MAX_BENEATH_SHARE or too_small or not 0.08 < height < 4:
        return None
    return Pose.from_up(up, height)


def fit_up(depth: np.ndarray, camera: Intrinsics) -> np.ndarray | None:
    """Which way is up, by walls and level surfaces, whether or not a floor is in view."""
    points, normals = _surfaces(depth, camera)
    return _up(normals[:: len(normals) // _NORMALS + 1]) if len(points) >= 100 else None


def _surfaces(depth: np.ndarray, camera: Intrinsics) -> tuple[np.ndarray, np.ndarray]:
    """Points, and their normals towards the camera. On a plane, inverse depth is linear in the pixels."""
    step = max(depth.shape[1] // _SAMPLES_ACROSS, 1)
    thinned = depth[::step, ::step].astype(np.float32)
    valid = (thinned > 0) & (thinned < _FARTHEST_MM)
    inverse = np.divide(1000, thinned, out=np.zeros_like(thinned), where=valid)
    share = cv2.blur(valid.astype(np.float32), (3, 3))
    smooth = np.where(share > 0.5, cv2.blur(inverse, (3, 3)) / share.clip(0.5), np.nan)
    across, down = smooth[1:-1, 2:] - smooth[1:-1, :-2], smooth[2:, 1:-1] - smooth[:-2, 1:-1]
    rows, columns = np.nonzero(valid[1:-1, 1:-1] & np.isfinite(across + down + smooth[1:-1, 1:-1]))
    points = camera.unproject((columns + 1) * step, (rows + 1) * step, 1 / inverse[rows + 1, columns + 1])
    a, b = across[rows, columns] * camera.fx / (2 * step), down[rows, columns] * camera.fy / (2 * step)
    normals = -np.column_stack([a, b, (1 - a * points[:, 0] - b * points[:, 1]) / points[:, 2]])
    return points, normals / np.linalg.norm(normals, axis=1, keepdims=True)


def _up(normals: np.ndarray) -> np.ndarray:
    """The direction that most surfaces either face or run along."""
    squares = np.einsum("uk,kn->un", _UPS, np.ascontiguousarray(normals.T, np.float32)) ** 2
    up = _UPS[((1 - squares / 0.03).clip(0) + 1.5 * (1 - (1 - squares) / 0.06).clip(0)).sum(1).argmax()]
    for _ in range(3):
        squares = (normals @ up) ** 2
        weights = (1 - (1 - squares) / 0.06).clip(0) - (1 - squares / 0.03).clip(0)
        # The last term holds still whichever turn the surfaces leave open.
        best = np.linalg.eigh((normals.T * weights) @ normals + np.outer(up, up))[1][:, 2]
        up = best * np.sign(best @ up)
    return np.asarray(up)
