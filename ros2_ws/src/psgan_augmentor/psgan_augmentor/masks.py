"""COCO's masks."""

from typing import Any

import numpy as np
from pycocotools import mask as coco_mask

from depth_ped_detector.errors import InputError

_MAX_RUN_BITS = 35


def encode(mask: np.ndarray) -> dict[str, Any]:
    encoded = coco_mask.encode(np.asfortranarray(mask))
    return {"size": list(mask.shape), "counts": encoded["counts"].decode()}


def decode(label: dict[str, Any], shape: tuple[int, ...]) -> np.ndarray | None:
    """A label's mask of 0 and 1, from polygons or either form of run lengths. None where it has none."""
    if not (outline := label.get("segmentation")):
        return None
    height, width = shape[:2]
    try:
        if isinstance(outline, list):
            return _from_polygons(outline, height, width)
        if tuple(map(int, outline["size"])) != (height, width):
            raise ValueError(f"it is for {outline['size']} pixels, and the image has {[height, width]}")
        return _from_runs(outline["counts"], height, width)
    except (KeyError, TypeError, ValueError, OverflowError) as error:
        raise InputError(f"the segmentation of annotation {label.get('id')} is unusable: {error}") from error


def _from_polygons(outline: list[Any], height: int, width: int) -> np.ndarray | None:
    if not (polygons := [polygon for polygon in outline if len(polygon) >= 6]):
        return None
    # pycocotools takes memory for every pixel along an edge, however far that leads.
    if not (np.abs(np.concatenate(polygons, dtype=float, casting="unsafe")) <= 4 * max(height, width)).all():
        raise ValueError("a corner lies far outside the image")
    return np.ascontiguousarray(coco_mask.decode(coco_mask.merge(coco_mask.frPyObjects(polygons, height, width))))


def _from_runs(counts: str | list[int], height: int, width: int) -> np.ndarray:
    """Where the runs end early, pycocotools would fill the mask with whatever was in memory."""
    runs = _unpack(counts) if isinstance(counts, str) else [int(count) for count in counts]
    if sum(runs) != height * width or min(runs) < 0:
        raise ValueError(f"its runs don't add up to {width}x{height} pixels")
    values = (np.arange(len(runs)) % 2).astype(np.uint8)
    return np.ascontiguousarray(np.repeat(values, runs).reshape(width, height).T)


def _unpack(text: str) -> list[int]:
    """Five bits a character, the lowest first. From the fourth on, a run is told by how it differs from its like."""
    runs: list[int] = []
    value = bits = 0
    for character in text:
        code = ord(character) - ord("0")
        value |= (code & 0x1F) << bits
        bits += 5
        if bits > _MAX_RUN_BITS:
            raise ValueError("a run is longer than any image")
        if code & 0x20:  # more follow
            continue
        if code & 0x10:  # negative
            value -= 1 << bits
        runs.append(value + runs[-2] if len(runs) > 2 else value)
        value = bits = 0
    return runs
