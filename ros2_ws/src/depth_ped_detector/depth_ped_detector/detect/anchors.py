"""Proposes anchors: points on the upper outlines of things, where a head or a shoulder could be."""

import math

import numpy as np

from ..kernels.compiler import helper, kernel
from ..kernels.simd import LANES, if_less, load, maximum, minimum, positive_lanes, splat
from ..kernels.sorting import list_falling
from ..sensing.grid import Grid

NEAR_M, FAR_M = 0.25, 9.0
MIN_STEP_M = 0.10
PROBE_M = 0.07  # how far under the outline an anchor takes its depth
SPACING_M = (0.22, 0.20, 0.25)  # between anchors: across, down, in depth
COLUMN, ROW, DEPTH = range(3)  # an anchor's fields: upright pixels, and metres


def propose(grid: Grid) -> np.ndarray:
    """Anchors (N, 3)."""
    return _find_anchors(grid.metres, grid.camera.fx, grid.camera.fy, grid.steps)


@helper
def _mark_outline(metres: np.ndarray, fy: float, outline: np.ndarray) -> None:
    """Cells with something farther, or nothing, above them: a bit for each, in (rows, strips of LANES columns)."""
    columns = metres.shape[1]
    for strip in range(outline.shape[1]):
        first = min(strip * LANES, columns - LANES)  # the last strip starts early, and drops its first bits
        # The last two readings in each column, so that the test looks past holes and flying pixels.
        above, higher, gap = splat(0), splat(0), splat(1e6)
        for row in range(len(outline)):
            z, under = load(metres, row * columns + first), load(metres, (row + 2) * columns + first)
            # A floor recedes just as fast below the cell as above it.
            slope = if_less(0, under, z - under, 0)
            least_step = maximum(maximum(0.007 * z * z, MIN_STEP_M), 2.2 * slope)
            is_edge = maximum(maximum(above, higher) - z - least_step, gap * z - 0.25 * fy)
            is_in_range = minimum(z - NEAR_M, FAR_M - z)
            outline[row, strip] = positive_lanes(minimum(is_edge, is_in_range)) >> (strip * LANES - first)
            above, higher, gap = if_less(0, z, z, above), if_less(0, z, above, higher), if_less(0, z, 0, gap + 1)


@helper
def _list_marks(bits: np.ndarray, listed: np.ndarray) -> int:
    """The columns of a row's set bits, LANES to a word. Returns how many there are."""
    count = 0
    for strip in range(len(bits)):
        for lane in range(LANES if bits[strip] else 0):
            listed[count] = strip * LANES + lane
            count += bits[strip] >> lane & 1
    return count


@kernel
def _find_anchors(metres: np.ndarray, fx: float, fy: float, steps: np.ndarray) -> np.ndarray:
    rows, columns = metres.shape
    outline, listed = np.empty((rows - 2, -(-columns // LANES)), np.int64), np.empty(columns + LANES, np.int64)
    taken, anchors = np.zeros((rows, columns), np.bool_), np.empty((rows * columns // 8, 3), np.float32)
    _mark_outline(metres, fy, outline)
    count = _pick_anchors(metres, fx, fy, outline, listed, taken, anchors)
    move_to_pixels(anchors[:count], steps)
    return anchors[:count]


@helper
def move_to_pixels(anchors: np.ndarray, steps: np.ndarray) -> None:
    """From a grid's cells."""
    for n in range(len(anchors)):
        for axis in range(2):
            anchors[n, axis] = (anchors[n, axis] + 0.5) * steps[axis] - 0.5


@helper
def _pick_anchors(
    metres: np.ndarray,
    fx: float,
    fy: float,
    outline: np.ndarray,
    listed: np.ndarray,
    taken: np.ndarray,
    anchors: np.ndarray,
) -> int:
    (rows, columns), count = metres.shape, 0
    # From the top down, so that a head claims its surroundings before the shoulders can.
    for row in range(len(outline)):
        for mark in range(_list_marks(outline[row], listed)):
            column = listed[mark]
            if taken[row, column] or count == len(anchors):
                continue
            edge_z = metres[row, column]
            probe = min(row + max(round(PROBE_M * fy / edge_z), 1), rows - 1)
            z = metres[probe, column]
            if z < NEAR_M or abs(z - edge_z) > 0.2 + 0.02 * z:
                continue
            reach = math.ceil(SPACING_M[0] * fx / z)
            left = right = column
            while left > max(column - reach, 0) and abs(metres[probe, left - 1] - z) < 0.12:
                left -= 1
            while right < min(column + reach, columns - 1) and abs(metres[probe, right + 1] - z) < 0.12:
                right += 1
            if right - left + 1 < max(0.06 * fx / z, 2):
                continue
            centre = (left + right) // 2
            z = metres[probe, centre]
            anchors[count, COLUMN], anchors[count, ROW], anchors[count, DEPTH] = (left + right) / 2, row, z
            count += 1
            first, end = max(centre - reach, 0), centre + reach + 1
            for y in range(row, min(row + math.ceil(SPACING_M[1] * fy / z) + 1, rows)):
                depths, claims = metres[y, first:end], taken[y, first:end]
                for x in range(len(depths)):
                    claims[x] |= abs(depths[x] - z) < np.float32(SPACING_M[2])
    return count


@kernel
def strongest(
    anchors: np.ndarray, margins: np.ndarray, floor: float, fx: float, fy: float, spacing: float
) -> np.ndarray:
    """Indices of the anchors whose margin is above `floor`, best first, and no two within `spacing` metres."""
    rows, count = np.empty(len(margins), np.intp), 0
    for rank in range(list_falling(margins, floor, rows)):
        i = rows[rank]
        u, v, z = anchors[i, COLUMN], anchors[i, ROW], anchors[i, DEPTH]
        x_scale, y_scale = z / fx, z / fy
        for kept in range(count):
            j = rows[kept]
            across, down = (anchors[j, COLUMN] - u) * x_scale, (anchors[j, ROW] - v) * y_scale
            behind = anchors[j, DEPTH] - z
            if across * across + down * down + behind * behind < spacing * spacing:
                break
        else:
            rows[count] = i
            count += 1
    return rows[:count]
