"""All that is known of one person, or of one thing that may be a person."""

import math
from dataclasses import replace

import numpy as np

from ..geometry.pose import Pose
from .evidence import MISSED_LOG_ODDS, added, enough
from .heading import Heading
from .looking import Seen
from .measurement import Measurement
from .motion import SLOWEST_WALK, Motion
from .places import NEAR_M, Places
from .sight import Sight
from .tracked import Tracked

MEMORY_S = 2.0  # how long somebody whose place was seen free keeps their id
_NO_WAIT_M, _SHORT_WAIT_M = 1.5, 2.5
_WHOLE_BEYOND_M = 2.5  # nearer, only a part of a body may be in view, and a low score says little
_NEAR_MARGIN, _SURE_MARGIN = 1.0, 3.6  # log odds over the threshold: scores of 0.92 and 0.993 at the default
# Being held in mind is earned by being recognised, which is what keeps a false alarm from lasting.
_FIRST_HOLD_S, _HOLD_FOR_A_SECOND, _LONGEST_HOLD_S, _MOVER_HOLD_S = 0.7, 20.0, 60.0, 30.0
_SPENDING = {Seen.PLAINLY_FILLED: 10.0, Seen.HIDDEN: 3.0}  # seconds of it for each second; elsewhere 1
_MOVING_FRAMES, _SLOWEST_MOVER = 3, 0.2
_SIGHT_LASTS_S = 0.5  # of a camera that has gone silent
_LONGEST_STEP_S, _WEAK_FOLLOWING_S = 0.25, 1.0
_SETTLED_CORRECTIONS, _COASTING_S, _BODY_M, _PACE_S = 5, 3.0, 0.6, 0.4
_LYING_MEAN_S, _LYING_REACH_M = 3.0, 0.6
_TURNING_S, _STANDING_S = 1.5, 15.0
_SURE_SLACK_M = 0.2
_NO_SLACK = np.zeros(1)


