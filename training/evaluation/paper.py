"""The HDD paper's two experiments: single windows, one linear SVM for each feature, DET curves."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy.stats import binomtest

from depth_ped_detector.console import progress
from depth_ped_detector.errors import InputError
from depth_ped_detector.io.datasets import DepthDataset
from depth_ped_detector.stages.descriptors import HDD, HOG, from_lanes
from depth_ped_detector.stages.windows import FINE, depth_windows, intensity_windows

from ..fitting.examples import Arrays, Entry, Example, harvest, load_entries
from ..fitting.svms import linear_svm
from .pictures import plot_misses

FPPW = 1e-4
TRAINING_POSITIVES, TRAINING_NEGATIVES, TEST_NEGATIVES = 3160, 14_199, 56_802  # the paper's counts
_REGULARISATION = 0.01
_MINED = 4  # times as many windows as the training negatives

_HDDS = {
    f"HDD {bins} bins {degrees}°": replace(HDD, bins=bins, degrees=degrees)
    for bins in (9, 18)
    for degrees in (180, 360)
}
# For each experiment: whether it needs intensity, and each curve's parts.
EXPERIMENTS: dict[str, tuple[bool, dict[str, tuple[str, ...]]]] = {
    "bins_and_range": (False, {name: (name,) for name in _HDDS}),
    "fusion": (
        True,
        {
            "HOG": ("HOG",),
            "HDD 9 bins": ("HDD 9 bins 360°",),
            "HDD 18 bins": ("HDD 18 bins 360°",),
            "fused 9 bins": ("HDD 9 bins 360°", "HOG"),
            "fused 18 bins": ("HDD 18 bins 360°", "HOG"),
        },
    ),
}
Planes = dict[str, tuple[tuple[str, ...], np.ndarray, float]]


def _person_anchors(example: Example) -> np.ndarray:
    boxes = example.boxes[example.whole]
    return np.column_stack([(boxes[:, 0] + boxes[:, 2]) / 2, boxes[:, 1], example.distances[example.whole]])


def _background_anchors(example: Example, count: int, seed: int) -> np.ndarray:
    """Random pixels at their own depth, whose window's body overlaps no labelled box by much."""
    depth, camera = example.view.depth, example.view.camera
    rng = np.random.default_rng([seed, int(depth.sum())])
    u, v = rng.integers(depth.shape[1], size=4 * count), rng.integers(depth.shape[0], size=4 * count)
    # The depth is taken at the window's middle, where a person's would be.
    z = depth[v, u] / 1000
    keep = (z > 1) & (z < min(example.labelled_within, 7))
    u, v, z = u[keep], v[keep], z[keep]
    half_width, half_height = 0.3 * camera.fx / z, 0.85 * camera.fy / z
    free = np.ones(len(z), bool)
    for left, top, right, bottom in np.vstack([example.boxes, example.ignored_boxes]):
        free &= (
            (u + half_width < left) | (u - half_width > right) | (v + half_height < top) | (v - half_height > bottom)
        )
    return np.column_stack([u, v - half_height, z])[free][:count]


def _describe(example: Example, anchors: np.ndarray, parts: Sequence[str]) -> Arrays:
    view, anchors = example.view, anchors.astype(np.float32)
    depth, described = depth_windows(view.depth, anchors, view.camera, FINE), {}
    for part in parts:
        if part == "HOG":
            assert example.grey is not None
            lanes = HOG.of_lanes(intensity_windows(example.grey, anchors, view.camera))
        else:
            lanes = _HDDS[part].of_lanes(depth)
        described[part] = from_lanes(lanes, len(anchors))
    return described


def _margins(planes: Planes, described: Arrays) -> Arrays:
    return {
        name: np.hstack([described[part] for part in parts]) @ weights + bias
        for name, (parts, weights, bias) in planes.items()
    }


def _training_windows(parts: Sequence[str], negatives: int, miners: Planes | None, example: Example) -> Arrays:
    if miners is None:
        people = _person_anchors(example)
        anchors = np.vstack([people, _background_anchors(example, negatives, 0)])
        found = _describe(example, anchors, parts) | {"is_person": np.arange(len(anchors)) < len(people)}
    else:
        described = _describe(example, _background_anchors(example, negatives, 1), parts)
        # One pool for all features: whatever any of them gets wrong.
        hard = np.max(list(_margins(miners, described).values()), axis=0) > -0.8
        found = {part: values[hard] for part, values in described.items()}
    return {name: values.astype(np.float16) for name, values in found.items()}


