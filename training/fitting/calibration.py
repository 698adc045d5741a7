"""Turns the cascade's evidence into the probability that a reported box is a person."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from depth_ped_detector.detect import features
from depth_ped_detector.detect.evidence import CONSTANT, find_candidates, gather_evidence
from depth_ped_detector.detect.model import UNCALIBRATED, Model
from depth_ped_detector.sensing.images import as_grey

from ..evaluation.matching import IGNORED, match
from .collection import Arrays, collect
from .entries import Entry
from .examples import Example

_PRIOR_STRENGTH = 2.0  # keeps a small held-out set from moving the scores far
_RARELY = 0.9  # the quantile of unrelated images' support that counts as chance


def calibrate(model: Model, held_out: Sequence[Entry]) -> Model:
    if lit := [entry for entry in held_out if entry.dataset.has_intensity()]:
        halves = collect(lit, partial(_unrelated_support, model), "Intensity's chance level")["halves"]
        chance = np.quantile(np.pad(halves, ((0, 1), (0, 0))), _RARELY, axis=0)
        model = replace(model, chance_support=chance.clip(0).astype(np.float32))
    found = collect(held_out, partial(_judge, model), "Calibrating")
    return replace(model, calibration=fit_weights(found["evidence"], found["is_person"]))


def fit_weights(evidence: np.ndarray, is_person: np.ndarray) -> np.ndarray:
    """Logistic regression, drawn towards the weights of an uncalibrated model."""

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logits, drift = evidence @ weights, weights - UNCALIBRATED
        value = (np.logaddexp(0, logits) - is_person * logits).sum() + _PRIOR_STRENGTH * drift @ drift
        return value, (expit(logits) - is_person) @ evidence + 2 * _PRIOR_STRENGTH * drift

    # No evidence may count against a person: that is what makes intensity safe to add.
    bounds = [(0, None)] * CONSTANT
    return np.asarray(minimize(loss, UNCALIBRATED, jac=True, bounds=[*bounds, (None, None)]).x, np.float32)


def _unrelated_support(model: Model, example: Example) -> Arrays:
    assert example.grey is not None
    framing = find_candidates(model, example.view, example.anchors).framing
    return {"halves": model.fused.second_halves(features.hog(example.view, as_grey(example.grey[::-1, ::-1]), framing))}


def _judge(model: Model, example: Example) -> Arrays:
    candidates = gather_evidence(model, example.view, example.anchors)
    matches = match(candidates.bodies[:, :4], example.boxes, example.ignored_boxes)
    counted = (matches >= 0) | ((matches != IGNORED) & (candidates.bodies[:, 4] < example.labelled_within))
    return {"evidence": candidates.evidence[counted], "is_person": matches[counted] >= 0}
