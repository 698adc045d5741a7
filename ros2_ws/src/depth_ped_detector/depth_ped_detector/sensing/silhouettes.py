"""Holes that stand in front of their surroundings, as somebody does who is too near or returns no light.

A gap is a row's run of holes, and its flanks are the blocks at its ends. Gaps are followed from the bottom up, each
taking over what is known of those under it. Sizes are tangents unless they say otherwise.
"""

from typing import NamedTuple

import numpy as np

from ..kernels.compiler import helper, kernel
from .blocks import HOLE, OUT_OF_VIEW, Focals, depth_at, is_floor, is_level
from .regions import BOTTOM, DEPTH, FIELDS, TOP, enclose, take_patch

_NEAR_M = 1.8  # of the floor under a hole. Farther silhouettes have shape enough for the detector
_NO_FOOT = np.inf
_CLEARANCE_M = 0.2  # between a body and what shows beside it. Glass lies flush with its frame
_WIDEST_BODY_M, _LOWEST_BODY_M = 1.2, 0.45
_FADE_M = 6.0  # a hole under readings this far is just the end of the camera's range
_SHIN_WIDTH = 0.05  # at _NEAR_M
_SHADOW_WIDTH = 0.2  # what a thing at the minimum range hides from a projector or a second camera
_THIGH_WIDTH = 0.25  # at 0.6 m
_WALL_WIDTH = 0.3  # a narrower flank is a post or a person, in front of the hole
_STEP_HEIGHT = 0.15  # a black floor's edge may be this uneven
_LEAST_HEIGHT, _LEAST_AREA = 0.2, 0.035  # a head at 0.8 m
_BORDER_SHARE = 0.2  # of a side: what registration, or a lens's rim, may leave empty
_TOP_SHARE = 0.1  # of the height: what starts this high may go on out of view
_TALL_SHARE = 0.6  # of a column
Gap = tuple[int, int, int]  # its row, its first column and its end


class Scene(NamedTuple):
    depths: np.ndarray
    is_rim: np.ndarray  # as `near_things` gives it
    tops: np.ndarray  # with `shares`, as `standing_holes` gives them
    shares: np.ndarray
    focals: Focals


@kernel
def silhouettes(
    depths: np.ndarray, is_rim: np.ndarray, tops: np.ndarray, shares: np.ndarray, focals: Focals
) -> np.ndarray:
    """Their regions, from the fields of a `Scene`."""
    scene = Scene(depths, is_rim, tops, shares, focals)
    feet, left_over = np.empty(depths.shape), np.empty(depths.shape, np.float32)
    at_side = np.empty(depths.shape, np.bool_)
    _cover_blocks(scene, feet, at_side, np.empty(depths.shape[1]), np.empty(depths.shape[1], np.bool_))
    for row in range(depths.shape[0]):
        for column in range(depths.shape[1]):
            left_over[row, column] = feet[row, column] < _NO_FOOT
    room, regions, count = np.empty((depths.size, 2), np.int64), np.empty((depths.size, FIELDS)), 0
    for row in range(depths.shape[0]):
        for column in range(depths.shape[1]):
            if left_over[row, column]:
                patch = take_patch(left_over, row, column, 0.0, room)
                count += _is_a_bodys_size(scene, patch, feet, at_side, regions[count])
    return regions[:count]


@helper
def _is_a_bodys_size(
    scene: Scene, patch: np.ndarray, feet: np.ndarray, at_side: np.ndarray, region: np.ndarray
) -> bool:
    """Fills in the region too. The patch starts with a block of its first row."""
    rows, (fx, fy) = len(scene.depths), scene.focals
    foot, height, side_blocks = _NO_FOOT, 0, 0
    for n in range(len(patch)):
        row, column = patch[n, 0], patch[n, 1]
        foot, height = min(foot, feet[row, column]), max(height, row - patch[0, 0] + 1)
        side_blocks += at_side[row, column]
    is_low = height < _LEAST_HEIGHT * fy and patch[0, 0] > _TOP_SHARE * rows
    if is_low or len(patch) < _LEAST_AREA * fx * fy:
        return False
    if 2 * side_blocks > len(patch) and height < _BORDER_SHARE * rows:  # a corner past the lens's rim
        return False
    enclose(scene.depths, patch, region)
    region[DEPTH] = foot
    shows_whole = foot > 0 and region[TOP] > _TOP_SHARE * rows
    return not (shows_whole and (region[BOTTOM] - region[TOP]) / fy * foot < _LOWEST_BODY_M)


