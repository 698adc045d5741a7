"""Writes the frames that are most worth checking, as CVAT and Label Studio import them."""

import base64
import hashlib
import json
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2

from depth_ped_detector import Detector
from depth_ped_detector.io.datasets import DepthDataset, has_picture
from depth_ped_detector.io.drawing import colour_depth
from depth_ped_detector.pictures import encode_image
from depth_ped_detector.settings import Settings
from psgan_augmentor.shot import COLOUR_NETWORK, eight_bits

from ..evaluation.matching import corners, overlaps
from .disagreements import UNLABELLED, Disagreement, find_disagreements, most_worth_checking

FOLDER = "review"
PERSON, UNSURE, UNCHECKED = NAMES = "person", "unsure", "unchecked"
_LEAST_SCORE, _LEAST_DOUBT = 0.3, 0.5  # the detector's, and the colour network's
_MARK_SHARE = 0.1  # of a picture's height
_LABEL_STUDIO_SETUP = f"""<View>
  <Image name="image" value="$image" zoom="true"/>
  <RectangleLabels name="label" toName="image" canRotate="false">
    <Label value="{PERSON}" background="green"/>
    <Label value="{UNSURE}" background="magenta"/>
  </RectangleLabels>
</View>
"""

Box = tuple[str, list[float]]  # one of NAMES, and x, y, width and height


@dataclass(frozen=True, eq=False)
class _Sheet:
    name: str
    jpeg: bytes
    width: int
    height: int
    boxes: list[Box]


def review_name(dataset: DepthDataset, index: int) -> str:
    """It holds a digest of the depth, so that no correction lands on another set's frame."""
    digest = hashlib.sha256(dataset.frame(index, with_intensity=False).depth.tobytes()).hexdigest()
    return f"frame-{dataset.images[index]['id']:06}-{digest[:12]}"


def write_review(dataset: DepthDataset, detector: Detector, most: int) -> None:
    disagreements = find_disagreements(dataset, detector, Settings.min_score, _LEAST_SCORE)
    sheets = [
        _sheet(dataset, index, [each for each in disagreements if each.index == index])
        for index in most_worth_checking(dataset, disagreements, most)
    ]
    folder = dataset.file.parent / FOLDER
    folder.mkdir()
    _write_cvat(folder / "cvat.zip", sheets)
    (folder / "label_studio.json").write_text(json.dumps(list(map(_label_studio_task, sheets))))
    (folder / "label_studio.xml").write_text(_LABEL_STUDIO_SETUP)


def _sheet(dataset: DepthDataset, index: int, disagreements: list[Disagreement]) -> _Sheet:
    image = dataset.images[index]
    if image.get("labelled_by") == COLOUR_NETWORK and has_picture(image):
        picture = eight_bits(dataset.picture(index, cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR))
    else:
        picture = colour_depth(dataset.frame(index, with_intensity=False).depth)
    labels = dataset.people[image["id"]]
    boxes = [(PERSON, label["bbox"]) for label in labels if not label["iscrowd"]]
    doubts = [each.box for each in disagreements if each.kind == UNLABELLED]
    doubts += [label["bbox"] for label in labels if label["iscrowd"] and label.get("score", 1) >= _LEAST_DOUBT]
    for box in doubts:
        if overlaps(corners([box]), corners([known for _, known in boxes])).max(initial=0) < 0.5:
            boxes.append((UNSURE, box))
    return _Sheet(review_name(dataset, index), encode_image(".jpg", picture), image["width"], image["height"], boxes)


def _write_cvat(file: Path, sheets: list[_Sheet]) -> None:
    """COCO 1.0. CVAT exports frames that nobody looked at too, so each has a mark that its checker deletes."""
    images, annotations = [], list[dict[str, Any]]()
    with zipfile.ZipFile(file, "w") as archive:
        for number, sheet in enumerate(sheets, 1):
            archive.writestr(f"images/default/{sheet.name}.jpg", sheet.jpeg)
            images.append(
                {"id": number, "file_name": f"{sheet.name}.jpg", "width": sheet.width, "height": sheet.height}
            )
            side = _MARK_SHARE * sheet.height
            for name, box in [*sheet.boxes, (UNCHECKED, [0, 0, side, side])]:
                label = {"id": len(annotations) + 1, "image_id": number, "category_id": NAMES.index(name) + 1}
                annotations.append(label | {"bbox": box, "area": box[2] * box[3], "segmentation": [], "iscrowd": 0})
        categories = [{"id": number, "name": name, "supercategory": ""} for number, name in enumerate(NAMES, 1)]
        coco = {"info": {}, "licenses": [], "categories": categories, "images": images, "annotations": annotations}
        archive.writestr("annotations/instances_default.json", json.dumps(coco))


def _label_studio_task(sheet: _Sheet) -> dict[str, Any]:
    """The picture is inside it, so the server needs no storage to be set up."""
    results = []
    for number, (name, box) in enumerate(sheet.boxes):
        percents = (100 * value / side for value, side in zip(box, (sheet.width, sheet.height) * 2, strict=True))
        value = dict(zip(("x", "y", "width", "height"), percents, strict=True))
        results.append(
            {
                "id": f"box{number}",
                "type": "rectanglelabels",
                "from_name": "label",
                "to_name": "image",
                "original_width": sheet.width,
                "original_height": sheet.height,
                "image_rotation": 0,
                "value": value | {"rotation": 0, "rectanglelabels": [name]},
            }
        )
    data = {"image": f"data:image/jpeg;base64,{base64.b64encode(sheet.jpeg).decode()}", "frame": sheet.name}
    return {"data": data, "predictions": [{"model_version": "model-labelled", "result": results}]}
