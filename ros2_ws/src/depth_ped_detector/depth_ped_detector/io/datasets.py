"""Reads COCO folders. In a depth data set, each image also names a depth file and a calibration."""

import copy
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from ..errors import InputError
from ..files import check_version, parse_json, regular_file
from ..geometry.camera import Intrinsics
from ..geometry.roll import roll_of
from ..pictures import read_image
from ..sensing.frame import Frame
from ..sensing.readings import as_millimetres
from .exports import SPLITS, find_image, find_lists, split_of
from .labelling_tools import is_crowd, mend_label_studio, real_categories
from .photographs import read_photograph
from .refusals import not_an_input

FORMAT_VERSION = 1
VERSION_KEY = "depth_dataset_version"
_MAX_PIXELS = 1_000_000  # for a side or a coordinate: far past any picture
_MAX_STAMP_S = 2**63 / 1e9  # its nanoseconds fit 64 bits
_PERSON_NAMES = ("person", "persons", "people", "pedestrian", "pedestrians", "human", "humans")


def is_dataset(path: Path) -> bool:
    return bool(find_lists(path))


def _only_list(path: Path) -> Path:
    if not path.exists():
        raise InputError(f"{path} does not exist")
    lists = find_lists(path) if path.is_dir() else [path]
    if not lists:
        raise not_an_input(path, "a COCO data set")
    if len(lists) > 1:
        raise InputError(f"{path} holds several splits: name one of {', '.join(map(str, lists))}")
    return lists[0]


def has_picture(image: dict[str, Any]) -> bool:
    return "file_name" in image and image["file_name"] != image.get("depth_file")


def _read_numbers(entry: dict[str, Any], *names: str) -> None:
    """Optional fields, which tools also save as text or null."""
    for name in names:
        if (value := entry.pop(name, None)) is not None:
            try:
                entry[name] = value if isinstance(value, int) else float(value)
                int(entry[name])  # refuses NaN and infinity
            except (TypeError, ValueError, OverflowError) as error:
                raise InputError(f"the {name} of entry {entry.get('id')} is {value!r}, not a number") from error


def _read_size(image: dict[str, Any]) -> None:
    _read_numbers(image, "width", "height")
    for side in ("width", "height"):
        if not 0 <= image.get(side, 0) <= _MAX_PIXELS:
            raise InputError(f"the {side} of image {image['id']} is {image[side]}, which no picture has")


def _seconds(stamp: Any) -> float:
    seconds = float(stamp or 0)
    if not abs(seconds) < _MAX_STAMP_S:
        raise ValueError(f"{seconds:g} s is no time of a recording")
    return seconds


def _box(annotation: dict[str, Any]) -> list[float]:
    box = [float(value) for value in annotation["bbox"]]
    if len(box) != 4 or not all(abs(value) <= _MAX_PIXELS for value in box) or min(box[2:]) < 0:
        raise InputError(f"the bbox of annotation {annotation.get('id')} is not x, y, width and height: {box}")
    return box


def _up(image: dict[str, Any], where: str) -> np.ndarray | None:
    if image.get("up") is None:
        return None
    try:
        roll_of(image["up"])
    except InputError as error:
        raise InputError(f"{where}: {error}") from error
    return np.array(image["up"], float)


