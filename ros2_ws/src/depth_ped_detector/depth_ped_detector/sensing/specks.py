"""Fills the small holes that weak light or a poor texture scatters over a whole image."""

import cv2
import numpy as np

from ..kernels.compiler import kernel
from .images import read_only
from .readings import MAX_READING_MM

_SPECKLED_SHARE = 0.025  # specks for each reading. Most cameras stay under it, and are spared the work
_LARGEST_SPECK = 0.016  # radians
_SAME_SURFACE = 0.06  # of the depth


@kernel
def is_speckled(metres: np.ndarray) -> bool:
    """Whether many holes of a cell or two lie inside surfaces. Noise has no surfaces, and must not be given any."""
    readings = gaps = specks = np.int32(0)
    for row in metres[::2]:
        for column in range(1, len(row) - 2):
            left, right = row[column - 1], row[column + 1] if row[column + 1] > 0 else row[column + 2]
            is_gap = (row[column] == 0) & (left > 0) & (right > 0)
            readings += row[column] > 0
            gaps += is_gap
            specks += is_gap & (abs(left - right) < np.float32(_SAME_SURFACE) * left)
    return bool(specks > _SPECKLED_SHARE * readings and 2 * specks > gaps)


def without_specks(depth: np.ndarray, focal: float) -> np.ndarray:
    """Readings, codes and larger holes stay as they are."""
    side = 2 * max(round(_LARGEST_SPECK * focal / 2), 1) + 1
    _, readings = cv2.threshold(depth, MAX_READING_MM, 0, cv2.THRESH_TOZERO_INV)
    closed = cv2.morphologyEx(readings, cv2.MORPH_CLOSE, np.ones((side, side), np.uint8))
    return read_only(depth + closed * (depth == 0), np.uint16)
