"""Puts corrected labels in the place of a model's."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from depth_ped_detector.errors import InputError
from depth_ped_detector.files import replacing
from depth_ped_detector.io.datasets import DepthDataset
from psgan_augmentor.shot import CORRECTION, PERSON, Label

from ..simulation.damage import distance_of
from .review import UNCHECKED, UNSURE, Box, review_name
from .tool_exports import read_export


def apply_corrections(dataset: DepthDataset, export: Path) -> int:
    """Returns the number of frames. The set changes wholly or not at all."""
    checked = read_export(export)
    if not checked:
        raise InputError(
            f"{export} holds no frame that was checked: in CVAT delete each frame's '{UNCHECKED}' box, "
            "and in Label Studio submit it"
        )
    indices = {str(image["id"]): index for index, image in enumerate(dataset.images)}
    corrected: dict[int, list[Label]] = {}
    for name, boxes in checked:
        index = indices.get(name.split("-")[1].lstrip("0"))
        if index is None or review_name(dataset, index) != name:
            raise InputError(f"{name} is no frame of {dataset.file}: name the folder that the review came from")
        image, depth = dataset.images[index], dataset.frame(index, with_intensity=False).depth
        if image["id"] in corrected:
            raise InputError(f"{export} holds {name} twice")
        corrected[image["id"]] = [label for box in boxes if (label := _label(box, image, depth))]

    mark: dict[str, Any] = {"labelled_by": CORRECTION, "fully_labelled": True}
    images = [image | mark if image["id"] in corrected else image for image in dataset.images]
    labels = [label for image in images for label in corrected.get(image["id"], dataset.labels_of(image))]
    annotations = [label | {"id": number} for number, label in enumerate(labels, 1)]
    with replacing(dataset.file) as draft:
        draft.write_text(json.dumps(dataset.coco | {"images": images, "annotations": annotations}))
    return len(corrected)


def _label(box: Box, image: dict[str, Any], depth: np.ndarray) -> Label | None:
    name, shares = box
    size = np.array(depth.shape[::-1])
    low, high = np.clip([shares[:2], np.add(shares[:2], shares[2:])], 0, 1) * size
    if (high - low).min() < 1:  # a stray click
        return None
    label: Label = {"image_id": image["id"], "category_id": PERSON, "bbox": np.r_[low, high - low].round(1).tolist()}
    label |= {"area": round(float((high - low).prod()), 1), "iscrowd": int(name == UNSURE), "labelled_by": CORRECTION}
    return label | {"distance_m": round(distance_of(label, depth), 3)}
