"""All that is known of one person, or of one thing that may be a person."""

import math
from dataclasses import dataclass, replace

import numpy as np

from ..geometry.pose import Pose
from .looking import Seen
from .motion import Motion
from .places import NEAR_M, Places, distance_to
from .sight import Sight

MEMORY_S = 2.0  # how long somebody whose place was seen free keeps their id
# Neighbouring frames share their mistakes, so older evidence counts for less, and the sum has a cap.
_EVIDENCE_KEPT, _EVIDENCE_CAP, _MISSED_LOG_ODDS = 0.8, 6.0, -1.0
_NO_WAIT_M, _NEAR_M = 1.5, 2.5
_EVIDENCE_MARGIN, _SURE_MARGIN = math.log(9), 3.6  # over the threshold: 0.973 and 0.993 at the default
# Being held in mind is earned by being recognised, which is what keeps a false alarm from lasting.
_FIRST_HOLD_S, _HOLD_FOR_A_SECOND, _LONGEST_HOLD_S, _MOVER_HOLD_S = 0.7, 20.0, 60.0, 30.0
_SPENDING = {Seen.PLAINLY_FILLED: 10.0, Seen.HIDDEN: 3.0}  # seconds of it for each second; elsewhere 1
_MOVING_FRAMES, _SLOWEST_MOVER = 3, 0.2
_SIGHT_LASTS_S = 0.5  # of a camera that has gone silent
_LONGEST_STEP_S, _WEAK_FOLLOWING_S = 0.25, 1.0
_SETTLED_CORRECTIONS, _COASTING_S, _BODY_M, _PACE_S = 5, 3.0, 0.6, 0.4


@dataclass(frozen=True, eq=False)
class Measurement:
    """In the world."""

    position: np.ndarray
    covariance: np.ndarray
    size: np.ndarray  # width and height
    log_odds: float | None  # None for something that only moves
    is_cut: bool = False  # by the side of the view, which shifts its centre
    is_moving: bool = False  # whether it fills space that was free a moment ago


@dataclass(frozen=True, eq=False)
class Tracked:
    """A track at one moment, in the world."""

    id: int
    position: np.ndarray
    velocity: np.ndarray
    covariance: np.ndarray  # (3, 3), of the position
    size: np.ndarray
    score: float
    places: np.ndarray  # (N, 3): everywhere that they may be
    slacks: np.ndarray  # (N,): how far from each of those
    is_detected: bool  # in the newest frame of some camera

    def moved(self, change: Pose) -> "Tracked":
        """In another frame."""
        turn = change.rotation
        return replace(
            self,
            position=change.apply(self.position),
            velocity=turn @ self.velocity,
            covariance=turn @ self.covariance @ turn.T,
            places=change.apply(self.places),
        )


