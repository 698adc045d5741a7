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
from .observations import DOUBT_SCORE, Observations

# Weights for the evidence, which put the SVMs' own boundary at the default threshold.
_SVMS_ALONE = np.array([0, 0, 0, 3, 1.5, 0, 1.4])
_NEAR_M, _DOUBTS_WITHIN_M = 3.0, 5.0
# Left, top, right and bottom, from an anchor.
_HEAD_M, _BODY_M = np.array([-0.1, 0, 0.1, 0.2]), np.array([-0.4, -0.3, 0.4, 1.7])
_LOST_SHARE = 0.12  # of a body's middle without readings: about its head
_COVERED_SHARE = 0.3
_DOUBT = "something that may be a person has lost some of its readings, or all"


def observe(model: Model, view: View, classifier: str = Settings.classifier) -> Observations:
    candidates = gather_evidence(model, view, anchors_for(model.gate, view))
    log_odds = candidates.evidence @ (_SVMS_ALONE if classifier == "svm" else model.calibration)
    unseen = _crowded_out(view, candidates, log_odds) if len(candidates.left_out) else NOTHING_UNSEEN
    if not len(candidates.bodies):
        return Observations.none(unseen)
    if candidates.hole_shares.max() > _LOST_SHARE:
        unseen |= _doubts(view, candidates, log_odds)
    order = np.argsort(-log_odds)
    boxes, positions, sizes = bodies.locate(view.grid, candidates.bodies[order])
    positions = positions @ view.upright.to_optical.rotation.T
    return Observations(view.image_boxes(boxes), log_odds[order], positions, sizes, unseen)


def _doubts(view: View, candidates: Candidates, log_odds: np.ndarray) -> Unseen:
    """Bodies with holes, which look too little like a person to report, and too much to call the place free."""
    scores = bodies.chances(log_odds)
    is_dark = candidates.hole_shares > DARK_SHARE
    is_doubt = (scores > DOUBT_SCORE) & (scores < Settings.min_score)
    is_doubt &= (candidates.hole_shares > _LOST_SHARE) & (candidates.bodies[:, 4] < _DOUBTS_WITHIN_M)
    if not is_doubt.any():
        return NOTHING_UNSEEN
    is_doubt &= ~_behind(candidates.bodies, candidates.bodies[scores >= Settings.min_score])
    figures = candidates.bodies[is_doubt]
    boxes = np.hstack([figures[:, :2], figures[:, 2:4] - figures[:, :2]])
    return Unseen.in_view(_DOUBT, view, boxes, figures[:, 4] / np.where(is_dark[is_doubt], DEPTH_GUESS, 1))


def _behind(figures: np.ndarray, people: np.ndarray) -> np.ndarray:
    """Whether each is a part of somebody, or in their shadow, so that they bar the way to it already."""
    own = figures[:, None]
    sides = (np.minimum(own[..., 2:4], people[:, 2:4]) - np.maximum(own[..., :2], people[:, :2])).clip(0)
    is_covered = sides.prod(2) > _COVERED_SHARE * (own[..., 2:4] - own[..., :2]).prod(2)
    return np.asarray((is_covered & (own[..., 4] > people[:, 4] - bodies.BODY_BAND_M)).any(1))


def _crowded_out(view: View, candidates: Candidates, log_odds: np.ndarray) -> Unseen:
    """One region around the near anchors that were left out, and lie on nobody who was found."""
    near = candidates.left_out[candidates.left_out[:, DEPTH] < _NEAR_M]
    per_metre = np.tile((view.camera.fx, view.camera.fy), 2) / near[:, DEPTH, None]
    heads, corners = (np.tile(near[:, :2], 2) + extent * per_metre for extent in (_HEAD_M, _BODY_M))
    people = candidates.bodies[bodies.chances(log_odds) >= Settings.min_score]
    is_open = ~_behind(np.column_stack([heads, near[:, DEPTH]]), people)
    if not is_open.any():
        return NOTHING_UNSEEN
    low, high = corners[is_open, :2].min(0), corners[is_open, 2:].max(0)
    reason = "more things nearby look like people than can be checked in one frame"
    return Unseen.in_view(
        reason, view, np.concatenate([low, high - low])[None], near[is_open, DEPTH].min(keepdims=True)
    )
