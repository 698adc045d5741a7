"""Fills the small holes that weak light or a poor texture scatters over a whole image."""

import cv2
import numpy as np

from ..kernels.compiler import kernel
from ..kernels.simd import LANES, MOST_LANES, absolute, if_less, load, minimum, splat, total
from .images import read_only
from .readings import MAX_READING_MM

_SPECKLED_SHARE = 0.025  # specks for each reading. Most cameras stay under it, and are spared the work
_LARGEST_SPECK = 0.016  # radians
_SAME_SURFACE = 0.06  # of the depth


@kernel
def is_speckled(metres: np.ndarray) -> bool:
    """Whether many holes of a cell or two lie inside surfaces. Noise has no surfaces, and must not be given any."""
    readings = gaps = specks = splat(0)
    rows, columns = metres.shape
    for row in range(0, rows, 2):
        # The last few columns are left out, and the same ones on every processor.
        for at in range(row * columns + 1, row * columns + 1 + (columns - 3) // MOST_LANES * MOST_LANES, LANES):
            here, left, right = load(metres, at), load(metres, at - 1), load(metres, at + 1)
            right = if_less(0, right, right, load(metres, at + 2))
            is_gap = if_less(0, here, 0, if_less(0, minimum(left, right), 1, 0))
            readings = readings + if_less(0, here, 1, 0)
            gaps = gaps + is_gap
            specks = specks + if_less(absolute(left - right), left * _SAME_SURFACE, is_gap, 0)
    return bool(total(specks) > _SPECKLED_SHARE * total(readings) and 2 * total(specks) > total(gaps))


def without_specks(depth: np.ndarray, focal: float) -> np.ndarray:
    """Readings, codes and larger holes stay as they are."""
    side = 2 * max(round(_LARGEST_SPECK * focal / 2), 1) + 1
    _, readings = cv2.threshold(depth, MAX_READING_MM, 0, cv2.THRESH_TOZERO_INV)
    closed = cv2.morphologyEx(readings, cv2.MORPH_CLOSE, np.ones((side, side), np.uint8))
    return read_only(depth + closed * (depth == 0), np.uint16)
