"""What Nav2's costmaps must plan around: people with their clearance, walkers' ways, and unseen regions."""

import numpy as np

from .footprint import Footprint
from .surroundings import Surroundings

MARKING_RANGE_M = 7.0
# A controller that keeps off these marks stays outside the guard's margins, though a cell is 5 cm.
_CELL_M = 0.05
_FREE_M = 0.12  # around the robot: with a mark on its outline, Nav2 finds no way out
_RING = np.column_stack([trig(np.linspace(0, 2 * np.pi, 40, endpoint=False)) for trig in (np.cos, np.sin)])
_SECONDS_AHEAD = np.arange(0, 3.01, 0.25)
_GIVING_WAY_M = 3.0  # farther off, a walker is past before the robot is there


def marks(around: Surroundings, footprint: Footprint, clearance: float) -> np.ndarray:
    """(N, 3) in the base frame."""
    rings = [around.unseen_beyond(footprint, _FREE_M)]
    for centre, radius, velocity in zip(around.centres, around.radii, around.velocities, strict=True):
        reach = radius + clearance + _CELL_M
        rings.append(centre + reach * _RING)
        if velocity.any():
            way = centre + _SECONDS_AHEAD[:, None] * velocity
            gaps = footprint.gaps(way) - reach
            # It ends short of the robot, which must be free to leave it.
            is_drawn = np.logical_and.accumulate(gaps > _FREE_M) & (gaps < _GIVING_WAY_M)
            rings.append((way[is_drawn, None] + reach * _RING[::2]).reshape(-1, 2))
    spots = np.concatenate(rings)
    spots = spots[(footprint.gaps(spots) >= _FREE_M) & (np.linalg.norm(spots, axis=1) < MARKING_RANGE_M)]
    return np.column_stack([spots, np.zeros(len(spots))])
