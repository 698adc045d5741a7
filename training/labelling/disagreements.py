"""Where the detector and a set's labels differ."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from depth_ped_detector import Detector
from depth_ped_detector.console import progress
from depth_ped_detector.detect.suspects import surface_depths
from depth_ped_detector.io.datasets import DepthDataset
from psgan_augmentor.shot import DEPTH_DETECTOR

from ..evaluation.matching import FALSE_ALARM
from ..evaluation.scores import Outcome
from .places import pose_of

MISSED, UNLABELLED = "missed", "unlabelled"
_SAME_PLACE_M = 0.7


@dataclass(frozen=True, eq=False)
class Disagreement:
    kind: str
    index: int  # of the frame
    box: list[float]
    distance: float
    score: float  # the detector's

    @property
    def weight(self) -> float:
        return 1 - self.score if self.kind == MISSED else self.score

    def place(self, dataset: DepthDataset) -> np.ndarray:
        image = dataset.images[self.index]
        (fx, fy, cx, cy), (left, top, width, height) = image["intrinsics"], self.box
        ray = np.array([(left + width / 2 - cx) / fx, (top + height / 2 - cy) / fy, 1])
        return pose_of(image).apply(ray * self.distance)

    def figures(self, dataset: DepthDataset) -> dict[str, Any]:
        image = dataset.images[self.index]
        return {
            "kind": self.kind,
            "sequence": image.get("sequence"),
            "stamp": image.get("stamp"),
            "image_id": image["id"],
            "picture": str(dataset.file.parent / image["file_name"]),
            "box": [round(value, 1) for value in self.box],
            "distance_m": round(self.distance, 2),
            "score": round(self.score, 3),
        }


def find_disagreements(
    dataset: DepthDataset, detector: Detector, missed_under: float, found_from: float
) -> list[Disagreement]:
    """The weightiest first. The detector's own guesses don't count as labels, so whoever they hold is unlabelled."""
    found = []
    for index, image in enumerate(progress(dataset.images, "Comparing")):
        frame = dataset.frame(index)
        people = detector.detect(frame.depth, frame.camera, frame.intensity, frame.up)
        labels = [label for label in dataset.people[image["id"]] if label.get("labelled_by") != DEPTH_DETECTOR]
        outcome = Outcome(dataset.only(index), labels, people)
        for label, score in zip(outcome.counted, outcome.label_scores().tolist(), strict=True):
            if score < missed_under:
                found.append(Disagreement(MISSED, index, label["bbox"], label.get("distance_m", 0.0), score))
        extra = people[(outcome.matches == FALSE_ALARM) & (people.scores >= found_from)]
        columns = (extra.boxes.tolist(), surface_depths(extra.positions).tolist(), extra.scores.tolist())
        found += [Disagreement(UNLABELLED, index, *row) for row in zip(*columns, strict=True)]
    return sorted(found, key=lambda each: -each.weight)


def most_worth_checking(dataset: DepthDataset, disagreements: list[Disagreement], most: int) -> list[int]:
    """Indices of frames. One thing may be wrong in every frame, so each repeat of a place counts half as much."""
    worth, repeats = np.zeros(len(dataset)), dict[tuple[Any, ...], int]()
    for each in disagreements:
        cell = (
            dataset.images[each.index].get("sequence"),
            *(math.floor(x / _SAME_PLACE_M) for x in each.place(dataset)),
        )
        worth[each.index] += each.weight / 2 ** min(repeats.get(cell, 0), 20)
        repeats[cell] = repeats.get(cell, 0) + 1
    return sorted(np.argsort(-worth, kind="stable")[:most].tolist())
