"""Runs the detector's stages again on one view, to tell which of them let go of a place."""

from dataclasses import dataclass

import numpy as np

from ..detect import bodies, cascade
from ..detect.anchors import DEPTH
from ..detect.evidence import WORTH_REFINING
from ..detect.model import Model
from ..report import Report
from ..sensing.view import View

SAME_DEPTH_M = 0.6
_SAME_PLACE_M, _MARGIN = 0.5, 0.15


@dataclass(frozen=True)
class Verdict:
    stage: str  # empty if none dropped it
    why: str
    score: float | None = None  # None where no stage gave one


def trace(model: Model, report: Report, box: np.ndarray, position: np.ndarray, min_score: float) -> Verdict:
    """For somebody who is not reported. `box` is in the image as it came, and `position` in its optical frame."""
    view, observations = report.view, report.observations
    assert view and observations is not None
    apart = np.linalg.norm(observations.positions - position, axis=1)
    if len(apart) and apart.min() < _SAME_PLACE_M:
        score = float(observations.scores[apart.argmin()])
        if (report.people.positions == observations.positions[apart.argmin()]).all(1).any():
            return Verdict("tracker", "what was found there went to another track", score)
        if score >= min_score:
            return Verdict("tracker", "the score was high enough, but the evidence along the track was not", score)
        return Verdict("score", f"the networks proposed it, and it scored under {min_score:g}", score)

    anchors = cascade.anchors_for(model.gate, view)
    is_there = _are_there(view, anchors, box, position)
    if not is_there.any():
        return Verdict("anchors", "the depth has no upper outline there")
    if not is_there[cascade.pass_gate(model.gate, view, anchors)[0]].any():
        return Verdict("gate", "no outline there has the shape of a person's")
    verified = cascade.run(model.gate, model.screen, model.verifier, view, anchors)
    logits = verified.logits[_are_there(view, verified.anchors, box, position)]
    if not len(logits):
        if _are_there(view, verified.left_out, box, position).any():
            return Verdict("limit", "the frame has more candidates than a stage has room for")
        return Verdict("screen", "the first network passed on nothing there")
    score = float(bodies.chances(logits.astype(float)).max())
    if score < WORTH_REFINING:
        return Verdict("verifier", "the second network rejected it", score)
    return Verdict("refiner or merge", "the verifier passed it, but its box was rejected, moved or joined", score)


def _are_there(view: View, anchors: np.ndarray, box: np.ndarray, position: np.ndarray) -> np.ndarray:
    pixels = view.image_boxes(np.hstack([anchors[:, :2], np.zeros((len(anchors), 2))]))[:, :2]
    is_inside = (np.abs(pixels - box[:2] - box[2:] / 2) < (0.5 + _MARGIN) * box[2:]).all(1)
    return np.asarray(is_inside & (np.abs(anchors[:, DEPTH] - position[2]) < SAME_DEPTH_M))
