"""Unseen regions as places in the world, which a robot must not drive into."""

from dataclasses import dataclass

import numpy as np

from ..sensing.frame import Frame
from ..sensing.unseen import Unseen
from .sight import Sight

_SPACING_M = 0.05  # a costmap's cell
_NEAREST_M = 0.3  # nearer points could lie inside the robot's footprint, and bar every direction
_MOST_STEPS = 64  # along a side of a region


@dataclass(frozen=True, eq=False)
class Barrier:
    """The near face of one region."""

    spots: np.ndarray  # (N, 2): x and y of all that it stands over
    low: float  # its z, as far as it is in view
    high: float
    camera: np.ndarray  # x and y of the camera whose region it is
    nearness: float  # under 1, somebody may be at this share of the way from there to the spots


def barriers_of(unseen: Unseen, frame: Frame, sight: Sight) -> list[Barrier]:
    """None for a broken stream, which has no direction."""
    if unseen.is_broken:
        return []
    barriers = []
    for box, distance in zip(unseen.boxes, unseen.distances.tolist(), strict=True):
        depth = max(distance, _NEAREST_M)
        face = sight.pose.apply(_near_face(box, depth, frame))
        barriers.append(_barrier(face, sight.pose.translation[:2], distance / depth))
    return barriers


def _near_face(box: np.ndarray, depth: float, frame: Frame) -> np.ndarray:
    """Points (N, 3) in the optical frame."""
    camera, (x, y, width, height) = frame.camera, box
    # Twice as close as the spots, so that none is skipped where a lens has squeezed the image.
    metres = np.array([width / camera.fx, height / camera.fy]) * depth
    across, down = (2 * metres / _SPACING_M + 2).clip(max=2 * _MOST_STEPS).astype(int)
    columns, rows = np.meshgrid(np.linspace(x, x + width, across) - 0.5, np.linspace(y, y + height, down) - 0.5)
    points = camera.unproject(columns.ravel(), rows.ravel(), np.full(columns.size, depth))
    return frame.distortion.correct(points) if frame.distortion else points


def _barrier(face: np.ndarray, camera: np.ndarray, nearness: float) -> Barrier:
    cells = np.floor(face[:, :2] / _SPACING_M)
    _, firsts = np.unique(cells[:, 0] + 1j * cells[:, 1], return_index=True)
    return Barrier(face[firsts, :2], float(face[:, 2].min()), float(face[:, 2].max()), camera, nearness)
