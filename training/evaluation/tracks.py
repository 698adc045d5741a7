"""Tracking scores on simulated clips."""

import math
from collections import Counter
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment

from depth_ped_detector import People
from depth_ped_detector.pipeline import Pipeline
from depth_ped_detector.settings import Settings

from ..parallel import run_jobs
from ..simulation.clips import crossing, empty_drive, past_bystanders
from ..simulation.scenes import LENSES
from .matching import IGNORED, corners, match

RATE_HZ = 15
CAMERAS = ("kinect1", "realsense", "kinect2", "realsense_narrow")
_SETTLED_FRAMES = 8  # a velocity needs about half a second


def idf1(pairs: Counter[tuple[int, int]], labels: int, detections: int) -> float:
    """From how often each person was matched to each track id."""
    people, ids = (sorted({pair[side] for pair in pairs}) for side in (0, 1))
    table = np.array([[pairs[person, track] for track in ids] for person in people]).reshape(len(people), len(ids))
    return 2 * float(table[linear_sum_assignment(table, maximize=True)].sum()) / max(labels + detections, 1)


class Identities:
    """Counts, over one clip, which track each labelled person was given."""

    def __init__(self) -> None:
        self._pairs = Counter[tuple[int, int]]()
        self._labels = self._detections = 0

    def add(self, people: People, labels: list[dict[str, Any]]) -> list[tuple[dict[str, Any], int]]:
        """Returns each matched label, with its row of `people`."""
        assert people.ids is not None
        counted = [label for label in labels if not label["iscrowd"]]
        ignored = corners([label["bbox"] for label in labels if label["iscrowd"]])
        matches = match(corners(people.boxes), corners([label["bbox"] for label in counted]), ignored)
        self._labels += len(counted)
        self._detections += int((matches != IGNORED).sum())
        matched = [(counted[matches[row]], row) for row in np.flatnonzero(matches >= 0).tolist()]
        self._pairs.update((label["track_id"], int(people.ids[row])) for label, row in matched)
        return matched

    @staticmethod
    def joint_idf1(clips: list["Identities"]) -> float:
        scores = [idf1(clip._pairs, clip._labels, clip._detections) for clip in clips]
        return float(np.average(scores, weights=[clip._labels + clip._detections for clip in clips]))


@dataclass
class _Scored:
    identities: Identities = field(default_factory=Identities)
    position_errors: list[float] = field(default_factory=list)
    speed_errors: list[float] = field(default_factory=list)
    prediction_errors: list[float] = field(default_factory=list)
    waits: list[float] = field(default_factory=list)  # from a person's first label to their first report, or last label


def _score_clip(settings: Settings, seed: int, with_walkers: bool, index: int) -> _Scored:
    rng = np.random.default_rng([seed, index] if with_walkers else [seed, index, 4])
    make_clip = crossing if with_walkers else past_bystanders
    clip, pipeline = make_clip(LENSES[CAMERAS[index % len(CAMERAS)]], rng), Pipeline(settings)
    scored, ages = _Scored(), Counter[int]()
    labelled_at: dict[int, float] = {}
    reported_at: dict[int, float] = {}
    last_labelled_at: dict[int, float] = {}
    for frame, labels in clip.frames(RATE_HZ, rng):
        report = pipeline.process(frame)
        people = report.people
        assert people.ids is not None and people.velocities is not None and frame.pose is not None
        ages.update(people.ids.tolist())
        for label in labels:
            if not label["iscrowd"]:
                labelled_at.setdefault(label["track_id"], frame.stamp)
                last_labelled_at[label["track_id"]] = frame.stamp
        for label, row in scored.identities.add(people, labels):
            reported_at.setdefault(label["track_id"], frame.stamp)
            if label["position"][2] <= 5:
                scored.position_errors.append(math.dist(people.positions[row], label["position"]))
            if with_walkers and ages[int(people.ids[row])] > _SETTLED_FRAMES:
                track, velocity = report.detected[row], clip.walkers[label["track_id"] - 1].velocity
                scored.speed_errors.append(abs(np.hypot(*track.velocity[:2]) - np.hypot(*velocity)))
                later = frame.pose.apply(np.array(label["position"]))[:2] + velocity
                scored.prediction_errors.append(math.dist(track.predicted(np.ones(1))[0, :2], later))
    scored.waits = [(last_labelled_at | reported_at)[person] - stamp for person, stamp in labelled_at.items()]
    return scored


def _count_false_tracks(settings: Settings, seed: int, index: int) -> tuple[int, int, float]:
    """Those reported as people, all that became obstacles, and the clip's seconds."""
    rng, pipeline = np.random.default_rng([seed, index, 1]), Pipeline(settings)
    clip, people, obstacles = empty_drive(LENSES[CAMERAS[index % len(CAMERAS)]], rng), set[int](), set[int]()
    for frame, _ in clip.frames(RATE_HZ, rng):
        report = pipeline.process(frame)
        people.update(track.id for track in report.detected)
        obstacles.update(track.id for track in report.tracks)
    return len(people), len(obstacles), clip.seconds


def score_crossings(settings: Settings, count: int, seed: int) -> dict[str, float]:
    clips = list(run_jobs(partial(_score_clip, settings, seed, True), range(count), "Crossings"))
    prediction_errors = np.concatenate([clip.prediction_errors for clip in clips])
    return {
        "IDF1": Identities.joint_idf1([clip.identities for clip in clips]),
        "mean position error within 5 m (m)": float(np.mean([e for clip in clips for e in clip.position_errors])),
        "mean speed error (m/s)": float(np.mean([error for clip in clips for error in clip.speed_errors])),
        "mean error of the place 1 s ahead (m)": float(prediction_errors.mean()),
        "its 95th percentile (m)": float(np.quantile(prediction_errors, 0.95)),
        "mean time to a first report (s)": float(np.mean([wait for clip in clips for wait in clip.waits])),
    }


def score_bystanders(settings: Settings, count: int, seed: int) -> dict[str, float]:
    clips = run_jobs(partial(_score_clip, settings, seed, False), range(count), "Bystanders")
    return {
        "mean time to a first report of people who keep still (s)": float(
            np.mean([wait for clip in clips for wait in clip.waits])
        )
    }


def score_empty_drives(settings: Settings, count: int, seed: int) -> dict[str, float]:
    drives = run_jobs(partial(_count_false_tracks, settings, seed), range(count), "Empty rooms")
    people, obstacles, seconds = np.sum(list(drives), axis=0)
    return {
        "minutes in empty rooms": seconds / 60,
        "false tracks a minute": obstacles / seconds * 60,
        "of them, reported as people": people / seconds * 60,
    }
