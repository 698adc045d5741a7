"""A labelled frame, and what each of its anchors should be taught."""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

import cv2
import numpy as np

from depth_ped_detector.detect.anchors import PROBE_M, propose
from depth_ped_detector.detect.cascade import pass_gate
from depth_ped_detector.detect.gate import Gate
from depth_ped_detector.detect.holes import DEPTH_GUESS, propose_in_holes
from depth_ped_detector.geometry.camera import Intrinsics
from depth_ped_detector.io.datasets import DepthDataset
from depth_ped_detector.sensing.frame import Frame
from depth_ped_detector.sensing.images import as_grey, check_intensity
from depth_ped_detector.sensing.readings import as_millimetres
from depth_ped_detector.sensing.view import View

from ..evaluation.matching import corners, overlaps
from ..simulation.damage import damage_at_random, distance_of, is_discernible, labelled_mask
from .entries import Entry

BACKGROUND, IGNORED = -1, -2
LABELLED_WITHIN_M = 5.7  # recorded people beyond 6.5 m are often unlabelled, and jitter brings them nearer
_TOP_M = 0.3  # an anchor this near the top of what shows of a person is one that the gate should pass
_SAME_BODY = 0.3  # the overlap from which a drawn box is on a person, however badly


@dataclass(frozen=True, eq=False)
class Figure:
    """One label."""

    box: np.ndarray  # left, top, right, bottom
    distance: float
    mask: np.ndarray
    is_exact: bool  # only generated masks can tell which side of an outline an anchor is on
    counts: bool
    is_whole: bool  # upright and in full view
    is_guess: bool


