"""With depth: the detector's people, and whatever else could be one that it missed."""

import numpy as np

from depth_ped_detector import Detector, Intrinsics
from depth_ped_detector.detect import bodies
from depth_ped_detector.detect.anchors import propose
from depth_ped_detector.detect.cascade import pass_gate
from depth_ped_detector.detect.features import View
from depth_ped_detector.detect.network import LOGIT
from depth_ped_detector.sensing.images import as_millimetres

from ..shot import Label
from .found import model_label

_SMALLEST_M, _LARGEST_M = (0.3, 0.9), (1.1, 2.2)  # a person-sized box's shorter and longer side
_DOUBTFUL = 0.001  # lower scores cover no more of the missed people in simulation


def find_in_depth(detector: Detector, depth: np.ndarray, camera: Intrinsics) -> list[Label]:
    people = detector.detect(depth, camera)
    distances = people.positions[:, 2] - bodies.HALF_THICKNESS_M
    labels = [
        model_label(box, score, True) | {"distance_m": round(float(distance), 3)}
        for box, score, distance in zip(people.boxes, people.scores, distances, strict=True)
    ]
    known = np.column_stack([people.boxes[:, :2], people.boxes[:, :2] + people.boxes[:, 2:], distances])
    doubts, scores = _doubts(detector, View(as_millimetres(depth), camera))
    # The known people rank first, and so absorb their own candidates.
    rows, merged = bodies.merge(np.vstack([known, doubts]), np.concatenate([np.full(len(known), 2.0), scores]), 0.0)
    for row, (left, top, right, bottom, _) in zip(rows - len(known), merged, strict=True):
        if row >= 0:
            labels.append(model_label(np.array([left, top, right - left, bottom - top]), scores[row], False))
    return labels


def _doubts(detector: Detector, view: View) -> tuple[np.ndarray, np.ndarray]:
    """Every person-sized thing that passes the gate, however little the later stages think of it."""
    anchors = propose(view.grid)
    anchors = anchors[pass_gate(detector.model.gate, view, anchors)[0]]
    outputs = detector.model.verifier(view.patches(anchors))
    found = bodies.draw_boxes(anchors, outputs, view.camera, view.depth.shape)
    sizes = np.sort((found[:, 2:4] - found[:, :2]) * found[:, 4:] / (view.camera.fx, view.camera.fy), axis=1)
    scores = bodies.chances(outputs[:, LOGIT].astype(float).clip(-30, 30))
    rows = ((sizes >= _SMALLEST_M) & (sizes <= _LARGEST_M)).all(1) | (scores > _DOUBTFUL)
    return found[rows], scores[rows]
