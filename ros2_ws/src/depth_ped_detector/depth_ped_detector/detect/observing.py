"""From a view to observations: the candidates' scores and places, and what the cascade can't vouch for."""

import numpy as np

from ..sensing.unseen import NOTHING_UNSEEN, Unseen
from ..sensing.view import View
from ..settings import Settings
from . import bodies
from .anchors import DEPTH
from .cascade import anchors_for
from .evidence import Candidates, gather_evidence
from .holes import DARK_SHARE, DEPTH_GUESS
from .model import Model
from .observations import Observations

_NEAR_M = 3.0
_BODY_M = np.array([-0.4, -0.3, 0.4, 1.7])  # left, top, right and bottom, from an anchor
# A doubt: this share of a box's middle has no readings, and it has this score. Lower ones flag ordinary rooms.
_LOST_SHARE, _DOUBT_SCORE = 0.12, 0.3
_DOUBT = "something that may be a person has lost some of its readings, or all"


def observe(model: Model, view: View, classifier: str = Settings.classifier) -> Observations:
    candidates = gather_evidence(model, view, anchors_for(model.gate, view))
    unseen = _crowded_out(view, candidates.left_out)
    if not len(candidates.bodies):
        return Observations.none(unseen)
    log_odds = candidates.evidence @ (model.svm_calibration if classifier == "svm" else model.calibration)
    if candidates.hole_shares.max() > _LOST_SHARE:
        unseen |= _doubts(view, candidates, log_odds)
    order = np.argsort(-log_odds)
    boxes, positions, sizes = bodies.locate(view.grid, candidates.bodies[order])
    positions = positions @ view.upright.to_optical.rotation.T
    return Observations(view.image_boxes(boxes), log_odds[order], positions, sizes, unseen)


def _doubts(view: View, candidates: Candidates, log_odds: np.ndarray) -> Unseen:
    """Bodies with holes, which look too little like a person to report, and too much to call the place free."""
    scores = bodies.chances(log_odds)
    is_doubt = (scores > _DOUBT_SCORE) & (scores < Settings.min_score) & (candidates.hole_shares > _LOST_SHARE)
    figures, is_dark = candidates.bodies[is_doubt], candidates.hole_shares[is_doubt] > DARK_SHARE
    boxes = np.hstack([figures[:, :2], figures[:, 2:4] - figures[:, :2]])
    return Unseen.in_view(_DOUBT, view, boxes, figures[:, 4] / np.where(is_dark, DEPTH_GUESS, 1))


def _crowded_out(view: View, anchors: np.ndarray) -> Unseen:
    """One region around the near anchors that were left out."""
    if not len(anchors) or not len(near := anchors[anchors[:, DEPTH] < _NEAR_M]):
        return NOTHING_UNSEEN
    per_metre = np.tile((view.camera.fx, view.camera.fy), 2) / near[:, DEPTH, None]
    corners = np.tile(near[:, :2], 2) + _BODY_M * per_metre
    low, high = corners[:, :2].min(0), corners[:, 2:].max(0)
    reason = "more things nearby look like people than can be checked in one frame"
    return Unseen.in_view(reason, view, np.concatenate([low, high - low])[None], near[:, DEPTH].min(keepdims=True))
