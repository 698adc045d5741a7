"""Finds what moves by itself: surfaces where, a moment ago, the camera saw through to something behind."""

from collections import deque

import numpy as np

from ..kernels.compiler import kernel
from ..sensing.grid import Lens
from .sight import Sight

_BASELINE_S = 0.5
_STRIDE = 3  # cells of the grid
_FARTHEST_M = 5.0
_SLACK = 2  # cells: outlines are ragged, and odometry is off by a degree or so
_LEAST_MOVED_M2, _LEAST_MOVED_SHARE = 0.04, 0.15
_WIDEST_M, _LEAST_HEIGHT_M, _LOWEST_TOP_M, _ABOVE_FLOOR_M = 0.7, 0.25, 0.5, 0.1
_MOST = 16
_MOST_MOVED_SHARE = 0.4  # of the view: if more have moved, it is the odometry that is wrong


class Movers:
    """For one camera."""

    def __init__(self) -> None:
        self._past: deque[tuple[float, Sight]] = deque()

    def find(self, sight: Sight, time: float) -> np.ndarray:
        """(N, 5): centre in the world, width and height. There are none without the robot's own motion."""
        past, nothing = self._past, np.empty((0, 5))
        if sight.view is None or sight.unseen.is_broken or not sight.is_anchored:
            past.clear()
            return nothing
        if not past or time - past[-1][0] >= _BASELINE_S / 5:
            past.append((time, sight))
        while len(past) > 1 and time - past[1][0] >= _BASELINE_S:
            past.popleft()
        then, earlier = past[0]
        if not _BASELINE_S / 2 <= time - then <= 3 * _BASELINE_S:
            return nothing
        assert earlier.view
        grid, old_grid = sight.view.grid, earlier.view.grid
        pose, old = sight.upright_pose, earlier.upright_pose
        to_world, to_old_cells = _maps(
            grid.lens, pose.rotation, pose.translation, old_grid.lens, old.rotation, old.translation
        )
        moved, share = _newly_filled(grid.metres, old_grid.metres, to_old_cells)
        if not 0 < share < _MOST_MOVED_SHARE:
            return nothing
        cell_area = _STRIDE**2 / (grid.camera.fx * grid.camera.fy)
        floor = -np.inf if sight.floor is None else sight.floor
        return np.asarray(_objects(grid.metres, moved, to_world, cell_area, floor))


