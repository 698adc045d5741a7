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
_SAME_HEIGHT_M, _CLEARLY_BETTER_M, _OTHER_HEIGHT_M = 0.05, 0.025, 0.12
_SWERVE_M, _SWERVE_PACE = 0.3, 0.4
_HEIGHT_FOR_A_METRE = 0.06
_STEP_M, _LEAVING = 0.25, 0.5  # the latter a cosine
_LEEWAY_M, _PACE, _FARTHEST_M = 0.8, 1.5, 4.0


@dataclass(frozen=True, eq=False)
class Target:
    state: str
    track: Tracked | None = None  # as they were last seen


@dataclass(eq=False)
class _Sighting:
    """A stretch of one track with no gap and no leap, so that it is of one person."""

    track: Tracked
    began_at: float
    seen_at: float
    first_position: np.ndarray
    is_other: bool = False  # whether it is known not to be of the target
    heads: deque[float] = field(default_factory=lambda: deque(maxlen=_FRAMES_KEPT))  # z of the top of the head

    @property
    def height(self) -> float | None:
        return median(self.heads) if len(self.heads) >= _FRAMES_TO_TELL else None

    def leads_to(self, position: np.ndarray, time: float) -> bool:
        """Whether they would be there by going on as they went."""
        gap = time - self.seen_at
        expected = self.track.position + self.track.velocity * gap
        return gap < _SHORT_GAP_S and math.dist(expected[:2], position[:2]) < _SWERVE_M + _SWERVE_PACE * abs(gap)

    def could_become(self, later: "_Sighting") -> bool:
        gap = later.began_at - self.seen_at
        distance = math.dist(later.first_position[:2], self.track.position[:2])
        return gap > 0 and distance < min(_LEEWAY_M + _PACE * gap, _FARTHEST_M)

    def approaches(self, earlier: "_Sighting") -> bool:
        """Somebody who walks in from elsewhere heads for the place. The one who was lost there comes from it."""
        way, steps = self.first_position - earlier.track.position, self.track.position - self.first_position
        distance, walked = math.hypot(*way[:2]), math.hypot(*steps[:2])
        return distance > _LEEWAY_M and walked > _STEP_M and way[:2] @ steps[:2] < _LEAVING * distance * walked

    def swerve_to(self, later: "_Sighting") -> float:
        """What it counts against them, in metres of height, that the later one is off their line."""
        (x, y, _), (ahead_x, ahead_y, _) = later.first_position - self.track.position, self.track.heading
        return _HEIGHT_FOR_A_METRE * min(abs(float(x * ahead_y - y * ahead_x)), 1.0)

    def is_settled(self) -> bool:
        """Whether it shows which way they go, or that they stand."""
        walked = math.dist(self.track.position[:2], self.first_position[:2])
        return walked > _STEP_M or self.seen_at - self.began_at > _SHORT_GAP_S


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
        for each in current:
            each.is_other |= self._target in current and each is not self._target
        self._height = self._height if self._target.height is None else self._target.height
        self._is_lost = self._target not in self._sightings
        if self._is_lost:
            return Target(LOST)
        return Target(FOLLOWING if self._target in current else HIDDEN, self._target.track)

    def _sight(self, track: Tracked, time: float, head: float | None) -> _Sighting:
        sighting = next((each for each in self._sightings[::-1] if each.track.id == track.id), None)
        if not (sighting and time - sighting.seen_at <= _BLINK_S and sighting.leads_to(track.position, time)):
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
        for each in current:
            each.is_other |= each.approaches(target) and not target.leads_to(each.first_position, each.began_at)
        possible = [each for each in current if not each.is_other and target.could_become(each)]
        matches = [each for each in possible if self._is_same(target, each)]
        return matches[0] if len(matches) == 1 else None

    def _is_same(self, target: _Sighting, new: _Sighting) -> bool:
        rivals = [each for each in self._sightings if each.is_other and each.could_become(new)]
        misfit = None if self._height is None or new.height is None else abs(new.height - self._height)
        is_expected = target.leads_to(new.first_position, new.began_at)
        if is_expected and not any(each.leads_to(new.first_position, new.began_at) for each in rivals):
            return misfit is None or misfit < _OTHER_HEIGHT_M
        if misfit is None or new.height is None or not new.is_settled():
            return False
        # One who was in sight a moment ago, and right there, is likelier than one who has long been gone.
        if not is_expected and any(each.leads_to(new.first_position, new.began_at) for each in rivals):
            return False
        others = [abs(new.height - each.height) + each.swerve_to(new) for each in rivals if each.height is not None]
        is_best = misfit + target.swerve_to(new) + _CLEARLY_BETTER_M < min(others, default=math.inf)
        return misfit < _SAME_HEIGHT_M and is_best
