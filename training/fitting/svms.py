"""Fits the depth and fused linear SVMs, with hard-negative mining."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from sklearn.svm import LinearSVC

from depth_ped_detector.errors import InputError
from depth_ped_detector.stages.descriptors import from_lanes
from depth_ped_detector.stages.svm import VIEWS, Gate, Svm

from .examples import BACKGROUND, Arrays, Entry, Example, harvest

MIN_POSITIVES = 5


@dataclass(frozen=True)
class Stage:
    """Which descriptor an SVM reads, and which anchors reach it."""

    name: str  # "depth" or "fused"
    regularisation: float
    negatives: int  # for each round of mining
    positives: int  # for each view
    gate: Gate

    def describe(self, example: Example, rows: np.ndarray) -> np.ndarray:
        view, anchors = example.view, example.anchors[rows]
        if self.name == "depth":
            return view.hdd(anchors)
        assert example.grey is not None
        return np.concatenate([view.hdd(anchors), view.hog(example.grey, anchors)], axis=1)


def linear_svm(features: np.ndarray, is_person: np.ndarray, regularisation: float) -> tuple[np.ndarray, float]:
    """Weights and bias. Centring the features first makes the solver converge in a few passes."""
    mean = features.mean(axis=0, dtype=np.float64)
    svm = LinearSVC(C=regularisation, dual=True, tol=0.1, class_weight="balanced", random_state=0)
    svm.fit(features - mean, is_person)
    return svm.coef_[0], float(svm.intercept_[0] - svm.coef_[0] @ mean)


def fit_svm(stage: Stage, entries: Sequence[Entry], rng: np.random.Generator) -> Svm:
    """First on random background, then again with the background that this first SVM gets most wrong."""
    per_frame = -(-stage.negatives // len(entries))
    first = harvest(entries, partial(_pick, stage, None, per_frame), f"Windows for the {stage.name} SVM")
    is_person = first["views"] >= 0
    if is_person.sum() < MIN_POSITIVES or is_person.all():
        raise InputError(
            f"too little to train on: {is_person.sum()} people and {(~is_person).sum()} background windows"
        )
    people, views = first["features"][is_person], first["views"][is_person]
    easy = _at_most(first["features"][~is_person], stage.negatives, rng)
    svm = _fit_views(people, views, easy, stage, rng)
    hard = harvest(entries, partial(_pick, stage, svm, per_frame), f"Hard negatives for the {stage.name} SVM")
    mixed = [_at_most(easy, stage.negatives // 2, rng), _at_most(hard["features"], stage.negatives, rng)]
    return _fit_views(people, views, np.concatenate(mixed), stage, rng)


def _at_most(rows: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    return rows[rng.permutation(len(rows))[:count]]


def _fit_views(
    people: np.ndarray, views: np.ndarray, background: np.ndarray, stage: Stage, rng: np.random.Generator
) -> Svm:
    planes = []
    for view in range(len(VIEWS)):
        # A view that the data lack gets the SVM of all people.
        own = people[views == view] if (views == view).sum() >= MIN_POSITIVES else people
        own = _at_most(own, stage.positives, rng)
        features = np.concatenate([own, background])
        planes.append(linear_svm(features, np.arange(len(features)) < len(own), stage.regularisation))
    weights, bias = zip(*planes, strict=True)
    return Svm(np.ascontiguousarray(np.transpose(weights), np.float32), np.array(bias, np.float32))


def _pick(stage: Stage, miner: Svm | None, negatives: int, example: Example) -> Arrays:
    rows = example.view.pass_coarse(example.anchors, stage.gate)
    background = rows[example.owners[rows] == BACKGROUND]
    if miner is None:
        background = np.random.default_rng(len(example.anchors)).permutation(background)[:negatives]
        people = np.flatnonzero(example.on_top)
    else:
        margins = miner.margins(stage.describe(example, background), len(background))
        background, people = background[np.argsort(-margins)[:negatives]], rows[:0]
    rows = np.concatenate([people, background])
    features = from_lanes(stage.describe(example, rows), len(rows)).astype(np.float16)
    return {"features": features, "views": np.concatenate([example.views(people), np.full(len(background), -1)])}
