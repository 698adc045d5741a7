"""Where a camera is on its robot: from tf, else from the parameters, else from the floor."""

import math
from dataclasses import dataclass
from functools import lru_cache

from ..cameras import PRESETS
from ..geometry.pose import Pose
from ..geometry.roll import roll_of
from ..settings import CameraSettings
from .frame import Frame
from .orientation import Orientation

_OPTICAL_IN_LINK, _SAME = Pose.from_mount(0, 0), Pose.identity()
_from_mount = lru_cache(Pose.from_mount)  # the same object each time tells the world that nothing has changed
_HIGHEST_M = 4.0  # a camera that is higher in the fixed frame, or under its origin, has been up or down a ramp


@dataclass(frozen=True, eq=False)
class Mount:
    """Each pose is from the optical frame."""

    on_robot: Pose  # to a frame that moves with the robot, has z up, and has the floor at 0 unless that is unknown
    pose: Pose | None  # to the fixed frame
    in_base: Pose | None  # to the base frame
    to_header: Pose  # to the frame that the image names
    roll: int
    floor_source: str  # "tf", "parameters", "fit" or "unknown"
    problem: str = ""


def find_mount(frame: Frame, settings: CameraSettings, orientation: Orientation) -> Mount:
    to_header = _OPTICAL_IN_LINK if _has_x_forward(frame, settings) else _SAME
    pose, in_base = (
        given @ to_header if given and to_header is not _SAME else given for given in (frame.pose, frame.mount)
    )
    height = settings.camera_height
    pitch, roll = math.radians(settings.camera_pitch), math.radians(settings.camera_roll)
    if in_base:
        return Mount(in_base, pose, in_base, to_header, roll_of((pose or in_base).up), "tf")
    if pose:
        above_floor = height or pose.translation[2]
        source = "tf" if height or 0 < above_floor < _HIGHEST_M else "unknown"
        on_robot = Pose.from_up(pose.up, above_floor)
        return Mount(on_robot, pose, on_robot if height else None, to_header, roll_of(pose.up), source)

    given = _from_mount(height, pitch, roll) if frame.up is None else Pose.from_up(frame.up, height)
    if height:
        return Mount(given, None, given, to_header, roll_of(given.up), "parameters")
    is_told = bool(roll) or frame.image_id is not None  # a data set's frames are upright unless they say otherwise
    if is_told:
        orientation.follow_floor(frame, roll_of(given.up))
    else:
        orientation.find(frame)
    if orientation.mount:
        return Mount(orientation.mount, None, None, to_header, orientation.roll, "fit")
    if is_told or not orientation.roll:
        return Mount(given, None, None, to_header, orientation.roll, "unknown")
    problem = f"the image is not upright, and no floor says how: set camera_roll, probably to {orientation.roll}"
    guessed = _from_mount(0, pitch, math.radians(orientation.roll))
    return Mount(guessed, None, None, to_header, orientation.roll, "unknown", problem)


def _has_x_forward(frame: Frame, settings: CameraSettings) -> bool:
    """As a simulator's frame may."""
    if frame.x_forward is not None:
        return frame.x_forward
    if "optical" in frame.frame_id:
        return False
    # A link's y is level. That of an optical frame which looks up is not.
    pose = frame.mount or frame.pose
    return PRESETS[settings.camera].link_frame or bool(pose and pose.up[2] > 0.6 and abs(pose.up[1]) < 0.2)
