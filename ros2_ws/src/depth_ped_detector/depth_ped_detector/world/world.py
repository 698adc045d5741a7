"""One set of tracks for all cameras."""

import math
from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np

from ..detect.observations import Observations
from ..detect.people import People
from ..geometry.pose import Pose
from ..sensing.mount import Mount
from ..sensing.view import View
from .clock import Clock
from .looking import Seen
from .matching import match
from .motion import measurement_covariance
from .movers import Movers
from .odometry import Odometry
from .places import distance_to
from .sight import Sight
from .track import Measurement, Track, Tracked

_WEAKEST_LOG_ODDS = -4.0  # low scores count against a thing that later has a lucky frame
_VAGUE_SIGMA_M = 0.18  # of a mover, or of a body that is hardly recognised
_HALF_THICKNESS_M = 0.13
_SAME_THING_M = 0.65  # a mover this near to a person is their arm, bag or cart
_SAME_PLACE_M = 0.3
_CLOSE_M = 1.2
_STEP_S = 0.1  # between frames
_VANISHED = "a person came nearer than the camera can measure"


@dataclass(frozen=True, eq=False)
class Update:
    people: People  # in this frame, along its optical axes
    tracks: list[Tracked]  # everybody who is present, in the world
    sight: Sight

    def hidden(self) -> list[Tracked]:
        """Those who are not among this frame's people."""
        assert self.people.ids is not None
        shown = set(self.people.ids.tolist())
        return [track for track in self.tracks if track.id not in shown]


