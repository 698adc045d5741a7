"""Frames of any camera in, reports out. The node and the command line both run this."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from .detect.detector import LOWEST_SCORE, Detector
from .detect.observations import Observations
from .detect.observing import observe
from .detect.scale import ScaleWatch
from .errors import InputError
from .geometry.camera import Intrinsics
from .geometry.pose import Pose
from .report import Report
from .sensing.body import Body
from .sensing.clouds import CloudProjector
from .sensing.frame import Frame
from .sensing.freezing import FreezeWatch
from .sensing.mount import Mount, find_mount
from .sensing.orientation import Orientation
from .sensing.unseen import Unseen
from .sensing.view import View
from .settings import CameraSettings, Settings
from .world.following import Follower
from .world.world import World


class Feed:
    """One camera's frames become observations. It remembers only what concerns that camera."""

    def __init__(self, settings: CameraSettings, detector: Detector, body_corners: tuple[float, ...]) -> None:
        self.settings, self._detector = settings, detector
        self._body = Body(settings.mask, body_corners)
        self.reset()

    def reset(self, frame_id: str | None = None) -> None:
        self.frame_id = frame_id
        self._mount_by_tf: Mount | None = None
        self._orientation = Orientation(lambda view: observe(self._detector.model, view).log_odds)
        self._freezing, self._scale = FreezeWatch(), ScaleWatch(self._detector.model)

    def observe(self, frame: Frame, timeout: float) -> tuple[Observations, Mount, View]:
        settings = self.settings
        if not settings.use_intensity:
            frame = replace(frame, intensity=None)
        mount = self._mount(frame)
        view = View.of(frame, mount.roll, self._body.reach(frame, mount.in_base))
        # A unit that the user has stated is not doubted, which is the way out for a very high mount.
        scale = None if settings.depth_unit else self._scale
        observations = self._detector.observe(view, scale, settings.is_noiseless)
        self._orientation.note(observations.best)
        frozen = "" if settings.is_noiseless else self._freezing.fault(view, timeout)
        if problem := frozen or mount.problem:
            observations = observations.with_unseen(Unseen.broken(problem, frame.depth.shape))
        return observations, mount, view

    def _mount(self, frame: Frame) -> Mount:
        has_tf = bool(frame.pose or frame.mount)
        if self._mount_by_tf and not has_tf:  # the lookup has failed, but the camera is where it was on the robot
            return replace(self._mount_by_tf, pose=None)
        mount = find_mount(frame, self.settings, self._orientation)
        self._mount_by_tf = mount if has_tf else None
        return mount


class Pipeline:
    def __init__(self, settings: Settings, cameras: Sequence[CameraSettings] = ()) -> None:
        """`cameras` are in the order of their frames' `source`. Without them there is one, with these settings."""
        self.settings = settings
        self.detector = Detector(settings.model, classifier=settings.classifier)
        self.feeds = [Feed(camera, self.detector, settings.body_corners()) for camera in cameras or [settings]]
        self.world = World()
        self.follow_anew()

    def process(self, frame: Frame) -> Report:
        settings, feed = self.settings, self.feeds[frame.source]
        try:
            self._check(frame)
            self._follow_changes(feed, frame)
            observations, mount, view = feed.observe(frame, settings.timeout)
        except InputError as error:
            return Report.unusable(frame, str(error), settings.fixed_frame)
        min_score = max(settings.min_score, LOWEST_SCORE)
        if frame.image_id is not None:  # a data set's frames are too far apart to confirm each other
            observations, min_score = observations.above(min_score), 0
        update = self.world.update(observations, frame.stamp, mount, view, frame.source, min_score)
        fixed = mount.pose if settings.fixed_frame else None
        if frame.in_output:
            fixed = frame.in_output @ mount.to_header
        report = Report(
            frame=frame,
            people=update.people,
            tracks=update.tracks,
            hidden=update.hidden(),
            frame_id=settings.fixed_frame if fixed else frame.frame_id,
            to_output=fixed or mount.to_header,
            to_camera=mount.to_header,
            to_world=update.sight.pose,
            floor=update.sight.floor,
            floor_source=mount.floor_source,
            is_floor_sure=mount.in_base is not None,
            roll=mount.roll,
            barriers=update.barriers,
            base_frame=settings.base_frame,
            to_base=mount.in_base if frame.mount else None,
            view=view,
            observations=observations,
        )
        follower = self._follower  # another thread may choose anew
        return replace(report, target=report.followed_by(follower)) if follower else report

    def follow_anew(self) -> None:
        """Chooses a target, as the `follow` setting says."""
        self._follower = Follower(self.settings.follow) if self.settings.follow else None

    def change(self, settings: Settings, cameras: Sequence[CameraSettings]) -> None:
        """Only settings that are read for each frame take effect."""
        self.settings = settings
        for feed, camera in zip(self.feeds, cameras, strict=True):
            feed.settings = camera

    def reset(self) -> None:
        self.world.reset()
        for feed in self.feeds:
            feed.reset()

    def _check(self, frame: Frame) -> None:
        if frame.problem:
            raise InputError(frame.problem)
        if len(self.feeds) > 1 and not (frame.pose or frame.mount):
            base = self.settings.base_frame
            raise InputError(f"no transform from {frame.frame_id} to {base}: several cameras need tf")

    def _follow_changes(self, feed: Feed, frame: Frame) -> None:
        """Another frame id is another camera, or a data set's next sequence."""
        if frame.frame_id != feed.frame_id:
            if len(self.feeds) == 1:
                self.world.reset()
            feed.reset(frame.frame_id)


def warm_up(detector: Detector) -> None:
    """Compiles every kernel that a frame can reach, or loads it from the cache."""
    detector.warm_up()
    camera = Intrinsics(64, 64, 32, 32)
    view = View.of(Frame.of(np.full((64, 64), 2.0), camera))
    mount = Mount(Pose.from_mount(1, 0), Pose.from_mount(1, 0), None, Pose.identity(), 0, "tf")
    somebody = Observations(np.ones((1, 4)), np.full(1, 9.0), np.array([[0.0, 0, 3]]), np.ones((1, 2)))
    world = World()
    world.update(somebody, 0.0, mount, view)
    world.update(somebody, 0.1, mount, view)
    nearer = np.full((64, 64), 2.0)
    nearer[16:48, 24:40] = 1
    world.update(Observations.none(), 0.5, mount, View.of(Frame.of(nearer, camera)))
    CloudProjector().project((np.ones((1, 1), np.float32),) * 3)
