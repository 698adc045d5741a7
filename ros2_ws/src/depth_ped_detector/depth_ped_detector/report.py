"""What the pipeline knows after one frame."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from .detect.observations import Observations
from .detect.people import People
from .geometry.pose import Pose
from .sensing.frame import Frame
from .sensing.unseen import Unseen
from .sensing.view import View
from .world.barriers import Barrier
from .world.following import Follower, Target
from .world.tracked import Tracked

_HEADROOM_M = 0.1


@dataclass(frozen=True, eq=False)
class Report:
    frame: Frame
    people: People  # detected in this frame, along its optical axes
    tracks: list[Tracked]  # everybody who is present, in the world
    hidden: list[Tracked]  # those of them who are not among the people
    frame_id: str  # of the outputs
    to_output: Pose  # from the optical frame
    to_camera: Pose  # from the optical frame to the one that the image names
    to_world: Pose  # from the optical frame. The world's z is up
    floor: float | None = None  # its z in the world
    floor_source: str = "unknown"  # or "tf", "parameters" or "fit"
    is_floor_sure: bool = False  # a fitted floor may be a table, and odom's origin may be up a ramp
    roll: int = 0
    barriers: Sequence[Barrier] = ()  # in the world, for the unseen regions of every camera
    base_frame: str = ""
    to_base: Pose | None = None  # from the optical frame, where tf gives it
    target: Target | None = None  # None unless somebody is to be followed
    view: View | None = None  # as the detector saw the frame, if it was usable
    observations: Observations | None = None  # those under the threshold too

    @classmethod
    def unusable(cls, frame: Frame, problem: str, fixed_frame: str) -> Report:
        same = Pose.identity()
        return cls(
            replace(frame, problem=problem),
            People.nobody(Unseen.broken(problem, frame.depth.shape)),
            [],
            [],
            fixed_frame or frame.frame_id,
            same,
            same,
            same,
        )

    @cached_property
    def detected(self) -> list[Tracked]:
        """This frame's people in their order, then those whom another camera has in sight."""
        tracks = {track.id: track for track in self.tracks}
        own = [] if self.people.ids is None else [tracks[number] for number in self.people.ids.tolist()]
        return own + [track for track in self.hidden if track.is_detected]

    @cached_property
    def world_to_output(self) -> Pose:
        return self.to_output @ self.to_world.inverse()

    def followed_by(self, follower: Follower) -> Target:
        # Without tf, ahead is where the camera looks.
        robot = self.to_world @ (self.to_base or Pose.from_up(self.to_world.up)).inverse()
        return follower.update(self.tracks, self.frame.stamp, robot, self._head_of)

    def _head_of(self, track: Tracked) -> float | None:
        """The height of its top, if this frame shows what lies above it."""
        if track in self.hidden:
            return None
        (x, y, width, height), camera = self.people.boxes[self.detected.index(track)], self.frame.camera
        # Through the middle of each side of the box, since any may be the upper one.
        columns, rows = x + width * np.array([0.5, 0.5, 0, 1]), y + height * np.array([0, 1, 0.5, 0.5])
        rays = camera.unproject(columns, rows, np.ones(4)) @ self.to_world.rotation.T
        slope = (rays[:, 2] / np.linalg.norm(rays[:, :2], axis=1).clip(1e-6)).max()
        origin = self.to_world.translation
        top = float(origin[2] + slope * math.dist(origin[:2], track.position[:2]))
        above = self.to_world.inverse().apply(np.append(track.position[:2], top + _HEADROOM_M))
        is_in_view = above[2] > 0 and all(
            0 <= at < side for at, side in zip(camera.project(above), self.frame.depth.shape[::-1], strict=True)
        )
        return top - (self.floor or 0) if is_in_view else None

    def in_camera_frame(self) -> Report:
        return replace(self, frame_id=self.frame.frame_id, to_output=self.to_camera)
