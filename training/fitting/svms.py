"""Fits the depth and fused linear SVMs, with hard-negative mining."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from sklearn.svm import LinearSVC

from depth_ped_detector.detect.features import hdd, hog
from depth_ped_detector.detect.gate import Gate
from depth_ped_detector.detect.svm import VIEWS, Svm
from depth_ped_detector.errors import InputError

from ..parallel import run_jobs
from .examples import BACKGROUND, Arrays, Entry, Example, at_most, harvest

MIN_POSITIVES = 5


@dataclass(frozen=True)
class Stage:
    """Which descriptor an SVM reads, and which anchors reach it."""

    name: str  # "depth" or "fused"
    regularisation: float
    negatives: int  # for each round of mining
    positives: int  # for each view
    gate: Gate


def describe(name: str, example: Example, rows: np.ndarray) -> np.ndarray:
    view, anchors = example.view, example.anchors[rows]
    if name == "depth":
        return hdd(view, anchors)
    assert example.grey is not None
    return np.concatenate([hdd(view, anchors), hog(view, example.grey, anchors)], axis=1)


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
    easy = at_most(stage.negatives, first["features"][~is_person], rng)
    svm = _fit_views(people, views, easy, stage, rng)
    hard = harvest(entries, partial(_pick, stage, svm, per_frame), f"Hard negatives for the {stage.name} SVM")
    mixed = [at_most(stage.negatives // 2, easy, rng), at_most(stage.negatives, hard["features"], rng)]
    return _fit_views(people, views, np.concatenate(mixed), stage, rng)


def _fit_views(
    people: np.ndarray, views: np.ndarray, background: np.ndarray, stage: Stage, rng: np.random.Generator
) -> Svm:
    # A view that the data lack gets the SVM of all people.
    groups = [people[views == view] if (views == view).sum() >= MIN_POSITIVES else people for view in range(len(VIEWS))]
    groups = [at_most(stage.positives, group, rng) for group in groups]
    planes = run_jobs(partial(_fit_view, background, stage.regularisation), groups, f"Fitting the {stage.name} SVM")
    weights, bias = zip(*planes, strict=True)
    return Svm(np.ascontiguousarray(np.transpose(weights), np.float32), np.array(bias, np.float32))


def _fit_view(background: np.ndarray, regularisation: float, people: np.ndarray) -> tuple[np.ndarray, float]:
    features = np.concatenate([people, background])
    return linear_svm(features, np.arange(len(features)) < len(people), regularisation)


def _pick(stage: Stage, miner: Svm | None, negatives: int, example: Example) -> Arrays:
    rows = example.gated(stage.gate)
    background = rows[example.owners[rows] == BACKGROUND]
    if miner is None:
        background = np.random.default_rng(len(example.anchors)).permutation(background)[:negatives]
        people = np.flatnonzero(example.on_top)
    else:
        margins = miner.margins(describe(stage.name, example, background))
        background, people = background[np.argsort(-margins)[:negatives]], rows[:0]
    rows = np.concatenate([people, background])
    features = describe(stage.name, example, rows).astype(np.float16)
    return {"features": features, "views": np.concatenate([example.views(people), np.full(len(background), -1)])}
