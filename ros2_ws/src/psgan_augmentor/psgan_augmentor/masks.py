"""COCO's masks."""

from typing import Any

import numpy as np
from pycocotools import mask as coco_mask

from depth_ped_detector.errors import InputError


def encode(mask: np.ndarray) -> dict[str, Any]:
    encoded = coco_mask.encode(np.asfortranarray(mask))
    return {"size": list(mask.shape), "counts": encoded["counts"].decode()}


def decode(label: dict[str, Any], shape: tuple[int, ...]) -> np.ndarray | None:
    """A label's mask of 0 and 1, from polygons or either form of run lengths. None where it has none."""
    if not (outline := label.get("segmentation")):
        return None
    try:
        if isinstance(outline, list):
            if not (polygons := [polygon for polygon in outline if len(polygon) >= 6]):
                return None
            outline = coco_mask.merge(coco_mask.frPyObjects(polygons, *shape[:2]))
        elif tuple(map(int, outline["size"])) != shape[:2]:
            raise ValueError(f"it is for {outline['size']} pixels, and the image has {list(shape[:2])}")
        elif isinstance(outline["counts"], list):
            outline = coco_mask.frPyObjects({**outline, "size": shape[:2]}, *shape[:2])
        return np.ascontiguousarray(coco_mask.decode({**outline, "size": shape[:2]}))
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"the segmentation of annotation {label.get('id')} is unusable: {error}") from error
