"""What the detector found in one frame."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..sensing.unseen import NOTHING_UNSEEN, Unseen


@dataclass(frozen=True, eq=False)
class People:
    """Parallel arrays, one row for each person, the surest first."""

    boxes: np.ndarray  # (N, 4): x, y, width, height of the visible body, in depth pixels
    scores: np.ndarray  # (N,): calibrated, 0 to 1
    positions: np.ndarray  # (N, 3): body centre in metres, in the optical frame
    blindness: Unseen = NOTHING_UNSEEN
    ids: np.ndarray | None = None  # (N,), from a Tracker
    velocities: np.ndarray | None = None  # (N, 3): m/s along the optical frame's axes, from a Tracker
    covariances: np.ndarray | None = None  # (N, 3, 3): of the tracks' positions, from a Tracker
    sizes: np.ndarray | None = None  # (N, 2): the visible body's width and height, in metres

    @classmethod
    def nobody(cls, blindness: Unseen = NOTHING_UNSEEN) -> People:
        return cls(np.empty((0, 4)), np.empty(0), np.empty((0, 3)), blindness)

    @property
    def status(self) -> str:
        """ "ok", or "blind": too little depth to tell that nobody (else) is there."""
        return "blind" if self.blindness else "ok"

    @property
    def blind_reason(self) -> str:
        """Why somebody could be there unseen. Empty if the view is good."""
        return self.blindness.reason

    @property
    def unseen(self) -> np.ndarray:
        """(M, 4): where, as boxes like the people's."""
        return self.blindness.boxes

    @property
    def unseen_distances(self) -> np.ndarray:
        """(M,): the least depth, in metres, at which somebody could be in each of those."""
        return self.blindness.distances

    @property
    def is_broken(self) -> bool:
        """Whether the stream itself can't be trusted. `unseen` is then the whole image."""
        return self.blindness.is_broken

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, rows: np.ndarray) -> People:
        arrays = {name: value[rows] for name, value in vars(self).items() if isinstance(value, np.ndarray)}
        return replace(self, **arrays)
