"""Brings every accepted intensity image to the one form that the kernels read."""

import cv2
import numpy as np

from ..errors import InputError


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
    view = np.ascontiguousarray(image, dtype)
    view = view.view() if view.flags.aligned else view.copy()
    view.flags.writeable = False
    return view
