"""Cuts a body out of its box by the depth, and tells bodies apart."""

from typing import Any

import numpy as np

from depth_ped_detector.geometry.camera import Intrinsics
from depth_ped_detector.geometry.pose import Pose
from psgan_augmentor.shot import Label

from ..evaluation.matching import corners, overlaps
from ..simulation.damage import labelled_mask

_FLOOR_M, _SAME_BODY = 0.07, 0.5


def points_of(depth: np.ndarray, camera: Intrinsics, mask: np.ndarray) -> np.ndarray:
    """(N, 3), in the optical frame, in the order of the mask's pixels."""
    rows, columns = np.divmod(np.flatnonzero(mask), mask.shape[1])
    return camera.unproject(columns, rows, depth[rows, columns] / 1000)


def cut_out(label: Label, depth: np.ndarray, camera: Intrinsics, image: dict[str, Any]) -> np.ndarray:
    """The readings in a label's box that are at its depth, less the floor where the image's entry tells of one."""
    mask = labelled_mask(label, depth) & (depth > 0)
    if "up" in image and "camera_height_m" in image:
        heights = Pose.from_up(image["up"], image["camera_height_m"]).apply(points_of(depth, camera, mask))[:, 2]
        mask[mask] = heights > _FLOOR_M
    return mask


def apart_from(labels: list[Label], known: list[Label]) -> list[Label]:
    """Those that are on none of the known bodies."""
    shared = overlaps(corners([label["bbox"] for label in labels]), corners([label["bbox"] for label in known]))
    return [label for label, row in zip(labels, shared, strict=True) if row.max(initial=0) < _SAME_BODY]
