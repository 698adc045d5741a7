"""From verified anchors to one box and one position for each person."""

import math

import numpy as np

from ..kernels.compiler import helper, kernel
from ..kernels.sorting import list_falling
from ..sensing.grid import Grid, Lens
from ..sensing.view import View
from .anchors import COLUMN, DEPTH, ROW
from .framing import UNSTRETCHED, stretch_of
from .holes import DARK_SHARE, hole_share
from .network import BODY_DEPTH, EDGES, LOGIT

BODY_BAND_M = 0.35  # readings this near to a body's depth, inside its box, are the body's own
HALF_THICKNESS_M = 0.13  # from the surface that the camera sees to the body's centre
TRUNK_SHARE = 0.43  # how far down a body the middle of the trunk is
CERTAIN = 2.5  # a verifier's logit
_CORE_SHARE, _CORE_DEPTH_M = 0.8, 0.25  # of a box's width, and around its depth: where no neighbour can be


def draw_boxes(anchors: np.ndarray, outputs: np.ndarray, view: View, stretches: np.ndarray = UNSTRETCHED) -> np.ndarray:
    """(N, 5): left, top, right and bottom inside the image, and the body's depth."""
    return _draw_boxes(anchors, stretches, outputs, (view.camera.fx, view.camera.fy), view.shape)


def distinct(grid: Grid, bodies: np.ndarray, logits: np.ndarray, floor: float) -> tuple[np.ndarray, np.ndarray]:
    """The best row of each person, the surest first, and their bodies."""
    return merge(bodies, chances(logits), floor, grid.metres, grid.steps)