@helper
def _cover_blocks(
    scene: Scene, covered: np.ndarray, at_side: np.ndarray, feet: np.ndarray, in_front: np.ndarray
) -> None:
    """For each block that a body may cover, the least depth of that body. And whether its gap reaches a side.

    `feet` and `in_front` are room for the row below. A gap reads its own columns before it writes them.
    """
    depths = scene.depths
    columns = depths.shape[1]
    first, last, lowest = _inside_borders(depths)
    for column in range(columns):
        feet[column], in_front[column] = 0, False
        for row in range(len(depths)):
            covered[row, column], at_side[row, column] = _NO_FOOT, False
    for row in range(lowest, -1, -1):
        start = 0
        for end in range(columns + 1):
            if end < columns and depths[row, end] == HOLE:
                continue
            if end > start:
                gap, inner = (row, start, end), (row, max(start, first), min(end, last))
                if _has_rim(scene, gap):
                    foot, is_in_front = 0.0, end - start >= _SHADOW_WIDTH * scene.focals[0]
                else:
                    foot = 0.0 if row == lowest else _foot(scene, inner, feet)
                    is_in_front = _goes_on(scene, gap, in_front) or _cuts_in(scene, gap, foot, lowest)
                is_at_side = _open_sides(depths, gap) > 0
                for column in range(start, end):
                    feet[column], in_front[column], at_side[row, column] = foot, is_in_front, is_at_side
                _mark(scene, gap, foot, is_in_front, covered[row])
            if end < columns:
                in_front[end] = False
            start = end + 1


@helper
def _inside_borders(depths: np.ndarray) -> tuple[int, int, int]:
    """The first and the end column, and the lowest row. A side's border would lead any hole to the ground."""
    rows, columns = depths.shape
    first, last, lowest = 0, columns - 1, rows - 1
    while first < _BORDER_SHARE * columns and _count_readings(depths, 0, rows, first, first + 1) <= 0.1 * rows:
        first += 1
    while last > (1 - _BORDER_SHARE) * columns and _count_readings(depths, 0, rows, last, last + 1) <= 0.1 * rows:
        last -= 1
    while lowest > 0.9 * rows - 1 and not _count_readings(depths, lowest, lowest + 1, 0, columns):
        lowest -= 1
    return first + 1, last, lowest  # one more column each, as a border is ragged


@helper
def _count_readings(depths: np.ndarray, top: int, bottom: int, left: int, right: int) -> int:
    count = 0
    for row in range(top, bottom):
        for column in range(left, right):
            count += depths[row, column] > 0
    return count


@helper
def _foot(scene: Scene, gap: Gap, feet: np.ndarray) -> float:
    """The depth of the nearest floor that a gap stands on. 0 on the view's bottom edge."""
    row, start, end = gap
    foot = _NO_FOOT
    for column in range(start, end):
        below = scene.depths[row + 1, column]
        if below == OUT_OF_VIEW:
            return 0.0
        if below == HOLE:
            foot = min(foot, feet[column])
        elif below < _NEAR_M:
            is_lowest = depth_at(scene.depths, row + 2, column) <= 0  # one block alone shows no slope
            if is_lowest or is_level(scene.depths, row + 1, column, scene.focals[1]):
                foot = min(foot, below)
    return foot


@helper
def _open_sides(depths: np.ndarray, gap: Gap) -> int:
    row, start, end = gap
    return int(depth_at(depths, row, start - 1) == OUT_OF_VIEW) + int(depth_at(depths, row, end) == OUT_OF_VIEW)


@helper
def _has_rim(scene: Scene, gap: Gap) -> bool:
    """Whether a gap lies beside a near thing. Then it is that thing's shadow, or its nearer part."""
    row, start, end = gap
    return bool((start > 0 and scene.is_rim[row, start - 1]) or (end < len(scene.tops) and scene.is_rim[row, end]))


@helper
def _goes_on(scene: Scene, gap: Gap, in_front: np.ndarray) -> bool:
    """Whether a gap continues a silhouette. One that is suddenly much wider has opened into the distance."""
    _, start, end = gap
    support = 0
    for column in range(start, end):
        support += in_front[column]
    is_bounded = _open_sides(scene.depths, gap) < 2
    return bool(is_bounded and support > 0 and end - start <= 1.5 * support + _SHADOW_WIDTH * scene.focals[0])


