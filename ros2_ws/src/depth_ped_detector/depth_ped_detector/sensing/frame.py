"""One moment of one camera, wherever it came from."""

from dataclasses import dataclass

import numpy as np

from ..geometry.camera import Intrinsics
from ..geometry.lens import Distortion
from ..geometry.pose import Pose
from .readings import as_millimetres, gaps_of


@dataclass(frozen=True, eq=False)
class Frame:
    depth: np.ndarray  # uint16 millimetres along the optical axis
    camera: Intrinsics
    intensity: np.ndarray | None = None
    stamp_ns: int = 0
    frame_id: str = ""
    image_id: int | None = None  # in a data set
    pose: Pose | None = None  # of `frame_id`, in a fixed frame
    mount: Pose | None = None  # of `frame_id`, in the robot's base frame
    in_output: Pose | None = None  # of `frame_id`, in the frame to publish in, where that moves with the robot
    recorded: np.ndarray | None = None  # the depth as its driver sent it, for playing it again
    up: np.ndarray | None = None  # in the optical frame, where a data set gives it
    distortion: Distortion | None = None
    gaps: np.ndarray | None = None  # why readings are missing, where the driver says: see `gaps_of`
    is_cropped: bool = False  # from a larger image, so that its principal point may lie anywhere
    x_forward: bool | None = None  # whether `frame_id` has x forward and z up. Only a point cloud shows it
    source: int = 0  # which of several cameras
    intensity_problem: str = ""  # why an intensity image was left out
    problem: str = ""  # why the frame can't be used

    @classmethod
    def of(
        cls, depth: np.ndarray, camera: Intrinsics, intensity: np.ndarray | None = None, unit: float = 0.0
    ) -> "Frame":
        """From uint16 millimetres or float metres, unless `unit` gives the metres in one count."""
        return cls(as_millimetres(depth, unit), camera, intensity, gaps=gaps_of(np.asarray(depth)))

    @classmethod
    def unreadable(cls, problem: str, stamp_ns: int, frame_id: str) -> "Frame":
        """Holds a bad message's place, so that it is reported as blind and not passed over."""
        return cls(np.zeros((16, 16), np.uint16), Intrinsics(16, 16, 8, 8), None, stamp_ns, frame_id, problem=problem)

    @property
    def stamp(self) -> float:
        return self.stamp_ns / 1e9
