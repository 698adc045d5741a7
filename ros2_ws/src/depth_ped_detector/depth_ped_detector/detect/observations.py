"""What one view shows of each possible person, in metres."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from ..sensing.unseen import NOTHING_UNSEEN, Unseen
from .bodies import chances
from .doubts import DOUBT_SCORE, Doubts, Rows
from .people import People

_CLOSE_M = 0.9  # so little of a body is in view this near that a low score doesn't rule it out
_BODY_RADIUS_M = 0.25
_DOUBT = "something close by may be a person, of whom too little is in view"


@dataclass(frozen=True, eq=False)
class Observations:
    """Parallel arrays, the surest first. They include those below any threshold, since evidence adds up."""

    boxes: np.ndarray  # (N, 4): x, y, width and height, in the pixels of the image as it came
    log_odds: np.ndarray  # (N,): that it is a person
    positions: np.ndarray  # (N, 3): the visible body's centre, in the optical frame
    sizes: np.ndarray  # (N, 2): its width and height
    unseen: Unseen = NOTHING_UNSEEN  # whoever is reported
    doubts: Doubts | None = None

    @classmethod
    def none(cls, unseen: Unseen = NOTHING_UNSEEN) -> Observations:
        return cls(np.empty((0, 4)), np.empty(0), np.empty((0, 3)), np.empty((0, 2)), unseen)

    def __len__(self) -> int:
        return len(self.log_odds)

    @property
    def scores(self) -> np.ndarray:
        return np.asarray(chances(self.log_odds))

    @property
    def best(self) -> float:
        """The highest log odds."""
        return float(self.log_odds[0]) if len(self) else -math.inf

    def sigma(self, row: int) -> float:
        """How far, in metres, a centre may lie from its body's own."""
        return 0.045 + 0.007 * float(self.positions[row, 2])

    def above(self, min_score: float) -> Observations:
        rows = [row for row, score in enumerate(self.scores.tolist()) if score >= min_score]
        kept, unseen = slice(len(rows)), self.unseen_beside(rows)
        return Observations(self.boxes[kept], self.log_odds[kept], self.positions[kept], self.sizes[kept], unseen)

    def unseen_beside(self, reported: Rows) -> Unseen:
        """What is unseen if only these rows are reported: a doubt must not pass for nobody."""
        unseen = self.doubts.beside(reported, self.scores) | self.unseen if self.doubts else self.unseen
        return unseen | self._too_close(reported)

    def _too_close(self, reported: Rows) -> Unseen:
        if min(self.positions[:, 2].tolist(), default=math.inf) >= _CLOSE_M:
            return NOTHING_UNSEEN
        is_close = self.positions[:, 2] < _CLOSE_M
        apart = np.linalg.norm(self.positions[:, None] - self.positions[reported], axis=2)
        is_doubt = is_close & (self.scores >= DOUBT_SCORE) & (apart > 2 * _BODY_RADIUS_M).all(axis=1)
        distances = (self.positions[is_doubt, 2] - _BODY_RADIUS_M).clip(0)
        return Unseen(_DOUBT, self.boxes[is_doubt], distances)

    def with_unseen(self, more: Unseen) -> Observations:
        return replace(self, unseen=self.unseen | more) if more else self

    def people(self) -> People:
        return People(self.boxes, self.scores, self.positions, self.unseen, sizes=self.sizes)