class DepthDataset:
    def __init__(
        self,
        path: Path,
        with_intensity: bool = True,
        with_labels: bool = True,
        depth_unit: float = 0.0,
        needs_people: bool = True,
    ) -> None:
        """Unless it `needs_people`, a set may label only other things."""
        self.file = _only_list(path)
        self.with_intensity, self._depth_unit = with_intensity, depth_unit
        try:
            self.coco = parse_json(regular_file(self.file).read_bytes())
            info = self.coco.get("info") or {}
            check_version(f"{float(info.get(VERSION_KEY, FORMAT_VERSION)):g}", FORMAT_VERSION)
            self.states_split = info.get("split") in SPLITS
            self.split: str = info["split"] if self.states_split else split_of(self.file)  # or empty
            self.images: list[dict[str, Any]] = self.coco["images"]
            self.people: dict[int, list[dict[str, Any]]] = {image["id"]: [] for image in self.images}
            if len(self.people) < len(self.images):
                raise InputError("two images have the same id")
            self.things: dict[int, list[dict[str, Any]]] = defaultdict(list)  # labels of other categories
            for image in self.images:
                _read_size(image)
            annotations = (self.coco.get("annotations") or []) if with_labels else []
            person_ids = self._person_categories(annotations, needs_people) if annotations else None
            self.labels_people = person_ids is None or bool(person_ids)
            for annotation in annotations:
                if annotation["image_id"] not in self.people:
                    raise InputError(f"an annotation names image {annotation['image_id']}, which isn't listed")
                annotation["iscrowd"] = is_crowd(annotation)
                _read_numbers(annotation, "visibility", "distance_m", "area")
                annotation["bbox"] = _box(annotation)
                is_person = person_ids is None or annotation["category_id"] in person_ids
                (self.people if is_person else self.things)[annotation["image_id"]].append(annotation)
            if info.get("contributor") == "Label Studio":
                mend_label_studio(self.images, self.labels_of, self._picture_file)
        except KeyError as error:
            raise InputError(f"{self.file} is not a COCO data set: the field {error} is missing") from error
        except (OSError, ValueError, TypeError, AttributeError, OverflowError) as error:
            raise InputError(f"cannot read the data set {self.file}: {error}") from error

    def _person_categories(self, annotations: list[dict[str, Any]], needs_people: bool) -> set[int] | None:
        """None where every label is a person: there is one category, with a person's name or none."""
        used = {annotation.get("category_id") for annotation in annotations}
        categories = real_categories(self.coco.get("categories", []), used)
        names = [str(category.get("name") or "").strip().lower() for category in categories]
        is_alone = len(categories) <= 1 and len(used) == 1
        if is_alone and all(name in _PERSON_NAMES or name.isdigit() or not name for name in names):
            return None
        ids = {category["id"] for category, name in zip(categories, names, strict=True) if name in _PERSON_NAMES}
        if needs_people and not ids:
            raise InputError(
                f"none of its categories {names[:10]} is named 'person': rename the one that holds people, "
                "or add an empty one of that name"
            )
        return ids

    def labels_of(self, image: dict[str, Any]) -> list[dict[str, Any]]:
        return self.people[image["id"]] + self.things.get(image["id"], [])

    def only(self, *indices: int) -> "DepthDataset":
        """Some frames as a data set of their own. One is small enough to hand to another process."""
        part, images = copy.copy(self), [self.images[index] for index in indices]
        part.coco, part.images, part.things = {}, images, {}
        part.people = {image["id"]: self.people[image["id"]] for image in images}
        return part

    def sequences(self) -> list[list[int]]:
        """The indices of each sequence's frames, in the order of time."""
        found = defaultdict(list)
        for index, image in enumerate(self.images):
            found[str(image.get("sequence", ""))].append(index)
        return [sorted(indices, key=self._moment) for indices in found.values()]

    def _moment(self, index: int) -> float:
        image = self.images[index]
        try:
            return _seconds(image["stamp"]) if "stamp" in image else float(image.get("frame") or 0)
        except (TypeError, ValueError, OverflowError) as error:
            raise InputError(f"image {image['id']} of {self.file} needs a stamp in seconds: {error}") from error

    def __len__(self) -> int:
        return len(self.images)

    def has_intensity(self) -> bool:
        return self.with_intensity and any(map(has_picture, self.images))

    def rate(self) -> float:
        """Frames a second for a video: a data set's frames are often far apart."""
        return 5.0

    def __iter__(self) -> Iterator[Frame]:
        return (self.frame(index) for index in range(len(self)))

    def frame(self, index: int, with_intensity: bool = True) -> Frame:
        image = self.images[index]
        where = f"image {image['id']} of {self.file}"
        try:
            depth_name, calibration = image["depth_file"], image["intrinsics"]
            camera = Intrinsics(*calibration)
            stamp_ns = round(_seconds(image.get("stamp")) * 1e9)
        except KeyError as error:
            raise InputError(f"{where} has no {error}, which a depth data set needs") from error
        except (TypeError, ValueError, OverflowError) as error:
            raise InputError(f"{where} needs intrinsics [fx, fy, cx, cy] and a stamp in seconds: {error}") from error
        depth = read_image(find_image(self.file, str(depth_name), may_have_moved=False), cv2.IMREAD_UNCHANGED)
        if depth.dtype != np.uint16 or depth.ndim != 2:
            raise InputError(f"{depth_name} is not a one-channel 16-bit image of millimetres")
        intensity = None
        if with_intensity and self.with_intensity and has_picture(image):
            intensity = read_image(self._picture_file(image), cv2.IMREAD_ANYDEPTH | cv2.IMREAD_IGNORE_ORIENTATION)
        sequence = str(image.get("sequence", ""))
        depth = as_millimetres(depth, self._depth_unit)
        return Frame(depth, camera, intensity, stamp_ns, sequence, image["id"], up=_up(image, where))

    def picture(self, index: int, flags: int = cv2.IMREAD_COLOR) -> np.ndarray:
        """An image's own file, as 8-bit BGR by default. It needs no depth."""
        image = self.images[index]
        if not has_picture(image):
            raise InputError(f"image {image['id']} of {self.file} has no colour or intensity file")
        listed = tuple(round(image.get(side, 0)) for side in ("height", "width"))
        # Labelling tools show a photograph upright. One that goes with depth lies as the depth does.
        return read_photograph(self._picture_file(image), flags, listed, prefer_upright="depth_file" not in image)

    def _picture_file(self, image: dict[str, Any]) -> Path:
        return find_image(self.file, str(image["file_name"]), may_have_moved="depth_file" not in image)
