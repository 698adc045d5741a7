"""Whether a bag's pictures lie on its depth's pixels, by their calibrations, and how to bring them there."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

import numpy as np

from ..cameras import has_inverse_lens, is_rectified
from ..errors import InputError
from ..geometry.camera import Intrinsics
from ..geometry.pose import Pose
from ..geometry.registration import Optics, Registration
from .bag import Bag
from .bag_transforms import rigid_transforms
from .calibration import read_calibration
from .images import decode_intensity, depth_pixels
from .storage import IMAGE_TYPES
from .topics import Topics, find_info, is_realigned

_SAME_PIXELS_PX = 1.0
_SAME_VIEW = 0.03  # as a tangent
_SAME_PLACE_M, _SAME_DIRECTION = 0.003, 0.002
_FARTHEST_M = 0.2  # a camera that is farther off sees other sides of things
_LEAST_COMMON_SHARE = 0.1  # of the depth's pixels


class Fit(Enum):
    ALIGNED = auto()
    UNKNOWN = auto()  # nothing says so, and nothing says otherwise
    APART = auto()  # the calibrations differ, and nothing joins them


@dataclass(frozen=True)
class _Stream:
    frame_id: str
    shape: tuple[int, int]
    optics: Optics | None


def fit_of(bag: Bag, topics: Topics, intrinsics: Intrinsics | None) -> Fit | Registration:
    """Of `topics.intensity` on `topics.depth`. `intrinsics` are for depth without camera info."""
    picture_info = find_info(bag, topics.intensity, "")
    shares_info = picture_info == topics.info
    is_inverse = has_inverse_lens(topics.depth if shares_info else topics.intensity)
    try:
        depth = _stream(bag, topics.depth, depth_pixels, topics.info, has_inverse_lens(topics.depth))
        picture = _stream(bag, topics.intensity, decode_intensity, picture_info, is_inverse)
    except InputError:  # it is named where the frames are decoded
        return Fit.UNKNOWN
    depth_optics = depth.optics or (Optics(intrinsics, None, depth.shape) if intrinsics else None)
    is_one_frame = bool(depth.frame_id) and depth.frame_id == picture.frame_id
    is_borrowed = shares_info and not is_one_frame  # the info only lies beside the picture
    if depth_optics is None or picture.optics is None or is_borrowed:
        is_said = is_one_frame and depth.shape == picture.shape and is_realigned(topics.depth)
        return Fit.ALIGNED if is_said else Fit.UNKNOWN

    if depth.frame_id != picture.frame_id:
        to_picture = _transform(bag, picture.frame_id, depth.frame_id)
    elif _view_difference(depth_optics, picture.optics) < _SAME_VIEW:
        to_picture = Pose.identity()
    else:  # one name for two different views is a recorder's placeholder, not a place
        to_picture = None
    return _fit(depth_optics, picture.optics, to_picture)


def apart(topics: Topics) -> str:
    return f"{topics.intensity} is not on the pixels of {topics.depth}, and no transform brings it there"


def _stream(bag: Bag, topic: str, decode: Callable[[Any], np.ndarray], info_topic: str, is_inverse: bool) -> _Stream:
    message = bag.first(topic)
    if message is None or bag.types[topic] not in IMAGE_TYPES:
        raise InputError(f"{topic} holds no image")
    height, width = decode(message).shape[:2]
    shape, optics = (height, width), None
    if info := bag.first(info_topic):
        with suppress(InputError):  # an uncalibrated camera publishes zeros
            optics = Optics(*read_calibration(info, shape, is_rectified(topic), is_inverse), shape)
    return _Stream(message.header.frame_id.lstrip("/"), shape, optics)


def _transform(bag: Bag, target: str, source: str) -> Pose | None:
    try:
        return rigid_transforms(bag).lookup(target, source, 0)
    except InputError:
        return None


def _view_difference(depth: Optics, picture: Optics) -> float:
    """As a tangent."""
    return float(np.abs(depth.outline_rays() - picture.outline_rays()).max())


def _fit(depth: Optics, picture: Optics, to_picture: Pose | None) -> Fit | Registration:
    difference_px = _view_difference(depth, picture) * depth.camera.fx
    has_same_rays = depth.shape == picture.shape and difference_px < _SAME_PIXELS_PX
    if to_picture is None:
        return Fit.UNKNOWN if has_same_rays else Fit.APART
    distance = np.linalg.norm(to_picture.translation)
    is_parallel = np.abs(to_picture.rotation - np.eye(3)).max() < _SAME_DIRECTION
    if has_same_rays and is_parallel and distance < _SAME_PLACE_M:
        return Fit.ALIGNED
    if distance > _FARTHEST_M:
        return Fit.APART
    try:
        registration = Registration(depth, picture, to_picture)
    except InputError:  # distortion coefficients that can't be right
        return Fit.APART
    rows, columns = registration.common_view
    common_share = (rows.stop - rows.start) * (columns.stop - columns.start) / (depth.shape[0] * depth.shape[1])
    return registration if common_share >= _LEAST_COMMON_SHARE else Fit.APART
