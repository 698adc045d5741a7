"""The upright camera that has the same axis as a rolled one. No image is turned: only coordinates are."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ..errors import InputError
from .camera import Intrinsics
from .pose import Pose

_SNAP_DEGREES = 4  # the model allows for this much, and a quarter turn keeps the image's edges straight
_STEEPEST_DEGREES = 80  # looking along up, any roll is as good as another


def roll_of(up: Sequence[float] | np.ndarray, snap: float = _SNAP_DEGREES) -> int:
    """Whole degrees from 0 to 359, for this direction of up in the optical frame."""
    try:
        x, y, z = map(float, up.tolist() if isinstance(up, np.ndarray) else up)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"up must be three numbers, got {up!r}") from error
    if not 0 < math.hypot(x, y, z) < math.inf:
        raise InputError(f"up must be a direction, got {up!r}")
    if abs(z) > math.tan(math.radians(_STEEPEST_DEGREES)) * math.hypot(x, y):
        return 0
    degrees = math.degrees(math.atan2(-x, -y))
    quarter = 90 * round(degrees / 90)
    return (quarter if abs(degrees - quarter) <= snap else round(degrees)) % 360


@dataclass(frozen=True, eq=False)
class Upright:
    roll: int  # degrees
    camera: Intrinsics
    shape: tuple[int, int]  # of the smallest upright image that holds the rolled one
    to_pixels: np.ndarray  # (2, 3): from upright pixels to the image's, both measured from the corner
    to_optical: Pose  # from the upright camera's frame to the real one's


@lru_cache(maxsize=64)
def upright(camera: Intrinsics, shape: tuple[int, int], roll: int = 0) -> Upright:
    cos, sin = (round(function(math.radians(roll)), 12) for function in (math.cos, math.sin))
    rotation = np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]])
    pixels_per_tangent = rotation[:2, :2] * [[camera.fx], [camera.fy]]
    focals = np.hypot(*pixels_per_tangent)
    turn = pixels_per_tangent / focals
    height, width = shape
    centre = np.array([camera.cx, camera.cy]) + 0.5
    corners = (np.array([[0, 0], [width, 0], [0, height], [width, height]]) - centre) @ np.linalg.inv(turn).T
    own_centre = -corners.min(0)
    own_width, own_height = np.rint(np.ptp(corners, axis=0)).astype(int).tolist()
    return Upright(
        roll=roll,
        camera=Intrinsics(*focals, *(own_centre - 0.5)),
        shape=(own_height, own_width),
        to_pixels=np.column_stack([turn, centre - turn @ own_centre]),
        to_optical=Pose(rotation, np.zeros(3)),
    )
