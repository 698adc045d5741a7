"""Tells an empty room from a view in which somebody could be standing unseen."""

import numpy as np

from ..kernels.compiler import kernel
from .grid import Grid

TOO_NEAR_M = 0.4  # nearer than this, too little of a body is in view to recognise it
MIN_SURFACE_SHARE = 0.05
MIN_HOLE_WIDTH = 0.2  # as a tangent: one leg at 0.6 m
MAX_BORDER_SHARE = 0.2  # of the width: what registration to a colour camera may leave empty at a side
_RIM_M = 1.0  # a body that is entering the minimum range is a hole with a rim of readings this near
_FADE_M = 6.0  # a hole under readings this far is just the end of the camera's range


def blind_reason(grid: Grid) -> str:
    """Empty if the view is good."""
    readings, surface, has_hole = _survey(grid.metres, MIN_HOLE_WIDTH * grid.camera.fx)
    if readings < MIN_SURFACE_SHARE:
        return "almost no depth readings: the camera is covered, dead or too near to something"
    if surface < max(MIN_SURFACE_SHARE, 0.3 * readings):
        return "the depth readings are noise, not surfaces"
    if has_hole:
        return "a hole in the depth is large enough to be a person nearer than the camera can measure"
    return ""


@kernel
def _survey(metres: np.ndarray, least: float) -> tuple[float, float, bool]:
    """The shares of readings and of smooth surface, and whether a hole `least` cells wide could be a person."""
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
    empty, adult, child = np.empty(columns, np.bool_), np.empty(columns, np.bool_), np.empty(columns, np.bool_)
    floor_seen, floor_is_black = 0, True
    for column in range(columns):
        above_hole = lowest_row[column] / rows if lowest[column] < _FADE_M else 1
        empty[column], adult[column], child[column] = smooth[column] < 0.12 * rows, above_hole < 0.55, above_hole < 0.75
        floor_seen += lowest_row[column] > 0.9 * rows
        floor_is_black &= adult[column] or not columns // 8 <= column < columns - columns // 8
    has_hole = (
        _has_wide_run(empty, least)
        or (not floor_is_black and _has_wide_run(adult, least))
        # A head under the camera makes a low hole. So does a floor that returns nothing, but all along the bottom.
        or (floor_seen > 0.2 * columns and _has_wide_run(child, 1.5 * least))
        or _rimmed_rows(metres, 0.6 * least) > 0.6 * least
    )
    return seen.sum() / metres.size, smooth.sum() / metres.size, has_hole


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
