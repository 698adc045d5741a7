"""Photographs, which may be large, and which cameras store as the sensor lay, with an EXIF tag for the turn."""

import warnings
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from ..errors import InputError
from ..pictures import SizeError, decode_image, image_bytes, open_header

MAX_SIDE, MAX_PIXELS = 30_000, 170_000_000
_ORIENTATION_TAG = 274
# For each value of the tag: whether to swap rows and columns, and then the steps along each.
_TURNS = {
    2: (False, 1, -1),
    3: (False, -1, -1),
    4: (False, -1, 1),
    5: (True, 1, 1),
    6: (True, 1, -1),
    7: (True, -1, -1),
    8: (True, -1, 1),
}
_UPRIGHT = (False, 1, 1)


def is_too_large(height: float, width: float) -> bool:
    return max(height, width) > MAX_SIDE or height * width > MAX_PIXELS


def stored_size(path: Path) -> tuple[tuple[int, int], bool]:
    """The height and width, and whether they change places when the photograph is shown."""
    with open_header(path, str(path)) as header:
        return (header.height, header.width), _turn(header)[0]


def read_photograph(path: Path, flags: int, listed: tuple[int, ...], prefer_upright: bool) -> np.ndarray:
    """Upright or as stored: whichever has the `listed` height and width. Zeros stand for no listed size."""
    with open_header(path, str(path)) as header:
        if is_too_large(header.height, header.width):
            limit = f"{MAX_PIXELS // 10**6} megapixels and {MAX_SIDE} px a side"
            raise SizeError(f"{path} is {header.width}x{header.height}, past the limit of {limit}")
        swaps, row_step, column_step = _turn(header)
    stored = decode_image(image_bytes(path), flags | cv2.IMREAD_IGNORE_ORIENTATION, str(path), MAX_SIDE)
    upright = (stored.swapaxes(0, 1) if swaps else stored)[::row_step, ::column_step]
    for pixels in (upright, stored) if prefer_upright else (stored, upright):
        if not all(listed) or pixels.shape[:2] == listed:
            return np.ascontiguousarray(pixels)
    raise InputError(f"{path} is {upright.shape[1]}x{upright.shape[0]}, and its labels are for {listed[1]}x{listed[0]}")


def _turn(header: Any) -> tuple[bool, int, int]:
    """A TIFF has no such block, and OpenCV always turns it. Pillow's `getexif` would decode a whole PNG."""
    from PIL import Image

    tags = Image.Exif()
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            tags.load(header.info.get("exif", b""))
            return _TURNS.get(tags.get(_ORIENTATION_TAG, 1), _UPRIGHT)
    except Exception:  # viewers pass over damaged tags too, and those raise almost any type
        return _UPRIGHT
