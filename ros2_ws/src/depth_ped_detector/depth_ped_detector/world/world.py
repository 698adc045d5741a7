"""One set of tracks for all cameras."""

import math
from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np

from ..detect.observations import Observations
from ..detect.people import People
from ..geometry.pose import Pose
from ..sensing.mount import Mount
from ..sensing.unseen import NOTHING_UNSEEN, Unseen
from ..sensing.view import View
from .barriers import Barrier, barriers_of
from .clock import Clock
from .evidence import Doubts
from .looking import Seen
from .matching import match
from .measurement import SAME_THING_M, Measurement, measure
from .movers import Movers
from .odometry import Odometry
from .sight import Sight
from .track import Track
from .tracked import Tracked

MAX_TRACKS = 256
_CLOSE_M, _BODY_RADIUS_M = 1.2, 0.25
_NOBODY = replace(
    People.nobody(),
    ids=np.empty(0, int),
    velocities=np.empty((0, 3)),
    covariances=np.empty((0, 3, 3)),
    sizes=np.empty((0, 2)),
)
_STEP_S = 0.1  # between frames
_VANISHED = "a person came nearer than the camera can measure"


@dataclass(frozen=True, eq=False)
class Update:
    people: People  # in this frame, along its optical axes
    tracks: list[Tracked]  # everybody who is present, in the world
    sight: Sight
    barriers: list[Barrier]  # of every camera's newest frame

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
        self._clock, self._odometry, self._doubts = Clock(), Odometry(), Doubts()
        self._movers: dict[int, Movers] = defaultdict(Movers)
        self._mounts: dict[int, Mount] = {}
        self._barriers: dict[int, list[Barrier]] = {}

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
        sight = self._locate(mount, view, observations.unseen, camera, lag)
        threshold = _log_odds(min_score)
        movers = self._movers[camera].find(sight, self._clock.now)
        observed = self._observe(measure(observations, movers, sight, threshold), sight, threshold, lag)
        self._remember(sight, set(observed.values()))
        present = {track: track.snapshot(self._clock.now) for track in self._tracks if track.is_present}
        people = self._people(observations.with_unseen(self._vanished(sight)), observed, present, sight)
        self._barriers[camera] = barriers_of(people.blindness, view.frame, sight) if view and people.blindness else []
        barriers = [barrier for own in self._barriers.values() for barrier in own]
        return Update(people, list(present.values()), sight, barriers)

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

    def _locate(self, mount: Mount, view: View | None, unseen: Unseen, camera: int, lag: float) -> Sight:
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
        return Sight(camera, pose, floor, view, unseen, is_anchored=mount.pose is not None)

    def _move(self, change: Pose, since: float = -math.inf) -> None:
        for track in self._tracks:
            if track.measured_at > since:
                track.move(change)

    def _observe(self, measurements: list[Measurement], sight: Sight, threshold: float, lag: float) -> dict[int, Track]:
        """The track of each measurement that has one. The recognised choose first, then the moving, then the rest."""
        recognised, moving, weak = list[int](), list[int](), list[int]()
        for row, measurement in enumerate(measurements):
            (recognised if measurement.is_recognised else moving if measurement.is_moving else weak).append(row)
        observed: dict[int, Track] = {}
        now = self._clock.now
        for rows in filter(None, (recognised, moving, weak)):
            free = [track for track in self._tracks if track not in observed.values()]
            if rows is weak:
                free = [track for track in free if track.is_fresh(now)]
            matches = match([measurements[row] for row in rows], free)
            for index, row in enumerate(rows):
                measurement, track = measurements[row], matches.get(index)
                if track and lag >= 0:
                    track.correct(measurement, sight, now, lag)
                if track := track or self._start(measurement, sight):
                    track.observe(measurement, sight, now, threshold)
                    observed[row] = track
        return observed

    def _start(self, measurement: Measurement, sight: Sight) -> Track | None:
        """A new track, unless the measurement is only a doubt, or a part of somebody who has one."""
        now, spot = self._clock.now, measurement.spot
        if not measurement.is_recognised:
            if not measurement.is_moving and measurement.log_odds is not None:
                self._doubts.note(spot, measurement.log_odds, now)
                return None
            known = (other for track in self._tracks if track.is_present for other in track.spots())
            if any(math.dist(spot, other) < SAME_THING_M for other in known):
                return None
        self._tracks.append(Track(measurement, sight, now, self._doubts.take(spot, now)))
        return self._tracks[-1]

    def _remember(self, sight: Sight, measured: set[Track]) -> None:
        now = self._clock.now
        taken = [track.latest.spot for track in measured if track.is_present]
        for track in self._tracks:
            if track not in measured:
                track.miss(sight, now)
            if track.places:
                track.places.rule_out(taken)
            if track.is_present and not track.id:
                track.id, self._next_id = self._next_id, self._next_id + 1
        self._tracks = [track for track in self._tracks if not track.is_over(now)]
        while len(self._tracks) > MAX_TRACKS:  # stamps that stand still let nobody fade
            self._tracks.remove(
                min(self._tracks, key=lambda track: (track in measured, track.is_present, track.measured_at))
            )

    def _people(
        self, observations: Observations, observed: dict[int, Track], present: dict[Track, Tracked], sight: Sight
    ) -> People:
        scores = {row: track.score_in(sight.camera) for row, track in observed.items() if track in present}
        ranked = sorted((-score, row) for row, score in scores.items() if score is not None)
        unseen = observations.unseen_beside([row for _, row in ranked])
        if not ranked:
            return replace(_NOBODY, blindness=unseen) if unseen else _NOBODY
        rows = np.array([row for _, row in ranked])
        tracks, rotation = [present[observed[row]] for _, row in ranked], sight.pose.rotation
        covariances = np.array([track.covariance for track in tracks])
        return People(
            boxes=observations.boxes[rows],
            scores=np.array([-score for score, _ in ranked]),
            positions=observations.positions[rows],
            blindness=unseen,
            ids=np.array([track.id for track in tracks], int),
            velocities=np.array([track.velocity for track in tracks]) @ rotation,
            covariances=rotation.T @ covariances @ rotation,
            sizes=observations.sizes[rows],
        )

    def _vanished(self, sight: Sight) -> Unseen:
        """The places of people, right in front of this camera, that have become holes."""
        unseen = NOTHING_UNSEEN
        for track in self._tracks:
            if track.is_person and track.is_present and track.places:
                for place in track.places.open:
                    is_here = place.seen == Seen.HOLE and place.watched_by == sight.camera
                    is_close = math.dist(place.centre, sight.pose.translation) < _CLOSE_M
                    if is_here and is_close and place.watched_at == self._clock.now:
                        unseen |= _region_of(place.centre, sight)
        return unseen


def _region_of(centre: np.ndarray, sight: Sight) -> Unseen:
    """As wide as a body there, and as tall as the view."""
    assert sight.view
    camera, (height, _) = sight.view.camera, sight.view.shape
    x, _, z = sight.upright_pose.inverse().apply(centre)
    depth = max(z - _BODY_RADIUS_M, _BODY_RADIUS_M)
    left, right = (x + np.array([-_BODY_RADIUS_M, _BODY_RADIUS_M])) / max(z, depth) * camera.fx + camera.cx
    return Unseen.in_view(_VANISHED, sight.view, np.array([[left, 0, right - left, height]]), np.array([depth]))


def _log_odds(score: float) -> float:
    return -math.inf if score <= 0 else math.inf if score >= 1 else math.log(score / (1 - score))