class Track:
    def __init__(self, first: Measurement, sight: Sight, time: float, evidence: float) -> None:
        self.id = 0  # until it is first reported
        self.motion = Motion(first.position, sight.pose.translation, first.sigma)
        self.latest, self.measured_at = first, time
        self.is_person = self.moves_by_itself = False
        self.places: Places | None = None  # while no camera measures it
        self._evidence = evidence  # log odds
        self._measured_by: dict[int, float] = {}  # cameras whose newest frame has it, and when
        self._scores: dict[int, float] = {}  # from those that recognise a person
        self._hold_s, self._counted_at = _FIRST_HOLD_S, time
        self._moving_frames = 0
        self._lying: np.ndarray | None = None  # the centre of somebody who lies
        self._heading = Heading()
        self._stature = float(first.size[1])
        self._pace = np.zeros(3)  # the velocity over the last few steps, which foretells more than the present one
        self._corrections, self._corrected_at = 0, time
        self._walked_at = -math.inf
        self._trusted_at = time  # when it was last recognised, or seen to move

    def correct(self, measurement: Measurement, sight: Sight, time: float, lag: float) -> None:
        """The measurement was made `lag` seconds before `time`."""
        motion, pause = self.motion, time - self._corrected_at
        position = measurement.position + motion.velocity * lag if lag else measurement.position
        is_settled = self._corrections >= _SETTLED_CORRECTIONS and pause < _COASTING_S
        # What is left in view of somebody who walks out of it seems to stop, and to turn inwards.
        if not sight.cuts(position, measurement.size[0]):
            height, is_whole = float(measurement.size[1]), sight.distance_to(position) > _WHOLE_BEYOND_M
            self._stature = height if is_whole else max(self._stature, height)
        elif is_settled and math.dist(position[:2], motion.position[:2]) < _BODY_M:
            return
        motion.correct(position, sight.pose.translation, measurement.sigma)
        self._heading.follow(motion, time)
        self._pace += (motion.velocity - self._pace) * (1 - math.exp(-pause / _PACE_S) if is_settled else 1)
        if is_settled and math.hypot(*self._pace[:2]) > SLOWEST_WALK:
            self._walked_at = time
        self._corrections = self._corrections + 1 if pause < _SIGHT_LASTS_S else 0
        self._corrected_at = time

    def observe(self, measurement: Measurement, sight: Sight, time: float, threshold: float) -> None:
        """`threshold` is in log odds."""
        elapsed = self._elapsed(time)
        log_odds = MISSED_LOG_ODDS if measurement.log_odds is None else measurement.log_odds
        self.latest, self.measured_at, self.places = measurement, time, None
        self._measured_by[sight.camera] = time
        self._scores.pop(sight.camera, None)
        self._evidence = added(self._evidence, log_odds)
        self._note_motion(measurement.is_moving)
        self._note_posture(measurement, sight, elapsed)
        if measurement.is_moving or measurement.is_recognised:
            self._trusted_at = time
        if measurement.is_recognised:
            self.is_person = self.is_person or self._convinces(log_odds, sight, threshold)
            earned = _HOLD_FOR_A_SECOND * min(elapsed, _LONGEST_STEP_S)
            self._hold_s = min(max(self._hold_s, _FIRST_HOLD_S) + earned, _LONGEST_HOLD_S)
        best = log_odds if measurement.is_recognised else self._evidence
        if self.is_person and measurement.log_odds is not None and best >= threshold:
            self._scores[sight.camera] = _chance(best)
        if not (self._scores or measurement.is_moving or measurement.is_recognised):
            distance = sight.distance_to(measurement.position)
            self._spend(elapsed, Seen.FILLED if distance < _WHOLE_BEYOND_M else Seen.PLAINLY_FILLED, distance)

    def miss(self, sight: Sight, time: float) -> None:
        """This camera's frame has no measurement of it."""
        self._measured_by.pop(sight.camera, None)
        self._measured_by = {camera: at for camera, at in self._measured_by.items() if time - at <= _SIGHT_LASTS_S}
        self._scores = {camera: score for camera, score in self._scores.items() if camera in self._measured_by}
        if self._measured_by:
            return
        if elapsed := self._elapsed(time):
            self._evidence = added(self._evidence, MISSED_LOG_ODDS)
        if not self.is_present:
            return
        if self.places is None:
            self.places = self._last_places(time)
        self.places.update(sight, time, self.latest.size[1], self._stature)
        if not self.places.open:
            return
        place = self.places.likeliest()
        # Far along a guessed way, whatever fills a place is likelier to be furniture.
        seen = place.seen if place.slack < _SURE_SLACK_M else min(place.seen, Seen.HIDDEN)
        self._spend(elapsed, seen, sight.distance_to(place.centre))
        if time - self.measured_at > MEMORY_S and not self.places.is_walking:
            self._pace = np.zeros(3)
            self.motion.rest_at(place.centre, 0.2 + 0.1 * len(self.places.open))

    def move(self, change: Pose) -> None:
        self.motion.move(change)
        self._heading.move(change)
        self._pace = change.rotation @ self._pace
        self._lying = None if self._lying is None else change.apply(self._lying)
        position = change.apply(self.latest.position)
        self.latest = replace(self.latest, position=position, spot=position[:2].tolist())
        if self.places:
            self.places.move(change)

    @property
    def is_reportable(self) -> bool:
        return self.is_person or self.moves_by_itself

    @property
    def is_present(self) -> bool:
        """Whether it is an obstacle."""
        return self.is_reportable and self._hold_s > 0 and (self.places is None or bool(self.places.open))

    def spots(self) -> list[list[float]]:
        """Everywhere on the floor that it may be."""
        return [place.centre[:2].tolist() for place in self.places.open] if self.places else [self.latest.spot]

    def score_in(self, camera: int) -> float | None:
        """None unless that camera's newest frame shows a person."""
        return self._scores.get(camera)

    def is_fresh(self, time: float) -> bool:
        """Whether weak observations may carry it on. For longer, they would lead it off over the furniture."""
        return time - self._trusted_at < _WEAK_FOLLOWING_S

    def is_over(self, time: float) -> bool:
        return not self.is_present and time - self.measured_at > (MEMORY_S if self.is_reportable else _SIGHT_LASTS_S)

    def snapshot(self, time: float) -> Tracked:
        position, velocity = self.latest.position, self.motion.velocity.copy()
        is_walking = bool(self.motion.walking_speed)
        if self._lying is not None:
            position, velocity, is_walking = self._lying, np.zeros(3), False
        places, slacks = position[None], _NO_SLACK
        if self.places:
            position, is_walking = self.places.likeliest().centre, self.places.is_walking
            velocity = self._pace.copy() if is_walking else np.zeros(3)
            places = np.array([place.centre for place in self.places.open])
            slacks = np.array([place.slack for place in self.places.open])
        return Tracked(
            id=self.id,
            position=position,
            velocity=velocity,
            covariance=self.motion.position_covariance.copy(),
            velocity_covariance=self.motion.velocity_covariance.copy(),
            is_walking=is_walking,
            is_lying=self._lying is not None,
            heading=self._heading.direction,
            heading_variance=self._heading.variance(time),
            unseen_for=time - self.measured_at,
            size=self.latest.size,
            score=max(self._scores.values()) if self._scores else _chance(self._evidence),
            places=places,
            slacks=slacks,
            is_detected=bool(self._scores),
        )

    def _last_places(self, time: float) -> Places:
        if self._lying is not None:
            return Places(self._lying, np.zeros(3), self.measured_at, self._lying, math.inf)
        last = self.motion.position - self.motion.velocity * (time - self.measured_at)
        # Somebody who turns a corner seems to stand for a moment.
        has_stood = self.measured_at - self._walked_at > _TURNING_S
        return Places(last, self._pace, self.measured_at, self.latest.position, _STANDING_S if has_stood else 0)

    def _convinces(self, log_odds: float, sight: Sight, threshold: float) -> bool:
        """Only a newcomer who is doubtful, keeps still and isn't close has to wait, since most of those are things."""
        distance = sight.distance_to(self.latest.position)
        if self.latest.is_moving or self.moves_by_itself or distance < _NO_WAIT_M:
            return True
        if distance < _SHORT_WAIT_M and self._evidence >= threshold + _NEAR_MARGIN:
            return True
        return log_odds >= threshold + _SURE_MARGIN or self._evidence >= enough(threshold)

    def _note_motion(self, is_moving: bool) -> None:
        self._moving_frames = self._moving_frames + 1 if is_moving else max(self._moving_frames - 1, 0)
        if self._moving_frames >= _MOVING_FRAMES and math.hypot(*self.motion.velocity[:2].tolist()) > _SLOWEST_MOVER:
            self._moving_frames, self.moves_by_itself = _MOVING_FRAMES, True
            self._hold_s = max(self._hold_s, _MOVER_HOLD_S)

    def _note_posture(self, measurement: Measurement, sight: Sight, elapsed: float) -> None:
        """The boxes on a body that lies hop from one part of it to another, which is no walk."""
        if measurement.is_lying(sight.floor):
            centre = measurement.position if self._lying is None else self._lying
            offset = measurement.position - centre
            # A mean, which keeps up with somebody who crawls away.
            overreach = 1 - _LYING_REACH_M / max(math.hypot(*offset), _LYING_REACH_M)
            self._lying = centre + offset * max(min(elapsed, _LONGEST_STEP_S) / _LYING_MEAN_S, overreach)
        else:
            self._lying = None

    def _elapsed(self, time: float) -> float:
        elapsed, self._counted_at = time - self._counted_at, time
        return elapsed

    def _spend(self, seconds: float, seen: Seen, distance: float) -> None:
        may_stand_there = self.moves_by_itself and seen >= Seen.HOLE
        # Furniture never walks in, so somebody who did stays near the robot for as long as they may stand there.
        if not (may_stand_there and self.is_person and distance < NEAR_M):
            self._hold_s -= seconds * (1.0 if may_stand_there else _SPENDING.get(seen, 1.0))


def _chance(log_odds: float) -> float:
    return 0.5 + 0.5 * math.tanh(log_odds / 2)
