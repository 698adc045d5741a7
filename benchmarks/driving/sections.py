"""Meshes as a level plane cuts them: what a lidar sees, and what a map holds."""

import numpy as np

from psgan_augmentor.render.mesh import Mesh

LIDAR_HEIGHT_M, LIDAR_RANGE_M = 0.35, 12.0
BEAMS = np.radians(np.arange(-180, 180))


def section(mesh: Mesh, height: float = LIDAR_HEIGHT_M) -> np.ndarray:
    """Segments (N, 2, 2): x and y of both ends."""
    starts = mesh.vertices[mesh.faces]
    ends = np.roll(starts, 1, axis=1)
    is_cut = (starts[..., 2] > height) != (ends[..., 2] > height)  # two edges of a face, or none
    starts, ends = starts[is_cut], ends[is_cut]
    shares = (height - starts[:, 2:]) / (ends[:, 2:] - starts[:, 2:])
    return np.asarray(starts + shares * (ends - starts))[:, :2].reshape(-1, 2, 2)


def ranges(segments: np.ndarray) -> np.ndarray:
    """From the origin, along each of the beams."""
    (x, y), (along_x, along_y) = segments[:, 0].T, (segments[:, 1] - segments[:, 0]).T
    cos, sin = np.cos(BEAMS)[:, None], np.sin(BEAMS)[:, None]
    with np.errstate(divide="ignore", invalid="ignore"):
        slant = cos * along_y - sin * along_x
        distances, shares = (x * along_y - y * along_x) / slant, (x * sin - y * cos) / slant
    is_hit = (shares >= 0) & (shares <= 1) & (distances > 0) & (distances < LIDAR_RANGE_M)
    return np.asarray(np.where(is_hit, distances, np.inf).min(axis=1))
