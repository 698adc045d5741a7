"""Runs the cascade on a view, and gathers what each stage thinks of each person that it suspects."""

import numpy as np

from ..sensing.view import View
from . import bodies, cascade, features
from .anchors import propose
from .model import EVIDENCE, Model
from .network import LOGIT
from .observations import Observations

VERIFIER, SCREEN, DEPTH_SVM, INTENSITY, CONSTANT = range(len(EVIDENCE))
# Intensity settles doubts: verifier logits that put a score just under the default threshold.
_DOUBT = (0.6, 2.0)
_UNLIKELY, _UNLIKELY_MARGIN = -1.5, -0.5  # the SVMs can't rescue a lower logit, which gets their usual answer


def gather_evidence(model: Model, view: View, anchors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each suspect: a body, and its EVIDENCE."""
    rows, clear = cascade.pass_gate(model.gate, view, anchors)
    anchors = anchors[rows]
    patches, screened = cascade.screen(model.screen, view, anchors, clear)
    passed, outputs = cascade.verify(model.verifier, view, anchors, patches, screened)
    best, found = bodies.distinct(anchors[passed], outputs, view.camera, view.shape)
    passed, logits = passed[best], outputs[best, LOGIT]
    evidence = np.zeros((len(found), len(EVIDENCE)))
    evidence[:, VERIFIER] = logits
    evidence[:, SCREEN] = screened[passed]
    evidence[:, DEPTH_SVM] = _UNLIKELY_MARGIN
    evidence[:, CONSTANT] = 1

    # The logits fall, so each band is a run of rows.
    likely, doubtful, sure = (sum(logit > bound for logit in logits.tolist()) for bound in (_UNLIKELY, *_DOUBT))
    if likely:
        anchors = anchors[passed[:likely]]
        hdd = features.hdd(view, anchors)
        evidence[:likely, DEPTH_SVM] = model.depth.margins(hdd)
        if view.frame.intensity is not None and doubtful > sure:
            hog = features.hog(view, view.grey(), anchors[sure:doubtful])
            support = model.fused.second_half(hdd[sure:doubtful], hog)
            # Only support beyond chance counts, so a useless image neither hides nor invents anybody.
            evidence[sure:doubtful, INTENSITY] = np.maximum(support - model.chance_support, 0)
    return found, evidence


def observe(model: Model, view: View) -> Observations:
    found, evidence = gather_evidence(model, view, propose(view.grid))
    if not len(found):
        return Observations.none()
    log_odds = evidence @ model.calibration
    order = np.argsort(-log_odds)
    boxes, positions, sizes = bodies.locate(view.grid, found[order])
    return Observations(view.image_boxes(boxes), log_odds[order], positions @ view.upright.to_optical.rotation.T, sizes)
