"""Decodes RVL, the run-length and variable-length depth codec of compressedDepth."""

import struct

import numpy as np

from ..errors import InputError
from ..kernels.compiler import kernel
from ..pictures import check_size


def decode_rvl(data: bytes) -> np.ndarray:
    if len(data) < 8:
        raise InputError("the RVL image is cut short")
    width, height = struct.unpack_from("<II", data)
    check_size(height, width)
    pixels = np.zeros(height * width, np.uint16)
    if not _decode(np.frombuffer(data, "<u4", (len(data) - 8) // 4, offset=8), pixels):
        raise InputError("the RVL image is damaged or cut short")
    return pixels.reshape(height, width)


@kernel
def _decode(words: np.ndarray, pixels: np.ndarray) -> bool:
    filled = previous = value = shift = 0
    pending = -1  # -1: a count of zeros is next; 0: a count of readings; above: that many differences
    for word in words:
        for position in range(28, -1, -4):
            nibble = int(word) >> position & 15
            value |= (nibble & 7) << shift
            shift += 3
            if nibble & 8:
                if shift > 30:
                    return False
                continue
            if pending > 0:
                previous += (value >> 1) ^ -(value & 1)
                pixels[filled] = previous & 0xFFFF
                filled += 1
                pending = pending - 1 or -1
            elif value > len(pixels) - filled:
                return False
            elif pending < 0:
                filled, pending = filled + value, 0
            else:
                pending = value or -1
            if filled == len(pixels):
                return True
            value = shift = 0
    return False
