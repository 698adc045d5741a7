"""Mends what labelling tools write differently from COCO's meaning."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..errors import InputError
from .photographs import stored_size

Entry = dict[str, Any]


def is_crowd(annotation: Entry) -> int:
    """CVAT, known by its attributes, sets the flag on every mask that was painted with a brush."""
    flag = int(annotation.get("iscrowd") or 0)  # as text, "0" would count as true
    is_brushed = flag and "occluded" in (annotation.get("attributes") or ())
    return 0 if is_brushed and isinstance(annotation.get("segmentation"), dict) else flag


def real_categories(categories: list[Entry], used: set[Any]) -> list[Entry]:
    """Without Roboflow's category for the whole project, and labelme's for the background."""
    groups = {str(category.get("supercategory")) for category in categories}

    def is_placeholder(category: Entry) -> bool:
        is_project = category.get("supercategory") == "none" and str(category.get("name")) in groups
        return category.get("id") not in used and (is_project or category.get("name") == "_background_")

    return [category for category in categories if not is_placeholder(category)] or categories


def mend_label_studio(
    images: list[Entry], labels_of: Callable[[Entry], list[Entry]], find: Callable[[Entry], Path]
) -> None:
    """Its boxes are on the upright photograph, but its sizes, and the scale of its polygons, are as stored."""
    for image in images:
        with suppress(InputError):  # it is named where the picture is read
            (height, width), is_on_its_side = stored_size(find(image))
            if is_on_its_side and (image.get("height"), image.get("width")) == (height, width):
                image["height"], image["width"] = width, height
                for label in labels_of(image):
                    if label.get("segmentation") and isinstance(label["segmentation"], list):
                        label |= scaled_outlines(label, height / width, width / height)


def scaled_outlines(label: Entry, across: float, down: float) -> Entry:
    """A label's box, area, key points and polygons, in an image that was resized by these factors."""

    def scaled(values: list[Any], factors: tuple[float, ...] = (across, down)) -> list[float]:
        return [value * factors[index % len(factors)] for index, value in enumerate(map(float, values))]

    try:
        changed: Entry = {name: scaled(label[name]) for name in ["bbox"] if name in label}
        if "area" in label:
            changed["area"] = label["area"] * across * down
        if label.get("keypoints"):
            changed["keypoints"] = scaled(label["keypoints"], (across, down, 1))
        if isinstance(label.get("segmentation"), list):
            changed["segmentation"] = [scaled(polygon) for polygon in label["segmentation"]]
    except (TypeError, ValueError) as error:
        raise InputError(f"the outline of annotation {label.get('id')} is unusable: {error}") from error
    return changed
