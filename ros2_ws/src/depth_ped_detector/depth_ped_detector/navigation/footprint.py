"""The robot's outline, as Nav2's costmaps are told it."""

from ast import literal_eval

import cv2
import numpy as np

from ..errors import InputError

_LARGEST_M, _MOST_CORNERS = 10, 256


class Footprint:
    """A circle, or the convex hull of the corners where there are any."""

    def __init__(self, radius: float, corners: str = "") -> None:
        given = _parsed(corners)
        self._radius = 0.0 if len(given) else radius
        self._corners = cv2.convexHull(given)[:, 0].astype(float) if len(given) else np.zeros((1, 2))
        self._edges = np.roll(self._corners, -1, axis=0) - self._corners
        self.swing = float(np.linalg.norm(self._corners, axis=1).max())  # the radius that a turn on the spot sweeps
        self.reach = self.swing + self._radius

    def gaps(self, spots: np.ndarray) -> np.ndarray:
        """From spots (..., 2) to the outline. Negative inside it."""
        if self._radius:
            return np.asarray(np.hypot(spots[..., 0], spots[..., 1]) - self._radius)
        offsets, edges = spots[..., None, :] - self._corners, self._edges
        shares = ((offsets * edges).sum(-1) / (edges**2).sum(-1)).clip(0, 1)
        distances = np.linalg.norm(offsets - shares[..., None] * edges, axis=-1).min(-1)
        is_inside = (edges[:, 0] * offsets[..., 1] > edges[:, 1] * offsets[..., 0]).all(-1)
        return np.where(is_inside, -distances, distances)


def _parsed(text: str) -> np.ndarray:
    problem = f"footprint must be three or more corners in metres, as [[x, y], [x, y], [x, y]], got {text[:200]!r}"
    try:
        corners = np.array(literal_eval(text.strip() or "[]") or np.empty((0, 2)), np.float32)
    except (SyntaxError, TypeError, ValueError) as error:
        raise InputError(problem) from error
    is_table = corners.shape[1:] == (2,) and len(corners) <= _MOST_CORNERS and (np.abs(corners) < _LARGEST_M).all()
    if not is_table or (len(corners) and not cv2.contourArea(cv2.convexHull(corners))):
        raise InputError(problem)
    return corners
