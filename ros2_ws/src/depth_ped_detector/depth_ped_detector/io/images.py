"""Decodes Image and CompressedImage messages, from rclpy or from a bag alike."""

import struct
from typing import Any

import cv2
import numpy as np

from ..errors import InputError
from ..pictures import check_size, decode_image
from ..sensing.readings import as_millimetres
from .rvl import decode_rvl
from .zstd_transport import is_zstd, unpack_zstd, zstd_encoding

DEPTH_ENCODINGS = {"16UC1": "u2", "mono16": "u2", "32FC1": "f4"}
_GREY_ENCODINGS = DEPTH_ENCODINGS | {"mono8": "u1", "8UC1": "u1"}
_COLOUR_ENCODINGS = {
    "bgr8": (3, None),
    "8UC3": (3, None),
    "rgb8": (3, cv2.COLOR_RGB2BGR),
    "bgra8": (4, cv2.COLOR_BGRA2BGR),
    "rgba8": (4, cv2.COLOR_RGBA2BGR),
    **dict.fromkeys(("yuv422", "uyvy"), (2, cv2.COLOR_YUV2BGR_UYVY)),
    **dict.fromkeys(("yuv422_yuy2", "yuyv"), (2, cv2.COLOR_YUV2BGR_YUY2)),
    # OpenCV names a mosaic by its second row, ROS by its first.
    "bayer_rggb8": (1, cv2.COLOR_BayerBG2BGR),
    "bayer_bggr8": (1, cv2.COLOR_BayerRG2BGR),
    "bayer_gbrg8": (1, cv2.COLOR_BayerGR2BGR),
    "bayer_grbg8": (1, cv2.COLOR_BayerGB2BGR),
}
_PNG, _JPEG = b"\x89PNG", b"\xff\xd8"
_DEPTH_HEADER = struct.Struct("<iff")


def stamp_ns(message: Any) -> int:
    return int(message.header.stamp.sec) * 10**9 + int(message.header.stamp.nanosec)


def set_stamp(message: Any, nanoseconds: int) -> None:
    message.header.stamp.sec, message.header.stamp.nanosec = divmod(nanoseconds, 10**9)


def encoding_of(message: Any) -> str:
    if is_zstd(message):
        return zstd_encoding(message)
    return str(message.format.partition(";")[0] if hasattr(message, "format") else message.encoding).strip()


def raw_depth(message: Any) -> np.ndarray:
    """A view of an uncompressed message's pixels, in its own unit."""
    if message.encoding not in DEPTH_ENCODINGS:
        raise InputError(f"unknown depth encoding {message.encoding!r}: expected 16UC1, mono16 or 32FC1")
    return _raw_pixels(message, DEPTH_ENCODINGS[message.encoding], 1)


def decode_depth(message: Any) -> np.ndarray:
    """uint16 millimetres."""
    return as_millimetres(depth_pixels(message))


def depth_pixels(message: Any) -> np.ndarray:
    """16-bit counts or floats, as the driver made them."""
    message = unpack_zstd(message) if is_zstd(message) else message
    if not hasattr(message, "format"):
        return raw_depth(message)[..., 0]
    if "jpeg" in message.format or bytes(message.data[:2]) == _JPEG:
        raise InputError("JPEG holds 8 bits and destroys depth: use the raw or the compressedDepth topic")
    pixels = _decompress(message)
    if pixels.ndim != 2 or pixels.dtype not in (np.uint16, np.float32):
        raise InputError(f"the compressed depth ({message.format!r}) is not one channel of 16 bits")
    if encoding_of(message) == "32FC1" and pixels.dtype == np.uint16:
        if " compressed " in message.format + " ":
            raise InputError(f"32FC1 depth has lost its scale in {message.format!r}: use compressedDepth")
        _, numerator, offset = _DEPTH_HEADER.unpack_from(message.data)
        if not (0 < numerator < np.inf and -np.inf < offset < 1):
            raise InputError("the compressedDepth header holds no valid depth scale")
        pixels = np.where(pixels > 0, np.float32(numerator) / (pixels.clip(1) - np.float32(offset)), np.float32(0))
    return pixels


def decode_intensity(message: Any) -> np.ndarray:
    """8-bit or 16-bit, grey or BGR."""
    message = unpack_zstd(message) if is_zstd(message) else message
    if hasattr(message, "format"):
        pixels = _decompress(message)
    elif message.encoding in _GREY_ENCODINGS:
        pixels = _raw_pixels(message, _GREY_ENCODINGS[message.encoding], 1)[..., 0]
    elif message.encoding in _COLOUR_ENCODINGS:
        channels, conversion = _COLOUR_ENCODINGS[message.encoding]
        if channels == 2 and message.width % 2:
            raise InputError(f"a {message.encoding} image can't have an odd width")
        pixels = _raw_pixels(message, "u1", channels)
        pixels = pixels if conversion is None else cv2.cvtColor(pixels, conversion)
    else:
        raise InputError(f"unknown intensity encoding {message.encoding!r}")
    if pixels.dtype.kind == "f":  # amplitude, in no fixed unit
        amplitude = np.nan_to_num(pixels.astype(np.float32), posinf=0).clip(0)
        return (amplitude * (65535 / max(float(amplitude.max()), 1e-9))).astype(np.uint16)
    return pixels


def _raw_pixels(message: Any, kind: str, channels: int) -> np.ndarray:
    height, width, step = int(message.height), int(message.width), int(message.step)
    check_size(height, width)
    dtype = np.dtype((">" if message.is_bigendian else "<") + kind)
    pixel = channels * dtype.itemsize
    if step < width * pixel:
        raise InputError(f"a step of {step} bytes is too short for {width} pixels of {message.encoding}")
    if len(message.data) != step * height:
        problem = "short" if len(message.data) < step * height else "long"
        raise InputError(f"the image buffer is too {problem}: {len(message.data)} bytes for {height} rows of {step}")
    return np.ndarray((height, width, channels), dtype, message.data, strides=(step, pixel, dtype.itemsize))


def _decompress(message: Any) -> np.ndarray:
    data = bytes(message.data)
    # Old compressedDepth messages name only the encoding.
    if "compressedDepth" in message.format or data[_DEPTH_HEADER.size :][:4] == _PNG:
        data = data[_DEPTH_HEADER.size :]
        if "rvl" in message.format:
            return decode_rvl(data)
    return decode_image(data, cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR, f"the compressed image ({message.format!r})")
