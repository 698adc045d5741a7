"""Builds a frame from a camera's messages, live or from a bag."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from ..cameras import is_radial, is_rectified
from ..errors import InputError
from ..geometry.camera import Intrinsics
from ..geometry.lens import Distortion
from ..geometry.pose import Pose
from ..sensing.frame import Frame
from ..settings import DEFAULT_TRACKING_FRAME
from .images import decode_depth, decode_intensity, stamp_ns

PAIRING_NS = 15_000_000  # under half a frame at 30 Hz


def partner(depth: Any, intensities: Iterable[Any]) -> Any | None:
    """The intensity message taken at the same time as a depth message."""
    stamp = stamp_ns(depth)
    nearest = min(intensities, key=lambda message: abs(stamp_ns(message) - stamp), default=None)
    return nearest if nearest is not None and abs(stamp_ns(nearest) - stamp) <= PAIRING_NS else None


def build_frame(depth_message: Any, calibration: Any, intensity_message: Any | None, topic: str, radial: bool) -> Frame:
    """`calibration` is a CameraInfo message or Intrinsics. Bad intensity costs only the intensity."""
    depth = decode_depth(depth_message)
    if isinstance(calibration, Intrinsics):
        camera, distortion = calibration, None
    else:
        camera, distortion = read_calibration(calibration, depth.shape, is_rectified(topic))
    if radial or is_radial(topic):
        depth = np.rint(depth * _z_per_distance(camera, distortion, *depth.shape) * (depth < 65535)).astype(np.uint16)
    intensity, problem = None, ""
    if intensity_message is not None:
        try:
            intensity = decode_intensity(intensity_message)
        except InputError as error:
            problem = str(error)
        if intensity is not None and intensity.shape[:2] != depth.shape:
            sizes = ["{1}x{0}".format(*image.shape) for image in (intensity, depth)]
            intensity, problem = None, "the intensity image is {} and the depth {}".format(*sizes)
    frame_id = depth_message.header.frame_id.lstrip("/")
    return Frame(
        depth, camera, intensity, stamp_ns(depth_message), frame_id, distortion=distortion, intensity_problem=problem
    )


def with_pose(frame: Frame, fixed_frame: str, lookup: Callable[[str, str, int], Pose]) -> Frame:
    """A transform that the user asked for must exist. The default one is used where it does."""
    try:
        target = fixed_frame.lstrip("/") or DEFAULT_TRACKING_FRAME
        return replace(frame, pose=lookup(target, frame.frame_id, frame.stamp_ns))
    except InputError:
        if fixed_frame:
            raise
        return frame


def read_calibration(info: Any, shape: tuple[int, ...], rectified: bool) -> tuple[Intrinsics, Distortion | None]:
    """The calibration of an image of this shape, after cropping, binning and decimation."""
    k, p, d = (getattr(info, name if hasattr(info, name) else name.upper()) for name in "kpd")  # ROS 1: capitals
    if k[0] == 0:
        raise InputError("no calibration: the camera info's k[0] is 0")
    fx, fy, cx, cy = (p[0], p[5], p[2], p[6]) if rectified and p[0] else (k[0], k[4], k[2], k[5])
    roi, bin_x, bin_y = info.roi, info.binning_x or 1, info.binning_y or 1
    camera = Intrinsics(fx / bin_x, fy / bin_y, (cx - roi.x_offset) / bin_x, (cy - roi.y_offset) / bin_y)
    height, width = shape
    calibrated_width = (roi.width or info.width) // bin_x or width
    calibrated_height = (roi.height or info.height) // bin_y or height
    if (calibrated_height, calibrated_width) != shape:
        # Decimation may pad each side by up to three pixels.
        scale = min(width / calibrated_width, height / calibrated_height)
        if max(width - scale * calibrated_width, height - scale * calibrated_height) > 4:
            raise InputError(
                f"the camera info is for {calibrated_width}x{calibrated_height} and the image is {width}x{height}"
            )
        camera = camera.scaled(scale, scale)
    if rectified or not any(d):
        return camera, None
    return camera, Distortion(tuple(float(value) for value in d), fisheye=info.distortion_model == "equidistant")


@lru_cache(maxsize=2)
def _z_per_distance(camera: Intrinsics, distortion: Distortion | None, height: int, width: int) -> np.ndarray:
    columns, rows = np.meshgrid(np.arange(width), np.arange(height))
    rays = camera.unproject(columns, rows, np.ones((height, width))).reshape(-1, 3)
    rays = distortion.correct(rays) if distortion else rays
    return (1 / np.linalg.norm(rays, axis=1)).reshape(height, width).astype(np.float32)
