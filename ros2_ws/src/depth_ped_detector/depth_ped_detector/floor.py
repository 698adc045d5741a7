"""Finds the floor in a depth image, for when nothing else says where the camera is."""

import math

import numpy as np

from .camera import Intrinsics, Pose

_SAMPLES_ACROSS = 48
_TRIALS = 120
_MAX_PITCH, _MIN_PITCH, _MAX_ROLL = math.radians(55), math.radians(-25), math.radians(15)


def fit_floor(depth: np.ndarray, camera: Intrinsics) -> Pose | None:
    """The camera's pose over the floor, or None if no floor is in view. `depth` is millimetres.

    The floor is the largest roughly level plane with next to nothing beneath it, which rules out tables.
    """
    step = max(depth.shape[1] // _SAMPLES_ACROSS, 1)
    thinned = depth[::step, ::step]
    rows, columns = np.nonzero((thinned > 0) & (thinned < 6000))
    if len(rows) < 100:
        return None
    points = camera.unproject(columns * step, rows * step, thinned[rows, columns] / 1000)
    tolerance = 0.02 + 0.008 * points[:, 2]

    # Points come row by row, so the last third holds the lowest in the image.
    picks = np.random.default_rng(0).integers(len(points) * 2 // 3, len(points), (3, _TRIALS))
    a, b, c = points[picks]
    ups = np.cross(b - a, c - a)
    ups *= -np.sign(ups[:, 1:2]) / (np.linalg.norm(ups, axis=1, keepdims=True) + 1e-12)
    heights = -(ups * a).sum(1)
    above = np.einsum("tk,pk->tp", ups, points) + heights[:, None]
    pitches = np.arcsin(-ups[:, 2].clip(-1, 1))
    plausible = (pitches > _MIN_PITCH) & (pitches < _MAX_PITCH) & (np.abs(ups[:, 0]) < math.sin(_MAX_ROLL))
    plausible &= (heights > 0.08) & (heights < 4) & ((above < -3 * tolerance).mean(1) < 0.01)
    on_plane = (np.abs(above) < tolerance) & plausible[:, None]
    floor = points[on_plane[on_plane.sum(1).argmax()]]
    if len(floor) < max(0.06 * len(points), 30):
        return None

    variances, axes = np.linalg.eigh(np.cov(floor.T))
    if variances[1] < 0.12**2:  # a line across a wall, not a surface
        return None
    up = axes[:, 0] * -np.sign(axes[1, 0])
    return Pose.from_mount(-up @ floor.mean(0), math.asin(-up[2]), math.atan2(-up[0], -up[1]))
