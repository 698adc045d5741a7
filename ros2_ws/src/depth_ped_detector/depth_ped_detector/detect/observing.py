"""From a view to observations: the candidates' scores and places."""

import numpy as np

from ..sensing.view import View
from ..settings import Settings
from . import bodies
from .cascade import anchors_for
from .doubts import Doubts
from .evidence import gather_evidence
from .model import Model
from .observations import Observations

# Weights for the evidence, which put the SVMs' own boundary at the default threshold.
_SVMS_ALONE = np.array([0, 0, 0, 3, 1.5, 0, 1.4])


def observe(model: Model, view: View, classifier: str = Settings.classifier) -> Observations:
    candidates = gather_evidence(model, view, anchors_for(model.gate, view))
    log_odds = candidates.evidence.dot(_SVMS_ALONE if classifier == "svm" else model.calibration)
    found, shares = candidates.bodies, candidates.hole_shares
    if len(found) > 1:
        order = (-log_odds).argsort()
        log_odds, found, shares = log_odds[order], found.take(order, 0), shares[order]
    boxes, positions, sizes = bodies.locate(view, found)
    doubts = Doubts(view, found, shares, candidates.left_out)
    return Observations(view.image_boxes(boxes), log_odds, positions, sizes, doubts=doubts)