def locate(view: View, bodies: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Upright boxes as x, y, width and height; centres in the optical frame; widths and heights in metres."""
    grid = view.grid
    return _locate(grid.metres, bodies, grid.steps, grid.lens, view.upright.to_optical.rotation)


_FIRST_EDGE, _ABSORBED = EDGES.start, -1


@kernel
def chances(logits: np.ndarray) -> np.ndarray:
    scores = np.empty(len(logits))
    for n in range(len(logits)):
        scores[n] = 1 / (1 + math.exp(-float(logits[n])))
    return scores


@kernel
def _draw_boxes(
    anchors: np.ndarray, stretches: np.ndarray, outputs: np.ndarray, focals: tuple[float, float], shape: tuple[int, int]
) -> np.ndarray:
    bodies = np.empty((len(anchors), 5))
    for n in range(len(anchors)):
        z = anchors[n, DEPTH]
        for axis in range(2):
            size, scale = shape[1 - axis], stretch_of(stretches, n, axis) * focals[axis] / z
            low = anchors[n, axis] + outputs[n, _FIRST_EDGE + axis] * scale
            high = anchors[n, axis] + outputs[n, _FIRST_EDGE + 2 + axis] * scale
            bodies[n, axis] = min(max(low, 0.0), size - 1.0)
            bodies[n, axis + 2] = min(max(high, bodies[n, axis] + 1), float(size))
        bodies[n, 4] = max(z + outputs[n, BODY_DEPTH], z / 2)
    return bodies


@kernel
def unexplained(
    anchors: np.ndarray, waiting: np.ndarray, verified: np.ndarray, outputs: np.ndarray, fx: float, fy: float
) -> np.ndarray:
    """Those of the `waiting` rows that lie in no certain person among the `verified` ones."""
    kept, count = np.empty(len(waiting), np.intp), 0
    for row in waiting:
        for n, own in enumerate(verified):
            z = anchors[own, DEPTH]
            x = (anchors[row, COLUMN] - anchors[own, COLUMN]) * z / fx
            y = (anchors[row, ROW] - anchors[own, ROW]) * z / fy
            left, top = outputs[n, _FIRST_EDGE], outputs[n, _FIRST_EDGE + 1]
            right, bottom = outputs[n, _FIRST_EDGE + 2], outputs[n, _FIRST_EDGE + 3]
            inside = abs(2 * x - left - right) < _CORE_SHARE * (right - left) and top < y < bottom
            apart = abs(anchors[row, DEPTH] - z - outputs[n, BODY_DEPTH])
            if outputs[n, LOGIT] > CERTAIN and inside and apart < _CORE_DEPTH_M:
                break
        else:
            kept[count] = row
            count += 1
    return kept[:count]


@helper
def _compare(a: np.ndarray, b: np.ndarray, metres: np.ndarray, steps: np.ndarray) -> tuple[bool, float]:
    """Whether two bodies are one person, and their boxes' IoU."""
    shared = max(min(a[2], b[2]) - max(a[0], b[0]), 0.0) * max(min(a[3], b[3]) - max(a[1], b[1]), 0.0)
    first, second = (a[2] - a[0]) * (a[3] - a[1]), (b[2] - b[0]) * (b[3] - b[1])
    overlap, apart = shared / (first + second - shared), abs(a[4] - b[4])
    is_nested = shared > 0.7 * min(first, second)
    if (apart < 0.35 and (overlap > 0.4 or is_nested)) or (apart < 0.8 and overlap > 0.6):
        return True, overlap
    # A body without readings is found at several depths.
    is_twin = overlap > 0.6 and apart < 0.5 * max(a[4], b[4])
    return is_twin and max(hole_share(metres, steps, a), hole_share(metres, steps, b)) > DARK_SHARE, overlap


@kernel
def merge(
    bodies: np.ndarray, scores: np.ndarray, floor: float, metres: np.ndarray, steps: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The best anchor of each person, and the mean of the boxes that agree with it. `metres` and `steps` are a grid's.

    Boxes at different depths are different people, so that one person behind another survives.
    """
    rows, kept = np.empty(len(bodies), np.intp), np.empty(len(bodies), np.intp)
    order, merged, count = rows[: list_falling(scores, 0.0, rows)], np.zeros(bodies.shape), 0
    for rank, i in enumerate(order):
        if i == _ABSORBED or scores[i] < floor:
            continue
        weight = 0.0
        for later in range(rank, len(order)):
            j = order[later]
            is_same, overlap = (False, 0.0) if j == _ABSORBED else _compare(bodies[i], bodies[j], metres, steps)
            if not is_same:
                continue
            order[later] = _ABSORBED
            if overlap > 0.55:
                share = scores[j] * scores[j]
                weight += share
                for k in range(5):
                    merged[count, k] += share * bodies[j, k]
        for k in range(5):
            merged[count, k] /= weight
        kept[count] = i
        count += 1
    return kept[:count], merged[:count]


@kernel
def _locate(
    metres: np.ndarray, bodies: np.ndarray, steps: np.ndarray, lens: Lens, to_optical: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    fx, fy, cx, cy = lens
    boxes, positions, sizes = np.empty((len(bodies), 4)), np.empty((len(bodies), 3)), np.empty((len(bodies), 2))
    for n in range(len(bodies)):
        left, top, right, bottom, depth = bodies[n]
        boxes[n, 0], boxes[n, 1], boxes[n, 2], boxes[n, 3] = left, top, right - left, bottom - top
        left, top, right, bottom = left / steps[0], top / steps[1], right / steps[0], bottom / steps[1]
        # The box's own centre counts a little, for a body with no readings at all.
        weight = 1e-3
        u, z = (left + right - 1) / 2 * weight, depth * weight
        # The lowest quarter is left out: it holds swinging legs, and floor at the body's own depth.
        for row in range(int(top), min(int(top + 0.75 * (bottom - top)) + 1, metres.shape[0])):
            for column in range(int(left), min(int(right) + 1, metres.shape[1])):
                reading = metres[row, column]
                off = (reading - depth) * (1 / BODY_BAND_M)
                share = 1 - off * off
                if share > 0 and reading > 0:
                    weight, u, z = weight + share, u + share * column, z + share * reading
        x, y = (u / weight - cx) / fx, (top + TRUNK_SHARE * (bottom - top) - 0.5 - cy) / fy
        z = z / weight + HALF_THICKNESS_M / np.sqrt(1 + x * x + y * y)
        for axis in range(3):
            positions[n, axis] = (to_optical[axis, 0] * x + to_optical[axis, 1] * y + to_optical[axis, 2]) * z
        sizes[n, 0], sizes[n, 1] = (right - left) * z / fx, (bottom - top) * z / fy
    return boxes, positions, sizes
