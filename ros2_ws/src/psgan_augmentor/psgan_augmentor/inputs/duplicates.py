"""Tells when a recording shows nothing new."""

import cv2
import numpy as np

from ..shot import Shot, eight_bits

_THUMBNAIL = (32, 24)
_CHANGED_SHARE = 0.02  # of the cells: about a person at 5 m
_GREY_LEVELS, _DEPTH_SHARE = 10, 0.12


class Duplicates:
    def __init__(self) -> None:
        self._last: np.ndarray | None = None
        self._split = ""

    def is_duplicate(self, shot: Shot) -> bool:
        """Of the last frame that wasn't one, so that a slow drift still counts. Each split starts afresh."""
        now = _thumbnail(shot)
        comparable = self._last is not None and self._last.shape == now.shape and self._split == shot.split
        if comparable and (np.abs(now - self._last) > 1).any(2).mean() < _CHANGED_SHARE:
            return True
        self._last, self._split = now, shot.split
        return False


def _thumbnail(shot: Shot) -> np.ndarray:
    """In units of the least change that isn't noise."""
    planes = []
    if shot.picture is not None:
        planes.append(_shrink(eight_bits(shot.picture)) / _GREY_LEVELS)
    if shot.depth is not None:
        # Holes flicker, so only readings count, and only cells that are mostly readings.
        share = _shrink((shot.depth > 0).astype(np.float32))
        planes.append(np.log(np.where(share > 0.5, _shrink(shot.depth) / share.clip(0.5), np.nan)) / _DEPTH_SHARE)
    return np.dstack(planes)


def _shrink(image: np.ndarray) -> np.ndarray:
    return np.asarray(cv2.resize(image, _THUMBNAIL, interpolation=cv2.INTER_AREA), np.float32)
