"""A colour network's people, each with a mask and a distance from the depth."""

from dataclasses import replace

import cv2
import numpy as np

from depth_ped_detector.geometry.camera import Intrinsics
from psgan_augmentor.finding.found import model_label
from psgan_augmentor.finding.pictures import SURE, PictureFinder
from psgan_augmentor.masks import encode
from psgan_augmentor.shot import COLOUR_NETWORK, Label, Shot, eight_bits

from ..simulation.damage import distance_of
from ..simulation.labels import MIN_VISIBLE_M2, MIN_VISIBLE_PX
from ..simulation.scenes import FARTHEST_M
from .cutting import cut_out, points_of

_DOUBTFUL = 0.2
_DARKEST, _LEAST_CONTRAST = 50, 25  # grey levels
_LONGEST_M, _LEAST_FILLED, _PLANE_FILLED = 2.5, 0.15, 0.85
_LEAST_RELIEF_M, _NOISE_AT_1_M = 0.025, 0.002


def grey_of(picture: np.ndarray) -> np.ndarray:
    picture = eight_bits(picture)
    return picture if picture.ndim == 2 else np.asarray(cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY))


def is_lit(picture: np.ndarray | None) -> bool:
    """That the network sees nobody in a dark picture says nothing."""
    if picture is None:
        return False
    darkest, brightest = np.percentile(grey_of(picture)[::4, ::4], (1, 99))
    return bool(brightest >= _DARKEST and brightest - darkest >= _LEAST_CONTRAST)


def with_colour_labels(finder: PictureFinder, shot: Shot) -> Shot:
    assert shot.picture is not None
    found = zip(*finder.find(eight_bits(shot.picture)), strict=True)
    labels = [_label(box, score, shot) for box, score in found if score >= _DOUBTFUL]
    return replace(shot, labels=labels, record=shot.record | {"fully_labelled": False, "labelled_by": COLOUR_NETWORK})


def _label(box: np.ndarray, score: float, shot: Shot) -> Label:
    """Somebody whom the depth doesn't bear out is a region to ignore."""
    assert shot.depth is not None and shot.camera
    distance = distance_of({"bbox": box}, shot.depth)
    mask = cut_out({"bbox": box}, shot.depth, shot.camera, shot.record)
    is_person = score >= SURE and _is_a_body(box, mask, distance, shot.depth, shot.camera)
    label = model_label(box, score, is_person) | {"labelled_by": COLOUR_NETWORK, "distance_m": round(distance, 3)}
    return label | {"segmentation": encode(mask), "area": int(mask.sum())} if is_person else label


def _is_a_body(box: np.ndarray, mask: np.ndarray, distance: float, depth: np.ndarray, camera: Intrinsics) -> bool:
    metres_per_pixel, pixels = distance / camera.fx, np.count_nonzero(mask)
    if distance > FARTHEST_M or box[2:].max() * metres_per_pixel > _LONGEST_M:
        return False
    if pixels < max(MIN_VISIBLE_PX, _LEAST_FILLED * box[2:].prod()) or pixels * metres_per_pixel**2 < MIN_VISIBLE_M2:
        return False
    # A poster or a screen fills its box with one plane.
    points = points_of(depth, camera, mask)
    thickness = np.sqrt(np.linalg.eigvalsh(np.cov(points.T))[0].clip(0))
    return bool(pixels < _PLANE_FILLED * box[2:].prod() or thickness > _LEAST_RELIEF_M + _NOISE_AT_1_M * distance**2)
