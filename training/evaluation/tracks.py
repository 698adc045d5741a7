"""Tracking scores on simulated clips."""

from collections import Counter
from functools import partial
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment

from depth_ped_detector.pipeline import Pipeline
from depth_ped_detector.settings import Settings

from ..parallel import run_jobs
from ..simulation.clips import crossing, empty_drive
from ..simulation.scenes import LENSES
from .matching import IGNORED, corners, match

RATE_HZ = 15
_CAMERAS = ("kinect1", "realsense", "kinect2", "realsense_narrow")
_SETTLED_FRAMES = 8  # a velocity needs about half a second


def idf1(pairs: Counter[tuple[int, int]], labels: int, detections: int) -> float:
    """From how often each person was matched to each track id."""
    people, ids = (sorted({pair[side] for pair in pairs}) for side in (0, 1))
    table = np.array([[pairs[person, track] for track in ids] for person in people]).reshape(len(people), len(ids))
    return 2 * float(table[linear_sum_assignment(table, maximize=True)].sum()) / max(labels + detections, 1)


def _score_crossing(settings: Settings, seed: int, index: int) -> dict[str, Any]:
    rng, pipeline = np.random.default_rng([seed, index]), Pipeline(settings)
    clip = crossing(LENSES[_CAMERAS[index % len(_CAMERAS)]], rng)
    pairs, ages = Counter[tuple[int, int]](), Counter[int]()
    label_count, detections, position_errors, speed_errors = 0, 0, [], []
    for frame, labels in clip.frames(RATE_HZ, rng):
        people = pipeline.process(frame).people
        assert people.ids is not None and people.velocities is not None and frame.pose is not None
        counted = [label for label in labels if not label["iscrowd"]]
        ignored = corners([label["bbox"] for label in labels if label["iscrowd"]])
        matches = match(corners(people.boxes), corners([label["bbox"] for label in counted]), ignored)
        label_count, detections = label_count + len(counted), detections + int((matches != IGNORED).sum())
        ages.update(people.ids.tolist())
        for row in np.flatnonzero(matches >= 0):
            label, track = counted[matches[row]], int(people.ids[row])
            pairs[label["track_id"], track] += 1
            if label["position"][2] <= 5:
                position_errors.append(np.linalg.norm(people.positions[row] - label["position"]))
            if ages[track] > _SETTLED_FRAMES:
                velocity = (frame.pose.rotation @ people.velocities[row])[:2]
                speed_errors.append(abs(np.hypot(*velocity) - np.hypot(*clip.walkers[label["track_id"] - 1].velocity)))
    weight = label_count + detections
    return {
        "idf1": idf1(pairs, label_count, detections),
        "weight": weight,
        "position": position_errors,
        "speed": speed_errors,
    }


def _count_false_tracks(settings: Settings, seed: int, index: int) -> tuple[int, float]:
    rng, pipeline = np.random.default_rng([seed, index, 1]), Pipeline(settings)
    clip, ids = empty_drive(LENSES[_CAMERAS[index % len(_CAMERAS)]], rng), set[int]()
    for frame, _ in clip.frames(RATE_HZ, rng):
        people = pipeline.process(frame).people
        ids.update(() if people.ids is None else people.ids.tolist())
    return len(ids), clip.seconds


def score_tracking(settings: Settings, crossings: int, drives: int, seed: int) -> dict[str, float]:
    scored = list(run_jobs(partial(_score_crossing, settings, seed), range(crossings), "Crossings"))
    false_tracks, seconds = np.sum(
        list(run_jobs(partial(_count_false_tracks, settings, seed), range(drives), "Empty rooms")), axis=0
    )
    position, speed = (np.concatenate([clip[name] for clip in scored]) for name in ("position", "speed"))
    return {
        "IDF1": float(np.average([clip["idf1"] for clip in scored], weights=[clip["weight"] for clip in scored])),
        "mean position error within 5 m (m)": float(position.mean()),
        "mean speed error (m/s)": float(speed.mean()),
        "minutes in empty rooms": seconds / 60,
        "false tracks a minute": false_tracks / seconds * 60,
    }