@helper
def _cuts_in(scene: Scene, gap: Gap, foot: float, lowest: int) -> bool:
    """Whether a silhouette starts here: with a steep outline, against floor or walls that would otherwise go on."""
    depths, fy, (row, start, end) = scene.depths, scene.focals[1], gap
    open_sides = _open_sides(depths, gap)
    if foot == _NO_FOOT or (open_sides and 2 * (end - start) < _BORDER_SHARE * depths.shape[1]):
        return False
    floors = walls = 0
    for flank, way in ((start - 1, -1), (end, 1)):
        if depth_at(depths, row, flank) == OUT_OF_VIEW:
            continue
        if depth_at(depths, row - 1, flank + way) <= 0:  # as shallow as the edge where a glossy floor fades
            return False
        has_floor = is_floor(depths, row, flank, fy) or is_floor(depths, row, flank + 2 * way, fy)
        # With only one flank to go by, a shoulder or a shelf must not pass for floor.
        floors += has_floor and (not open_sides or is_floor(depths, row, flank + 4 * way, fy))
        # Near the bottom edge, the foot of a wall beside a black floor reaches down too.
        is_judged = lowest - row >= _STEP_HEIGHT * fy or _is_notch(scene, row, (start + end) // 2, depths[row, flank])
        is_wall = _is_wide(scene, row, flank, way) and _reaches_down(depths, row, flank + way, lowest)
        walls += foot == 0 and is_judged and is_wall
    if floors or walls == 2:
        return True
    return bool(walls and open_sides and _count_tall(scene, gap) > _BORDER_SHARE * depths.shape[1])


@helper
def _is_wide(scene: Scene, row: int, flank: int, way: int) -> bool:
    width, holes = int(_WALL_WIDTH * scene.focals[0]), 0
    for step in range(width):
        holes += depth_at(scene.depths, row, flank + way * step) == HOLE
    return bool(depth_at(scene.depths, row, flank) > 0 and holes <= 0.2 * width)


@helper
def _reaches_down(depths: np.ndarray, row: int, column: int, lowest: int) -> bool:
    """Whether there are readings from here to the bottom edge, as there aren't over a black floor."""
    holes = 0
    for lower in range(row + 1, lowest + 1):
        holes += depth_at(depths, lower, column) == HOLE
    return holes <= 1


@helper
def _count_tall(scene: Scene, gap: Gap) -> int:
    _, start, end = gap
    count = 0
    for column in range(start, end):
        count += scene.shares[column] > _TALL_SHARE and depth_at(scene.depths, scene.tops[column] - 1, column) < _FADE_M
    return count


@helper
def _mark(scene: Scene, gap: Gap, foot: float, is_in_front: bool, covered: np.ndarray) -> None:
    """Notes in a row of `covered` where a body may cover this gap."""
    depths, fx, (row, start, end) = scene.depths, scene.focals[0], gap
    width, open_sides = (end - start) / fx, _open_sides(depths, gap)
    if open_sides == 2 or width < (_BORDER_SHARE * depths.shape[1] / fx if open_sides else _SHIN_WIDTH):
        return
    left, right = depth_at(depths, row, start - 1), depth_at(depths, row, end)
    if is_in_front:
        is_flush = 0 < left < foot + _CLEARANCE_M or 0 < right < foot + _CLEARANCE_M
        if not is_flush and width * foot <= _WIDEST_BODY_M:
            for column in range(start, end):
                covered[column] = foot
    elif foot == 0 and width >= _THIGH_WIDTH and not open_sides:
        # The floor returns nothing here. One flank may be narrow, as between two legs.
        has_wall = _is_wide(scene, row, start - 1, -1) or _is_wide(scene, row, end, 1)
        for column in range(start, end):
            if has_wall and _is_notch(scene, row, column, max(left, right)):
                covered[column] = 0


@helper
def _is_notch(scene: Scene, row: int, column: int, flank: float) -> bool:
    """Whether a hole reaches higher than a black floor could: that climbs the image only as its far edge recedes."""
    top = scene.tops[column]
    has_not_receded = 0 < depth_at(scene.depths, top - 1, column) < min(1.25 * flank, _FADE_M)
    return bool(top == 0 or (has_not_receded and row - top > _STEP_HEIGHT * scene.focals[1]))
