"""Labelled frames, and what each of their anchors should be taught."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

import cv2
import numpy as np

from depth_ped_detector.detect.anchors import PROBE_M, propose
from depth_ped_detector.detect.cascade import pass_gate
from depth_ped_detector.detect.gate import Gate
from depth_ped_detector.geometry.camera import Intrinsics
from depth_ped_detector.io.datasets import DepthDataset
from depth_ped_detector.sensing.frame import Frame
from depth_ped_detector.sensing.images import as_grey, check_intensity
from depth_ped_detector.sensing.readings import as_millimetres
from depth_ped_detector.sensing.view import View
from psgan_augmentor.masks import decode

from .. import holdout
from ..evaluation.matching import corners
from ..parallel import run_jobs

BACKGROUND, IGNORED = -1, -2
LABELLED_WITHIN_M = 5.7  # recorded people beyond 6.5 m are often unlabelled, and jitter brings them nearer
_TOP_M = 0.3  # an anchor this near a person's top is one that the SVMs should accept
_JOB_FRAMES = 250

Arrays = dict[str, np.ndarray]
Items = TypeVar("Items", np.ndarray, list)


@dataclass(frozen=True)
class Entry:
    """One frame of a data set. Each `variant` above 0 is a differently jittered copy."""

    dataset: DepthDataset
    recorded: bool
    complete: bool  # whether even far people are labelled
    variant: int = 0
    teaches: bool = True  # when a model is adapted; otherwise the frame only holds it to its old answers


def _entries(dataset: DepthDataset) -> list[Entry]:
    entries: dict[int, Entry] = {}
    for indices in dataset.sequences():
        images = [dataset.images[index] for index in indices]
        simulated = all(image.get("simulated") for image in images)
        complete = all(person.get("synthetic") for image in images for person in dataset.people[image["id"]])
        entries |= {index: Entry(dataset.only(index), not simulated, complete) for index in indices}
    return [entries[index] for index in range(len(dataset))]


def load_entries(datasets: Sequence[DepthDataset]) -> list[Entry]:
    return [entry for dataset in datasets for entry in _entries(dataset)]


def split_entries(datasets: Sequence[DepthDataset]) -> tuple[list[Entry], list[Entry]]:
    """Frames to fit on, and frames to set thresholds and calibrate on."""
    fitting, held_out = list[Entry](), list[Entry]()
    for dataset, held in zip(datasets, holdout.held_out_of_each(datasets), strict=True):
        for index, entry in enumerate(_entries(dataset)):
            (held_out if index in held else fitting).append(entry)
    return fitting, held_out


def at_most(count: int, items: Items, rng: np.random.Generator) -> Items:
    rows = rng.permutation(len(items))[:count]
    return items[rows] if isinstance(items, np.ndarray) else [items[row] for row in rows]


@dataclass(frozen=True, eq=False)
class Example:
    view: View
    grey: np.ndarray | None
    anchors: np.ndarray
    owners: np.ndarray  # for each anchor: a row of `boxes`, BACKGROUND or IGNORED
    on_top: np.ndarray  # for each anchor: whether it is at the top of its person
    boxes: np.ndarray  # left, top, right, bottom of the people who count
    distances: np.ndarray
    whole: np.ndarray  # for each of them: upright and in full view
    ignored_boxes: np.ndarray
    labelled_within: float  # metres
    taught: np.ndarray  # for each anchor: whether its label is sure enough to change a trained model

    def gated(self, gate: Gate) -> np.ndarray:
        return pass_gate(gate, self.view, self.anchors)[0]

    def edges(self, rows: np.ndarray, boxes: np.ndarray) -> np.ndarray:
        """Boxes in metres from some anchors."""
        anchors, camera = self.anchors[rows], self.view.camera
        return (boxes - np.tile(anchors[:, :2], 2)) * anchors[:, 2:] / np.tile((camera.fx, camera.fy), 2)

    def views(self, rows: np.ndarray) -> np.ndarray:
        """For anchors on people, the index of the SVM that should accept them."""
        boxes = self.boxes[self.owners[rows]]
        left, top, right, bottom = self.edges(rows, boxes).T
        first_row = np.argmax(self.view.depth.any(axis=1))
        wide = (right - left > bottom - top) & (right - left > 0.7)
        return np.select([boxes[:, 1] <= first_row + 1, wide, bottom - top < 1.3], [2, 3, 1], 0)


def load_example(entry: Entry) -> Example:
    frame = entry.dataset.frame(0)
    people = entry.dataset.people[entry.dataset.images[0]["id"]]
    depth, camera, grey = as_millimetres(frame.depth), frame.camera, frame.intensity
    if grey is not None:
        check_intensity(grey, depth.shape)
    boxes = corners([person["bbox"] for person in people])
    distances = np.array([_distance(person, box, depth) for person, box in zip(people, boxes, strict=True)])
    # Only generated masks are exact enough to tell which side of an outline an anchor is on.
    masks = [decode(person, depth.shape) if person.get("synthetic") else None for person in people]

    if entry.variant:
        rng = np.random.default_rng([entry.variant, frame.stamp_ns % 2**32, len(people)])
        height, width = depth.shape
        shrink = rng.choice([1, 1, 0.5, 0.3]) if camera.fx > 400 else 1
        size = (round(width * shrink * rng.uniform(0.9, 1)), round(height * shrink * rng.uniform(0.9, 1)))
        flip, stretch = slice(None, None, 1 - 2 * (entry.variant % 2)), rng.uniform(0.88, 1.12)

        def jitter(image: np.ndarray) -> np.ndarray:
            return np.asarray(cv2.resize(image, size, interpolation=cv2.INTER_NEAREST_EXACT)[:, flip])

        depth = as_millimetres(jitter(depth) * np.float32(stretch / 1000))
        grey = None if grey is None else jitter(grey)
        masks = [None if mask is None else jitter(mask) for mask in masks]
        boxes, distances = boxes * np.tile((size[0] / width, size[1] / height), 2), distances * stretch
        camera = camera.scaled(size[0] / width, size[1] / height)
        camera = replace(camera, fx=camera.fx * rng.uniform(0.92, 1.08))
        if flip.step < 0:
            boxes[:, [0, 2]] = size[0] - boxes[:, [2, 0]]

    view = View.of(Frame(depth, camera, grey))
    anchors = propose(view.grid)
    counts = np.array([not person.get("iscrowd") for person in people], bool) & (distances > 0)
    owners, on_top = _assign(anchors, camera, boxes, distances, masks, counts)
    labelled_within = np.inf if entry.complete else LABELLED_WITHIN_M
    if not entry.dataset.images[0].get("fully_labelled", True):
        labelled_within = 0  # a person whom the labelling model missed must not be learned as background
    owners[(owners == BACKGROUND) & (anchors[:, 2] > labelled_within)] = IGNORED
    grey = None if grey is None else as_grey(grey)
    whole = np.array([person.get("whole", False) for person in people], bool)
    labels = (owners, on_top, boxes[counts], distances[counts], whole[counts], boxes[~counts])
    guessed = np.flatnonzero(np.array([person.get("model_labelled", False) for person in people], bool)[counts])
    taught = (owners != IGNORED) & ~np.isin(owners, guessed) & entry.teaches
    return Example(view, grey, anchors, *labels, labelled_within, taught)


def _distance(person: dict[str, Any], box: np.ndarray, depth: np.ndarray) -> float:
    if person.get("distance_m"):
        return float(person["distance_m"])
    margin = (box[2:] - box[:2]) / 4
    left, top, right, bottom = np.concatenate([box[:2] + margin, box[2:] - margin + 1]).clip(0).astype(int)
    middle = depth[top:bottom, left:right]
    return float(np.percentile(middle[middle > 0], 35)) / 1000 if middle.any() else 0.0


def _assign(
    anchors: np.ndarray,
    camera: Intrinsics,
    boxes: np.ndarray,
    distances: np.ndarray,
    masks: list[np.ndarray | None],
    counts: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    u, v, z = anchors.T
    per_metre = camera.fy / z
    owners, on_top = np.full(len(anchors), BACKGROUND), np.zeros(len(anchors), bool)
    for index, ((left, top, right, bottom), mask) in enumerate(zip(boxes, masks, strict=True)):
        slack, below_top = 0.08 * per_metre, (v - top) / per_metre
        in_box = (u > left - slack) & (u < right + slack) & (v > top - 2 * slack) & (v < bottom)
        offset = z - distances[index]
        if mask is None:
            doubtful = in_box & ((offset > -0.9) | ~counts[index])
            own = in_box & (offset > -0.7) & (offset < 0.4) & (below_top < _TOP_M)
            # A box also holds background, so only its likeliest anchor is taken for the person.
            cost = np.abs(below_top) + 0.6 * np.abs(u - (left + right) / 2) / per_metre + 0.3 * np.abs(offset)
            own &= cost <= cost[own].min(initial=np.inf)
        else:
            probe = np.minimum(v + np.maximum(PROBE_M * per_metre, 1), len(mask) - 1).round().astype(int)
            own = (mask[probe, u.round().astype(int)] > 0) & (np.abs(offset) < 1.1)
            doubtful = in_box & (np.abs(offset) < 0.2)
        owners[(doubtful | own) & (owners == BACKGROUND)] = IGNORED
        if counts[index] and own.any():
            owners[own] = counts[:index].sum()
            on_top[own] = below_top[own] <= below_top[own].min() + (0.12 if below_top[own].min() < _TOP_M else -1)
    return owners, on_top


def harvest(entries: Sequence[Entry], pick: Callable[[Example], Arrays], description: str) -> Arrays:
    """Runs `pick` on every frame, on all cores, and joins what it returns."""
    jobs = [entries[start : start + _JOB_FRAMES] for start in range(0, len(entries), _JOB_FRAMES)]
    return _join(iter(run_jobs(partial(_harvest_job, pick), jobs, description)))


def _harvest_job(pick: Callable[[Example], Arrays], entries: Sequence[Entry]) -> Arrays:
    return _join(pick(load_example(entry)) for entry in entries)


def _join(parts: Iterator[Arrays]) -> Arrays:
    lists = defaultdict(list)
    for part in parts:
        for name, values in part.items():
            lists[name].append(values)
    return {name: np.concatenate(lists.pop(name)) for name in list(lists)}