@dataclass(frozen=True, eq=False)
class Example:
    view: View
    people: list[Figure]  # who count
    ignored_boxes: np.ndarray
    anchors: np.ndarray  # those on outlines, then those in holes
    outline_count: int
    owners: np.ndarray  # for each anchor: an index of `people`, BACKGROUND or IGNORED
    on_top: np.ndarray  # for each anchor: whether it is at the top of its person
    labelled_within: float  # metres
    teaches: bool
    rng: np.random.Generator

    @cached_property
    def boxes(self) -> np.ndarray:
        return np.reshape([person.box for person in self.people], (-1, 4))

    @cached_property
    def distances(self) -> np.ndarray:
        return np.array([person.distance for person in self.people])

    @property
    def grey(self) -> np.ndarray | None:
        return None if self.view.frame.intensity is None else self.view.grey()

    def anchors_for(self, gate: Gate) -> np.ndarray:
        return self.anchors if gate.sees_holes else self.anchors[: self.outline_count]

    def gated(self, gate: Gate) -> np.ndarray:
        return pass_gate(gate, self.view, self.anchors_for(gate))[0]

    def taught(self, owners: np.ndarray) -> np.ndarray:
        """Whether each label is sure enough to change a trained model."""
        guesses = [index for index, person in enumerate(self.people) if person.is_guess]
        return np.asarray((owners != IGNORED) & ~np.isin(owners, guesses) & self.teaches)

    def owners_of(self, bodies: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For drawn boxes with their depths: whose each is, and by how much it overlaps them."""
        owners = np.where(bodies[:, 4] < self.labelled_within, BACKGROUND, IGNORED)
        labelled = np.vstack([self.ignored_boxes, self.boxes])
        is_part = overlaps(bodies[:, :4], labelled, crowd=True) > 0.5
        is_level = np.abs(bodies[:, 4:] - self.distances) < np.maximum(0.8, 0.4 * self.distances)
        is_part[:, len(self.ignored_boxes) :] &= is_level
        owners[is_part.any(1) | (overlaps(bodies[:, :4], self.ignored_boxes) > _SAME_BODY).any(1)] = IGNORED
        shared = np.pad(overlaps(bodies[:, :4], self.boxes) * is_level, ((0, 0), (0, 1)))
        return np.where(shared.max(1) > _SAME_BODY, shared.argmax(1), owners), shared.max(1)


def load_example(entry: Entry) -> Example:
    frame, figures = _read(entry.dataset)
    rng = np.random.default_rng([entry.variant, frame.stamp_ns % 2**32, int(frame.depth[::8, ::8].sum())])
    if entry.variant:
        frame, figures = _jittered(frame, figures, entry.variant % 2 == 1, rng)
    if entry.damaged:
        depth = damage_at_random(frame.depth, frame.camera.fx, [figure.mask for figure in figures], rng)
        frame = replace(frame, depth=as_millimetres(depth))
    view = View.of(frame)
    if entry.damaged:
        figures = [replace(each, counts=each.counts and is_discernible(each.mask, view.depth)) for each in figures]

    on_outlines = propose(view.grid)
    anchors = np.concatenate([on_outlines, propose_in_holes(view.grid)])
    owners, on_top = _assign(anchors, np.arange(len(anchors)) >= len(on_outlines), view, figures)
    labelled_within = np.inf if entry.complete else LABELLED_WITHIN_M
    if not entry.dataset.images[0].get("fully_labelled", True):
        labelled_within = 0  # a person whom the labelling model missed must not be learned as background
    owners[(owners == BACKGROUND) & (anchors[:, 2] > labelled_within)] = IGNORED
    return Example(
        view=view,
        people=[figure for figure in figures if figure.counts],
        ignored_boxes=np.reshape([figure.box for figure in figures if not figure.counts], (-1, 4)),
        anchors=anchors,
        outline_count=len(on_outlines),
        owners=owners,
        on_top=on_top,
        labelled_within=labelled_within,
        teaches=entry.teaches,
        rng=rng,
    )


@lru_cache(maxsize=1)  # a frame's copies follow each other
def _read(dataset: DepthDataset) -> tuple[Frame, list[Figure]]:
    frame = dataset.frame(0)
    if frame.intensity is not None:
        check_intensity(frame.intensity, frame.depth.shape)
    figures = [_figure(label, frame.depth) for label in dataset.people[dataset.images[0]["id"]]]
    return Frame(frame.depth, frame.camera, frame.intensity, frame.stamp_ns), figures


def _figure(label: dict[str, Any], depth: np.ndarray) -> Figure:
    (box,) = corners([label["bbox"]])
    distance = distance_of(label, depth)
    return Figure(
        box=box,
        distance=distance,
        mask=labelled_mask(label, depth),
        is_exact=bool(label.get("synthetic") and label.get("segmentation")),
        counts=not label.get("iscrowd") and distance > 0,
        is_whole=bool(label.get("whole")),
        is_guess=bool(label.get("model_labelled")),
    )


def _jittered(
    frame: Frame, figures: list[Figure], mirrored: bool, rng: np.random.Generator
) -> tuple[Frame, list[Figure]]:
    """At another resolution, and with everything a little larger or smaller."""
    height, width = frame.depth.shape
    shrink = rng.choice([1, 1, 0.5, 0.3]) if frame.camera.fx > 400 else 1
    size = (round(width * shrink * rng.uniform(0.9, 1)), round(height * shrink * rng.uniform(0.9, 1)))
    scales, stretch = (size[0] / width, size[1] / height), rng.uniform(0.88, 1.12)

    def resized(image: np.ndarray) -> np.ndarray:
        image = cv2.resize(image, size, interpolation=cv2.INTER_NEAREST_EXACT)
        return np.asarray(cv2.flip(image, 1) if mirrored else image)

    def moved(figure: Figure) -> Figure:
        box = figure.box * np.tile(scales, 2)
        if mirrored:
            box[[0, 2]] = size[0] - box[[2, 0]]
        mask = resized(figure.mask.view(np.uint8)).view(bool)
        return replace(figure, box=box, distance=figure.distance * stretch, mask=mask)

    camera = frame.camera.scaled(*scales)
    camera = replace(camera, fx=camera.fx * rng.uniform(0.92, 1.08))
    depth = as_millimetres(resized(frame.depth) * np.float32(stretch / 1000))
    grey = None if frame.intensity is None else resized(as_grey(frame.intensity))
    return Frame(depth, camera, grey), [moved(figure) for figure in figures]


def _assign(anchors: np.ndarray, in_holes: np.ndarray, view: View, figures: list[Figure]) -> tuple[np.ndarray, ...]:
    owners, on_top = np.full(len(anchors), BACKGROUND), np.zeros(len(anchors), bool)
    index = 0
    for figure in figures:
        own, doubtful, best = _anchors_on(figure, anchors, in_holes, view.depth, view.camera)
        owners[(doubtful | own) & (owners == BACKGROUND)] = IGNORED
        if figure.counts:
            owners[own], on_top[own] = index, best[own]
            index += 1
    return owners, on_top


def _anchors_on(
    figure: Figure, anchors: np.ndarray, in_holes: np.ndarray, depth: np.ndarray, camera: Intrinsics
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Which anchors are the figure's own, which may be, and which of its own are the best to find it by."""
    (u, v, z), (left, top, right, bottom) = anchors.T, figure.box
    per_metre, offset = camera.fy / z, z - figure.distance
    slack = 0.08 * per_metre
    in_box = (u > left - slack) & (u < right + slack) & (v > top - 2 * slack) & (v < bottom)
    probes = np.minimum(v + np.maximum(PROBE_M * per_metre, 1), len(depth) - 1).round().astype(int)
    on_mask = figure.mask[probes, u.round().astype(int)]
    # Where the head has no readings, the outlines begin lower down.
    with_readings = np.count_nonzero(figure.mask & (depth > 0), axis=1)
    first_reading = np.argmax(with_readings > 0.2 * with_readings.max())
    below_top = (v - np.where(in_holes, top, first_reading)) / per_metre
    misfit = np.abs(np.log(z / max(figure.distance, 0.01)))
    cost = np.abs(below_top) + np.where(in_holes, misfit, 0)
    if figure.is_exact:
        own = on_mask & (np.abs(offset) < 1.1)
        doubtful = in_box & (np.abs(offset) < 0.2)
    else:
        own = in_box & (offset > -0.7) & (offset < 0.4) & (below_top < _TOP_M)
        doubtful = in_box & ((offset > -0.9) | (not figure.counts))
        # A box also holds background, so only its likeliest anchor is taken for the person.
        cost += 0.6 * np.abs(u - (left + right) / 2) / per_metre + 0.3 * np.abs(offset) * ~in_holes
        own &= cost <= cost[own & ~in_holes].min(initial=np.inf)
    is_dark = with_readings.sum() < 0.6 * np.count_nonzero(figure.mask)
    own[in_holes] = (is_dark & (on_mask | (in_box & (below_top < _TOP_M))) & (misfit < np.log(DEPTH_GUESS)))[in_holes]
    doubtful[in_holes] = (in_box & (is_dark | (misfit < 0.2) | (not figure.counts)))[in_holes]
    best = np.zeros(len(anchors), bool)
    for kind in (in_holes, ~in_holes):
        best |= kind & (cost <= min(cost[own & kind].min(initial=np.inf) + 0.12, 2 * _TOP_M))
    return own, doubtful, best