class World:
    def __init__(self) -> None:
        self._next_id = 1
        self.reset()

    def reset(self) -> None:
        """Ids are never reused."""
        self._tracks: list[Track] = []
        self._clock, self._odometry = Clock(), Odometry()
        self._movers: dict[int, Movers] = defaultdict(Movers)
        self._mounts: dict[int, Mount] = {}

    def update(
        self,
        observations: Observations,
        stamp: float,
        mount: Mount,
        view: View | None = None,
        camera: int = 0,
        min_score: float = 0.0,
    ) -> Update:
        """Without a `view`, no place is ever seen to be free."""
        lag = self._advance(stamp)
        sight = self._locate(mount, view, bool(observations.blind_reason), camera, lag)
        threshold = _log_odds(min_score)
        measurements, movers = self._with_movers(self._measure(observations, sight, threshold), sight)
        observed = self._observe(measurements + movers, sight, threshold, lag)
        self._remember(sight, set(observed.values()))
        people = self._people(observations, observed, sight)
        return Update(people, [track.snapshot() for track in self._tracks if track.is_present], sight)

    def _advance(self, stamp: float) -> float:
        """Returns how long ago the frame was taken: NaN if its stamp is a stray."""
        before = self._clock.now
        lag, has_restarted = self._clock.tick(stamp)
        if has_restarted:
            self.reset()
            self._clock.tick(stamp)
        elif self._clock.now > before:
            for track in self._tracks:
                track.motion.predict(self._clock.now - before)
        return lag

    def _locate(self, mount: Mount, view: View | None, is_blind: bool, camera: int, lag: float) -> Sight:
        time = self._clock.now - (lag if lag > 0 else 0)
        earlier, self._mounts[camera] = self._mounts.get(camera), mount
        if mount.pose:
            pose, robot = mount.pose, mount.pose @ mount.on_robot.inverse()
        else:
            robot = self._odometry.guess(time)
            pose = robot @ mount.on_robot
        # A better idea of where the camera is must not look like a step by everybody in its view.
        if earlier and not earlier.pose and not earlier.in_base and earlier.on_robot is not mount.on_robot:
            assumed = self._odometry.guess(time)
            self._move(assumed @ mount.on_robot @ (assumed @ earlier.on_robot).inverse())
        known_at = self._odometry.known_at
        if mount.pose and (correction := self._odometry.record(time, robot)):
            self._move(correction, since=known_at + _STEP_S)
        floor = None if mount.floor_source == "unknown" else float(robot.translation[2])
        return Sight(camera, pose, floor, view, is_blind, is_anchored=mount.pose is not None)

    def _move(self, change: Pose, since: float = -math.inf) -> None:
        for track in self._tracks:
            if track.measured_at > since:
                track.move(change)

    def _measure(self, observations: Observations, sight: Sight, threshold: float) -> list[Measurement]:
        measurements = []
        for row, log_odds in enumerate(observations.log_odds.tolist()):
            if log_odds < min(threshold, _WEAKEST_LOG_ODDS):
                break
            sigma = observations.sigma(row) if log_odds >= threshold else _VAGUE_SIGMA_M
            position = sight.pose.apply(observations.positions[row])
            measurements.append(_measurement(position, sigma, observations.sizes[row], log_odds, sight))
        return measurements

    def _observe(self, measurements: list[Measurement], sight: Sight, threshold: float, lag: float) -> dict[int, Track]:
        """The track of each measurement that has one. The recognised choose first, then the moving, then the rest."""
        recognised, moving, weak = list[int](), list[int](), list[int]()
        for row, measurement in enumerate(measurements):
            is_recognised = measurement.log_odds is not None and measurement.log_odds >= threshold
            (recognised if is_recognised else moving if measurement.is_moving else weak).append(row)
        observed: dict[int, Track] = {}
        for rows in filter(None, (recognised, moving, weak)):
            free = [track for track in self._tracks if track not in observed.values()]
            if rows is weak:
                free = [track for track in free if not track.is_reportable or track.is_fresh(self._clock.now)]
            matches = match([measurements[row] for row in rows], free)
            for index, row in enumerate(rows):
                if index in matches or rows is recognised or not self._is_glimpse(measurements[row]):
                    observed[row] = self._apply(measurements[row], matches.get(index), sight, threshold, lag)
        return observed

    def _is_glimpse(self, measurement: Measurement) -> bool:
        """Whether an unrecognised measurement may be a part of somebody who has a track."""
        known = (place for track in self._tracks if track.is_present for place in track.snapshot().places)
        return any(math.dist(measurement.position[:2], place[:2]) < _SAME_THING_M for place in known)

    def _apply(
        self, measurement: Measurement, track: Track | None, sight: Sight, threshold: float, lag: float
    ) -> Track:
        if track is None:
            self._tracks.append(track := Track(measurement, self._clock.now))
        elif lag >= 0:
            track.correct(measurement, self._clock.now, lag)
        track.observe(measurement, sight, self._clock.now, threshold)
        return track

    def _with_movers(
        self, measurements: list[Measurement], sight: Sight
    ) -> tuple[list[Measurement], list[Measurement]]:
        """The detector's measurements, marked where they move, and whatever else moves."""
        centres, sizes = self._movers[sight.camera].find(sight, self._clock.now)
        marked, others = list(measurements), list[Measurement]()
        for centre, size in zip(centres, sizes, strict=True):
            gaps = [math.dist(centre[:2], measurement.position[:2]) for measurement in marked]
            if gaps and min(gaps) < _SAME_THING_M:
                row = gaps.index(min(gaps))
                marked[row] = replace(marked[row], is_moving=True)
                continue
            offset = centre - sight.pose.translation
            centre = centre + offset * (1, 1, 0) * (_HALF_THICKNESS_M / np.linalg.norm(offset))
            if all(math.dist(centre[:2], other.position[:2]) > _SAME_THING_M for other in others):
                others.append(replace(_measurement(centre, _VAGUE_SIGMA_M, size, None, sight), is_moving=True))
        return marked, others

    def _remember(self, sight: Sight, measured: set[Track]) -> None:
        now = self._clock.now
        taken = [track.latest.position[:2] for track in measured if track.is_present]
        for track in self._tracks:
            if track not in measured:
                track.miss(sight, now)
            if track.places:  # what fills a place is known where it is another track
                track.places.open = [
                    place
                    for place in track.places.open
                    if all(math.dist(place.centre[:2], other) > _SAME_PLACE_M for other in taken)
                ]
            if track.is_present and not track.id:
                track.id, self._next_id = self._next_id, self._next_id + 1
        self._tracks = [track for track in self._tracks if not track.is_over(now)]

    def _people(self, observations: Observations, observed: dict[int, Track], sight: Sight) -> People:
        scores = {row: track.score_in(sight.camera) for row, track in observed.items() if track.is_present}
        scores = {row: score for row, score in scores.items() if score is not None}
        rows = sorted(scores, key=lambda row: (-(scores[row] or 0), row))
        motions, rotation = [observed[row].motion for row in rows], sight.pose.rotation
        covariances = np.array([motion.position_covariance for motion in motions]).reshape(-1, 3, 3)
        return People(
            boxes=observations.boxes[rows],
            scores=np.array([scores[row] for row in rows]),
            positions=observations.positions[rows],
            blind_reason=observations.blind_reason or (_VANISHED if self._has_vanished(sight) else ""),
            ids=np.array([observed[row].id for row in rows], int),
            velocities=np.array([motion.velocity for motion in motions]).reshape(-1, 3) @ rotation,
            covariances=rotation.T @ covariances @ rotation,
            sizes=observations.sizes[rows],
        )

    def _has_vanished(self, sight: Sight) -> bool:
        """Whether somebody's place, right in front of this camera, has become a hole."""
        for track in self._tracks:
            if track.is_person and track.is_present and track.places:
                for place in track.places.open:
                    is_here = place.seen == Seen.HOLE and place.watched_by == sight.camera
                    if is_here and place.watched_at == self._clock.now and distance_to(sight, place.centre) < _CLOSE_M:
                        return True
        return False


def _measurement(
    position: np.ndarray, sigma: float, size: np.ndarray, log_odds: float | None, sight: Sight
) -> Measurement:
    covariance = measurement_covariance(position - sight.pose.translation, sigma)
    return Measurement(position, covariance, size, log_odds, sight.cuts(position, size[0]))


def _log_odds(score: float) -> float:
    return -math.inf if score <= 0 else math.inf if score >= 1 else math.log(score / (1 - score))
