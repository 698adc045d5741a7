"""Anchors for somebody who returns no readings: the tops of holes, at each depth that gives them a body's size."""

import numpy as np

from ..kernels.compiler import helper, kernel
from ..sensing.grid import Grid
from ..sensing.readings import BEYOND_RANGE
from .anchors import COLUMN, DEPTH, ROW, move_to_pixels

DEPTHS_M = (0.55, 0.85, 1.3, 2.0, 3.0, 4.4, 6.5)
DARK_SHARE = 0.5  # of a body without readings, from which its depth is a guess
DEPTH_GUESS = 1.4  # the factor by which a hole's size can mislead about its depth
MAX_ANCHORS = 96


def propose_in_holes(grid: Grid) -> np.ndarray:
    """Anchors (N, 3)."""
    return _find_anchors(grid.metres, grid.millimetres, grid.in_view, grid.camera.fx, grid.camera.fy, grid.steps)


@kernel
def hole_shares(metres: np.ndarray, steps: np.ndarray, bodies: np.ndarray) -> np.ndarray:
    shares = np.empty(len(bodies))
    for n in range(len(bodies)):
        shares[n] = hole_share(metres, steps, bodies[n])
    return shares


@helper
def hole_share(metres: np.ndarray, steps: np.ndarray, body: np.ndarray) -> float:
    """How much of the middle of a body's box has no readings."""
    left, right = body[0] / steps[0], body[2] / steps[0]
    first, end = int(left + 0.3 * (right - left)), int(right - 0.3 * (right - left)) + 1
    readings = cells = 0
    for row in range(max(int(body[1] / steps[1]), 0), min(int(body[3] / steps[1]) + 1, len(metres))):
        middle = metres[row, first:end]
        cells += len(middle)
        for column in range(len(middle)):
            readings += middle[column] > 0
    return 1 - readings / max(cells, 1)


@helper
def _count_up(metres: np.ndarray, table: np.ndarray) -> None:
    """The summed-area table of the readings, which starts with a row and a column of zeros."""
    for column in range(table.shape[1]):
        table[0, column] = 0
    for row in range(len(metres)):
        total, depths, above, sums = 0, metres[row], table[row, 1:], table[row + 1, 1:]
        table[row + 1, 0] = 0
        for column in range(len(depths)):
            total += depths[column] > 0
            sums[column] = above[column] + total


@helper
def _reading_share(table: np.ndarray, left: float, top: float, right: float, bottom: float) -> float:
    """In the part of a box of cells that lies in the view. 0 if none does."""
    rows, columns = table.shape[0] - 1, table.shape[1] - 1
    x0, x1 = min(max(int(left + 0.5), 0), columns), min(max(int(right + 1.5), 0), columns)
    y0, y1 = min(int(top + 0.5), rows), min(int(bottom + 1.5), rows)
    return float((table[y1, x1] - table[y0, x1] - table[y1, x0] + table[y0, x0]) / max((x1 - x0) * (y1 - y0), 1))


@helper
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


@helper
def _list_tops(metres: np.ndarray, in_view: np.ndarray, row: int, tops: np.ndarray, edges: np.ndarray) -> int:
    """The first and the end column of each run of cells at which a hole starts. Returns how many edges that makes."""
    # A hole that is open at the top, as where a head is out of view, is looked at again below an empty border.
    is_open, higher = row == 0 or row == len(metres) // 8, max(row - 1, 0)
    above, here, under = metres[higher], metres[row], metres[row + 2]
    above_inside, inside, marks, has_any = in_view[higher], in_view[row], tops[1:], False
    for column in range(len(here)):
        is_hole = (here[column] == 0) & (under[column] == 0) & (inside[column] > 0)
        is_top = is_hole & (is_open | (above[column] > 0) | (above_inside[column] == 0))
        marks[column] = is_top
        has_any |= is_top
    count = tops[0] = tops[-1] = 0
    for column in range(len(marks) if has_any else 0):  # without a branch, which could not be foreseen
        edges[np.uintp(count)] = column
        count += tops[column] != marks[column]
    return count


@kernel
def _find_anchors(
    metres: np.ndarray, codes: np.ndarray, in_view: np.ndarray, fx: float, fy: float, steps: np.ndarray
) -> np.ndarray:
    rows, columns = metres.shape
    table, inside = np.empty((rows + 1, columns + 1), np.int32), in_view.view(np.uint8)
    _count_up(metres, table)
    anchors, count = np.empty((MAX_ANCHORS, 3), np.float32), 0
    taken_until = np.zeros((len(DEPTHS_M), columns), np.int32)  # the first free row, for each depth and column
    tops, edges = np.empty(columns + 2, np.uint8), np.empty(columns + 2, np.int64)
    for row in range(rows - 3):
        for edge in range(0, _list_tops(metres, inside, row, tops, edges), 2):
            if codes[row, edges[edge]] == BEYOND_RANGE:
                continue
            middle = (edges[edge] + edges[edge + 1] - 1) // 2
            for level, z in enumerate(DEPTHS_M):
                is_behind_the_wall = 0 < metres[max(row - 1, 0), middle] < 0.8 * z
                if is_behind_the_wall or row < taken_until[level, middle] or count == MAX_ANCHORS:
                    continue
                if _could_be_a_body(table, middle, row, fx / z, fy / z):
                    anchors[count, COLUMN], anchors[count, ROW], anchors[count, DEPTH] = middle, row, z
                    count += 1
                    reach = int(0.25 * fx / z)
                    for column in range(max(middle - reach, 0), min(middle + reach + 1, columns)):
                        taken_until[level, column] = row + int(0.5 * fy / z)
    move_to_pixels(anchors[:count], steps)
    return anchors[:count]
