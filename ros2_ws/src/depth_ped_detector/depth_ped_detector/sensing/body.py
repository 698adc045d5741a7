"""The pixels that show the robot's own body, which are neither people nor holes."""

from functools import lru_cache
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..geometry.camera import Intrinsics
from ..geometry.lens import Distortion, pixel_rays
from ..geometry.pose import Pose
from ..pictures import fit_mask, read_mask
from .frame import Frame
from .readings import MAX_READING_MM

_MAX_MASKED_SHARE = 0.7


class Body:
    def __init__(self, mask_file: str, corners: tuple[float, ...]) -> None:
        """`corners` are those of a box in the base frame. Either may be empty."""
        self._corners = corners
        self._mask = read_mask(Path(mask_file).expanduser()) if mask_file else None
        if self._mask is not None and not 0 < self._mask.mean() <= _MAX_MASKED_SHARE:
            share = f"{self._mask.mean():.0%} of the mask {mask_file} is white"
            raise InputError(f"{share}: paint the robot's own body white, and the rest black")
        self._masked = np.empty((0, 0), np.uint16)

    def reach(self, frame: Frame, mount: Pose | None) -> np.ndarray | None:
        """For each pixel, the depth in millimetres up to which it is the robot's. `mount` is in the base frame."""
        shape = frame.depth.shape
        if self._mask is not None and self._masked.shape != shape:
            self._masked = fit_mask(self._mask, shape, "the mask") * np.uint16(MAX_READING_MM)
        masked = None if self._mask is None else self._masked
        if not self._corners:
            return masked
        if mount is None:
            raise InputError("body_box needs the camera's transform to base_frame, or camera_height")
        placement = tuple(np.vstack([mount.rotation, mount.translation]).round(3).ravel().tolist())
        boxed = _box_reach(self._corners, placement, frame.camera, frame.distortion, shape)
        return boxed if masked is None else np.maximum(boxed, masked)


@lru_cache(maxsize=8)
def _box_reach(
    corners: tuple[float, ...],
    placement: tuple[float, ...],
    camera: Intrinsics,
    distortion: Distortion | None,
    shape: tuple[int, int],
) -> np.ndarray:
    """The depth at which each ray leaves the box, so that whatever is seen through its spare room still counts."""
    *rotation, origin = np.reshape(placement, (4, 3))
    low, high = np.reshape(corners, (2, 3)) - origin
    if (low < 0).all() and (high > 0).all():
        raise InputError("the camera is inside body_box, which would hide every hole: give only the part in view")
    rays = pixel_rays(camera, distortion, shape) @ np.transpose(rotation) + 1e-12
    enters = np.minimum(low / rays, high / rays).max(axis=2)
    leaves = np.maximum(low / rays, high / rays).min(axis=2)
    reach = np.where(leaves > np.maximum(enters, 0), 1000 * leaves, 0)
    return np.asarray(reach.clip(0, MAX_READING_MM), np.uint16)
