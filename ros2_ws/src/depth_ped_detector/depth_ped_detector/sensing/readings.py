"""What counts as a depth reading. Every unit, and every driver's code for "no reading", ends here."""

import numpy as np

from ..errors import InputError
from ..kernels.compiler import helper, kernel
from ..pictures import check_size
from .images import read_only

MAX_READING_MM = 39_999  # larger values, such as 65535, are drivers' codes
# A view keeps these apart from a failed reading, which is 0.
TOO_NEAR, BEYOND_RANGE, OUTSIDE = 65_532, 65_533, 65_534  # the last is the robot's own body, or past the lens's rim


@helper
def is_reading(millimetres: float) -> bool:
    """False for NaN too."""
    return (millimetres >= 1) & (millimetres <= MAX_READING_MM)


def as_millimetres(depth: np.ndarray, unit: float = 0.0) -> np.ndarray:
    """uint16 millimetres, with 0 for no reading. `unit` is the metres in one count; 0 takes it from the type."""
    depth = _one_channel(depth)
    if depth.dtype.kind == "f":
        return read_only(_scaled(read_only(depth, np.float32), 1000.0 * (unit or 1.0), np.inf), np.uint16)
    if depth.dtype.kind != "u" or depth.dtype.itemsize != 2:
        raise InputError(f"depth must be uint16 millimetres or float metres, got {depth.dtype}")
    counts = read_only(depth, np.uint16)
    if unit in (0, 0.001) and counts.max() <= MAX_READING_MM:
        return counts
    return read_only(_scaled(counts, 1000.0 * (unit or 0.001), 65_535.0), np.uint16)


def gaps_of(depth: np.ndarray) -> np.ndarray | None:
    """TOO_NEAR and BEYOND_RANGE where a float image says so (REP 117), and 0 elsewhere. None if it never does."""
    if depth.dtype.kind != "f" or not np.isinf(depth).any():
        return None
    return np.asarray(_gaps(read_only(_one_channel(depth), np.float32)))


def _one_channel(depth: np.ndarray) -> np.ndarray:
    depth = np.asarray(depth)
    if depth.ndim == 3 and depth.shape[2] == 1:
        depth = depth[..., 0]
    if depth.ndim != 2:
        raise InputError(f"depth must be one channel of height x width, got shape {depth.shape}")
    check_size(*depth.shape)
    return depth


@kernel
def _scaled(counts: np.ndarray, factor: float, saturated: float) -> np.ndarray:
    millimetres = np.empty(counts.shape, np.uint16)
    source, target = counts.reshape(-1), millimetres.reshape(-1)
    for i in range(len(source)):
        count = np.float32(source[i])
        value = np.floor(count * np.float32(factor) + np.float32(0.5))
        target[i] = np.int32(value if is_reading(value) & (count < np.float32(saturated)) else np.float32(0))
    return millimetres


@kernel
def _gaps(metres: np.ndarray) -> np.ndarray:
    gaps = np.empty(metres.shape, np.uint16)
    source, target = metres.reshape(-1), gaps.reshape(-1)
    for i in range(len(source)):
        target[i] = BEYOND_RANGE if source[i] == np.inf else TOO_NEAR if source[i] == -np.inf else 0
    return gaps
