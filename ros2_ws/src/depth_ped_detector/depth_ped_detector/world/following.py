"""Holds on to one person. Where it isn't sure who is who, it would rather lose them than take somebody else."""

import math
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from statistics import median

import numpy as np

from ..geometry.pose import Pose
from .tracked import Tracked

SEARCHING, FOLLOWING, HIDDEN, LOST = "searching", "following", "hidden", "lost"
NEAREST = "nearest"
MEMORY_S = 8.0
_BLINK_S, _SHORT_GAP_S = 0.3, 1.0
_AHEAD = math.radians(45)
_FRAMES_TO_TELL, _FRAMES_KEPT = 5, 45
_SAME_HEIGHT_M, _CLEARLY_BETTER_M, _OTHER_HEIGHT_M = 0.06, 0.04, 0.12
_LEEWAY_M, _PACE, _FARTHEST_M = 0.8, 1.5, 4.0


@dataclass(frozen=True, eq=False)
class Target:
    state: str
    track: Tracked | None = None  # as they were last seen


@dataclass(eq=False)
class _Sighting:
    """A stretch of one track with no gap and no close meeting, so that it is of one person."""

    track: Tracked
    began_at: float
    seen_at: float
    first_position: np.ndarray
    heads: deque[float] = field(default_factory=lambda: deque(maxlen=_FRAMES_KEPT))  # z of the top of the head

    @property
    def height(self) -> float | None:
        return median(self.heads) if len(self.heads) >= _FRAMES_TO_TELL else None

    def could_become(self, later: "_Sighting") -> bool:
        gap = later.began_at - self.seen_at
        reach = min(_LEEWAY_M + _PACE * gap, _FARTHEST_M)
        return gap > 0 and math.dist(self.track.position[:2], later.first_position[:2]) < reach


class Follower:
    def __init__(self, choice: str) -> None:
        """`choice` is a track's id, or NEAREST."""
        self._choice = choice
        self._sightings: list[_Sighting] = []
        self._target: _Sighting | None = None
        self._height: float | None = None
        self._is_lost = False

    def update(
        self, tracks: Sequence[Tracked], time: float, robot: Pose, head_of: Callable[[Tracked], float | None]
    ) -> Target:
        """`robot` looks along its x. `head_of` gives the z of a head that is in view."""
        if self._is_lost:
            return Target(LOST)
        current = [self._sight(track, time, head_of(track)) for track in tracks if track.is_detected]
        self._sightings = [each for each in self._sightings if abs(time - each.seen_at) <= MEMORY_S]
        self._target = self._target or self._choose(current, robot)
        if not self._target:
            return Target(SEARCHING)
        if self._target not in current:
            self._target = self._find_again(self._target, current) or self._target
        self._height = self._height if self._target.height is None else self._target.height
        self._is_lost = self._target not in self._sightings
        if self._is_lost:
            return Target(LOST)
        return Target(FOLLOWING if self._target in current else HIDDEN, self._target.track)

    def _sight(self, track: Tracked, time: float, head: float | None) -> _Sighting:
        own = (each for each in self._sightings if each.track.id == track.id and time - each.seen_at <= _BLINK_S)
        if not (sighting := next(own, None)):
            self._sightings.append(sighting := _Sighting(track, time, time, track.position))
        sighting.track, sighting.seen_at = track, max(time, sighting.seen_at)
        if head is not None:
            sighting.heads.append(head)
        return sighting

    def _choose(self, current: list[_Sighting], robot: Pose) -> _Sighting | None:
        if self._choice != NEAREST:
            return next((each for each in current if each.track.id == int(self._choice)), None)
        spots = {each: robot.inverse().apply(each.track.position)[:2] for each in current}
        ahead = [each for each, (x, y) in spots.items() if abs(math.atan2(y, x)) < _AHEAD]
        return min(ahead, key=lambda each: math.hypot(*spots[each]), default=None)

    def _find_again(self, target: _Sighting, current: list[_Sighting]) -> _Sighting | None:
        matches = [each for each in current if target.could_become(each) and self._is_same(target, each)]
        return matches[0] if len(matches) == 1 else None

    def _is_same(self, target: _Sighting, new: _Sighting) -> bool:
        # Others who are out of sight too, and have not turned up again.
        last_of_id = {each.track.id: each for each in self._sightings if each is not new}
        rivals = [each for each in last_of_id.values() if each is not target and each.could_become(new)]
        rivals = [each for each in rivals if each.track.id != target.track.id]
        was_expected = new.track.id == target.track.id and new.began_at - target.seen_at < _SHORT_GAP_S
        if self._height is None or new.height is None:
            return was_expected and not rivals
        misfit = abs(new.height - self._height)
        if was_expected and misfit < _OTHER_HEIGHT_M and not rivals:
            return True
        others = [abs(new.height - each.height) for each in rivals if each.height is not None]
        return misfit < _SAME_HEIGHT_M and misfit + _CLEARLY_BETTER_M < min(others, default=math.inf)
