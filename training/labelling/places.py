"""What each frame of a recording shows at the place of something that another frame holds."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from depth_ped_detector.errors import InputError
from depth_ped_detector.geometry.camera import Intrinsics
from depth_ped_detector.geometry.pose import Pose
from depth_ped_detector.io.datasets import DepthDataset, has_picture
from psgan_augmentor.shot import COLOUR_NETWORK, CORRECTION, Label

from .colour import grey_of
from .cutting import cut_out, points_of

POINTS = 32  # stand for a surface
NEAREST_M = 0.1
_SAMPLES_ACROSS = 160
_FILLED_SHARE, _FREE_SHARE, _CALLED_SHARE = 0.5, 0.4, 0.5
_DARKEST = 25  # grey levels
_UNSURE_SCORE = 0.5  # of a corrected region to ignore: no person to learn from, and never background


@dataclass(frozen=True, eq=False)
class Look:
    """One frame, thinned."""

    stamp: float
    pose: Pose  # without odometry, the camera is taken to stand still. If it moves, nothing seems to stay put
    camera: Intrinsics
    metres: np.ndarray
    nearest: np.ndarray  # among each pixel's neighbours
    scores: np.ndarray  # with which each pixel was called a person
    is_examined: np.ndarray  # whether somebody at each pixel would have been
    is_corrected: bool

    @classmethod
    def of(cls, dataset: DepthDataset, index: int) -> "Look":
        image, frame = dataset.images[index], dataset.frame(index, with_intensity=False)
        is_corrected = image.get("labelled_by") == CORRECTION
        scores = np.zeros(frame.depth.shape, np.float32)
        for label in dataset.people[image["id"]]:
            score = label.get("score", _UNSURE_SCORE if label["iscrowd"] else 1)
            mask = cut_out(label, frame.depth, frame.camera, image)
            scores[mask] = np.maximum(scores[mask], score)
        is_examined = np.full(frame.depth.shape, is_corrected)
        if image.get("labelled_by") == COLOUR_NETWORK and has_picture(image):
            is_examined = grey_of(dataset.picture(index, cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR)) >= _DARKEST
        step, camera = max(frame.depth.shape[1] // _SAMPLES_ACROSS, 1), frame.camera
        metres = np.where(frame.depth > 0, frame.depth / np.float32(1000), np.inf)[::step, ::step].astype(np.float32)
        return cls(
            stamp=frame.stamp,
            pose=pose_of(image),
            camera=Intrinsics(camera.fx / step, camera.fy / step, camera.cx / step, camera.cy / step),
            metres=metres,
            nearest=cv2.erode(metres, np.ones((3, 3), np.uint8)),
            scores=scores[::step, ::step].copy(),
            is_examined=is_examined[::step, ::step].copy(),
            is_corrected=is_corrected,
        )


def pose_of(image: dict[str, Any]) -> Pose:
    if "pose" not in image:
        return Pose.identity()
    try:
        x, y, z, *quaternion = map(float, image["pose"])
        return Pose.from_quaternion((x, y, z), quaternion)
    except (TypeError, ValueError) as error:
        raise InputError(f"the pose of image {image['id']} is not x, y, z and a quaternion: {error}") from error


def surface_of(label: Label, depth: np.ndarray, camera: Intrinsics, image: dict[str, Any]) -> np.ndarray:
    """(POINTS, 3), in the world. NaN where the label has no readings."""
    points = points_of(depth, camera, cut_out(label, depth, camera, image))
    if not len(points):
        return np.full((POINTS, 3), np.nan)
    return pose_of(image).apply(points[np.linspace(0, len(points) - 1, POINTS).astype(int)])


@dataclass(frozen=True, eq=False)
class Histories:
    """A row for each surface, and a column for each look."""

    is_filled: np.ndarray
    is_free: np.ndarray
    is_examined: np.ndarray  # and filled
    scores: np.ndarray  # with which most of it was called a person

    @classmethod
    def of(cls, surfaces: np.ndarray, looks: Sequence[Look]) -> "Histories":
        columns = [_history(surfaces, look) for look in looks]
        return cls(*(np.column_stack(column) for column in zip(*columns, strict=True)))


def _history(surfaces: np.ndarray, look: Look) -> tuple[np.ndarray, ...]:
    camera, (height, width) = look.camera, look.metres.shape
    x, y, z = look.pose.inverse().apply(surfaces.reshape(-1, 3)).T.astype(np.float32).reshape(3, -1, POINTS)
    z = np.where(z > NEAREST_M, z, np.nan)
    columns, rows = np.rint(x / z * camera.fx + camera.cx), np.rint(y / z * camera.fy + camera.cy)
    in_view = (columns >= 0) & (columns < width) & (rows >= 0) & (rows < height)
    pixels = np.where(in_view, rows * width + columns, 0).astype(np.intp)
    reading, nearest, tolerance = look.metres.take(pixels), look.nearest.take(pixels), 0.08 + 0.025 * z
    is_own = in_view & (np.abs(reading - z) < tolerance)
    is_filled = (is_own | (in_view & (np.abs(nearest - z) < tolerance))).mean(1) >= _FILLED_SHARE
    is_free = (in_view & np.isfinite(reading) & (nearest > z + tolerance)).mean(1) >= _FREE_SHARE
    own_count = is_own.sum(1)
    is_examined = is_filled & ((is_own & look.is_examined.take(pixels)).sum(1) > own_count / 2)
    falling = -np.sort(-look.scores.take(pixels) * is_own, axis=1)
    scores = np.take_along_axis(falling, (_CALLED_SHARE * own_count).astype(int)[:, None], axis=1)[:, 0]
    return is_filled & ~is_free, is_free, is_examined & ~is_free, (scores * (is_filled & ~is_free)).astype(np.float16)
