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
from sklearn.svm import LinearSVC

from depth_ped_detector.console import progress
from depth_ped_detector.detect.svm import WHOLE_BODY
from depth_ped_detector.errors import InputError
from depth_ped_detector.io.datasets import DepthDataset

from ..evaluation.guesses import refuse_own_guesses
from ..evaluation.pictures import PLOT_WIDTH, plot_misses
from ..fitting.collection import Arrays, collect
from ..fitting.entries import Entry, at_most, load_entries
from ..fitting.examples import BACKGROUND, Example
from ..fitting.photographs import photographed
from ..outputs import check_pictures, check_results
from . import crops

FPPW = 1e-4
TRAINING_POSITIVES, TRAINING_NEGATIVES, TEST_NEGATIVES = 3160, 14_199, 56_802  # the paper's counts
_REGULARISATION = 0.01
_MINED = 6  # times as many windows as the training negatives

# For each experiment: whether it needs intensity, and each curve's parts.
EXPERIMENTS: dict[str, tuple[bool, dict[str, tuple[str, ...]]]] = {
    "bins_and_range": (False, {name: (name,) for name in crops.HDDS}),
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


def _windows(example: Example, parts: Sequence[str], negatives: int, seed: int, with_people: bool = True) -> Arrays:
    people, background = crops.people(example) * with_people, crops.background(example, negatives, seed)
    described = crops.describe(example.view.depth, example.grey, [*people, background], parts)
    return described | {"is_person": np.arange(len(people) + len(background[0])) < len(people)}


def _margins(planes: Planes, described: Arrays) -> Arrays:
    return {
        name: np.hstack([described[part] for part in parts]) @ weights + bias
        for name, (parts, weights, bias) in planes.items()
    }


def _training_windows(parts: Sequence[str], negatives: int, example: Example) -> Arrays:
    return {name: values.astype(np.float16) for name, values in _windows(example, parts, negatives, seed=0).items()}


def _hard_windows(parts: Sequence[str], negatives: int, miners: Planes, example: Example) -> Arrays:
    """One pool for all features: whatever any of them gets wrong."""
    found = _windows(example, parts, negatives, seed=1, with_people=False)
    found["margin"] = np.max(list(_margins(miners, found).values()), axis=0)
    return {name: values[found["margin"] > -0.8].astype(np.float16) for name, values in found.items()}


def _test_margins(parts: Sequence[str], negatives: int, planes: Planes, example: Example) -> Arrays:
    found = _windows(example, parts, negatives, seed=2)
    return _margins(planes, found) | {"is_person": found["is_person"]}


def _fit(curves: dict[str, tuple[str, ...]], windows: Arrays) -> Planes:
    planes = {}
    for name, parts in progress(curves.items(), "Fitting", len(curves)):
        features = np.hstack([windows[part] for part in parts])
        mean = features.mean(axis=0, dtype=np.float64)  # centred features make the solver converge in a few passes
        svm = LinearSVC(C=_REGULARISATION, dual=True, tol=0.1, class_weight="balanced", random_state=0)
        weights = svm.fit(features - mean, windows["is_person"] > 0).coef_[0]
        planes[name] = (parts, weights.astype(np.float32), float(svm.intercept_[0] - weights @ mean))
    return planes


def _mix_in(pictures: Sequence[DepthDataset], windows: Arrays, rng: np.random.Generator) -> None:
    """Half of the windows get the HOG of a photograph of their class: few people were recorded with intensity."""
    found = photographed(pictures, len(windows["is_person"]))
    for is_person, view in ((1, WHOLE_BODY), (0, BACKGROUND)):
        photographs = found["hog"][found["view"] == view]
        rows = np.flatnonzero(windows["is_person"] == is_person)[::2][: len(photographs)]
        windows["HOG"][rows] = at_most(len(rows), photographs, rng)


def _run(
    curves: dict[str, tuple[str, ...]],
    training: list[Entry],
    test: list[Entry],
    pictures: Sequence[DepthDataset],
    scale: float,
) -> Arrays:
    parts, rng = sorted({part for parts in curves.values() for part in parts}), np.random.default_rng(0)
    negatives = round(TRAINING_NEGATIVES * scale)
    per_frame = -(-negatives // len(training))
    mirrored = [replace(entry, variant=1) for entry in training if any(entry.dataset.people.values())]
    windows = collect(training + mirrored, partial(_training_windows, parts, per_frame), "Training windows")
    people, background = (rng.permutation(np.flatnonzero(windows["is_person"] == side)) for side in (1, 0))
    if not len(people):
        raise InputError("the training sets have nobody marked `whole`")
    rows = np.concatenate([people[:TRAINING_POSITIVES], background[:negatives]])
    windows = {name: values[rows] for name, values in windows.items()}
    if pictures and "HOG" in parts:
        _mix_in(pictures, windows, rng)
    hard = collect(training, partial(_hard_windows, parts, _MINED * per_frame, _fit(curves, windows)), "Hard negatives")
    hardest = np.argsort(-hard["margin"])[: negatives // 3]
    planes = _fit(curves, {name: np.concatenate([values, hard[name][hardest]]) for name, values in windows.items()})
    # Frames that people fill give fewer windows than are asked of them.
    per_frame = -(-round(1.4 * TEST_NEGATIVES * scale) // len(test))
    return collect(test, partial(_test_margins, parts, per_frame, planes), "Test windows")


def miss_rate(people: np.ndarray, background: np.ndarray) -> dict[str, Any]:
    """At the lowest threshold that keeps false positives within FPPW, with an exact 95 % interval."""
    threshold = np.sort(background)[::-1][int(FPPW * len(background))]
    missed = int((people <= threshold).sum())
    interval = binomtest(missed, len(people)).proportion_ci()
    counts = {"missed": missed, "people": len(people), "negatives": len(background)}
    return counts | {"miss_rate": missed / len(people), "interval": [interval.low, interval.high]}


def run_experiments(
    training: Sequence[DepthDataset],
    test: Sequence[DepthDataset],
    pictures: Sequence[DepthDataset],
    folder: Path,
    scale: float = 1.0,
) -> dict[str, dict[str, Any]]:
    """`scale` multiplies the numbers of negative windows."""
    refuse_own_guesses(test)
    first_curve = next(iter(crops.HDDS))
    results_file = folder / "results.json"
    check_results(
        results_file, "result of these experiments", lambda saved: "interval" in saved["bins_and_range"][first_curve]
    )
    check_pictures(results_file, {f"{experiment}.png": PLOT_WIDTH for experiment in EXPERIMENTS})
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
        margins, plotted = _run(curves, usable[0], usable[1], pictures, scale), {}
        if not margins["is_person"].any():
            raise InputError("the test sets have nobody marked `whole`")
        for name in curves:
            people, background = np.sort(margins[name][margins["is_person"]]), margins[name][~margins["is_person"]]
            results[experiment][name] = miss_rate(people, background)
            misses = np.searchsorted(people, np.sort(background)[::-1], side="right") / len(people)
            plotted[name] = (np.arange(len(background)) / len(background), misses)
        results_file.write_text(json.dumps(results, indent=1))  # first, so that no plot is left without it
        plot_misses(plotted, "false positives per window", (1e-5, 1e-1), folder / f"{experiment}.png")
    return results
