"""Anchors for somebody who returns no readings: the tops of holes, at each depth that gives them a body's size."""

import numpy as np

from ..kernels.compiler import kernel
from ..sensing.grid import Grid
from ..sensing.readings import BEYOND_RANGE
from .anchors import COLUMN, DEPTH, ROW

DEPTHS_M = (0.55, 0.85, 1.3, 2.0, 3.0, 4.4, 6.5)
DARK_SHARE = 0.5  # of a body without readings, from which its depth is a guess
DEPTH_GUESS = 1.4  # the factor by which a hole's size can mislead about its depth
MAX_ANCHORS = 96


def propose_in_holes(grid: Grid) -> np.ndarray:
    """Anchors (N, 3)."""
    return grid.pixels(_find_anchors(grid.metres, grid.millimetres, grid.in_view, grid.camera.fx, grid.camera.fy))


def hole_shares(grid: Grid, bodies: np.ndarray) -> np.ndarray:
    """How much of the middle of each body's box has no readings."""
    return np.asarray(_hole_shares(grid.metres, bodies, grid.steps))


@kernel
def _hole_shares(metres: np.ndarray, bodies: np.ndarray, steps: np.ndarray) -> np.ndarray:
    shares = np.empty(len(bodies))
    for n in range(len(bodies)):
        left, right = bodies[n, 0] / steps[0], bodies[n, 2] / steps[0]
        first, end = int(left + 0.3 * (right - left)), int(right - 0.3 * (right - left)) + 1
        middle = metres[int(bodies[n, 1] / steps[1]) : int(bodies[n, 3] / steps[1]) + 1, first:end]
        shares[n] = 1 - np.count_nonzero(middle) / max(middle.size, 1)
    return shares


@kernel
def _count_up(metres: np.ndarray) -> np.ndarray:
    """The summed-area table of the readings."""
    rows, columns = metres.shape
    table = np.zeros((rows + 1, columns + 1), np.int32)
    for row in range(rows):
        total, depths, above, sums = np.int32(0), metres[row], table[row, 1:], table[row + 1, 1:]
        for column in range(columns):
            total += depths[column] > 0
            sums[column] = above[column] + total
    return table


@kernel
def _reading_share(table: np.ndarray, left: float, top: float, right: float, bottom: float) -> float:
    """In the part of a box of cells that lies in the view. 0 if none does."""
    rows, columns = table.shape[0] - 1, table.shape[1] - 1
    x0, x1 = min(max(int(left + 0.5), 0), columns), min(max(int(right + 1.5), 0), columns)
    y0, y1 = min(int(top + 0.5), rows), min(int(bottom + 1.5), rows)
    return float((table[y1, x1] - table[y0, x1] - table[y1, x0] + table[y0, x0]) / max((x1 - x0) * (y1 - y0), 1))


@kernel
def _could_be_a_body(table: np.ndarray, column: int, row: int, across: float, down: float) -> bool:
    """A trunk without readings, under a narrower top, with readings beside it. `across`, `down`: cells a metre."""
    if row + 0.25 * down > len(table):
        return False
    trunk, waist = row + 0.15 * down, row + 0.6 * down
    if _reading_share(table, column - 0.08 * across, trunk, column + 0.08 * across, waist) > 0.35:
        return False
    if _reading_share(table, column - 0.4 * across, row, column + 0.4 * across, row + 0.2 * down) < 0.2:
        return False
    left = _reading_share(table, column - 0.6 * across, row, column - 0.25 * across, waist)
    right = _reading_share(table, column + 0.25 * across, row, column + 0.6 * across, waist)
    return bool(max(left, right) > 0.5)


@kernel
def _find_anchors(metres: np.ndarray, codes: np.ndarray, in_view: np.ndarray, fx: float, fy: float) -> np.ndarray:
    rows, columns = metres.shape
    table, inside = _count_up(metres), in_view.view(np.uint8)
    anchors, count = np.empty((MAX_ANCHORS, 3), np.float32), 0
    taken_until = np.zeros((len(DEPTHS_M), columns), np.int32)  # the first free row, for each depth and column
    tops = np.empty(columns, np.uint8)
    # A hole that is open at the top, as where a head is out of view, is looked at again below an empty border.
    open_rows = (0, rows // 8)
    for row in range(rows - 3):
        is_open, above = row in open_rows, metres[max(row - 1, 0)]
        here, under = metres[row], metres[row + 2]
        for column in range(columns):
            is_hole = (here[column] == 0) & (under[column] == 0) & (inside[row, column] > 0)
            tops[column] = is_hole & (is_open | (above[column] > 0) | (inside[max(row - 1, 0), column] == 0))
        start = 0
        for column in range(columns + 1):
            if column < columns and tops[column]:
                continue
            first, start = start, column + 1
            if first == column or codes[row, first] == BEYOND_RANGE:
                continue
            middle = (first + column - 1) // 2
            for level, z in enumerate(DEPTHS_M):
                is_behind_the_wall = 0 < above[middle] < 0.8 * z
                if is_behind_the_wall or row < taken_until[level, middle] or count == MAX_ANCHORS:
                    continue
                if _could_be_a_body(table, middle, row, fx / z, fy / z):
                    anchors[count, COLUMN], anchors[count, ROW], anchors[count, DEPTH] = middle, row, z
                    count += 1
                    reach = int(0.25 * fx / z)
                    taken_until[level, max(middle - reach, 0) : middle + reach + 1] = row + int(0.5 * fy / z)
    return anchors[:count]
