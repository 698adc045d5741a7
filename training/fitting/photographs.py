"""HOG of people in photographs: few were recorded with both depth and intensity."""

from collections.abc import Sequence

import cv2
import numpy as np

from depth_ped_detector.detect.features import fine_hog
from depth_ped_detector.detect.framing import portraits
from depth_ped_detector.detect.svm import HEADLESS, UPPER_BODY, WHOLE_BODY
from depth_ped_detector.detect.windows import place
from depth_ped_detector.geometry.camera import Intrinsics
from depth_ped_detector.io.datasets import DepthDataset
from depth_ped_detector.sensing.images import as_grey

from ..evaluation.matching import corners, overlaps
from .collection import Arrays, join
from .examples import BACKGROUND

# From and to which share of an upright person's height each view reaches.
_PARTS = {WHOLE_BODY: (0, 1), UPPER_BODY: (0, 0.55), HEADLESS: (0.3, 1)}
_ANY_CAMERA = Intrinsics(1, 1, 0, 0)  # a portrait's size comes from its box alone


def photographed(datasets: Sequence[DepthDataset], negatives: int) -> Arrays:
    """The "hog" and the "view" of the upright people, mirrored too, and of about this many BACKGROUND windows."""
    rng, per_picture = np.random.default_rng(0), -(-negatives // sum(map(len, datasets)))
    return join(
        windows
        for dataset in datasets
        for index in range(len(dataset))
        for windows in _windows(dataset, index, per_picture, rng)
    )


def _windows(dataset: DepthDataset, index: int, negatives: int, rng: np.random.Generator) -> list[Arrays]:
    grey, labels = dataset.picture(index, cv2.IMREAD_GRAYSCALE), dataset.people[dataset.images[index]["id"]]
    (height, width), boxes = grey.shape, corners([label["bbox"] for label in labels])
    sizes = boxes[:, 2:] - boxes[:, :2]
    is_clear = np.array([not label["iscrowd"] and label.get("visibility", 1) > 0.8 for label in labels], bool)
    upright = boxes[is_clear & (sizes[:, 1] > 70) & (sizes[:, 1] > 1.8 * sizes[:, 0])]
    mirrored = np.abs(upright[:, [2, 1, 0, 3]] - (width, 0, width, 0))

    centres = rng.uniform(0, (width, height), (negatives, 2))
    halves = height / rng.uniform(2, 8, (negatives, 1)) * rng.uniform((0.3, 1), (0.7, 1), (negatives, 2))
    others = np.hstack([centres - halves, centres + halves])
    found = [_described(grey, others[~overlaps(others, boxes).any(1)], BACKGROUND)]
    for picture, people in ((grey, upright), (grey[:, ::-1], mirrored)):
        for view, shares in _PARTS.items():
            parts = people.copy()
            parts[:, [1, 3]] = people[:, [1]] + (people[:, [3]] - people[:, [1]]) * shares
            found.append(_described(picture, parts, view))
    return found


def _described(picture: np.ndarray, boxes: np.ndarray, view: int) -> Arrays:
    framing = portraits(np.column_stack([boxes, np.ones(len(boxes))]), _ANY_CAMERA)
    hog = fine_hog(as_grey(picture), place(framing.anchors, _ANY_CAMERA, stretches=framing.stretches))
    return {"hog": hog.astype(np.float16), "view": np.full(len(boxes), view)}