@kernel
def _maps(
    lens: Lens,
    rotation: np.ndarray,
    origin: np.ndarray,
    old_lens: Lens,
    old_rotation: np.ndarray,
    old_origin: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """3 x 4 matrices from a cell to the world, and to the older grid."""
    fx, fy, cx, cy = lens
    to_world, to_old = np.empty((3, 4), np.float32), np.zeros((3, 4), np.float32)
    for axis in range(3):
        across, down, ahead = rotation[axis, 0] / fx, rotation[axis, 1] / fy, rotation[axis, 2]
        terms = (across, down, ahead - across * cx - down * cy, origin[axis] - old_origin[axis])
        for term in range(4):
            to_world[axis, term] = terms[term] if term < 3 else origin[axis]
            for old_axis in range(3):
                to_old[old_axis, term] += old_rotation[axis, old_axis] * terms[term]
    fx, fy, cx, cy = old_lens
    for term in range(4):
        to_old[0, term] = fx * to_old[0, term] + cx * to_old[2, term]
        to_old[1, term] = fy * to_old[1, term] + cy * to_old[2, term]
    return to_world, to_old


@kernel
def _mapped(matrix: np.ndarray, row: int, column: int, z: float) -> tuple[float, float, float]:
    """The point of every `_STRIDE`th cell, through a 3 x 4 matrix."""
    u, v = np.float32(column * _STRIDE), np.float32(row * _STRIDE)
    return (
        (matrix[0, 0] * u + matrix[0, 1] * v + matrix[0, 2]) * z + matrix[0, 3],
        (matrix[1, 0] * u + matrix[1, 1] * v + matrix[1, 2]) * z + matrix[1, 3],
        (matrix[2, 0] * u + matrix[2, 1] * v + matrix[2, 2]) * z + matrix[2, 3],
    )


@kernel
def _newly_filled(metres: np.ndarray, old: np.ndarray, to_old_cells: np.ndarray) -> tuple[np.ndarray, float]:
    """Which cells are, and their share of the whole view."""
    moved, count = np.zeros((metres.shape[0] // _STRIDE, metres.shape[1] // _STRIDE), np.bool_), 0
    for row in range(moved.shape[0]):
        for column in range(moved.shape[1]):
            z = metres[row * _STRIDE, column * _STRIDE]
            if not 0 < z < _FARTHEST_M:
                continue
            x, y, z = _mapped(to_old_cells, row, column, z)
            u, v = x / z + np.float32(0.5), y / z + np.float32(0.5)
            if not (z > 0.2 and _SLACK <= u < old.shape[1] - _SLACK and _SLACK <= v < old.shape[0] - _SLACK):
                continue
            behind = z + np.float32(0.12) + np.float32(0.02) * z * z
            if old[int(v), int(u)] <= behind:
                continue
            seen_through, blocked = 0, 0
            for down in range(-_SLACK, _SLACK + 1):
                for across in range(-_SLACK, _SLACK + 1):
                    reading = old[np.uint32(v + down), np.uint32(u + across)]
                    seen_through += reading > behind
                    blocked += (reading > 0) & (reading <= behind)
            moved[row, column] = not blocked and seen_through > 3 * _SLACK * (_SLACK + 1)
            count += moved[row, column]
    return moved, count / moved.size


@kernel
def _objects(metres: np.ndarray, moved: np.ndarray, to_world: np.ndarray, cell_area: float, floor: float) -> np.ndarray:
    """Grows newly filled cells over their own surfaces. (N, 5): the centre, width and height of large ones."""
    rows, columns = moved.shape
    found, count = np.empty((_MOST, 5)), 0
    taken, waiting = np.zeros(moved.size, np.bool_), np.empty(moved.size, np.int32)
    for seed in np.flatnonzero(moved):
        if taken[seed] or count == _MOST:
            continue
        row, column = divmod(seed, columns)
        seed_x, seed_y, _ = _mapped(to_world, row, column, metres[row * _STRIDE, column * _STRIDE])
        taken[seed], waiting[0], left = True, seed, 1
        area = moved_area = sum_x = sum_y = squares = 0.0
        bottom, top = np.inf, -np.inf
        while left:
            left -= 1
            row, column = divmod(waiting[left], columns)
            z = metres[row * _STRIDE, column * _STRIDE]
            x, y, height = _mapped(to_world, row, column, z)
            x, y = x - seed_x, y - seed_y
            if height < floor + _ABOVE_FLOOR_M or x * x + y * y > _WIDEST_M**2:
                continue
            own = cell_area * z * z
            area, moved_area = area + own, moved_area + own * moved[row, column]
            sum_x, sum_y, squares = sum_x + own * x, sum_y + own * y, squares + own * (x * x + y * y)
            bottom, top = min(bottom, height), max(top, height)
            for v, u in ((row - 1, column), (row + 1, column), (row, column - 1), (row, column + 1)):
                if 0 <= v < rows and 0 <= u < columns and not taken[v * columns + u]:
                    reading = metres[v * _STRIDE, u * _STRIDE]
                    if reading > 0 and abs(reading - z) < 0.1 + 0.03 * z:
                        taken[v * columns + u], waiting[left] = True, v * columns + u
                        left += 1
        has_moved = moved_area >= max(_LEAST_MOVED_M2, _LEAST_MOVED_SHARE * area)
        if has_moved and top - bottom >= _LEAST_HEIGHT_M and top >= floor + _LOWEST_TOP_M:
            x, y = sum_x / area, sum_y / area
            found[count, 0], found[count, 1], found[count, 2] = seed_x + x, seed_y + y, (bottom + top) / 2
            found[count, 3] = np.sqrt(12 * max(squares / area - x * x - y * y, 0))  # of an even spread
            found[count, 4] = top - bottom
            count += 1
    return found[:count]
