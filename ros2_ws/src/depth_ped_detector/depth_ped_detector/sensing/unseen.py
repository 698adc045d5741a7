"""Where in an image somebody could be without being seen."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from .view import View

# A box's top edge, its bottom edge and itself, as the shares of its height at which each starts and which it covers.
_EDGES = ((0, 0), (1, 0), (0, 1))


@dataclass(frozen=True, eq=False)
class Unseen:
    """Parallel arrays, one row for each region. It is false if there is none."""

    reason: str = ""
    boxes: np.ndarray = field(default_factory=lambda: np.empty((0, 4)))  # in the pixels of the image as it came
    distances: np.ndarray = field(default_factory=lambda: np.empty(0))  # the least depth at which somebody could be
    is_broken: bool = False  # the stream can't be trusted, so nothing is known in any direction

    @classmethod
    def broken(cls, reason: str, shape: tuple[int, ...]) -> Unseen:
        """All of an image of this shape."""
        return cls(reason, np.array([[0.0, 0, shape[1], shape[0]]]), np.zeros(1), is_broken=True)

    @classmethod
    def in_view(cls, reason: str, view: View, boxes: np.ndarray, distances: np.ndarray) -> Unseen:
        """From boxes (M, 4) in the view's upright pixels. They may reach past its edges, and M may be 0."""
        if not len(boxes):
            return NOTHING_UNSEEN
        size = np.array(view.shape[::-1])
        low = boxes[:, :2].clip(0, size - 1)
        sides = (boxes[:, :2] + boxes[:, 2:]).clip(low + 1, size) - low
        # `image_boxes` rounds a box's corners off, as a body does. A region keeps them, which its edges bring back.
        parts = [np.hstack([low + sides * (0, start), sides * (1, share)]) for start, share in _EDGES]
        moved = view.image_boxes(np.vstack(parts)).reshape(len(_EDGES), -1, 4)
        first, last = moved[..., :2].min(0), (moved[..., :2] + moved[..., 2:]).max(0)
        return cls(reason, np.hstack([first, last - first]), np.asarray(distances, float))

    def __len__(self) -> int:
        return len(self.distances)

    def __or__(self, other: Unseen) -> Unseen:
        """The regions of both, with the reason for the nearest. A broken stream leaves no others."""
        if self.is_broken or not other:
            return self
        if other.is_broken or not self:
            return other
        reason = self.reason if self.distances.min() <= other.distances.min() else other.reason
        return Unseen(reason, np.vstack([self.boxes, other.boxes]), np.concatenate([self.distances, other.distances]))


NOTHING_UNSEEN = Unseen()
