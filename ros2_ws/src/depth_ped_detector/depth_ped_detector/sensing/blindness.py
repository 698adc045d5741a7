"""Tells an empty room from a view in which somebody could be standing unseen."""

import numpy as np

from ..kernels.compiler import kernel
from .readings import BEYOND_RANGE, TOO_NEAR
from .unseen import NOTHING_UNSEEN, Unseen
from .view import View

TOO_NEAR_M = 0.4  # nearer than this, too little of a body is in view to recognise it
MIN_SURFACE_SHARE = 0.05
MIN_HOLE_WIDTH = 0.2  # as a tangent: one leg at 0.6 m
MAX_BORDER_SHARE = 0.2  # of the width: what registration to a colour camera may leave empty at a side
_MAX_TOO_NEAR_SHARE = 0.08
_RIM_M = 1.0  # a body that is entering the minimum range is a hole with a rim of readings this near
_FADE_M = 6.0  # a hole under readings this far is just the end of the camera's range
_SHORTEST_COLUMN = 0.4  # of the longest: the corners of a rolled image are too short to judge


def survey(view: View) -> Unseen:
    reason = _blind_reason(view)
    return Unseen.broken(reason, view.frame.depth.shape) if reason else NOTHING_UNSEEN


def _blind_reason(view: View) -> str:
    grid = view.grid
    least = MIN_HOLE_WIDTH * grid.camera.fx
    readings, surface, too_near, has_hole = _survey(grid.metres, grid.millimetres, grid.in_view, least)
    if readings < MIN_SURFACE_SHARE:
        return "almost no depth readings: the camera is covered, dead or too near to something"
    if surface < max(MIN_SURFACE_SHARE, 0.3 * readings):
        return "the depth readings are noise, not surfaces"
    if too_near > _MAX_TOO_NEAR_SHARE:
        return "the camera reports something nearer than it can measure"
    if has_hole:
        return "a hole in the depth is large enough to be a person nearer than the camera can measure"
    return ""


@kernel
def _survey(
    metres: np.ndarray, codes: np.ndarray, in_view: np.ndarray, least: float
) -> tuple[float, float, float, bool]:
    """The shares of readings, of surface and of TOO_NEAR, and whether a hole `least` cells wide could be a person."""
    rows, columns = metres.shape
    length, seen, smooth = np.zeros(columns, np.int32), np.zeros(columns, np.int32), np.zeros(columns, np.int32)
    beyond, too_near = np.zeros(columns, np.int32), np.zeros(columns, np.int32)
    # Down each column, counting only cells in view: where the last surface is, and how far away.
    last_surface, last_depth = np.zeros(columns, np.int32), np.zeros(columns, np.float32)
    for row in range(1, rows):
        _count_codes(codes[row], in_view[row], length, beyond, too_near)
        here, above = metres[row], metres[row - 1]
        for column in range(columns):
            z, cells = here[column], length[column]
            valid = z > np.float32(TOO_NEAR_M)
            on_surface = valid & (abs(z - above[column]) < np.float32(0.06) * z)
            seen[column] += valid
            smooth[column] += on_surface
            last_surface[column] = max(last_surface[column], np.int32(cells * on_surface))
            last_depth[column] = z if on_surface else last_depth[column]
    judged = np.flatnonzero(length >= _SHORTEST_COLUMN * length.max())
    has_hole = _has_tall_hole(judged, length, smooth + beyond, last_surface, last_depth, least)
    has_hole = has_hole or _rimmed_rows(metres, in_view, 0.6 * least) > 0.6 * least
    # A mask over nearly everything must not make the rest pass for a whole view.
    cells = max(int(length.sum()), metres.size // 4)
    return seen.sum() / cells, smooth.sum() / cells, too_near.sum() / cells, has_hole


@kernel
def _count_codes(
    codes: np.ndarray, in_view: np.ndarray, length: np.ndarray, beyond: np.ndarray, too_near: np.ndarray
) -> None:
    """Adds one row to each column's counts."""
    inside = in_view.view(np.uint8)  # booleans don't vectorise
    for column in range(len(codes)):
        code, counts = np.int32(codes[column]), np.int32(inside[column])
        length[column] += counts
        beyond[column] += counts if code == np.int32(BEYOND_RANGE) else np.int32(0)
        too_near[column] += counts if code == np.int32(TOO_NEAR) else np.int32(0)


@kernel
def _has_tall_hole(
    judged: np.ndarray,
    length: np.ndarray,
    clear: np.ndarray,
    last_surface: np.ndarray,
    last_depth: np.ndarray,
    least: float,
) -> bool:
    """One that spans the view's height, or that stands on its bottom edge."""
    count = len(judged)
    empty, adult, child = np.empty(count, np.bool_), np.empty(count, np.bool_), np.empty(count, np.bool_)
    floor_seen, floor_is_black = 0, True
    for n, column in enumerate(judged):
        rows = length[column] + 1
        above_hole = last_surface[column] / rows if last_depth[column] < _FADE_M else 1
        empty[n], adult[n], child[n] = clear[column] < 0.12 * rows, above_hole < 0.55, above_hole < 0.75
        floor_seen += last_surface[column] > 0.9 * rows
        floor_is_black &= adult[n] or not count // 8 <= n < count - count // 8
    return (
        _has_wide_run(empty, least)
        or (not floor_is_black and _has_wide_run(adult, least))
        # A head under the camera makes a low hole. So does a floor that returns nothing, but all along the bottom.
        or (floor_seen > 0.2 * count and _has_wide_run(child, 1.5 * least))
    )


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
def _rimmed_rows(metres: np.ndarray, in_view: np.ndarray, least: float) -> int:
    """How many rows have a hole at least this wide between two near readings."""
    count = 0
    for row in range(metres.shape[0]):
        rim, depths = -1, metres[row]
        near = np.int32(0)
        for column in range(len(depths)):
            near += (depths[column] > np.float32(TOO_NEAR_M)) & (depths[column] < np.float32(_RIM_M))
        for column in range(len(depths) if near > 1 else 0):
            z = depths[column]
            if z >= _RIM_M or not in_view[row, column]:
                rim = -1
            elif z > TOO_NEAR_M:
                if rim >= 0 and column - rim > least:
                    count += 1
                    break
                rim = column
    return count