def _test_margins(parts: Sequence[str], negatives: int, planes: Planes, example: Example) -> Arrays:
    people = _person_anchors(example)
    anchors = np.vstack([people, _background_anchors(example, negatives, 2)])
    return _margins(planes, _describe(example, anchors, parts)) | {"is_person": np.arange(len(anchors)) < len(people)}


def _fit(curves: dict[str, tuple[str, ...]], windows: Arrays) -> Planes:
    planes = {}
    for name, parts in progress(curves.items(), "Fitting", len(curves)):
        weights, bias = linear_svm(
            np.hstack([windows[part] for part in parts]), windows["is_person"] > 0, _REGULARISATION
        )
        planes[name] = (parts, weights.astype(np.float32), bias)
    return planes


def _run(curves: dict[str, tuple[str, ...]], training: list[Entry], test: list[Entry], scale: float) -> Arrays:
    parts, rng = sorted({part for parts in curves.values() for part in parts}), np.random.default_rng(0)
    negatives = round(TRAINING_NEGATIVES * scale)
    per_frame = -(-negatives // len(training))
    windows = harvest(training, partial(_training_windows, parts, per_frame, None), "Training windows")
    people, background = (rng.permutation(np.flatnonzero(windows["is_person"] == side)) for side in (1, 0))
    if not len(people):
        raise InputError("the training sets have nobody marked `whole`")
    rows = np.concatenate([people[:TRAINING_POSITIVES], background[:negatives]])
    windows = {name: values[rows] for name, values in windows.items()}
    hard = harvest(
        training, partial(_training_windows, parts, _MINED * per_frame, _fit(curves, windows)), "Hard negatives"
    )
    hard["is_person"] = np.zeros(len(hard[parts[0]]), np.float16)
    planes = _fit(
        curves, {name: np.concatenate([values, hard[name][: negatives // 3]]) for name, values in windows.items()}
    )
    # Frames that people fill give fewer windows than are asked of them.
    per_frame = -(-round(1.4 * TEST_NEGATIVES * scale) // len(test))
    return harvest(test, partial(_test_margins, parts, per_frame, planes), "Test windows")


def miss_rate(people: np.ndarray, background: np.ndarray) -> dict[str, Any]:
    """At the lowest threshold that keeps false positives within FPPW, with an exact 95 % interval."""
    threshold = np.sort(background)[::-1][int(FPPW * len(background))]
    missed = int((people <= threshold).sum())
    interval = binomtest(missed, len(people)).proportion_ci()
    counts = {"missed": missed, "people": len(people), "negatives": len(background)}
    return counts | {"miss_rate": missed / len(people), "interval": [interval.low, interval.high]}


def run_experiments(
    training: Sequence[DepthDataset], test: Sequence[DepthDataset], folder: Path, scale: float = 1.0
) -> dict[str, dict[str, Any]]:
    """`scale` multiplies the numbers of negative windows."""
    sides = [load_entries(datasets) for datasets in (training, test)]
    files = [{(e.dataset.file.parent / e.dataset.images[0]["depth_file"]).resolve() for e in side} for side in sides]
    if files[0] & files[1]:
        raise InputError("the training and test sets share frames")
    folder.mkdir(parents=True, exist_ok=True)
    results: dict[str, dict[str, Any]] = defaultdict(dict)
    for experiment, (needs_intensity, curves) in EXPERIMENTS.items():
        usable = [[entry for entry in side if entry.dataset.has_intensity() or not needs_intensity] for side in sides]
        if not all(usable):
            raise InputError(f"the {experiment} experiment has no frames: it needs intensity in both sets")
        margins, plotted = _run(curves, usable[0], usable[1], scale), {}
        if not margins["is_person"].any():
            raise InputError("the test sets have nobody marked `whole`")
        for name in curves:
            people, background = np.sort(margins[name][margins["is_person"]]), margins[name][~margins["is_person"]]
            results[experiment][name] = miss_rate(people, background)
            misses = np.searchsorted(people, np.sort(background)[::-1], side="right") / len(people)
            plotted[name] = (np.arange(len(background)) / len(background), misses)
        plot_misses(plotted, "false positives per window", (1e-5, 1e-1), folder / f"{experiment}.png")
    (folder / "results.json").write_text(json.dumps(results, indent=1))
    return results
