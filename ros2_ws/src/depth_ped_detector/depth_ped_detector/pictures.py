"""Image files, and the limit on an image's size."""

import warnings
from io import BytesIO
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from .errors import InputError
from .files import regular_file

MIN_SIDE, MAX_SIDE = 16, 4096
_MAX_FILE_BYTES = 2**28
_FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "WEBP", "PPM", "JPEG2000")
_TIFF_TILE_TAGS = (322, 323)


class SizeError(InputError):
    """A sound image, but outside the limits."""


def check_size(height: int, width: int, largest: int = MAX_SIDE, smallest: int = MIN_SIDE) -> None:
    if min(height, width) < smallest or max(height, width) > largest:
        raise SizeError(f"an image of {width}x{height} is outside the limit of {smallest} to {largest} px")


def open_header(source: Path | BytesIO, name: str) -> Any:
    """A Pillow image whose pixels have not been read."""
    from PIL import Image

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return Image.open(source, formats=_FORMATS)
    except Image.DecompressionBombError as error:
        raise SizeError(f"{name} is far past the limit of an image's size") from error
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"{name} is damaged or not an image") from error


def decode_image(data: bytes, flags: int, name: str, largest: int = MAX_SIDE) -> np.ndarray:
    """The size is checked in the header, since a few kilobytes can unpack to gigabytes."""
    header = open_header(BytesIO(data), name)
    try:
        tile = [int(getattr(header, "tag_v2", {}).get(tag, 0)) for tag in _TIFF_TILE_TAGS]
        check_size(max(header.height, tile[1]), max(header.width, tile[0]), largest, smallest=1)
        pixels = cv2.imdecode(np.frombuffer(data, np.uint8), flags)
    except SizeError as error:
        raise SizeError(f"{name}: {error}") from error
    except (ValueError, TypeError, cv2.error):
        pixels = None
    if pixels is None:
        raise InputError(f"{name} is damaged or not an image")
    return np.asarray(pixels)


def image_bytes(path: Path) -> bytes:
    if regular_file(path).stat().st_size > _MAX_FILE_BYTES:
        raise SizeError(f"{path} is past the limit of {_MAX_FILE_BYTES >> 20} MB for an image")
    return path.read_bytes()


def read_image(path: Path, flags: int) -> np.ndarray:
    return decode_image(image_bytes(path), flags, str(path))


def read_mask(path: Path) -> np.ndarray:
    """True where the image is white."""
    pixels = np.atleast_3d(read_image(path, cv2.IMREAD_UNCHANGED))
    # White may be 1, 255 or 65535, and what an editor left transparent isn't painted.
    level = pixels[..., :3].max(2)
    if pixels.shape[2] == 4:
        level = np.where(pixels[..., 3] > 0, level, 0)
    return np.asarray(level > level.max() / 2)


def fit_mask(mask: np.ndarray, shape: tuple[int, ...], name: str) -> np.ndarray:
    """The mask at the size of a frame, which must have its proportions."""
    height, width = shape
    if abs(mask.shape[1] / mask.shape[0] * height / width - 1) > 0.02:
        raise InputError(f"{name} is {mask.shape[1]}x{mask.shape[0]}, and a frame {width}x{height}")
    return np.asarray(cv2.resize(mask.view(np.uint8), (width, height), interpolation=cv2.INTER_NEAREST) > 0)


def encode_image(suffix: str, pixels: np.ndarray) -> bytes:
    return bytes(cv2.imencode(suffix, pixels)[1].tobytes())


def write_image(path: Path, pixels: np.ndarray) -> None:
    """Unlike OpenCV's own, it raises when the disk is full."""
    path.write_bytes(encode_image(path.suffix, pixels))
