"""What Nav2's costmaps must plan around: people with their clearance, walkers' ways, and unseen regions."""

import numpy as np

from .footprint import Footprint
from .surroundings import Surroundings

MARKING_RANGE_M = 7.0
# A controller that keeps off these marks stays outside the guard's margins, though a cell is 5 cm.
_CELL_M = 0.05
_FREE_M = 0.12  # around the robot: with a mark on its outline, Nav2 finds no way out
_RING = np.column_stack([trig(np.linspace(0, 2 * np.pi, 40, endpoint=False)) for trig in (np.cos, np.sin)])
_SECONDS_AHEAD = np.arange(0, 4.01, 0.25)
_GIVING_WAY_M = 4.0  # farther off, a walker is past before the robot is there
_ONCOMING = 0.9  # the cosine between a walker's heading and the way to the robot
_KEEPING_RIGHT = np.array([1.0, -0.3])  # a spot ahead of the robot, a little to its right


def marks(around: Surroundings, footprint: Footprint, clearance: float) -> np.ndarray:
    """(N, 3) in the base frame."""
    rings = [around.unseen_beyond(footprint, _FREE_M)]
    for centre, radius, velocity in zip(around.centres, around.radii, around.velocities, strict=True):
        reach = radius + clearance + _CELL_M
        rings.append(centre + reach * _RING)
        if velocity.any():
            way = _way(centre, velocity, reach + footprint.reach)
            gaps = footprint.gaps(way) - reach
            # It ends short of the robot, which must be free to leave it.
            is_drawn = np.logical_and.accumulate(gaps > _FREE_M) & (gaps < _GIVING_WAY_M)
            rings.append((way[is_drawn, None] + reach * _RING[::2]).reshape(-1, 2))
    spots = np.concatenate(rings)
    spots = spots[(footprint.gaps(spots) >= _FREE_M) & (np.linalg.norm(spots, axis=1) < MARKING_RANGE_M)]
    return np.column_stack([spots, np.zeros(len(spots))])


def _way(centre: np.ndarray, velocity: np.ndarray, width: float) -> np.ndarray:
    """A walker's next places. The way of one who comes at the robot bends aside by `width`, like a plough.

    A planner then steers off early, and keeps to one side. Before a straight way it stops, and can't decide.
    """
    speed, distance = np.linalg.norm(velocity), np.linalg.norm(centre)
    walked, heading = _SECONDS_AHEAD * speed, velocity / speed
    way = centre + walked[:, None] * heading
    if -centre @ heading < _ONCOMING * distance:
        return np.asarray(way)
    left = np.array([-heading[1], heading[0]])
    passing = left * np.copysign(1, (_KEEPING_RIGHT - centre) @ left)
    lacking = max(width + _FREE_M + centre @ passing, 0)  # for the robot to be clear of the straight way
    shares = (walked / min(walked[-1], distance)).clip(max=1)
    return np.asarray(way - lacking * shares[:, None] * passing)
