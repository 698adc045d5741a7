"""Labels for added people, and for the real ones whom they cover."""

from collections.abc import Sequence

import cv2
import numpy as np

from . import masks
from .compositing import Composite
from .placing.figures import Placement
from .render.bodies import CHILD_BELOW_M
from .shot import PERSON, Label, Shot

MIN_VISIBLE = 0.3  # with less of a body showing, its box is a region to ignore
_BODY_DEPTH_MM = 450


def added_labels(result: Composite, placements: Sequence[Placement]) -> list[Label]:
    labels = []
    for number, (placement, cutout) in enumerate(zip(placements, result.cutouts, strict=True), 1):
        mask = (result.owner == number).view(np.uint8)
        if not (pixels := cv2.countNonZero(mask)):
            continue
        visibility = pixels / np.count_nonzero(cutout.alpha[cutout.overlap(mask.shape)[1]] > 0.5)
        label: Label = {"category_id": PERSON, "bbox": list(cv2.boundingRect(mask)), "area": pixels}
        label |= {"segmentation": masks.encode(mask), "synthetic": True, "visibility": round(visibility, 3)}
        label |= {"posture": placement.person.posture, "child": bool(placement.person.body.stature < CHILD_BELOW_M)}
        if result.depth is not None:
            label["dark_clothes"] = bool(placement.in_black)
            readings = result.depth[mask.view(bool)]
            readings = readings[readings > 0]
            visibility *= min(2 * len(readings) / pixels, 1)
            label["distance_m"] = float(np.median(readings)) / 1000 if len(readings) else 0.0
            label["position"] = placement.to_camera.apply(placement.person.body.centre).round(3).tolist()
        labels.append(label | {"iscrowd": int(visibility < MIN_VISIBLE)})
    return labels


def after_covering(label: Label, shot: Shot, owner: np.ndarray) -> Label:
    """The label of somebody or something that added people may now stand in front of."""
    box = np.array(label["bbox"], float)
    corners = np.concatenate([box[:2], box[:2] + box[2:]])
    left, top, right, bottom = corners.round().astype(int).clip(0).tolist()
    window = (slice(top, bottom), slice(left, right))
    if label["iscrowd"] or not owner[window].any():
        return label
    mask = masks.decode(label, shot.shape)
    before = np.ones_like(owner[window]) if mask is None else mask[window]
    if mask is None and shot.depth is not None and label.get("distance_m"):
        before = (np.abs(shot.depth[window] - 1000 * label["distance_m"]) < _BODY_DEPTH_MM).view(np.uint8)
    after = before * (owner[window] == 0)
    if (share := after.sum() / max(before.sum(), 1)) == 1 or not before.any():
        return label
    visibility = label.get("visibility", 1) * float(share)
    if visibility < MIN_VISIBLE:
        return label | {"iscrowd": 1, "visibility": round(visibility, 3)}
    # Only a side that the cover has moved changes: the rest of the box is as its labeller drew it.
    old, new = (np.array([x, y, x + w, y + h]) for x, y, w, h in map(cv2.boundingRect, (before, after)))
    corners = np.where(old == new, corners, new + np.tile((left, top), 2))
    label = label | {"bbox": [*corners[:2].tolist(), *(corners[2:] - corners[:2]).tolist()]}
    label |= {"visibility": round(visibility, 3), "area": label.get("area", box[2] * box[3]) * float(share)}
    label |= {"whole": False} if "whole" in label else {}
    return label if mask is None else label | {"segmentation": masks.encode(mask * (owner == 0))}
