"""With depth: the detector's people, and whatever else could be one that it missed."""

import numpy as np

from depth_ped_detector import Detector, Intrinsics
from depth_ped_detector.detect.suspects import surface_depths, suspects
from depth_ped_detector.sensing.frame import Frame

from ..shot import Label
from .found import model_label


def find_in_depth(detector: Detector, depth: np.ndarray, camera: Intrinsics) -> list[Label]:
    people = detector.detect(depth, camera)
    labels = [
        model_label(box, score, True) | {"distance_m": round(float(distance), 3)}
        for box, score, distance in zip(people.boxes, people.scores, surface_depths(people.positions), strict=True)
    ]
    boxes, scores = suspects(detector.model, Frame(depth, camera), people)
    return labels + [model_label(box, score, False) for box, score in zip(boxes, scores, strict=True)]
