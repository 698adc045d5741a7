"""Brings every accepted image form to the one that the stages read."""

import cv2
import numpy as np

from ..errors import InputError
from ..kernels.compiler import kernel
from ..pictures import check_size

MAX_DEPTH_MM = 65534  # some drivers write 65535 for "no reading"


def as_millimetres(depth: np.ndarray) -> np.ndarray:
    """uint16 millimetres, with 0 for no reading."""
    depth = np.asarray(depth)
    if depth.ndim == 3 and depth.shape[2] == 1:
        depth = depth[..., 0]
    if depth.ndim != 2:
        raise InputError(f"depth must be one channel of height x width, got shape {depth.shape}")
    check_size(*depth.shape)
    if depth.dtype.kind == "f":
        return read_only(_metres_to_millimetres(read_only(depth, np.float32)), np.uint16)
    if depth.dtype.kind != "u" or depth.dtype.itemsize != 2:
        raise InputError(f"depth must be uint16 millimetres or float metres, got {depth.dtype}")
    return read_only(depth, np.uint16)


def check_intensity(intensity: np.ndarray, shape: tuple[int, ...]) -> None:
    if intensity.shape[:2] != shape or intensity.shape[2:] not in ((), (1,), (3,), (4,)):
        raise InputError(f"intensity must be grey or BGR on the depth's {shape} pixels, got {intensity.shape}")
    if intensity.dtype.kind != "u" or intensity.dtype.itemsize > 2:
        raise InputError(f"intensity must be 8-bit or 16-bit, got {intensity.dtype}")


def as_grey(intensity: np.ndarray) -> np.ndarray:
    """One channel, at the image's own bit depth."""
    intensity = read_only(intensity, intensity.dtype.newbyteorder("="))
    if intensity.ndim == 3 and intensity.shape[2] > 1:
        intensity = cv2.cvtColor(intensity, cv2.COLOR_BGR2GRAY)
    return read_only(intensity.reshape(intensity.shape[:2]), intensity.dtype)


def read_only(image: np.ndarray, dtype: "np.typing.DTypeLike") -> np.ndarray:
    """numba compiles again for each memory layout and write flag, so every image gets the same."""
    view = np.require(image, dtype, ["C", "A"]).view()
    view.flags.writeable = False
    return view


@kernel
def _metres_to_millimetres(metres: np.ndarray) -> np.ndarray:
    millimetres = np.empty(metres.shape, np.uint16)
    source, target = metres.reshape(-1), millimetres.reshape(-1)
    for i in range(len(source)):
        value = source[i] * np.float32(1000) + np.float32(0.5)
        # NaN fails this test too.
        target[i] = np.int32(value if (value >= 0) & (value <= MAX_DEPTH_MM) else np.float32(0))
    return millimetres
