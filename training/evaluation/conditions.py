"""Changes to a frame that a detector should withstand."""

from collections.abc import Callable
from dataclasses import replace

import cv2
import numpy as np

from depth_ped_detector.sensing.frame import Frame
from depth_ped_detector.sensing.images import as_grey

Condition = Callable[[Frame], Frame]
SMALL = (176, 144)


def _intensity(change: Callable[[np.ndarray, np.random.Generator], np.ndarray]) -> Condition:
    def apply(frame: Frame) -> Frame:
        if frame.intensity is None:
            return frame
        return replace(frame, intensity=change(as_grey(frame.intensity), np.random.default_rng(frame.image_id)))

    return apply


def _dotted(grey: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    dots = cv2.dilate((rng.random(grey.shape) < 0.03).astype(np.uint8), np.ones((2, 2), np.uint8))
    return np.where(dots, np.iinfo(grey.dtype).max, grey // 3).astype(grey.dtype)


def shrunk(frame: Frame) -> Frame:
    height, width = frame.depth.shape
    depth = cv2.resize(frame.depth, SMALL, interpolation=cv2.INTER_NEAREST_EXACT)
    return replace(frame, depth=depth, intensity=None, camera=frame.camera.scaled(SMALL[0] / width, SMALL[1] / height))


CONDITIONS: dict[str, Condition] = {
    "depth": lambda frame: replace(frame, intensity=None),
    "fused": lambda frame: frame,
    "black": _intensity(lambda grey, rng: np.zeros_like(grey)),
    "saturated": _intensity(lambda grey, rng: np.full_like(grey, np.iinfo(grey.dtype).max)),
    "dotted": _intensity(_dotted),
    "unrelated": _intensity(lambda grey, rng: np.roll(grey[::-1], rng.integers(grey.shape[1]), axis=1)),
    "176x144": shrunk,
}
