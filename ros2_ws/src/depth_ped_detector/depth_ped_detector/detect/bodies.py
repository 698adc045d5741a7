"""From verified anchors to one box and one position for each person."""

import numpy as np

from ..geometry.camera import Intrinsics
from ..kernels.compiler import kernel
from ..sensing.grid import Grid
from .anchors import COLUMN, DEPTH, ROW
from .holes import DARK_SHARE, hole_shares
from .network import BODY_DEPTH, EDGES, LOGIT

BODY_BAND_M = 0.35  # readings this near to a body's depth, inside its box, are the body's own
HALF_THICKNESS_M = 0.13  # from the surface that the camera sees to the body's centre
TRUNK_SHARE = 0.43  # how far down a body the middle of the trunk is
CERTAIN = 2.5  # a verifier's logit
_CORE_SHARE, _CORE_DEPTH_M = 0.8, 0.25  # of a box's width, and around its depth: where no neighbour can be


def draw_boxes(anchors: np.ndarray, outputs: np.ndarray, camera: Intrinsics, shape: tuple[int, ...]) -> np.ndarray:
    """(N, 5): left, top, right and bottom inside the image, and the body's depth."""
    return _draw_boxes(anchors, outputs, camera.fx, camera.fy, shape[1], shape[0])


def distinct(grid: Grid, bodies: np.ndarray, logits: np.ndarray, floor: float) -> tuple[np.ndarray, np.ndarray]:
    """The best row of each person, the surest first, and their bodies."""
    return merge(bodies, chances(logits.astype(float)), floor, hole_shares(grid, bodies))


def locate(grid: Grid, bodies: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """In the upright view: boxes as x, y, width and height; the bodies' centres; their widths and heights in metres."""
    camera = grid.camera
    return _locate(grid.metres, bodies, grid.steps, camera.fx, camera.fy, camera.cx, camera.cy)


_FIRST_EDGE = EDGES.start


@kernel
def chances(logits: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(logits / 2)


@kernel
def _draw_boxes(anchors: np.ndarray, outputs: np.ndarray, fx: float, fy: float, width: int, height: int) -> np.ndarray:
    bodies = np.empty((len(anchors), 5))
    for n in range(len(anchors)):
        z = anchors[n, DEPTH]
        for axis, (focal, size) in enumerate(((fx, width), (fy, height))):
            low = anchors[n, axis] + outputs[n, _FIRST_EDGE + axis] * focal / z
            high = anchors[n, axis] + outputs[n, _FIRST_EDGE + 2 + axis] * focal / z
            bodies[n, axis] = min(max(low, 0), size - 1)
            bodies[n, axis + 2] = min(max(high, bodies[n, axis] + 1), size)
        bodies[n, 4] = max(z + outputs[n, BODY_DEPTH], z / 2)
    return bodies


@kernel
def unexplained(
    anchors: np.ndarray, waiting: np.ndarray, verified: np.ndarray, outputs: np.ndarray, fx: float, fy: float
) -> np.ndarray:
    """Those of the `waiting` rows that lie in no certain person among the `verified` ones."""
    kept, count = np.empty_like(waiting), 0
    for row in waiting:
        for n, own in enumerate(verified):
            z = anchors[own, DEPTH]
            x = (anchors[row, COLUMN] - anchors[own, COLUMN]) * z / fx
            y = (anchors[row, ROW] - anchors[own, ROW]) * z / fy
            left, top, right, bottom = outputs[n, _FIRST_EDGE : _FIRST_EDGE + 4]
            inside = abs(2 * x - left - right) < _CORE_SHARE * (right - left) and top < y < bottom
            apart = abs(anchors[row, DEPTH] - z - outputs[n, BODY_DEPTH])
            if outputs[n, LOGIT] > CERTAIN and inside and apart < _CORE_DEPTH_M:
                break
        else:
            kept[count] = row
            count += 1
    return kept[:count]


@kernel
def merge(bodies: np.ndarray, scores: np.ndarray, floor: float, holes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The best anchor of each person, and the mean of the boxes that agree with it.

    Boxes at different depths are different people, so that one person behind another survives. `holes` is
    each box's share without readings.
    """
    order = np.argsort(-scores)
    areas = (bodies[:, 2] - bodies[:, 0]) * (bodies[:, 3] - bodies[:, 1])
    absorbed = np.zeros(len(bodies), np.bool_)
    kept, merged = np.empty(len(bodies), np.intp), np.zeros(bodies.shape)
    count = 0
    for i in order:
        if absorbed[i] or scores[i] < floor:
            continue
        weight = 0.0
        for j in order:
            a, b = bodies[i], bodies[j]
            shared = max(min(a[2], b[2]) - max(a[0], b[0]), 0) * max(min(a[3], b[3]) - max(a[1], b[1]), 0)
            overlap, apart = shared / (areas[i] + areas[j] - shared), abs(a[4] - b[4])
            nested = shared > 0.7 * min(areas[i], areas[j])
            is_level = apart < 0.35 and (overlap > 0.4 or nested)
            # A body without readings is found at several depths.
            guesswork = 0.5 * max(a[4], b[4]) if max(holes[i], holes[j]) > DARK_SHARE else 0.0
            is_twin = overlap > 0.6 and apart < max(0.8, guesswork)
            if absorbed[j] or not (is_level or is_twin):
                continue
            absorbed[j] = True
            if overlap > 0.55:
                weight += scores[j] ** 2
                for k in range(5):
                    merged[count, k] += scores[j] ** 2 * b[k]
        for k in range(5):
            merged[count, k] /= weight
        kept[count] = i
        count += 1
    return kept[:count], merged[:count]


@kernel
def _locate(
    metres: np.ndarray, bodies: np.ndarray, steps: np.ndarray, fx: float, fy: float, cx: float, cy: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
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
                share = 1 - ((reading - depth) / BODY_BAND_M) ** 2
                if share > 0 and reading > 0:
                    weight, u, z = weight + share, u + share * column, z + share * reading
        x, y = (u / weight - cx) / fx, (top + TRUNK_SHARE * (bottom - top) - 0.5 - cy) / fy
        z = z / weight + HALF_THICKNESS_M / np.sqrt(1 + x * x + y * y)
        positions[n, 0], positions[n, 1], positions[n, 2] = x * z, y * z, z
        sizes[n, 0], sizes[n, 1] = (right - left) * z / fx, (bottom - top) * z / fy
    return boxes, positions, sizes
