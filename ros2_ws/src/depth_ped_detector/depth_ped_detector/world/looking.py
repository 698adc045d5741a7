"""What a view shows of a place where somebody may stand."""

from enum import IntEnum

import numpy as np

from ..kernels.compiler import kernel
from ..sensing.blindness import TOO_NEAR_M
from ..sensing.grid import Lens
from ..sensing.readings import BEYOND_RANGE
from .sight import Sight

_ROWS, _COLUMNS, _HALF_WIDTH_M = 8, 7, 0.21
_LOWEST_M, _ON_FLOOR_M = 0.1, 0.06
_IN_FRONT_M, _BEHIND_M = 0.5, 0.18  # of a body's centre: readings between these may be its own


class Seen(IntEnum):
    OUT_OF_VIEW = 0
    FREE = 1
    HIDDEN = 2
    HOLE = 3
    FILLED = 4
    PLAINLY_FILLED = 5  # by something in full view, which the detector can judge


def look_at(sight: Sight, place: np.ndarray, height: float, stature: float) -> Seen:
    """`place` is the centre of a body of which `height` metres were last in view, and `stature` at most."""
    if sight.view is None:
        return Seen.OUT_OF_VIEW
    grid, pose = sight.view.grid, sight.upright_pose
    floor = -np.inf if sight.floor is None else sight.floor
    bottom = place[2] - 0.45 * height if sight.floor is None else floor + _LOWEST_M
    top = max(place[2] + 0.4 * height, floor + 0.9 * stature)
    span = (float(bottom), float(max(top, bottom + 0.15)), float(floor))
    counts = _sample(
        grid.metres, grid.millimetres, grid.in_view, grid.lens, pose.rotation, pose.translation, place, span
    )
    seen = _verdict(counts.tolist(), sight.floor is not None)
    return Seen.HIDDEN if seen == Seen.FREE and sight.is_blind else seen


def _verdict(rows: list[list[int]], from_floor: bool) -> Seen:
    """From the samples of each kind, in each row from the lowest up."""
    outside, free, hidden, holes, filled = map(sum, zip(*rows, strict=True))
    in_view = _ROWS * _COLUMNS - outside
    if in_view < _COLUMNS:
        return Seen.OUT_OF_VIEW
    if filled >= 0.15 * in_view:
        is_plain = filled >= 0.35 * in_view and outside + hidden + holes <= 0.25 * in_view
        return Seen.PLAINLY_FILLED if is_plain else Seen.FILLED
    # Nobody has a gap right across their body, so a hole or a desk elsewhere in the place hides nobody.
    clear_rows = [row[Seen.FREE] == _COLUMNS for row in rows[:-2]]
    is_wide_in_view = any(not row[Seen.OUT_OF_VIEW] for row in rows[:-1])
    if sum(clear_rows) >= 2 or (from_floor and clear_rows[0]) or (is_wide_in_view and free >= 0.9 * in_view):
        return Seen.FREE
    if not is_wide_in_view and free > holes + hidden:
        return Seen.OUT_OF_VIEW
    return Seen.HOLE if holes > hidden else Seen.HIDDEN


@kernel
def _sample(
    metres: np.ndarray,
    codes: np.ndarray,
    in_view: np.ndarray,
    lens: Lens,
    rotation: np.ndarray,
    origin: np.ndarray,
    place: np.ndarray,
    span: tuple[float, float, float],
) -> np.ndarray:
    """Looks through an upright sheet of points that faces the camera. Counts them by row and by `Seen`."""
    (fx, fy, cx, cy), (bottom, top, floor) = lens, span
    counts = np.zeros((_ROWS, 5), np.int64)
    ahead_x, ahead_y = place[0] - origin[0], place[1] - origin[1]
    reach = _HALF_WIDTH_M / max(np.hypot(ahead_x, ahead_y), 1e-6)
    for row in range(_ROWS):
        rise = bottom + (top - bottom) * row / (_ROWS - 1) - origin[2]
        for column in range(_COLUMNS):
            across = reach * (2 * column / (_COLUMNS - 1) - 1)
            east, north = ahead_x - across * ahead_y, ahead_y + across * ahead_x
            x = east * rotation[0, 0] + north * rotation[1, 0] + rise * rotation[2, 0]
            y = east * rotation[0, 1] + north * rotation[1, 1] + rise * rotation[2, 1]
            z = east * rotation[0, 2] + north * rotation[1, 2] + rise * rotation[2, 2]
            u, v = x / z * fx + cx + 0.5, y / z * fy + cy + 0.5
            if not (z > 0.05 and 0 <= u < metres.shape[1] and 0 <= v < metres.shape[0] and in_view[int(v), int(u)]):
                counts[row, Seen.OUT_OF_VIEW.value] += 1
                continue
            reading = metres[int(v), int(u)]
            is_floor = reading > z and abs(origin[2] + rise * reading / z - floor) < _ON_FLOOR_M
            if reading > z + _BEHIND_M + 0.004 * z * z or is_floor or codes[int(v), int(u)] == BEYOND_RANGE:
                seen = Seen.FREE
            elif reading < TOO_NEAR_M:
                seen = Seen.HOLE
            else:
                seen = Seen.HIDDEN if reading < z - _IN_FRONT_M else Seen.FILLED
            counts[row, seen.value] += 1
    return counts
