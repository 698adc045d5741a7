"""One moment of one camera, wherever it came from."""

from dataclasses import dataclass

import numpy as np

from ..geometry.camera import Intrinsics
from ..geometry.lens import Distortion
from ..geometry.pose import Pose


@dataclass(frozen=True, eq=False)
class Frame:
    depth: np.ndarray  # uint16 millimetres along the optical axis
    camera: Intrinsics
    intensity: np.ndarray | None = None
    stamp_ns: int = 0
    frame_id: str = ""
    image_id: int | None = None  # in a data set
    pose: Pose | None = None  # of the optical frame, in a fixed frame
    distortion: Distortion | None = None
    intensity_problem: str = ""  # why an intensity image was left out
    problem: str = ""  # why the frame can't be used

    @classmethod
    def unreadable(cls, problem: str, stamp_ns: int, frame_id: str) -> "Frame":
        """Holds a bad message's place, so that it is reported as blind and not passed over."""
        return cls(np.zeros((16, 16), np.uint16), Intrinsics(16, 16, 8, 8), None, stamp_ns, frame_id, problem=problem)

    @property
    def stamp(self) -> float:
        return self.stamp_ns / 1e9
