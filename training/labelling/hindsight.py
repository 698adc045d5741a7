"""Without colour: somebody who walked, and was recognised a moment earlier or later, was a person in between too."""

import math
from collections import defaultdict
from dataclasses import dataclass, replace

import cv2
import numpy as np

from depth_ped_detector import Detector
from depth_ped_detector.geometry.pose import Pose
from depth_ped_detector.report import Report
from depth_ped_detector.settings import Settings
from psgan_augmentor.finding.depth import find_in_depth
from psgan_augmentor.finding.found import model_label
from psgan_augmentor.masks import encode
from psgan_augmentor.shot import DEPTH_DETECTOR, HINDSIGHT, Label, Shot

from ..simulation.labels import MIN_VISIBLE_M2
from .cutting import apart_from, points_of

_SURE_SCORE, _SURE_SIGHTINGS, _WALKED_M = 0.97, 5, 1.0
_LONGEST_GAP_S, _LONGEST_LEAD_S = 1.5, 0.7  # between two sightings; before the first or after the last
_SAME_PLACE_M, _APART_M = 0.5, 0.7
_RADIUS_M, _LOWEST_M, _HIGHEST_M = 0.5, 0.06, 2.1
_TRUNK_RADIUS_M, _TRUNK_SHARE = 0.35, 0.7


@dataclass(frozen=True, eq=False)
class _Step:
    number: int  # of the frame
    time: float
    position: np.ndarray  # in the world
    score: float  # the detector's own, in this frame alone
    is_measured: bool  # by its motion, or by a weak observation
    is_alone: bool


class Hindsight:
    def __init__(self) -> None:
        self._tracks: dict[int, list[_Step]] = defaultdict(list)

    def add(self, number: int, report: Report) -> None:
        assert report.observations is not None
        observed, scores = report.to_world.apply(report.observations.positions), report.observations.scores
        for track in report.tracks:
            is_there = np.linalg.norm(observed[:, :2] - track.position[:2], axis=1) < _SAME_PLACE_M
            others = (other.position[:2] for other in report.tracks if other is not track)
            is_alone = all(math.dist(other, track.position[:2]) > _APART_M for other in others)
            score = float(scores[is_there].max(initial=0))
            step = _Step(number, report.frame.stamp, track.position, score, not track.unseen_for, is_alone)
            self._tracks[track.id].append(step)

    def missed(self) -> dict[int, list[np.ndarray]]:
        """By frame: where in the world people were, whom the detector was unsure of."""
        places = defaultdict(list)
        for steps in self._tracks.values():
            sure = [step for step in steps if step.score >= _SURE_SCORE]
            if len(sure) < _SURE_SIGHTINGS:
                continue
            times, positions = np.array([step.time for step in sure]), np.array([step.position for step in sure])
            if np.ptp(positions[:, :2], axis=0).max() < _WALKED_M:
                continue
            for step in steps:
                is_missed = step.score < Settings.min_score and step.is_alone
                if is_missed and (place := _place_at(step, times, positions)) is not None:
                    places[step.number].append(place)
        return places


def _place_at(step: _Step, times: np.ndarray, positions: np.ndarray) -> np.ndarray | None:
    after = int(np.searchsorted(times, step.time))
    if 0 < after < len(times) and 0 < times[after] - times[after - 1] <= _LONGEST_GAP_S:
        share = (step.time - times[after - 1]) / (times[after] - times[after - 1])
        return np.asarray(positions[after - 1] + share * (positions[after] - positions[after - 1]))
    is_recent = np.abs(times[max(after - 1, 0) : after + 1] - step.time).min() <= _LONGEST_LEAD_S
    return step.position if step.is_measured and is_recent else None


def with_hindsight_labels(detector: Detector, shot: Shot, pose: Pose, places: list[np.ndarray]) -> Shot:
    """Everybody else in the frame is the detector's own guess."""
    assert shot.depth is not None and shot.camera
    missed = [label for place in places if (label := _label_at(place, shot, pose))]
    guesses = apart_from(find_in_depth(detector, shot.depth, shot.camera), missed)
    labels = missed + [label | {"labelled_by": DEPTH_DETECTOR} for label in guesses]
    return replace(shot, labels=labels, record=shot.record | {"fully_labelled": False, "labelled_by": DEPTH_DETECTOR})


def _label_at(place: np.ndarray, shot: Shot, pose: Pose) -> Label | None:
    """What the depth shows of an upright body there, if that is enough, and stands clear of its surroundings."""
    assert shot.depth is not None and shot.camera
    if "camera_height_m" not in shot.record:
        return None
    mask = shot.depth > 0
    points = pose.apply(points_of(shot.depth, shot.camera, mask))
    heights = points[:, 2] - pose.translation[2] + shot.record["camera_height_m"]
    apart = np.linalg.norm(points[:, :2] - place[:2], axis=1)
    is_own = (apart < _RADIUS_M) & (heights > _LOWEST_M) & (heights < _HIGHEST_M)
    if not is_own.any() or np.mean(apart[is_own] < _TRUNK_RADIUS_M) < _TRUNK_SHARE:
        return None
    mask[mask] = is_own
    mask = cv2.morphologyEx(mask.view(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))  # flying pixels
    pixels = cv2.countNonZero(mask)
    distance = float(np.median(shot.depth[mask > 0])) / 1000 if pixels else 0.0
    if pixels * (distance / shot.camera.fx) ** 2 < 2 * MIN_VISIBLE_M2:
        return None
    label = model_label(np.array(cv2.boundingRect(mask)), _SURE_SCORE, sure=True)
    del label["score"]
    return label | {"labelled_by": HINDSIGHT, "distance_m": distance, "segmentation": encode(mask), "area": pixels}
