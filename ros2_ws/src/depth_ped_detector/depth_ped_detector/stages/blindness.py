"""Tells an empty room from a view in which somebody could be standing unseen."""

import numpy as np

from .candidates import Grid
from .simd import kernel

TOO_NEAR_M = 0.4  # nearer than this, too little of a body is in view to recognise it
MIN_SURFACE_SHARE = 0.05
MIN_HOLE_WIDTH = 0.2  # as a tangent: one leg at 0.6 m
MAX_BORDER_SHARE = 0.2  # of the width: what registration to a colour camera may leave empty at a side
_RIM_M = 1.0  # a body that is entering the minimum range is a hole with a rim of readings this near
_FADE_M = 6.0  # a hole under readings this far is just the end of the camera's range


def blind_reason(grid: Grid) -> str:
    """Empty if the view is good."""
    readings, surface, tall, standing = _survey(grid.metres)
    if readings < MIN_SURFACE_SHARE:
        return "almost no depth readings: the camera is covered, dead or too near to something"
    if surface < max(MIN_SURFACE_SHARE, 0.3 * readings):
        return "the depth readings are noise, not surfaces"
    least = MIN_HOLE_WIDTH * grid.camera.fx
    # A hole all along the bottom is a floor that returns nothing.
    stands = not standing[len(tall) // 8 : -len(tall) // 8].all() and _has_wide_run(standing, least)
    if stands or _has_wide_run(tall, least) or _rimmed_rows(grid.metres, 0.6 * least) > 0.6 * least:
        return "a hole in the depth is large enough to be a person nearer than the camera can measure"
    return ""


@kernel
def _survey(metres: np.ndarray) -> tuple[float, float, np.ndarray, np.ndarray]:
    """The shares of readings and of smooth surface; which columns are empty, and which are from below."""
    rows, columns = metres.shape
    seen, smooth = np.zeros(columns, np.int32), np.zeros(columns, np.int32)
    lowest_row, lowest = np.zeros(columns, np.int32), np.zeros(columns, np.float32)
    for row in range(1, rows):
        here, above = metres[row], metres[row - 1]
        for column in range(columns):
            z = here[column]
            valid = z > np.float32(TOO_NEAR_M)
            on_surface = valid & (abs(z - above[column]) < np.float32(0.06) * z)
            seen[column] += valid
            smooth[column] += on_surface
            lowest_row[column] = row if on_surface else lowest_row[column]
            lowest[column] = z if on_surface else lowest[column]
    standing = (lowest_row < 0.55 * rows) & (lowest < _FADE_M)
    return seen.sum() / metres.size, smooth.sum() / metres.size, smooth < 0.12 * rows, standing


@kernel
def _has_wide_run(flags: np.ndarray, least: float) -> bool:
    start = 0
    for end in range(len(flags) + 1):
        if end < len(flags) and flags[end]:
            continue
        at_side = start == 0 or end == len(flags)
        if end - start > (max(least, MAX_BORDER_SHARE * len(flags)) if at_side else least):
            return True
        start = end + 1
    return False


@kernel
def _rimmed_rows(metres: np.ndarray, least: float) -> int:
    """How many rows have a hole at least this wide between two near readings."""
    count = 0
    for row in range(metres.shape[0]):
        rim = -1
        for column in range(metres.shape[1]):
            z = metres[row, column]
            if z >= _RIM_M:
                rim = -1
            elif z > TOO_NEAR_M:
                if rim >= 0 and column - rim > least:
                    count += 1
                    break
                rim = column
    return count
