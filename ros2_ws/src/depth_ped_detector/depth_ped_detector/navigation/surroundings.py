"""The people and unseen regions around the robot, from above, in its base frame."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .footprint import Footprint

UNSEEN_MARGIN_M = 0.03
_STEP_M = 0.02


@dataclass(frozen=True, eq=False)
class Surroundings:
    centres: np.ndarray  # (N, 2): everywhere that somebody is or may be
    radii: np.ndarray
    velocities: np.ndarray  # (N, 2): zero for all but walkers
    unseen: np.ndarray  # (M, 2): spots on the near faces of unseen regions
    cameras: np.ndarray  # (M, 2): whose view each of those is in

    @classmethod
    def of(cls, points: np.ndarray) -> Surroundings:
        """From the points of `~/surroundings`."""

        def pairs(rows: np.ndarray, x: str, y: str) -> np.ndarray:
            return np.column_stack([rows[x], rows[y]]).astype(float)

        people, unseen = points[points["id"] > 0], points[points["id"] == 0]
        return cls(
            centres=pairs(people, "x", "y"),
            radii=people["radius"].astype(float),
            velocities=pairs(people, "vx", "vy"),
            unseen=pairs(unseen, "x", "y"),
            cameras=pairs(unseen, "camera_x", "camera_y"),
        )

    def unseen_beyond(self, footprint: Footprint, gap: float) -> np.ndarray:
        """Nobody is inside the robot: a spot that is nearer than `gap` moves out along its camera's ray."""
        spots = self.unseen.copy()
        is_near = footprint.gaps(spots) < gap
        rays = (spots - self.cameras)[is_near]
        rays /= np.linalg.norm(rays, axis=1, keepdims=True).clip(1e-9)
        steps = np.arange(0, 2 * (footprint.reach + gap) + _STEP_M, _STEP_M)
        along = spots[is_near, None] + steps[:, None] * rays[:, None]
        spots[is_near] = along[np.arange(len(rays)), (footprint.gaps(along) >= gap).argmax(axis=1)]
        return spots
