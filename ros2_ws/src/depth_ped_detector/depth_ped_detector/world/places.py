"""Where somebody who is no longer detected may be: anywhere along the way that they were going."""

import math
from dataclasses import dataclass

import numpy as np

from ..geometry.pose import Pose
from .looking import Seen, look_at
from .motion import SLOWEST_WALK
from .sight import Sight

NEAR_M = 2.0
_STEP_M, _LONGEST_WALK_S = 0.3, 4.0
_HURRY = 1.3  # they may be faster than they seemed
_STRAYING = 0.1  # metres for each metre walked unseen
_BLINDING_M = 1.0
_ROBOT_M = 0.4  # nobody walks through the camera
# How long a place lasts out of every view. Beside the robot, somebody who stood is likelier to stay than a walker.
_FADE_S, _NEAR_FADE_S, _NEAR_WALKER_FADE_S = 2.0, 15.0, 5.0
_GOING_AROUND_M = 4.0  # a robot that turns to go around somebody must not forget them


@dataclass(eq=False)
class Place:
    centre: np.ndarray
    watched_at: float  # when a camera last had it in view
    slack: float = 0.0  # metres by which a walker may have strayed from it
    reached_at: float = -math.inf  # when they would get there
    watched_by: int = 0
    seen: Seen = Seen.OUT_OF_VIEW


class Places:
    def __init__(
        self, position: np.ndarray, velocity: np.ndarray, time: float, glimpsed: np.ndarray, stays_s: float
    ) -> None:
        """`glimpsed` is where the last part of them was seen, which lags behind somebody who leaves the view.

        `stays_s` is how long they are likely to keep still.
        """
        self.open = [Place(position, time)]  # not yet seen free, in the order that they would be reached
        self._lost_at = self._now = time
        self._last = self.open[0]
        if math.dist(position[:2], glimpsed[:2]) > _STEP_M / 2:
            self.open.insert(0, Place(glimpsed, time))
        self._velocity = velocity * (1, 1, 0)
        self._was_walking = self.is_walking = math.hypot(*velocity[:2]) > SLOWEST_WALK
        self._steps, self._stays_s = 0, stays_s

    def update(self, sight: Sight, time: float, height: float, stature: float) -> None:
        self._now = time
        self._walk_on(sight, time)
        for place in self.open:
            if seen := look_at(sight, place.centre, height, stature):
                place.seen, place.watched_at, place.watched_by = seen, time, sight.camera
            elif time - place.watched_at > 0.5:  # no other camera has it either
                place.seen = seen
                if sight.unseen and sight.distance_to(place.centre) < _BLINDING_M:  # it may be they who blind it
                    place.watched_at = time
        self.open = [place for place in self.open if self._lasts(place, sight, time)]

    def rule_out(self, spots: list[list[float]]) -> None:
        """Where other people stand."""
        self.open = [place for place in self.open if all(math.dist(place.centre[:2], spot) > _STEP_M for spot in spots)]

    def likeliest(self) -> Place:
        """Of those that they could have reached, the farthest along that is filled, else the farthest along."""
        reached = [place for place in self.open if place.reached_at <= self._now] or self.open[:1]
        filled = [place for place in reached if place.seen >= Seen.FILLED]
        return (filled or reached)[-1]

    def move(self, change: Pose) -> None:
        for place in {self._last, *self.open}:
            place.centre = change.apply(place.centre)
        self._velocity = change.rotation @ self._velocity

    def _walk_on(self, sight: Sight, time: float) -> None:
        """A little ahead of the walker, until their way is seen to be free."""
        speed, walked_for = math.hypot(*self._velocity), min(time - self._lost_at, _LONGEST_WALK_S)
        self.is_walking &= self._last.seen != Seen.FREE or self._steps == 0
        while self.is_walking and _HURRY * speed * walked_for > (self._steps + 0.5) * _STEP_M:
            centre = self._last.centre + self._velocity * (_STEP_M / speed)
            self.is_walking = sight.distance_to(centre) > _ROBOT_M
            if self.is_walking:
                walked = _STEP_M * self._steps
                self._last = Place(centre, time, _STRAYING * walked, self._lost_at + (walked + _STEP_M / 2) / speed)
                self._steps += 1
                self.open.append(self._last)
        self.is_walking &= walked_for < _LONGEST_WALK_S

    def _lasts(self, place: Place, sight: Sight, time: float) -> bool:
        fade, distance = _FADE_S, sight.distance_to(place.centre)
        if distance < NEAR_M:
            fade = _NEAR_WALKER_FADE_S if self._was_walking else _NEAR_FADE_S
        if distance < _GOING_AROUND_M:
            fade = max(fade, self._stays_s)
        return place.seen != Seen.FREE and time - place.watched_at <= fade