class Track:
    def __init__(self, first: Measurement, time: float) -> None:
        self.id = 0  # until it is first reported
        self.motion = Motion(first.position, first.covariance)
        self.latest, self.measured_at = first, time
        self.is_person = self.moves_by_itself = False
        self.evidence = 0.0  # log odds
        self.places: Places | None = None  # while no camera measures it
        self._measured_by: dict[int, float] = {}  # cameras whose newest frame has it, and when
        self._scores: dict[int, float] = {}  # from those that recognise a person
        self._hold_s = _FIRST_HOLD_S
        self._counted_at = time
        self._moving_frames = 0
        self._stature = 0.0  # near the camera only the legs may show
        self._pace = np.zeros(3)  # the velocity over the last few steps, which foretells more than the present one
        self._corrections, self._corrected_at = 0, time
        self._trusted_at = time  # when it was last recognised, or seen to move

    def correct(self, measurement: Measurement, time: float, lag: float) -> None:
        """The measurement was made `lag` seconds before `time`."""
        position = measurement.position + self.motion.velocity * lag
        knows_better = self._corrections >= _SETTLED_CORRECTIONS and time - self._corrected_at < _COASTING_S
        if measurement.is_cut and knows_better and math.dist(position[:2], self.motion.position[:2]) < _BODY_M:
            return
        self.motion.correct(position, measurement.covariance)
        share = 1 - math.exp(-(time - self._corrected_at) / _PACE_S) if knows_better else 1
        self._pace = self._pace + share * (self.motion.velocity - self._pace)
        self._corrections = self._corrections + 1 if time - self._corrected_at < _SIGHT_LASTS_S else 0
        self._corrected_at = time

    def observe(self, measurement: Measurement, sight: Sight, time: float, threshold: float) -> None:
        """`threshold` is in log odds."""
        elapsed = self._elapsed(time)
        self.latest, self.measured_at, self.places = measurement, time, None
        if not measurement.is_cut:
            height = measurement.size[1]
            is_whole = distance_to(sight, measurement.position) > _NEAR_M
            self._stature = height if is_whole else max(self._stature, height)
        self._measured_by[sight.camera] = time
        self._scores.pop(sight.camera, None)
        self._note_motion(measurement.is_moving)
        log_odds = measurement.log_odds
        self._add_evidence(_MISSED_LOG_ODDS if log_odds is None else log_odds)
        if measurement.is_moving or log_odds is None or log_odds >= threshold:
            self._trusted_at = time
        if log_odds is None:
            return
        is_near = distance_to(sight, measurement.position) < _NEAR_M
        self.is_person |= log_odds >= threshold and self._convinces(log_odds, sight, threshold)
        best = log_odds if log_odds >= threshold else self.evidence
        if self.is_person and best >= threshold:
            self._scores[sight.camera] = _chance(best)
        if log_odds >= threshold:
            earned = _HOLD_FOR_A_SECOND * min(elapsed, _LONGEST_STEP_S)
            self._hold_s = min(max(self._hold_s, _FIRST_HOLD_S) + earned, _LONGEST_HOLD_S)
        elif not self._scores:
            self._spend(elapsed, Seen.FILLED if is_near else Seen.PLAINLY_FILLED, is_near)

    def _convinces(self, log_odds: float, sight: Sight, threshold: float) -> bool:
        """Only a newcomer who is doubtful, keeps still and isn't close has to wait, since most of those are things."""
        if self.latest.is_moving or self.moves_by_itself or distance_to(sight, self.latest.position) < _NO_WAIT_M:
            return True
        return log_odds >= threshold + _SURE_MARGIN or self.evidence >= threshold + _EVIDENCE_MARGIN

    def _note_motion(self, is_moving: bool) -> None:
        self._moving_frames = self._moving_frames + 1 if is_moving else max(self._moving_frames - 1, 0)
        if self._moving_frames >= _MOVING_FRAMES and math.hypot(*self.motion.velocity[:2]) > _SLOWEST_MOVER:
            self._moving_frames, self.moves_by_itself = _MOVING_FRAMES, True
            self._hold_s = max(self._hold_s, _MOVER_HOLD_S)

    def miss(self, sight: Sight, time: float) -> None:
        """This camera's frame has no measurement of it."""
        self._measured_by.pop(sight.camera, None)
        self._measured_by = {camera: at for camera, at in self._measured_by.items() if time - at <= _SIGHT_LASTS_S}
        self._scores = {camera: score for camera, score in self._scores.items() if camera in self._measured_by}
        if self._measured_by:
            return
        elapsed = self._elapsed(time)
        if elapsed:
            self._add_evidence(_MISSED_LOG_ODDS)
        if not self.is_reportable:
            return
        if self.places is None:
            last = self.motion.position - self.motion.velocity * (time - self.measured_at)
            self.places = Places(last, self._pace, self.measured_at, self.latest.position)
        self.places.update(sight, time, self.latest.size[1], self._stature)
        if not self.places.open:
            return
        place = self.places.likeliest()
        self._spend(elapsed, place.seen, distance_to(sight, place.centre) < NEAR_M)
        if time - self.measured_at > MEMORY_S and not self.places.is_walking:
            self._pace = np.zeros(3)
            self.motion.rest_at(place.centre, 0.2 + 0.1 * len(self.places.open))

    def move(self, change: Pose) -> None:
        self.motion.move(change)
        self._pace = change.rotation @ self._pace
        self.latest = replace(self.latest, position=change.apply(self.latest.position))
        if self.places:
            self.places.move(change)

    @property
    def is_reportable(self) -> bool:
        return self.is_person or self.moves_by_itself

    @property
    def is_present(self) -> bool:
        """Whether it is an obstacle."""
        return self.is_reportable and self._hold_s > 0 and (self.places is None or bool(self.places.open))

    def score_in(self, camera: int) -> float | None:
        """None unless that camera's newest frame shows a person."""
        return self._scores.get(camera)

    def is_fresh(self, time: float) -> bool:
        """Whether weak observations may carry it on. For longer, they would lead it off over the furniture."""
        return time - self._trusted_at < _WEAK_FOLLOWING_S

    def is_over(self, time: float) -> bool:
        return not self.is_present and time - self.measured_at > (MEMORY_S if self.is_reportable else _SIGHT_LASTS_S)

    def snapshot(self) -> Tracked:
        velocity = self.motion.velocity
        if self.places:
            places = np.array([place.centre for place in self.places.open])
            slacks = np.array([place.slack for place in self.places.open])
            position = self.places.likeliest().centre
            velocity = velocity if self.places.is_walking else np.zeros(3)
        else:
            position = self.latest.position
            places, slacks = position[None], np.zeros(1)
        score = max(self._scores.values(), default=_chance(self.evidence))
        covariance = self.motion.position_covariance
        return Tracked(
            self.id, position, velocity, covariance, self.latest.size, score, places, slacks, bool(self._scores)
        )

    def _elapsed(self, time: float) -> float:
        elapsed, self._counted_at = time - self._counted_at, time
        return elapsed

    def _add_evidence(self, log_odds: float) -> None:
        self.evidence = min(max(_EVIDENCE_KEPT * self.evidence + log_odds, -_EVIDENCE_CAP), _EVIDENCE_CAP)

    def _spend(self, seconds: float, seen: Seen, is_near: bool) -> None:
        # Furniture never walks in, so somebody who did stays for as long as they may still stand there.
        if not (self.is_person and self.moves_by_itself and is_near and seen >= Seen.HOLE):
            self._hold_s -= seconds * (1.0 if self.moves_by_itself and seen > Seen.HIDDEN else _SPENDING.get(seen, 1.0))


def _chance(log_odds: float) -> float:
    return 0.5 + 0.5 * math.tanh(log_odds / 2)
