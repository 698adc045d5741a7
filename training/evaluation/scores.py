"""A detector's scores on labelled frames."""

import contextlib
import io
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from depth_ped_detector.detect.detector import LOWEST_SCORE, Detector
from depth_ped_detector.detect.model import Model
from depth_ped_detector.detect.people import People
from depth_ped_detector.io.datasets import DepthDataset
from depth_ped_detector.settings import Settings

from ..simulation.scenes import mount_kind
from .conditions import CONDITIONS, Condition
from .guesses import refuse_own_guesses
from .matching import FALSE_ALARM, corners, match

Label = dict[str, Any]

GROUPS: dict[str, Callable[[Label], bool]] = {
    "within 1.2 m": lambda label: 0 < label.get("distance_m", 0) <= 1.2,
    "1.2 to 3 m": lambda label: 1.2 < label.get("distance_m", 0) <= 3,
    "3 to 5 m": lambda label: 3 < label.get("distance_m", 0) <= 5,
    "beyond 5 m": lambda label: label.get("distance_m", 0) > 5,
    "whole and upright": lambda label: bool(label.get("whole")),
    "head out of view": lambda label: label.get("head_in_view") is False,
    "children": lambda label: bool(label.get("child")),
    "seated or in a wheelchair": lambda label: label.get("posture") in ("sitting", "wheelchair"),
    "bending or crouching": lambda label: label.get("posture") in ("bending", "crouching"),
    "lying": lambda label: label.get("posture") == "lying",
    "from overhead": lambda label: label["mount"] == "overhead",
}
_HARD = ("within 1.2 m", "head out of view", "children", "seated or in a wheelchair", "lying", "from overhead")


def _in_the_open(belongs: Callable[[Label], bool]) -> Callable[[Label], bool]:
    def is_member(label: Label) -> bool:
        is_open = label.get("uncovered", 0) >= 0.8 and label.get("with_readings", 1) >= 0.5
        return belongs(label) and is_open and label.get("distance_m", 0) <= 5

    return is_member


GROUPS |= {f"{name}, in the open within 5 m": _in_the_open(GROUPS[name]) for name in _HARD}


@dataclass(frozen=True, eq=False)
class Outcome:
    """One frame's labels beside its detections, which come best first."""

    source: DepthDataset  # of this frame alone
    labels: list[Label]
    people: People

    @property
    def sequence(self) -> str:
        return str(self.source.images[0].get("sequence", ""))

    @property
    def mount(self) -> str:
        """One of MOUNTS, or empty for a frame that doesn't say."""
        image = self.source.images[0]
        pitch = image.get("camera_pitch")
        if pitch is None and (up := image.get("up")):
            pitch = math.degrees(math.asin(-up[2] / math.hypot(*up)))
        return "" if pitch is None else mount_kind(image.get("camera_height_m"), pitch)

    @cached_property
    def counted(self) -> list[Label]:
        return [label for label in self.labels if not label.get("iscrowd")]

    @cached_property
    def matches(self) -> np.ndarray:
        ignored = corners([label["bbox"] for label in self.labels if label.get("iscrowd")])
        return match(corners(self.people.boxes), corners([label["bbox"] for label in self.counted]), ignored)

    def label_scores(self) -> np.ndarray:
        """For each counted label, its detection's score, or 0."""
        scores = np.zeros(len(self.counted))
        scores[self.matches[self.matches >= 0]] = self.people.scores[self.matches >= 0]
        return scores

    def within(self, metres: float) -> "Outcome":
        labels = [label | {"iscrowd": 1} if label.get("distance_m", 0) > metres else label for label in self.labels]
        return replace(self, labels=labels)


def run_detector(
    detector: Detector, frames: Iterable[DepthDataset], condition: Condition, threshold: float = Settings.min_score
) -> list[Outcome]:
    """What is unseen is judged at `threshold`, however low the detector's own is."""
    outcomes = []
    for source in frames:
        refuse_own_guesses([source])
        original = source.frame(0)
        frame = condition(original)
        seen = detector.suspect(frame.depth, frame.camera, frame.intensity, frame.up)
        people = seen.above(max(detector.min_score, LOWEST_SCORE)).people()
        people = replace(people, blindness=seen.above(threshold).unseen)
        scale = np.tile(np.divide(original.depth.shape, frame.depth.shape)[::-1], 2)
        unseen = replace(people.blindness, boxes=people.unseen * scale)
        people = replace(people, boxes=people.boxes * scale, blindness=unseen)
        outcomes.append(Outcome(source, source.people[source.images[0]["id"]], people))
    return outcomes


