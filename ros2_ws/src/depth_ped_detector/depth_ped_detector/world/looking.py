"""What a view shows of a place where somebody may stand."""

from enum import IntEnum

import numpy as np

from ..detect.anchors import FAR_M
from ..kernels.compiler import kernel
from ..sensing.blocks import TOO_NEAR_M
from ..sensing.grid import Lens
from ..sensing.readings import BEYOND_RANGE
from .sight import Sight

_ROWS, _COLUMNS, _HALF_WIDTH_M = 8, 7, 0.21
_STRAYED_WIDTH_M, _NARROW_WITHIN_M = 0.6, 1.5  # nearer, every place is close to an edge of the view
_LOWEST_M, _ON_FLOOR_M = 0.1, 0.06
_IN_FRONT_M, _BEHIND_M = 0.5, 0.18  # of a body's centre: readings between these may be its own


class Seen(IntEnum):
    OUT_OF_VIEW = 0
    FREE = 1
    HIDDEN = 2
    HOLE = 3
    FILLED = 4
    PLAINLY_FILLED = 5  # by something in full view, which the detector can judge


_OUT, _FREE, _HIDDEN, _HOLE, _FILLED, _PLAINLY_FILLED = map(int, Seen)  # for the kernels
_KINDS = len(Seen)


def look_at(sight: Sight, place: np.ndarray, height: float, stature: float) -> Seen:
    """`place` is the centre of a body of which `height` metres were last in view, and `stature` at most."""
    if sight.view is None or sight.distance_to(place) > FAR_M:
        return Seen.OUT_OF_VIEW
    grid, pose = sight.view.grid, sight.upright_pose
    floor = -np.inf if sight.floor is None else sight.floor
    bottom = place[2] - 0.45 * height if sight.floor is None else floor + _LOWEST_M
    top = max(place[2] + 0.4 * height, floor + 0.9 * stature)
    span = (float(bottom), float(max(top, bottom + 0.15)), float(floor))
    samples = _sample(
        grid.metres, grid.millimetres, grid.in_view, grid.lens, pose.rotation, pose.translation, place, span
    )
    seen = Seen(_verdict(samples, sight.floor is not None))
    if seen != Seen.FREE:
        return seen
    if sight.distance_to(place) > _NARROW_WITHIN_M and sight.cuts(place, _STRAYED_WIDTH_M):
        return Seen.OUT_OF_VIEW  # they may stand just past the edge
    return Seen.HIDDEN if sight.unseen.is_broken else seen


@kernel
def _verdict(samples: np.ndarray, from_floor: bool) -> int:
    """From what each point of the sheet shows, with the lowest row first."""
    totals, middle = np.zeros(_KINDS, np.int64), np.zeros(_KINDS, np.int64)
    clear_rows = whole_rows = trunk_rows = 0
    for row in range(_ROWS):
        own = np.zeros(_KINDS, np.int64)
        for column, seen in enumerate(samples[row]):
            own[seen] += 1
            totals[seen] += 1
            middle[seen] += abs(column - _COLUMNS // 2) <= 1
        whole_rows += row < _ROWS - 1 and not own[_OUT]
        trunk_rows += _ROWS // 2 <= row < _ROWS - 1 and samples[row, _COLUMNS // 2] == _FREE
        if row < _ROWS - 2 and own[_FREE] == _COLUMNS:
            clear_rows += 2 if from_floor and row == 0 else 1  # everybody has feet
    in_view, middle_in_view = samples.size - totals[_OUT], 3 * _ROWS - middle[_OUT]
    # A wall or a shelf beside the place fills its side, but a body would fill its middle.
    if trunk_rows >= 2 and middle[_FREE] >= 0.9 * middle_in_view:
        return _FREE
    if not whole_rows:
        return _OUT
    if totals[_FILLED] >= 0.15 * in_view:
        is_plain = totals[_FILLED] >= 0.35 * in_view and totals[_FREE] + totals[_FILLED] >= 0.8 * samples.size
        return _PLAINLY_FILLED if is_plain else _FILLED
    # Nobody has a gap right across their body, so a hole or a desk elsewhere in the place hides nobody.
    if clear_rows >= 2 or totals[_FREE] >= 0.9 * in_view:
        return _FREE
    if whole_rows < 2:  # many cameras have an empty strip along an edge
        return _OUT
    return _HOLE if middle[_HOLE] >= 0.4 * middle_in_view else _HIDDEN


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
    """Looks through an upright sheet of points that faces the camera. Gives what each one shows."""
    (fx, fy, cx, cy), (bottom, top, floor) = lens, span
    samples = np.empty((_ROWS, _COLUMNS), np.int64)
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
                samples[row, column] = _OUT
                continue
            reading = metres[int(v), int(u)]
            is_floor = reading > z and abs(origin[2] + rise * reading / z - floor) < _ON_FLOOR_M
            if reading > z + _BEHIND_M + 0.004 * z * z or is_floor or codes[int(v), int(u)] == BEYOND_RANGE:
                samples[row, column] = _FREE
            elif reading < TOO_NEAR_M:
                samples[row, column] = _HOLE
            else:
                samples[row, column] = _HIDDEN if reading < z - _IN_FRONT_M else _FILLED
    return samples
