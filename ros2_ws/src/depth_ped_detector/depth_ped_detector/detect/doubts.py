"""What the cascade can't vouch for. Whether that is unseen depends on who is reported in the end."""

from dataclasses import dataclass

import numpy as np

from ..sensing.unseen import NOTHING_UNSEEN, Unseen
from ..sensing.view import View
from .anchors import DEPTH
from .bodies import BODY_BAND_M
from .holes import DARK_SHARE, DEPTH_GUESS

DOUBT_SCORE = 0.5  # likelier a person than not. With a lower one, clutter makes an ordinary room blind
Rows = list[int]
_NEAR_M, _DOUBTS_WITHIN_M = 3.0, 5.0
# Left, top, right and bottom, from an anchor.
_HEAD_M, _BODY_M = np.array([-0.1, 0, 0.1, 0.2]), np.array([-0.4, -0.3, 0.4, 1.7])
_LOST_SHARE = 0.12  # of a body's middle without readings: about its head
_COVERED_SHARE = 0.3
_DAMAGED = "something that may be a person has lost some of its readings, or all"
_CROWDED = "more things nearby look like people than can be checked in one frame"


@dataclass(frozen=True, eq=False)
class Doubts:
    view: View
    bodies: np.ndarray  # with `hole_shares`, a row for each observation
    hole_shares: np.ndarray
    left_out: np.ndarray  # anchors for which the cascade had no room

    def beside(self, reported: Rows, scores: np.ndarray) -> Unseen:
        crowded_out = self._crowded_out(reported) if len(self.left_out) else NOTHING_UNSEEN
        return crowded_out | self._damaged(reported, scores)

    def _damaged(self, reported: Rows, scores: np.ndarray) -> Unseen:
        """Bodies with holes, which are not reported, and look too much like a person to call the place free."""
        rows = [
            row
            for row, (score, share) in enumerate(zip(scores.tolist(), self.hole_shares.tolist(), strict=True))
            if score > DOUBT_SCORE and share > _LOST_SHARE and row not in reported
        ]
        if not rows:
            return NOTHING_UNSEEN
        figures, is_dark = self.bodies[rows], self.hole_shares[rows] > DARK_SHARE
        is_open = (figures[:, 4] < _DOUBTS_WITHIN_M) & ~_behind(figures, self.bodies[reported])
        boxes = np.hstack([figures[:, :2], figures[:, 2:4] - figures[:, :2]])
        distances = figures[:, 4] / np.where(is_dark, DEPTH_GUESS, 1)
        return Unseen.in_view(_DAMAGED, self.view, boxes[is_open], distances[is_open])

    def _crowded_out(self, reported: Rows) -> Unseen:
        """One region around the near anchors that were left out, and lie on nobody who is reported."""
        near, camera = self.left_out[self.left_out[:, DEPTH] < _NEAR_M], self.view.camera
        per_metre = np.tile((camera.fx, camera.fy), 2) / near[:, DEPTH, None]
        heads, corners = (np.tile(near[:, :2], 2) + extent * per_metre for extent in (_HEAD_M, _BODY_M))
        is_open = ~_behind(np.column_stack([heads, near[:, DEPTH]]), self.bodies[reported])
        if not is_open.any():
            return NOTHING_UNSEEN
        low, high = corners[is_open, :2].min(0), corners[is_open, 2:].max(0)
        box = np.concatenate([low, high - low])
        return Unseen.in_view(_CROWDED, self.view, box[None], near[is_open, DEPTH].min(keepdims=True))


def _behind(figures: np.ndarray, people: np.ndarray) -> np.ndarray:
    """Whether each is a part of somebody, or in their shadow, so that they bar the way to it already."""
    own = figures[:, None]
    sides = (np.minimum(own[..., 2:4], people[:, 2:4]) - np.maximum(own[..., :2], people[:, :2])).clip(0)
    is_covered = sides.prod(2) > _COVERED_SHARE * (own[..., 2:4] - own[..., :2]).prod(2)
    return np.asarray((is_covered & (own[..., 4] > people[:, 4] - BODY_BAND_M)).any(1))
