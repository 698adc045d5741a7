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
from ..pictures import MAX_PHOTOGRAPH_SIDE, MAX_SIDE, read_image
from ..sensing.frame import Frame
from ..sensing.readings import as_millimetres

FORMAT_VERSION = 1
VERSION_KEY = "depth_dataset_version"
_MAX_PIXELS = 1_000_000  # for a side or a coordinate: far past any picture
_MAX_STAMP_S = 2**63 / 1e9  # its nanoseconds fit 64 bits
_PERSON_NAMES = ("person", "persons", "people", "pedestrian", "pedestrians", "human", "humans")


def is_dataset(path: Path) -> bool:
    return path.suffix.lower() == ".json" or (path / "annotations.json").exists()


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
        self, path: Path, with_intensity: bool = True, with_labels: bool = True, depth_unit: float = 0.0
    ) -> None:
        self.file = path / "annotations.json" if path.is_dir() else path
        self.with_intensity, self._depth_unit = with_intensity, depth_unit
        try:
            self.coco = parse_json(regular_file(self.file).read_bytes())
            version = self.coco.get("info", {}).get(VERSION_KEY, FORMAT_VERSION)
            check_version(f"{float(version):g}", FORMAT_VERSION)
            self.images: list[dict[str, Any]] = self.coco["images"]
            self.people: dict[int, list[dict[str, Any]]] = {image["id"]: [] for image in self.images}
            if len(self.people) < len(self.images):
                raise InputError("two images have the same id")
            self.things: dict[int, list[dict[str, Any]]] = defaultdict(list)  # labels of other categories
            for image in self.images:
                _read_size(image)
            annotations = self.coco.get("annotations", []) if with_labels else []
            person_ids = self._person_categories(annotations) if annotations else None
            for annotation in annotations:
                if annotation["image_id"] not in self.people:
                    raise InputError(f"an annotation names image {annotation['image_id']}, which isn't listed")
                # As text, "0" would count as true.
                annotation["iscrowd"] = int(annotation.get("iscrowd") or 0)
                _read_numbers(annotation, "visibility", "distance_m", "area")
                annotation["bbox"] = _box(annotation)
                is_person = person_ids is None or annotation["category_id"] in person_ids
                (self.people if is_person else self.things)[annotation["image_id"]].append(annotation)
        except KeyError as error:
            raise InputError(f"{self.file} is not a COCO data set: the field {error} is missing") from error
        except (OSError, ValueError, TypeError, AttributeError, OverflowError) as error:
            raise InputError(f"cannot read the data set {self.file}: {error}") from error

    def _person_categories(self, annotations: list[dict[str, Any]]) -> set[int] | None:
        """None where every label is a person: there is one category, with a person's name or none."""
        categories = self.coco.get("categories", [])
        names = [str(category.get("name") or "").strip().lower() for category in categories]
        used = {annotation.get("category_id") for annotation in annotations}
        is_alone = len(categories) <= 1 and len(used) == 1
        if is_alone and all(name in _PERSON_NAMES or name.isdigit() or not name for name in names):
            return None
        ids = {category["id"] for category, name in zip(categories, names, strict=True) if name in _PERSON_NAMES}
        if not ids:
            raise InputError(
                f"none of its categories {names[:10]} is named 'person': rename the one that holds people, "
                "or add an empty one of that name"
            )
        return ids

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
            raise InputError(f"{where} has no {error}") from error
        except (TypeError, ValueError, OverflowError) as error:
            raise InputError(f"{where} needs intrinsics [fx, fy, cx, cy] and a stamp in seconds: {error}") from error
        depth = self.read_image(depth_name, cv2.IMREAD_UNCHANGED)
        if depth.dtype != np.uint16 or depth.ndim != 2:
            raise InputError(f"{depth_name} is not a one-channel 16-bit image of millimetres")
        intensity = None
        if with_intensity and self.with_intensity and has_picture(image):
            intensity = self.read_image(image["file_name"], cv2.IMREAD_ANYDEPTH | cv2.IMREAD_IGNORE_ORIENTATION)
        sequence = str(image.get("sequence", ""))
        depth = as_millimetres(depth, self._depth_unit)
        return Frame(depth, camera, intensity, stamp_ns, sequence, image["id"], up=_up(image, where))

    def picture(self, index: int, flags: int = cv2.IMREAD_COLOR) -> np.ndarray:
        """An image's own file, as 8-bit BGR by default. It needs no depth."""
        image = self.images[index]
        if not has_picture(image):
            raise InputError(f"image {image['id']} of {self.file} has no colour or intensity file")
        pixels = self.read_image(image["file_name"], flags | cv2.IMREAD_IGNORE_ORIENTATION, MAX_PHOTOGRAPH_SIDE)
        listed = tuple(round(image.get(side, 0)) for side in ("height", "width"))
        if all(listed) and listed != pixels.shape[:2]:
            # Some tools label a photograph as its EXIF tag turns it.
            pixels = self.read_image(image["file_name"], flags, MAX_PHOTOGRAPH_SIDE)
            if listed != pixels.shape[:2]:
                sizes = ["{1}x{0}".format(*shape) for shape in (pixels.shape, listed)]
                raise InputError("{} is {}, and its labels are for {}".format(image["file_name"], *sizes))
        return pixels

    def read_image(self, name: str, flags: int, largest: int = MAX_SIDE) -> np.ndarray:
        folder, name = self.file.parent, str(name).replace("\\", "/")
        path = folder / name if (folder / name).exists() else folder / "images" / name
        if not path.exists():
            raise InputError(f"{folder / name} is missing")
        return read_image(path, flags, largest)
