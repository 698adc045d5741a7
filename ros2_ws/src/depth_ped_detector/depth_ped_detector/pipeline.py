"""A stream of frames in, reports out. The node and the command line both run this."""

import math
from dataclasses import dataclass, replace

import numpy as np

from .cameras import PRESETS
from .detect.detector import Detector
from .detect.people import People
from .geometry.floor import fit_floor
from .geometry.pose import Pose
from .sensing.blindness import TOO_NEAR_M
from .sensing.frame import Frame
from .settings import Settings
from .world.tracker import Tracker

_REFIT_S = 4.0  # a mount is rigid, and a fit costs as much as a detection
_HELD_S = 0.7  # how long a missed person stays an obstacle while their place isn't seen to be free
_CLOSE_M = 1.2
_SURE_ODDS = 9  # times the threshold's odds: a score of 0.973 at the default
_CONFIRMING_FRAMES, _NO_WAIT_M = 3, 2.5
_OPTICAL_IN_LINK = Pose.from_mount(0, 0)


@dataclass(frozen=True, eq=False)
class Report:
    frame: Frame
    people: People  # detected in this frame
    missed: People  # detected just before, and probably still there
    frame_id: str  # of the outputs
    to_output: Pose  # from the optical frame
    to_level: Pose  # from the optical frame to one with z up and the floor at 0
    floor_source: str  # "tf", "parameters", "fit" or "unknown"
    to_camera: Pose  # from the optical frame to the image's own; they differ only in simulators

    def in_camera_frame(self) -> "Report":
        return replace(self, frame_id=self.frame.frame_id, to_output=self.to_camera)


class Pipeline:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.detector = Detector(settings.model)
        self.tracker = Tracker()
        self._last_seen: dict[int, People] = {}
        self._floor: Pose | None = None
        self._fitted_at = -math.inf
        self._frame_id = ""

    def process(self, frame: Frame) -> Report:
        settings = self.settings
        is_link = PRESETS[settings.camera].link_frame and "optical" not in frame.frame_id
        # No supported mount looks at the ceiling, so a frame whose z is up isn't optical.
        is_link |= frame.pose is not None and frame.pose.rotation[2, 2] > 0.6
        to_header = _OPTICAL_IN_LINK if is_link else Pose.identity()
        pose = frame.pose @ to_header if frame.pose else None
        frame_id, to_output = (
            (settings.fixed_frame, pose) if settings.fixed_frame and pose else (frame.frame_id, to_header)
        )
        if frame.problem:
            return Report(
                frame,
                People.nobody(frame.problem),
                People.nobody(),
                frame_id,
                to_output,
                to_output,
                "unknown",
                to_header,
            )
        if frame.frame_id != self._frame_id:  # another camera, or a data set's next sequence
            self.tracker.reset()
            self._frame_id, self._floor, self._fitted_at = frame.frame_id, None, -math.inf

        self.detector.min_score = settings.min_score
        people = self.detector.detect(frame.depth, frame.camera, frame.intensity if settings.use_intensity else None)
        if frame.distortion:
            people = replace(people, positions=frame.distortion.correct(people.positions))
        people = self.tracker.update(people, frame.stamp, pose)
        if frame.image_id is None:  # a data set's frames are too far apart to confirm each other
            people = self._confirmed(people)
        missed, vanished = self._recall_missed(frame, people, pose)
        if vanished and not people.blind_reason:
            people = replace(people, blind_reason="a person came nearer than the camera can measure")
        return Report(frame, people, missed, frame_id, to_output, *self._level(frame, pose), to_header)

    def _confirmed(self, people: People) -> People:
        """Holds back a new, doubtful and distant detection for a few frames: most of those are flickers."""
        assert people.ids is not None
        threshold = self.settings.min_score
        is_sure = people.scores * (1 - threshold) >= _SURE_ODDS * threshold * (1 - people.scores)
        trusted = set(people.ids[is_sure | (people.positions[:, 2] < _NO_WAIT_M)].tolist()) | self._last_seen.keys()
        trusted |= {track.id for track in self.tracker.tracks if track.streak >= _CONFIRMING_FRAMES}
        return people[np.array([track_id in trusted for track_id in people.ids], bool)]

    def _recall_missed(self, frame: Frame, people: People, pose: Pose | None) -> tuple[People, bool]:
        """Those whose place isn't seen to be free, and whether one of them vanished into a hole close by."""
        assert people.ids is not None
        seen = {int(track_id): people[np.array([row])] for row, track_id in enumerate(people.ids)}
        known = self._last_seen | seen
        self._last_seen = {track.id: known[track.id] for track in self.tracker.tracks if track.id in known}
        missed, vanished = [], False
        for track in self.tracker.tracks:
            if track.id in seen or track.id not in known or track.hits < 2:
                continue
            last = self._last_seen[track.id]
            position = pose.inverse().apply(track.position) if pose else track.position
            holes, free = _look_at(frame, last)
            close = last.positions[0, 2] < _CLOSE_M
            # Behind somebody who left sideways, a hole is just the empty distance.
            vanished |= bool(close and holes > 0.6 and abs(position[0]) < max(position[2], 0) + 0.3)
            if free < 0.75 and (close or frame.stamp - track.seen <= _HELD_S):
                missed.append(last if close else replace(last, positions=position[None]))
        return People.join(missed), vanished

    def _level(self, frame: Frame, pose: Pose | None) -> tuple[Pose, str]:
        settings = self.settings
        if pose:
            return pose, "tf"
        if settings.camera_height:
            return Pose.from_mount(settings.camera_height, math.radians(settings.camera_pitch)), "parameters"
        if not 0 <= frame.stamp - self._fitted_at < _REFIT_S:
            self._floor, self._fitted_at = fit_floor(frame.depth, frame.camera) or self._floor, frame.stamp
        return (
            (self._floor, "fit")
            if self._floor
            else (Pose.from_mount(0, math.radians(settings.camera_pitch)), "unknown")
        )


def _look_at(frame: Frame, person: People) -> tuple[float, float]:
    """In the middle of a person's last box: the share with no reading, and the share seen to be free."""
    x, y, width, height = person.boxes[0]
    middle = frame.depth[
        int(y + height / 4) : int(y + height * 0.75) + 1 : 4, int(x + width / 4) : int(x + width * 0.75) + 1 : 4
    ]
    if not middle.size:
        return 0.0, 0.0
    return float((middle < TOO_NEAR_M * 1000).mean()), float((middle > (person.positions[0, 2] + 0.4) * 1000).mean())
