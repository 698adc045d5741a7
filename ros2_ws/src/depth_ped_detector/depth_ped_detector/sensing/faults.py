"""Frames that no working, rightly described camera gives."""

import math
from functools import lru_cache

import numpy as np

from ..geometry.camera import Intrinsics
from ..kernels.compiler import helper, kernel
from .readings import BEYOND_RANGE, OUTSIDE, is_reading
from .view import View

_NARROWEST_DEGREES, _WIDEST_DEGREES = 5, 160
_OFF_CENTRE = 0.15  # of a side. Real principal points are within a few hundredths of the centre
_MAX_CUT_SHARE = 0.12  # of the rows: registration to a colour camera empties fewer
_BUSY_ROW_SHARE = 0.35  # of a row's pixels


@lru_cache(maxsize=16)
def calibration_fault(camera: Intrinsics, shape: tuple[int, ...], is_cropped: bool = False) -> str:
    """Empty if the calibration could be that of an image of this shape."""
    height, width = shape
    numbers = f"fx {camera.fx:g}, fy {camera.fy:g}, cx {camera.cx:g} and cy {camera.cy:g}"
    lead = f"{numbers} can't be the calibration of a {width}x{height} image"
    degrees = 2 * math.degrees(math.atan(max(width / camera.fx, height / camera.fy) / 2))
    if degrees > _WIDEST_DEGREES:
        return f"{lead}: the camera is probably uncalibrated, or its focal lengths are not in pixels"
    if degrees < _NARROWEST_DEGREES:
        return f"{lead}: its view would be {degrees:.1f} degrees wide"
    if is_cropped:
        return ""
    across, down = (camera.cx + 0.5) / width - 0.5, (camera.cy + 0.5) / height - 0.5
    least, most = sorted((abs(across), abs(down)))
    stretch = max(camera.fx / camera.fy, camera.fy / camera.fx)
    # A crop of the top or of one side moves only one of cx and cy, and keeps the pixels square.
    is_transposed = across * down < 0 and max(abs(camera.cx / height - 0.5), abs(camera.cy / width - 0.5)) < 0.05
    if stretch > 2.2 or (stretch > 1.15 and most > _OFF_CENTRE) or (is_transposed and least > 0.08):
        return f"{lead}: they are probably in the wrong order"
    if least > _OFF_CENTRE or most > 1:
        return f"{lead}: they are probably for another image size"
    return ""


def picture_fault(view: View) -> str:
    """Empty unless the image is too regular for a real sensor, whose noise makes every surface and edge ragged."""
    if value := _only_value(view.grid.metres):
        return f"the depth is stuck at one value, {value:.3f} m. For a simulator without noise, set noiseless"
    depth = view.coded
    if row := _cut_row(depth, round(_MAX_CUT_SHARE * len(depth))):
        return f"the depth stops at a straight cut, at row {row} of {len(depth)}: frames are arriving incomplete"
    return ""


@kernel
def _only_value(metres: np.ndarray) -> float:
    first = np.float32(0)
    for value in metres.reshape(-1):
        if value and first and value != first:
            return 0.0
        first = first or value
    return float(first)


@kernel
def _cut_row(depth: np.ndarray, least: int) -> int:
    """Where a band of `least` rows of one value meets a row of readings. 0 if nowhere."""
    # Such a band holds one of these rows.
    for row in range(least // 2, len(depth), least):
        filler, start, end = depth[row, 0], row, row + 1
        if filler in (BEYOND_RANGE, OUTSIDE) or not _is_filled(depth[row], filler):
            continue
        while start > 0 and _is_filled(depth[start - 1], filler):
            start -= 1
        while end < len(depth) and _is_filled(depth[end], filler):
            end += 1
        if end - start < least:
            continue
        if start > least and _is_cut(depth[start - 1], depth[start - least], filler):
            return start
        if end + least < len(depth) and _is_cut(depth[end], depth[end + least], filler):
            return end
    return 0


@helper
def _is_filled(row: np.ndarray, value: int) -> bool:
    differences = np.uint16(0)
    for column in range(len(row)):
        differences |= row[column] ^ value
    return not differences


@helper
def _is_cut(edge: np.ndarray, inner: np.ndarray, filler: int) -> bool:
    """Whether the last row before a band is still busy. `inner` lies some rows back."""
    count, nearest, farthest, change = 0, np.inf, 0.0, 0.0
    for column, value in enumerate(edge):
        if is_reading(value) and value != filler:
            count, nearest, farthest = count + 1, min(nearest, value), max(farthest, value)
            change += inner[column] / value - 1 if is_reading(inner[column]) else 0
    # A limit of range cuts a level floor straight too, but along one depth of a surface that slopes.
    is_range_limit = farthest < 1.03 * nearest and abs(change) > 0.03 * count
    return count > _BUSY_ROW_SHARE * len(edge) and not is_range_limit
