"""Recall when the same scenes come from a rolled camera, or as point clouds."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from depth_ped_detector import Detector
from depth_ped_detector.console import progress
from depth_ped_detector.io.datasets import DepthDataset
from depth_ped_detector.sensing.clouds import CloudProjector
from depth_ped_detector.sensing.frame import Frame

from .conditions import points_of, rolled
from .guesses import refuse_own_guesses
from .matching import FALSE_ALARM, corners, match

ROLLS = (4, 8, 20, 45, 70, 90, 135, 180, 225, 270, 330)
Change = Callable[[Frame], tuple[Frame, np.ndarray]]  # a frame, and the 2 x 3 map from its original's pixels


def as_cloud(frame: Frame, organised: bool) -> tuple[Frame, np.ndarray]:
    """At half the resolution, with no calibration."""
    points = points_of(frame, step=2)
    if not organised:
        points = points[np.isfinite(points[..., 2])][None]
    projection = CloudProjector().project((points[..., 0], points[..., 1], points[..., 2]))
    to_image = projection.camera.matrix() @ np.linalg.inv(frame.camera.matrix())
    return replace(frame, depth=projection.depth, camera=projection.camera, intensity=None), to_image[:2]


def _moved(boxes: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """The upright boxes around corner boxes, after a map."""
    points = boxes[:, [[0, 1], [2, 1], [0, 3], [2, 3]]] @ matrix[:, :2].T + matrix[:, 2]
    return np.hstack([points.min(1), points.max(1)])


def score_mounts(datasets: Sequence[DepthDataset], model: str) -> dict[str, float]:
    """From depth alone, at the default threshold."""
    refuse_own_guesses(datasets)
    changes: dict[str, Change] = {"upright": lambda frame: (frame, np.eye(2, 3))}
    changes |= {f"rolled by {degrees}": partial(rolled, degrees=degrees) for degrees in ROLLS}
    changes |= {"organised cloud": partial(as_cloud, organised=True)}
    changes |= {"unorganised cloud": partial(as_cloud, organised=False)}
    detector, people = Detector(model), 0
    totals = {name: np.zeros(3) for name in changes}
    sources = [dataset.only(index) for dataset in datasets for index in range(len(dataset))]
    for source in progress(sources, "Detecting"):
        original, labels = source.frame(0, with_intensity=False), source.people[source.images[0]["id"]]
        counted, ignored = (corners([p["bbox"] for p in labels if p["iscrowd"] == crowd]) for crowd in (0, 1))
        people += len(counted)
        for name, change in changes.items():
            frame, matrix = change(original)
            found = detector.detect(frame.depth, frame.camera, up=frame.up)
            matches = match(corners(found.boxes), _moved(counted, matrix), _moved(ignored, matrix))
            totals[name] += np.array([(matches >= 0).sum(), (matches == FALSE_ALARM).sum(), found.status == "blind"])
    figures: dict[str, float] = {}
    for name, (found_people, false_alarms, blind) in totals.items():
        figures[f"{name}, recall"] = found_people / max(people, 1)
        figures[f"{name}, false alarms a frame"] = false_alarms / len(sources)
        figures[f"{name}, blind frames"] = blind
    return figures
