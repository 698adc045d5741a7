"""image_transport's `zstd` messages: an image's layout, then its bytes, which are packed by gzip despite the name."""

import struct
import zlib
from types import SimpleNamespace
from typing import Any

from ..errors import InputError
from ..pictures import MAX_SIDE, check_size
from .scanning import ZSTD_MAGIC, zstd

_HEADER = struct.Struct("<IIBII")  # height, width, byte order, step, and the length of the encoding's name
_MAX_STEP = 8 * MAX_SIDE
_ANY_ZLIB_HEADER = 32 + zlib.MAX_WBITS


def is_zstd(message: Any) -> bool:
    return getattr(message, "format", "") == "zstd"


def zstd_encoding(message: Any) -> str:
    """Empty for a message that is too short to have one."""
    if len(message.data) < _HEADER.size:
        return ""
    length = min(_HEADER.unpack_from(message.data)[-1], 64)
    return bytes(message.data[_HEADER.size : _HEADER.size + length]).decode("ascii", "replace")


def unpack_zstd(message: Any) -> Any:
    """The fields of the Image that was sent."""
    try:
        height, width, is_bigendian, step, length = _HEADER.unpack_from(message.data)
        check_size(height, width)
        if not 0 < step <= _MAX_STEP:
            raise InputError(f"the zstd image has a step of {step} bytes, which no image of its width has")
        packed = bytes(message.data[_HEADER.size + length :])
        unpacker = zstd.ZstdDecompressor() if packed[:4] == ZSTD_MAGIC else zlib.decompressobj(_ANY_ZLIB_HEADER)
        data = unpacker.decompress(packed, height * step + 1)  # one more shows a buffer that is too long
    except (struct.error, zlib.error, zstd.ZstdError) as error:
        raise InputError(f"the zstd image is damaged: {error}") from error
    layout = {"height": height, "width": width, "is_bigendian": is_bigendian, "step": step}
    return SimpleNamespace(encoding=zstd_encoding(message), data=data, **layout)
