"""Pairs detections with labels, by COCO's rules at an overlap of 0.5."""

import numpy as np
from pycocotools import mask as coco_mask

FALSE_ALARM, IGNORED = -1, -2


def corners(boxes: np.ndarray | list[list[float]]) -> np.ndarray:
    """x, y, width, height to left, top, right, bottom."""
    boxes = np.array(boxes, float).reshape(-1, 4)
    return np.hstack([boxes[:, :2], boxes[:, :2] + boxes[:, 2:]])


def overlaps(found: np.ndarray, truth: np.ndarray, crowd: bool = False) -> np.ndarray:
    """Intersection over union of corner boxes; with `crowd`, over the detection's own area."""
    sized = [np.hstack([boxes[:, :2], boxes[:, 2:] - boxes[:, :2]]).astype(float) for boxes in (found, truth)]
    return np.reshape(coco_mask.iou(*sized, [crowd] * len(truth)), (len(found), len(truth)))


def match(found: np.ndarray, truth: np.ndarray, ignored: np.ndarray) -> np.ndarray:
    """For each detection, best first: its row of `truth`, FALSE_ALARM or IGNORED."""
    matches = np.where((overlaps(found, ignored, crowd=True) >= 0.5).any(axis=1), IGNORED, FALSE_ALARM)
    table = overlaps(found, truth)
    for row, candidates in enumerate(table):
        if candidates.max(initial=0) >= 0.5:
            matches[row] = candidates.argmax()
            table[:, matches[row]] = 0
    return matches