def average_precision(outcomes: Sequence[Outcome]) -> tuple[float, float]:
    """COCO's AP50 and AP."""
    truth, found = list[Label](), list[Label]()
    for image_id, outcome in enumerate(outcomes, 1):
        shared = {"image_id": image_id, "category_id": 1, "area": 1}
        for label in outcome.labels:
            truth.append(shared | {"id": len(truth) + 1, "bbox": label["bbox"], "iscrowd": label.get("iscrowd", 0)})
        for box, score in zip(outcome.people.boxes.tolist(), outcome.people.scores.tolist(), strict=True):
            found.append(shared | {"id": len(found) + 1, "bbox": box, "score": score})
    with contextlib.redirect_stdout(io.StringIO()):
        sets = [COCO(), COCO()]
        for coco, annotations in zip(sets, (truth, found), strict=True):
            images = [{"id": index + 1} for index in range(len(outcomes))]
            coco.dataset = {"images": images, "annotations": annotations, "categories": [{"id": 1}]}
            coco.createIndex()
        evaluation = COCOeval(sets[0], sets[1], "bbox")
        evaluation.evaluate()
        evaluation.accumulate()
        evaluation.summarize()
    return float(evaluation.stats[1]), float(evaluation.stats[0])


def miss_curve(outcomes: Sequence[Outcome]) -> tuple[np.ndarray, np.ndarray]:
    """False alarms a frame and miss rate, as the threshold falls."""
    scores = np.concatenate([outcome.people.scores for outcome in outcomes])
    matches = np.concatenate([outcome.matches for outcome in outcomes])[np.argsort(-scores, kind="stable")]
    people = max(sum(len(outcome.counted) for outcome in outcomes), 1)
    return np.append(0, np.cumsum(matches == FALSE_ALARM) / len(outcomes)), np.append(
        1, 1 - np.cumsum(matches >= 0) / people
    )


def miss_rates(outcomes: Sequence[Outcome], false_alarms_a_frame: np.ndarray) -> np.ndarray:
    rates, misses = miss_curve(outcomes)
    return np.asarray(misses[np.searchsorted(rates, false_alarms_a_frame, side="right") - 1])


def summarise(outcomes: Sequence[Outcome], threshold: float) -> dict[str, Any]:
    labels = [label | {"mount": outcome.mount} for outcome in outcomes for label in outcome.counted]
    alarms = sum(int((o.people.scores[o.matches == FALSE_ALARM] >= threshold).sum()) for o in outcomes)
    summary: dict[str, Any] = {"frames": len(outcomes), "people": len(labels), "false_alarms": alarms}
    summary["false_alarms_per_frame"] = alarms / len(outcomes)
    summary["blind_frames"] = sum(outcome.people.status == "blind" for outcome in outcomes)
    if not labels:
        return summary
    summary["ap50"], summary["ap"] = average_precision(outcomes)
    is_found = np.concatenate([outcome.label_scores() for outcome in outcomes]) >= max(threshold, 1e-9)
    summary["recall"] = float(is_found.mean())
    sampled = miss_rates(outcomes, np.logspace(-2, 0, 9))
    summary["log_average_miss_rate"] = float(np.exp(np.log(sampled.clip(1e-10)).mean()))
    members = {name: np.array([belongs(label) for label in labels]) for name, belongs in GROUPS.items()}
    summary["groups"] = {
        name: {"people": int(rows.sum()), "recall": float(is_found[rows].mean())}
        for name, rows in members.items()
        if rows.any()
    }
    errors = [
        np.linalg.norm(outcome.people.positions[row] - label["position"])
        for outcome in outcomes
        for row in np.flatnonzero((outcome.matches >= 0) & (outcome.people.scores >= threshold))
        if "position" in (label := outcome.counted[outcome.matches[row]]) and label["position"][2] <= 5
    ]
    if errors:
        summary["median_position_error_within_5_m"] = float(np.median(errors))
    return summary


def count_errors(model: Model, dataset: DepthDataset) -> dict[str, float]:
    """At the default threshold."""
    frames = [dataset.only(index) for index in range(len(dataset))]
    summary = summarise(run_detector(Detector(model, 0), frames, CONDITIONS["fused"]), Settings.min_score)
    counts = {name: summary[name] for name in ("frames", "people", "false_alarms")}
    missed = round(summary["people"] * (1 - summary.get("recall", 1)))
    return counts | {"missed": missed} | ({"ap50": round(summary["ap50"], 3)} if summary["people"] else {})


def describe_change(before: dict[str, float], after: dict[str, float]) -> str:
    changes = [f"{name} {value} to {after[name]}" for name, value in before.items() if name not in ("frames", "people")]
    return f"{before['frames']} frames, {before['people']} people: {', '.join(changes).replace('_', ' ')}"
