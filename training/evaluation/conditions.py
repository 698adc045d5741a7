"""Changes to a frame that a detector should withstand."""

import math
from collections.abc import Callable
from dataclasses import replace

import cv2
import numpy as np

from depth_ped_detector.geometry.camera import Intrinsics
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


def rolled(frame: Frame, degrees: float) -> tuple[Frame, np.ndarray]:
    """As a camera with this roll sees it, in an image that is just large enough. The corners hold no readings."""
    (height, width), camera = frame.depth.shape, frame.camera
    turn = cv2.getRotationMatrix2D((0, 0), degrees, 1).round(12)
    moved = np.array([(0, 0), (width - 1, 0), (0, height - 1), (width - 1, height - 1)]) @ turn[:, :2].T
    turn[:, 2] = -moved.min(0)
    size = tuple(np.rint(np.ptp(moved, axis=0) + 1).astype(int).tolist())
    depth = cv2.warpAffine(frame.depth, turn, size, flags=cv2.INTER_NEAREST)
    focal = math.sqrt(camera.fx * camera.fy)
    turned = Intrinsics(focal, focal, *(turn @ (camera.cx, camera.cy, 1)))
    return replace(frame, depth=depth, camera=turned, intensity=None, up=np.append(turn[:, :2] @ (0, -1), 0)), turn


def points_of(frame: Frame, step: int = 1) -> np.ndarray:
    """(height, width, 3) float32 metres, with NaN for no reading."""
    rows, columns = np.mgrid[: frame.depth.shape[0] : step, : frame.depth.shape[1] : step]
    metres = frame.depth[::step, ::step] / 1000
    return frame.camera.unproject(columns, rows, np.where(metres > 0, metres, np.nan)).astype(np.float32)
