"""Builds a frame from a camera's messages, live or from a bag."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from ..cameras import has_inverse_lens, is_radial, is_rectified
from ..errors import InputError
from ..geometry.camera import Intrinsics
from ..geometry.lens import Distortion, pixel_rays
from ..geometry.pose import Pose
from ..geometry.registration import Registration
from ..sensing.clouds import CloudProjector
from ..sensing.frame import Frame
from ..sensing.readings import as_millimetres, gaps_of
from ..settings import DEFAULT_TRACKING_FRAME, MAX_CAMERAS, CameraSettings, Settings
from .calibration import is_cropped, read_calibration
from .clouds import cloud_axes, is_cloud
from .images import decode_intensity, depth_pixels, stamp_ns

PAIRING_NS = 15_000_000  # under half a frame at 30 Hz
_NEAREST_MM = 100  # no camera measures nearer than this, or as many metres


def partner(depth: Any, intensities: Iterable[Any], within_ns: int = PAIRING_NS) -> Any | None:
    """The intensity message taken at the same time as a depth message."""
    stamp = stamp_ns(depth)
    nearest = min(intensities, key=lambda message: abs(stamp_ns(message) - stamp), default=None)
    return nearest if nearest is not None and abs(stamp_ns(nearest) - stamp) <= within_ns else None


class Decoder:
    """For one depth topic."""

    def __init__(
        self, topic: str, settings: CameraSettings, source: int = 0, registration: Registration | None = None
    ) -> None:
        """`registration` brings the intensity onto the depth's pixels."""
        self._has_inverse_lens, self._registration = has_inverse_lens(topic), registration
        self._rectified, self._radial = is_rectified(topic), settings.radial_depth or is_radial(topic)
        self._unit, self._source = settings.depth_unit, source
        self._projector = CloudProjector()

    def frame(self, depth_message: Any, calibration: Any, intensity_message: Any | None = None) -> Frame:
        """`calibration` is a CameraInfo message or Intrinsics, and a cloud needs none."""
        frame = self._of_cloud(depth_message) if is_cloud(depth_message) else self._of_image(depth_message, calibration)
        intensity, problem = _intensity(intensity_message, frame.depth, self._registration)
        return replace(
            frame,
            intensity=intensity,
            intensity_problem=problem,
            stamp_ns=stamp_ns(depth_message),
            frame_id=depth_message.header.frame_id.lstrip("/"),
            source=self._source,
        )

    def _of_cloud(self, message: Any) -> Frame:
        x, y, z = cloud_axes(message)
        projection = self._projector.project((x, y, z), self._unit)
        if not self._unit:
            _check_metres(x if projection.x_forward else z, projection.depth)
        return Frame(projection.depth, projection.camera, x_forward=projection.x_forward)

    def _of_image(self, message: Any, calibration: Any) -> Frame:
        pixels = depth_pixels(message)
        files_unit = getattr(message, "depth_unit", 0.0)
        unit = self._unit or files_unit
        depth = as_millimetres(pixels, unit)
        if not unit:
            _check_metres(pixels, depth)
        if isinstance(calibration, Intrinsics):
            camera, distortion, cropped = calibration, None, False
        else:
            camera, distortion = read_calibration(calibration, depth.shape, self._rectified, self._has_inverse_lens)
            cropped = is_cropped(calibration)
        if self._radial:
            depth = np.rint(depth * _z_per_distance(camera, distortion, depth.shape)).astype(np.uint16)
        # A node that is sent these pixels would not learn the file's unit.
        recorded = None if self._radial or files_unit else pixels
        return Frame(depth, camera, distortion=distortion, gaps=gaps_of(pixels), is_cropped=cropped, recorded=recorded)


def _check_metres(pixels: np.ndarray, depth: np.ndarray) -> None:
    """Floats in millimetres all lie past the range, and would look like a covered lens."""
    if pixels.dtype.kind != "f" or depth[::8, ::8].any():
        return
    some = pixels[::8, ::8]
    readings = some[np.isfinite(some) & (some > 0)]
    if readings.size and (usual := np.median(readings)) > _NEAREST_MM:
        raise InputError(
            f"the float depth is about {usual:.0f}, so it is probably in millimetres, not metres: "
            "set depth_unit (--depth-unit) to 0.001"
        )


def _intensity(
    message: Any | None, depth: np.ndarray, registration: Registration | None
) -> tuple[np.ndarray | None, str]:
    """The image, or why not. Bad intensity costs only the intensity."""
    if message is None:
        return None, ""
    try:
        pixels = decode_intensity(message)
    except InputError as error:
        return None, str(error)
    shape = depth.shape
    if registration:
        if (shape, pixels.shape[:2]) != registration.shapes:
            return None, "the images are no longer of the sizes that were calibrated"
        return registration.apply(pixels, depth), ""
    if pixels.shape[:2] != shape:
        return None, f"the intensity image is {pixels.shape[1]}x{pixels.shape[0]} and the depth {shape[1]}x{shape[0]}"
    return pixels, ""


def with_poses(frame: Frame, settings: Settings, lookup: Callable[[str, str, int], Pose]) -> Frame:
    """A transform that the user asked for must exist. The others are used where they do."""

    def optional(target: str) -> Pose | None:
        try:
            return lookup(target, frame.frame_id, frame.stamp_ns)
        except InputError:
            return None

    fixed, base = settings.fixed_frame.lstrip("/"), settings.base_frame.lstrip("/")
    asked = lookup(fixed, frame.frame_id, frame.stamp_ns) if fixed else None
    # In a frame that moves with the robot, all furniture would seem to walk.
    if asked and fixed != base and not fixed.rpartition("/")[2].startswith("base_"):
        return replace(frame, pose=asked, mount=optional(base))
    return replace(frame, pose=optional(DEFAULT_TRACKING_FRAME), mount=optional(base) or asked, in_output=asked)


@lru_cache(maxsize=MAX_CAMERAS)
def _z_per_distance(camera: Intrinsics, distortion: Distortion | None, shape: tuple[int, ...]) -> np.ndarray:
    return np.asarray(1 / np.linalg.norm(pixel_rays(camera, distortion, shape), axis=2), np.float32)
