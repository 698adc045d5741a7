"""Decides, over a whole recording, what a labelled set may teach.

Background is what stays put for long, and is never called a person. A correction outranks the colour network, in
its own frame and wherever another frame shows the same place.
"""

import copy
from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np

from depth_ped_detector import Detector
from depth_ped_detector.console import progress, say
from depth_ped_detector.detect.model import Model
from depth_ped_detector.detect.suspects import surface_depths, suspects
from depth_ped_detector.io.datasets import DepthDataset
from depth_ped_detector.sensing.frame import Frame
from depth_ped_detector.settings import Settings
from psgan_augmentor.finding.found import model_label
from psgan_augmentor.finding.pictures import SURE
from psgan_augmentor.shot import COLOUR_NETWORK, CORRECTION, Label

from ..evaluation.matching import corners, overlaps
from .cutting import apart_from
from .places import NEAREST_M, POINTS, Histories, Look, surface_of

LONG_S, _FEWEST_LOOKS, _MOST_FREE_SHARE = 30.0, 4, 0.15
_CALLED, _OFTEN = 0.5, 0.2  # the colour network's score, and a share of the looks
_LOWEST_SCORE = 0.02  # the detector's
_COVERED, _MARGIN = 0.7, 0.1


@dataclass(frozen=True, eq=False)
class _Subject:
    """Something in one frame that is, or may be, a person."""

    look: int
    label: Label
    is_suspect: bool  # the detector's, and no label of the set

    @property
    def is_detection(self) -> bool:
        """Other suspects have only passed the gate."""
        return self.is_suspect and "distance_m" in self.label


def settle(dataset: DepthDataset, base: Model) -> DepthDataset:
    """A copy in which the colour network's frames are fully labelled: all that is in doubt is a region to ignore."""
    settled, tally = copy.copy(dataset), Counter[str]()
    settled.images, settled.people = list(dataset.images), dict(dataset.people)
    for indices in dataset.sequences():
        indices = [each for each in indices if dataset.images[each].get("labelled_by") in (COLOUR_NETWORK, CORRECTION)]
        if any(dataset.images[index]["labelled_by"] == COLOUR_NETWORK for index in indices):
            for index, labels in zip(indices, _settle_sequence(dataset.only(*indices), base, tally), strict=True):
                settled.images[index] = dataset.images[index] | {"fully_labelled": True}
                settled.people[dataset.images[index]["id"]] = labels
    if tally:
        say(
            f"learning from {tally['people']} people and {tally['things']} false alarms on things that stay put; "
            f"{tally['doubts']} other detections stay in doubt"
        )
    return settled


def _settle_sequence(frames: DepthDataset, base: Model, tally: Counter[str]) -> list[list[Label]]:
    looks, subjects, surfaces = [], [], []
    for index, image in enumerate(progress(frames.images, "Looking at what stays put")):
        looks.append(Look.of(frames, index))
        frame, own = frames.frame(index, with_intensity=False), frames.people[image["id"]]
        found = [_Subject(index, label, False) for label in own]
        if not looks[-1].is_corrected:
            found += [_Subject(index, label, True) for label in _suspects(base, frame, own)]
        subjects += found
        surfaces += [surface_of(subject.label, frame.depth, frame.camera, image) for subject in found]
    points = np.reshape(surfaces, (-1, POINTS, 3))
    histories = Histories.of(points, looks)
    is_thing, is_fickle = _verdicts(histories, looks)
    is_thing |= _on_false_alarms(subjects, is_thing)

    labels: list[list[Label]] = [[] for _ in looks]
    for row, subject in enumerate(subjects):
        label, is_corrected = subject.label, looks[subject.look].is_corrected
        is_reported = subject.is_detection and label["score"] >= Settings.min_score
        if is_thing[row] and not is_corrected:
            tally["things"] += is_reported
            continue
        labels[subject.look].append(label | {"iscrowd": 1} if is_fickle[row] and not is_corrected else label)
        tally["people"] += not labels[subject.look][-1]["iscrowd"]
        tally["doubts"] += is_reported
    # Somebody asleep stays safe in the frames in which nothing noticed them.
    for row, subject in enumerate(subjects):
        if not is_thing[row] and not subject.is_suspect and subject.label.get("score", 1) >= _CALLED:
            for column in np.flatnonzero(histories.is_filled[row] & (histories.scores[row] == 0)):
                if not looks[column].is_corrected:
                    labels[column] += _cover(points[row], looks[column], frames.images[column], labels[column])
    return labels


