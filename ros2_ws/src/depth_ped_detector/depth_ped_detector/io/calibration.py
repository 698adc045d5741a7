"""Reads CameraInfo messages."""

import re
from typing import Any

import numpy as np

from ..errors import InputError
from ..geometry.camera import Intrinsics
from ..geometry.lens import FISHEYE_LENGTHS, PINHOLE_LENGTHS, Distortion, inverted
from ..sensing.faults import calibration_fault


def is_cropped(info: Any) -> bool:
    roi = info.roi
    return bool(roi.x_offset or roi.y_offset or 0 < roi.width < info.width or 0 < roi.height < info.height)


def matrices_of(info: Any, names: str) -> list[Any]:
    """ROS 1 names them with capitals."""
    return [getattr(info, name if hasattr(info, name) else name.upper()) for name in names]


def read_calibration(
    info: Any, shape: tuple[int, ...], rectified: bool, is_inverse: bool = False
) -> tuple[Intrinsics, Distortion | None]:
    """The calibration of an image of this shape. Where one of `k` and `p` can't be right, the other stands in."""
    k, p, d = matrices_of(info, "kpd")
    of_raw, of_rectified = (k[0], k[4], k[2], k[5]), (p[0], p[5], p[2], p[6])
    cameras, failure = [], InputError("no calibration: the camera info's k[0] is 0")
    for numbers in (of_rectified, of_raw) if rectified else (of_raw, of_rectified):
        try:
            cameras += [_fitted(Intrinsics(*numbers), info, shape)] if numbers[0] else []
        except InputError as error:
            failure = error
    if not cameras:
        raise failure
    camera = next((each for each in cameras if not calibration_fault(each, shape, is_cropped(info))), cameras[0])
    if rectified or not any(d):
        return camera, None
    distortion = _distortion([float(value) for value in d], info.distortion_model)
    return camera, inverted(distortion, camera, shape) if is_inverse else distortion


def _distortion(values: list[float], model: str) -> Distortion:
    """Drivers send more or fewer coefficients than their model has, with zeros for those that it lacks."""
    is_fisheye = re.search("equidistant|fisheye|kannala", model, re.IGNORECASE) is not None
    if is_fisheye and not any(values[2:4]):
        del values[2:4]  # Orbbec leaves the places of the pinhole model's tangential terms empty
    used = len(np.trim_zeros(values, "b"))
    lengths = FISHEYE_LENGTHS if is_fisheye else PINHOLE_LENGTHS
    length = len(values) if len(values) in lengths else next((n for n in lengths if n >= used), used)
    return Distortion(tuple((values + [0.0] * length)[:length]), is_fisheye)


def _fitted(camera: Intrinsics, info: Any, shape: tuple[int, ...]) -> Intrinsics:
    """After cropping, binning and decimation."""
    roi, bin_x, bin_y = info.roi, info.binning_x or 1, info.binning_y or 1
    cx, cy = camera.cx - roi.x_offset, camera.cy - roi.y_offset
    camera = Intrinsics(camera.fx / bin_x, camera.fy / bin_y, cx / bin_x, cy / bin_y)
    height, width = shape
    calibrated_width = (roi.width or info.width) // bin_x or width
    calibrated_height = (roi.height or info.height) // bin_y or height
    if (calibrated_height, calibrated_width) == shape:
        return camera
    # Decimation may pad each side by up to three pixels.
    scale = min(width / calibrated_width, height / calibrated_height)
    if max(width - scale * calibrated_width, height - scale * calibrated_height) > 4:
        raise InputError(
            f"the camera info is for {calibrated_width}x{calibrated_height} and the image is {width}x{height}"
        )
    return camera.scaled(scale, scale)
