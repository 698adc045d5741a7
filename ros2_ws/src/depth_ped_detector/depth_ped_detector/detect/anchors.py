"""Proposes anchors: points on the upper outlines of things, where a head or a shoulder could be."""

import math

import numpy as np

from ..kernels.compiler import kernel
from ..sensing.grid import Grid

NEAR_M, FAR_M = 0.25, 9.0
MIN_STEP_M = 0.10
PROBE_M = 0.07  # how far under the outline an anchor takes its depth
SPACING_M = (0.22, 0.20, 0.25)  # between anchors: across, down, in depth
COLUMN, ROW, DEPTH = range(3)  # an anchor's fields: upright pixels, and metres


def propose(grid: Grid) -> np.ndarray:
    """Anchors (N, 3)."""
    return grid.pixels(_find_anchors(grid.metres, grid.camera.fx, grid.camera.fy))


@kernel
def _mark_outline(metres: np.ndarray, fy: float) -> np.ndarray:
    """Cells with something farther, or nothing, above them."""
    rows, columns = metres.shape
    outline = np.zeros((rows, columns), np.bool_)
    # The last two readings in each column, so that the test looks past holes and flying pixels.
    last, before_last = np.zeros(columns, np.float32), np.zeros(columns, np.float32)
    gap = np.full(columns, 1e6, np.float32)
    long_gap = np.float32(0.25 * fy)
    for row in range(rows - 2):
        here, under, marks = metres[row], metres[row + 2], outline[row]
        for column in range(columns):
            z, above, higher = here[column], last[column], before_last[column]
            step = max(above, higher) - z
            # A floor recedes just as fast below the cell as above it.
            slope = max(z - under[column], np.float32(0)) if under[column] > 0 else np.float32(0)
            noise = np.float32(0.007) * z * z
            edge = (step > max(np.float32(MIN_STEP_M), noise)) & (step > np.float32(2.2) * slope)
            marks[column] = (z > NEAR_M) & (z < FAR_M) & (edge | (gap[column] * z > long_gap))
            before_last[column] = above if z > 0 else higher
            last[column] = z if z > 0 else above
            gap[column] = np.float32(0) if z > 0 else gap[column] + np.float32(1)
    return outline


@kernel
def _find_anchors(metres: np.ndarray, fx: float, fy: float) -> np.ndarray:
    rows, columns = metres.shape
    outline = _mark_outline(metres, fy)
    taken = np.zeros((rows, columns), np.bool_)
    anchors = np.empty((rows * columns // 8, 3), np.float32)
    listed, count = np.empty(columns + 1, np.int64), 0
    # From the top down, so that a head claims its surroundings before the shoulders can.
    for row in range(rows - 2):
        marks, marked = outline[row].view(np.uint8), 0
        for column in range(columns):  # listed without a branch, since few cells are marked
            listed[marked] = column
            marked += marks[column]
        for column in listed[:marked]:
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
    return anchors[:count]


@kernel
def strongest(
    anchors: np.ndarray, margins: np.ndarray, floor: float, fx: float, fy: float, spacing: float, limit: int
) -> np.ndarray:
    """Indices of the best anchors whose margin is above `floor`, no two within `spacing` metres."""
    kept = np.empty(limit, np.intp)
    count = 0
    for i in np.argsort(-margins):
        if count == limit or margins[i] <= floor:
            break
        u, v, z = anchors[i]
        for j in kept[:count]:
            across, down = (anchors[j, COLUMN] - u) * z / fx, (anchors[j, ROW] - v) * z / fy
            if across**2 + down**2 + (anchors[j, DEPTH] - z) ** 2 < spacing**2:
                break
        else:
            kept[count] = i
            count += 1
    return kept[:count]
