"""Scales a photograph that is past the size limit down, with all that is said about it."""

from dataclasses import replace

import cv2
import numpy as np

from depth_ped_detector.io.labelling_tools import scaled_outlines
from depth_ped_detector.pictures import MAX_SIDE, check_size

from .. import masks
from ..shot import Label, Shot


def within_limit(shot: Shot) -> Shot:
    zoom = min(MAX_SIDE / max(shot.shape), 1)
    height, width = (round(side * zoom) for side in shot.shape)
    check_size(height, width)
    if zoom == 1:
        return shot
    assert shot.picture is not None  # depth of this size is refused when it is read

    def smaller(mask: np.ndarray) -> np.ndarray:
        return np.asarray(cv2.resize(mask.view(np.uint8), (width, height), interpolation=cv2.INTER_NEAREST))

    def scaled(label: Label) -> Label:
        changed = scaled_outlines(label, width / shot.shape[1], height / shot.shape[0])
        if isinstance(label.get("segmentation"), dict) and (mask := masks.decode(label, shot.shape)) is not None:
            changed["segmentation"] = masks.encode(smaller(mask))
        return label | changed

    return replace(
        shot,
        picture=cv2.resize(shot.picture, (width, height), interpolation=cv2.INTER_AREA),
        labels=[scaled(label) for label in shot.labels or []],
        places=None if shot.places is None else shot.places * zoom,
        walkable=None if shot.walkable is None else smaller(shot.walkable) > 0,
    )
