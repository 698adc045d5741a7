"""Shots from a COCO data set, with or without depth. Its labels are taken as complete."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import cv2
import numpy as np

from depth_ped_detector.console import say
from depth_ped_detector.errors import InputError
from depth_ped_detector.geometry.pose import Pose
from depth_ped_detector.io.datasets import DepthDataset, has_picture
from depth_ped_detector.io.exports import TRAIN, VALIDATION
from depth_ped_detector.pictures import SizeError
from depth_ped_detector.sensing.images import check_intensity

from .. import masks
from ..placing.mounts import MOUNT_FRAMES, steady_mount
from ..placing.picture import places_of
from ..settings import Settings
from ..shot import PERSON, Label, Shot
from .shrinking import within_limit
from .splits import validation_starts

_WALKABLE = ("walkable", "sidewalk", "road")
_CARRIED_OVER = ("stamp", "frame", "simulated", "fully_labelled", "labelled_by", "up", "camera_height_m")
_MAX_PLACES = 2000


class DatasetInput:
    def __init__(self, dataset: DepthDataset, name: str, settings: Settings, categories: list[str]) -> None:
        """Adds its own to `categories`, which start with "person"."""
        self.path, self._dataset, self._name, self._settings = dataset.file.parent, dataset, name, settings
        self.split = dataset.split  # empty: divide it
        if not len(dataset):
            raise InputError(f"{dataset.file} lists no images")
        names = {category["id"]: str(category.get("name")) for category in dataset.coco.get("categories", [])}
        self._category_ids = {}
        for used in dict.fromkeys(thing["category_id"] for things in dataset.things.values() for thing in things):
            if (name := names.get(used, str(used))) not in categories:
                categories.append(name)
            self._category_ids[used] = categories.index(name) + 1
        if not dataset.labels_people:
            say(f"{dataset.file} has no category named 'person': its labels keep their own, and none is a person")

    def __len__(self) -> int:
        return len(self._dataset)

    def __iter__(self) -> Iterator[Shot | str]:
        dataset, sequences = self._dataset, self._dataset.sequences()
        starts = validation_starts([len(indices) for indices in sequences], self._settings.validation)
        for indices, start in zip(sequences, starts, strict=True):
            images = [dataset.images[index] for index in indices]
            places = mount = None
            if images[0].get("sequence"):  # unrelated photographs share no ground
                places = np.concatenate(
                    [places_of(dataset.people[image["id"]], image.get("height")) for image in images]
                )
                places = places[:: len(places) // _MAX_PLACES + 1]
                some = [i for i in indices[:: len(indices) // MOUNT_FRAMES + 1] if "depth_file" in dataset.images[i]]
                mount = steady_mount(dataset.frame(index, with_intensity=False) for index in some)
            for order, index in enumerate(indices):
                split = self.split or (TRAIN if order < start else VALIDATION)
                try:
                    shot = self._shot(index)
                    yield within_limit(replace(shot, split=split, places=places, mount=shot.mount or mount))
                except SizeError as error:
                    say(f"left out image {dataset.images[index]['id']} of {dataset.file}: {error}")
                    yield "outside the limits of size"

    def _shot(self, index: int) -> Shot:
        dataset, image = self._dataset, self._dataset.images[index]
        depth = camera = picture = mount = None
        if "depth_file" in image and self._settings.depth_topic != "none":
            frame = dataset.frame(index, with_intensity=False)
            depth, camera = frame.depth, frame.camera
            if frame.up is not None and isinstance(height := image.get("camera_height_m"), int | float):
                mount = Pose.from_up(frame.up, height)
        if has_picture(image) or depth is None:
            picture = dataset.picture(index, cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR)
            check_intensity(picture, picture.shape[:2] if depth is None else depth.shape)
        labels = [_without_ids(label, PERSON) for label in dataset.people[image["id"]]]
        labels += [_without_ids(t, self._category_ids[t["category_id"]]) for t in dataset.things.get(image["id"], [])]
        record: dict[str, Any] = {"sequence": "/".join(filter(None, (self._name, str(image.get("sequence", "")))))}
        record |= {"source": image.get("file_name", "")} | {
            name: image[name] for name in _CARRIED_OVER if name in image
        }
        if not dataset.labels_people:
            record["fully_labelled"] = False  # or whoever is in it would be learned as background
        walkable = _walkable(image, Shot(picture, depth).shape)
        return Shot(picture, depth, camera, labels, walkable, mount=mount, record=record)


def _without_ids(label: Label, category: int) -> Label:
    kept = {name: value for name, value in label.items() if name not in ("id", "image_id")}
    return {"area": label["bbox"][2] * label["bbox"][3], **kept, "category_id": category}


def _walkable(image: dict[str, Any], shape: tuple[int, int]) -> np.ndarray | None:
    parts = [
        masks.decode({"segmentation": image.get(name), "id": f"{name} of {image['id']}"}, shape) for name in _WALKABLE
    ]
    found = [part for part in parts if part is not None]
    return np.any(found, axis=0) if found else None
