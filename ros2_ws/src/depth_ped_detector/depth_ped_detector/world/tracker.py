"""The world, for programs that call the detector themselves."""

from dataclasses import replace

import numpy as np

from ..detect.observations import Observations
from ..detect.people import People
from ..errors import InputError
from ..geometry.camera import Intrinsics
from ..geometry.pose import Pose
from ..geometry.roll import roll_of
from ..sensing.frame import Frame
from ..sensing.mount import Mount
from ..sensing.view import View
from ..settings import CameraSettings
from .tracked import Tracked
from .world import World

_USUAL_SIZE = (0.5, 1.7)


class Tracker:
    """Everybody who is detected gets an id at once. Ids are never reused."""

    def __init__(self, depth_unit: float = CameraSettings.depth_unit) -> None:
        """`depth_unit` is as the detector's."""
        self._depth_unit = CameraSettings(depth_unit=depth_unit).depth_unit  # which checks it
        self.hidden: list[Tracked] = []  # remembered, but not in the last frame; along its optical axes
        self._world = World()
        self._mounts: dict[int, Pose] = {}

    def reset(self) -> None:
        self.hidden = []
        self._world.reset()

    def update(
        self,
        people: People,
        stamp: float,
        pose: Pose | None = None,
        *,
        depth: np.ndarray | None = None,
        intrinsics: Intrinsics | None = None,
        camera: int = 0,
    ) -> People:
        """`stamp` is in seconds. With the camera's `pose` in a fixed frame, its own motion is taken out.

        With the frame's `depth` and `intrinsics`, people stay until their place is seen to be free. Each of several
        cameras has a number of its own, and needs a pose.
        """
        if not np.isfinite(stamp):
            raise InputError(f"the stamp must be a number of seconds, got {stamp}")
        if (depth is None) != (intrinsics is None):
            raise InputError("give both depth and intrinsics, or neither")
        on_robot = Pose.from_up(pose.up) if pose else self._mounts.get(camera, Pose.from_mount(0, 0))
        self._mounts[camera] = on_robot
        mount = Mount(on_robot, pose, None, Pose.identity(), roll_of(on_robot.up), "unknown")
        view = None
        if depth is not None and intrinsics:
            view = View.of(Frame.of(depth, intrinsics, unit=self._depth_unit), mount.roll)

        order = np.argsort(-people.scores, kind="stable")
        ranked = people[order]
        scores = ranked.scores.clip(1e-9, 1 - 1e-9)
        sizes = np.tile(_USUAL_SIZE, (len(people), 1)) if ranked.sizes is None else ranked.sizes
        log_odds = np.log(scores / (1 - scores))
        observations = Observations(ranked.boxes, log_odds, ranked.positions, sizes, people.blindness)
        update = self._world.update(observations, stamp, mount, view, camera)
        self.hidden = [track.moved(update.sight.pose.inverse()) for track in update.hidden()]
        return replace(update.people[np.argsort(order)], scores=people.scores)
