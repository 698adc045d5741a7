"""What the detector found in one frame."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np


@dataclass(frozen=True, eq=False)
class People:
    """Parallel arrays, one row for each person, the surest first."""

    boxes: np.ndarray  # (N, 4): x, y, width, height of the visible body, in depth pixels
    scores: np.ndarray  # (N,): calibrated, 0 to 1
    positions: np.ndarray  # (N, 3): body centre in metres, in the optical frame
    blind_reason: str = ""  # why somebody could be there unseen; empty if the view is good
    ids: np.ndarray | None = None  # (N,), from a Tracker
    velocities: np.ndarray | None = None  # (N, 3): m/s along the optical frame's axes, from a Tracker
    covariances: np.ndarray | None = None  # (N, 3, 3): of the tracks' positions, from a Tracker
    sizes: np.ndarray | None = None  # (N, 2): the visible body's width and height, in metres

    @classmethod
    def nobody(cls, blind_reason: str = "") -> People:
        return cls(np.empty((0, 4)), np.empty(0), np.empty((0, 3)), blind_reason)

    @property
    def status(self) -> str:
        """ "ok", or "blind": too little depth to tell that nobody (else) is there."""
        return "blind" if self.blind_reason else "ok"

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, rows: np.ndarray) -> People:
        arrays = {name: value[rows] for name, value in vars(self).items() if isinstance(value, np.ndarray)}
        return replace(self, **arrays)