def _suspects(base: Model, frame: Frame, labels: list[Label]) -> list[Label]:
    """As regions to ignore: whatever the detector has a doubt about, apart from the labelled people."""
    people = Detector(base, _LOWEST_SCORE).detect(frame.depth, frame.camera)
    found = [
        _region(box, score) | {"distance_m": round(float(distance), 3)}
        for box, score, distance in zip(people.boxes, people.scores, surface_depths(people.positions), strict=True)
    ]
    found += map(_region, *suspects(base, frame, people))
    return apart_from(found, [label for label in labels if not label["iscrowd"]])


def _region(box: np.ndarray, score: float) -> Label:
    return model_label(box, score, sure=False) | {"labelled_by": COLOUR_NETWORK}


def _verdicts(histories: Histories, looks: list[Look]) -> tuple[np.ndarray, np.ndarray]:
    """For each surface: whether it is background, and whether it keeps still and is only at times called a person."""
    stamps, is_corrected = np.array([look.stamp for look in looks]), np.array([look.is_corrected for look in looks])
    is_seen, is_called = histories.is_examined, histories.scores >= _CALLED
    seen_count = is_seen.sum(1)
    span = np.where(is_seen, stamps, -np.inf).max(1) - np.where(is_seen, stamps, np.inf).min(1)
    is_still = (seen_count >= _FEWEST_LOOKS) & (histories.is_free.sum(1) <= _MOST_FREE_SHARE * seen_count)
    is_vouched_for = (is_called & is_corrected).any(1)
    is_cleared = is_still & (is_seen & is_corrected).any(1) & ~is_vouched_for
    is_ever_person = (histories.scores >= SURE).any(1) | (is_called.sum(1) >= _OFTEN * seen_count) | is_vouched_for
    is_thing = is_cleared | (is_still & (span >= LONG_S) & ~is_ever_person)
    is_fickle = is_still & (is_called.sum(1) < seen_count / 2) & ~is_vouched_for
    return is_thing, is_fickle


def _on_false_alarms(subjects: list[_Subject], is_thing: np.ndarray) -> np.ndarray:
    """The faint suspects that overlap a detection of a thing. As regions to ignore, they would shelter it."""
    alarms = defaultdict(list)
    for subject in compress(subjects, is_thing):
        if subject.is_detection:
            alarms[subject.look].append(subject.label["bbox"])

    def is_on_one(subject: _Subject) -> bool:
        shared = overlaps(corners([subject.label["bbox"]]), corners(alarms[subject.look]), crowd=True)
        return bool(shared.max(initial=0) > _MARGIN)

    return np.array([each.is_suspect and not each.is_detection and is_on_one(each) for each in subjects], bool)


def _cover(surface: np.ndarray, look: Look, image: dict[str, Any], labels: list[Label]) -> list[Label]:
    """A region to ignore around a surface, unless a label covers it already."""
    points = look.pose.inverse().apply(surface)
    zoom = image["intrinsics"][0] / look.camera.fx
    pixels = look.camera.project(points[points[:, 2] > NEAREST_M]) * zoom
    low, high = pixels.min(0), pixels.max(0)
    size = (image["width"], image["height"])
    low, high = (low - _MARGIN * (high - low)).clip(0, size), (high + _MARGIN * (high - low)).clip(0, size)
    shared = overlaps(np.concatenate([low, high])[None], corners([label["bbox"] for label in labels]), crowd=True)
    return [] if shared.max(initial=0) > _COVERED else [_region(np.concatenate([low, high - low]), 0)]
