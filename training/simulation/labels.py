"""Exact COCO annotations from a rendered scene."""

from typing import Any

import cv2
import numpy as np

from psgan_augmentor.masks import encode

from .cast import UPRIGHT
from .damage import is_discernible
from .scenes import FARTHEST_M, Stage

# With less than this in view, nobody could tell a person from a thing: the region is ignored.
MIN_VISIBLE_M2, MIN_VISIBLE_PX, MIN_UNCOVERED = 0.08, 60, 0.3
_CLOSE_UP_SHARE, _NEAR_M = 0.15, 2.0


def annotate(stage: Stage, depth: np.ndarray) -> list[dict[str, Any]]:
    canvas, annotations = stage.canvas, []
    height, width = depth.shape
    for owner, (actor, place) in enumerate(stage.cast, 1):
        mask = canvas.owner == owner
        pixels = int(np.count_nonzero(mask))
        if not pixels:
            continue
        to_camera = canvas.pose.inverse() @ place
        distance = float(np.median(canvas.depth[mask]))
        measured = int(np.count_nonzero(depth[mask]))
        area = pixels * distance**2 / (canvas.camera.fx * canvas.camera.fy)
        left, top, box_width, box_height = cv2.boundingRect(mask.view(np.uint8))
        points = to_camera.apply(actor.body.mesh.vertices)
        points[:, 2] = points[:, 2].clip(0.01)  # behind the lens is out of view
        outline = canvas.camera.project(points)
        low, high = outline.min(0), outline.max(0)
        head_u, head_v = canvas.camera.project(to_camera.apply(actor.body.joints["head"]))
        in_frame = bool((low >= 0).all() and (high < (width, height)).all())
        is_level = (outline[:, 1] >= 0) & (outline[:, 1] < height)  # legs aren't a sliver of a trunk above the view
        full_width = np.ptp(outline[is_level, 0]) if is_level.any() else 0
        # A sliver at the frame's side or behind a neighbour has area, but no shape.
        sliver = box_width < 0.45 * full_width and box_width * distance / canvas.camera.fx < 0.25
        least_area = MIN_VISIBLE_M2 * (actor.body.stature / 1.72) ** 2
        feet = canvas.camera.project(to_camera.apply(np.array([actor.body.joints[f"foot.{side}"] for side in "LR"])))
        shows_both_feet = distance < _NEAR_M and ((feet >= 0) & (feet < (width, height))).all()
        if shows_both_feet or pixels > _CLOSE_UP_SHARE * depth.size:  # few square metres, but in much detail
            least_area /= 2
        too_little = area < least_area or pixels < MIN_VISIBLE_PX
        u, v = outline[((outline >= 0) & (outline < (width, height))).all(1)].astype(int).T
        uncovered = int(mask[v, u].sum()) / max(len(u), 1)
        hidden = uncovered <= MIN_UNCOVERED
        is_lost = distance > FARTHEST_M or not is_discernible(mask, depth)
        annotations.append(
            {
                "category_id": 1,
                "bbox": [left, top, box_width, box_height],
                "area": pixels,
                "iscrowd": int(too_little or sliver or hidden or is_lost),
                "segmentation": encode(mask),
                "synthetic": True,
                "track_id": owner,
                "distance_m": round(distance, 3),
                "position": to_camera.apply(actor.body.centre).round(3).tolist(),
                "uncovered": round(uncovered, 2),
                "with_readings": round(measured / pixels, 2),
                "posture": actor.posture,
                "child": bool(actor.child),
                "head_in_view": bool(0 <= head_u < width and 0 <= head_v < height),
                "whole": bool(
                    in_frame
                    and actor.posture in UPRIGHT
                    and box_height > 0.95 * (high[1] - low[1])
                    and pixels > 0.3 * np.prod(high - low)
                ),
            }
        )
    return annotations
