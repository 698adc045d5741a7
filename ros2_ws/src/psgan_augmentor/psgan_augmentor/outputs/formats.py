"""Each frame's files, as COCO or as Ultralytics YOLO."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from depth_ped_detector.io.drawing import colour_depth, draw_box
from depth_ped_detector.pictures import encode_image

from ..shot import Label, Shot, eight_bits

COLOURS = {"added": (80, 220, 80), "real": (255, 190, 60), "ignored": (160, 160, 160)}
_PREVIEW_HEIGHT = 300
_YOLO_BLANK = 114  # Ultralytics' own padding


@dataclass(frozen=True, eq=False)
class Encoded:
    split: str
    record: dict[str, Any]  # COCO's image entry, without its id
    labels: list[Label]
    files: dict[str, bytes]  # by path in the output folder; the image that makes the frame count comes last
    preview: str = ""  # one of them


def kind_of(label: Label) -> str:
    return "ignored" if label["iscrowd"] else "added" if label.get("synthetic") else "real"


def encode(shot: Shot, format: str, with_preview: bool) -> Encoded:
    name, (height, width) = "{:03}_{:06}_{}".format(*shot.key), shot.shape
    preview = f"previews/{name}.jpg" if with_preview else ""
    files = {preview: encode_image(".jpg", _preview(shot))} if with_preview else {}
    record = {"width": width, "height": height, **shot.record}
    files |= _yolo_files(shot, name) if format == "yolo" else _coco_files(shot, name, record)
    return Encoded(shot.split, record, shot.labels or [], files, preview)


def _coco_files(shot: Shot, name: str, record: dict[str, Any]) -> dict[str, bytes]:
    """PNG throughout: JPEG would change the pixels that nobody was painted on."""
    files = {}
    if shot.depth is not None:
        record["file_name"] = record["depth_file"] = f"depth/{name}.png"
        files[f"{shot.split}/depth/{name}.png"] = encode_image(".png", shot.depth)
    if shot.picture is not None:
        record["file_name"] = f"images/{name}.png"
        files[f"{shot.split}/images/{name}.png"] = encode_image(".png", shot.picture)
    if camera := shot.camera:
        record["intrinsics"] = [camera.fx, camera.fy, camera.cx, camera.cy]
    return files


def _yolo_files(shot: Shot, name: str) -> dict[str, bytes]:
    """YOLO has no regions to ignore, so they are blanked: a person in one would be learned as background."""
    assert shot.picture is not None
    lines, blank, size = [], np.zeros(shot.shape, bool), np.array(shot.shape[::-1])
    for label in sorted(shot.labels or [], key=lambda label: not label["iscrowd"]):
        box = np.array(label["bbox"], float)
        low, high = box[:2].clip(0, size), (box[:2] + box[2:]).clip(0, size)
        blank[int(low[1]) : round(high[1]), int(low[0]) : round(high[0])] = label["iscrowd"]
        if not label["iscrowd"] and (high > low).all():
            values = np.concatenate([(low + high) / 2 / size, (high - low) / size])
            lines.append(f"{label['category_id'] - 1} {' '.join(f'{value:.6f}' for value in values)}\n")
    picture = eight_bits(shot.picture).copy()
    picture[blank] = _YOLO_BLANK
    files = {f"labels/{shot.split}/{name}.txt": "".join(lines).encode()}
    return files | {f"images/{shot.split}/{name}.png": encode_image(".png", picture)}


def preview_views(shot: Shot) -> tuple[list[np.ndarray], float]:
    """The picture and the depth as small BGR images, and their scale."""
    views = [] if shot.picture is None else [eight_bits(shot.picture)]
    views += [] if shot.depth is None else [colour_depth(shot.depth)]
    zoom = _PREVIEW_HEIGHT / shot.shape[0]
    views = [
        cv2.resize(view, (max(round(zoom * shot.shape[1]), 1), _PREVIEW_HEIGHT), interpolation=cv2.INTER_AREA)
        for view in views
    ]
    return [cv2.cvtColor(view, cv2.COLOR_GRAY2BGR) if view.ndim == 2 else view for view in views], zoom


def _preview(shot: Shot) -> np.ndarray:
    views, zoom = preview_views(shot)
    for label in shot.labels or []:
        draw_box(views[-1], np.array(label["bbox"]) * zoom, "", COLOURS[kind_of(label)])
    return np.hstack(views)
