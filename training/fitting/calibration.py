"""Turns the cascade's evidence into the probability that a reported box is a person."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from depth_ped_detector.detect import features
from depth_ped_detector.detect.evidence import gather_evidence
from depth_ped_detector.detect.model import Model
from depth_ped_detector.sensing.images import as_grey

from ..evaluation.matching import IGNORED, match
from .examples import Arrays, Entry, Example, harvest

UNCALIBRATED = np.array([1, 0, 0, 0, 0], np.float32)
_PRIOR_STRENGTH = 2.0  # keeps a small held-out set from moving the scores far


def calibrate(model: Model, held_out: Sequence[Entry]) -> Model:
    if lit := [entry for entry in held_out if entry.dataset.has_intensity()]:
        chance = harvest(lit, partial(_unrelated_support, model), "Intensity's chance level")["support"]
        model = replace(model, chance_support=float(np.quantile(np.append(chance, 0), 0.9)))
    found = harvest(held_out, partial(_judge, model), "Calibrating")
    evidence, is_person = found["evidence"], found["is_person"]

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logits, drift = evidence @ weights, weights - UNCALIBRATED
        value = (np.logaddexp(0, logits) - is_person * logits).sum() + _PRIOR_STRENGTH * drift @ drift
        return value, (expit(logits) - is_person) @ evidence + 2 * _PRIOR_STRENGTH * drift

    # No evidence may count against a person: that is what makes intensity safe to add.
    fit = minimize(loss, UNCALIBRATED, jac=True, bounds=[(0, None)] * 4 + [(None, None)])
    return replace(model, calibration=fit.x.astype(np.float32))


def _unrelated_support(model: Model, example: Example) -> Arrays:
    assert example.grey is not None
    view, anchors = example.view, example.anchors[example.on_top]
    hog = features.hog(view, as_grey(example.grey[::-1, ::-1]), anchors)
    return {"support": model.fused.second_half(features.hdd(view, anchors), hog)}


def _judge(model: Model, example: Example) -> Arrays:
    bodies, evidence = gather_evidence(model, example.view, example.anchors)
    matches = match(bodies[:, :4], example.boxes, example.ignored_boxes)
    counted = (matches >= 0) | ((matches != IGNORED) & (bodies[:, 4] < example.labelled_within))
    return {"evidence": evidence[counted], "is_person": matches[counted] >= 0}
