"""Reads the checked frames out of an export of CVAT or Label Studio."""

import math
import re
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from depth_ped_detector.errors import InputError
from depth_ped_detector.files import parse_json, regular_file
from depth_ped_detector.io.datasets import DepthDataset
from depth_ped_detector.io.exports import find_lists

from .review import NAMES, PERSON, UNCHECKED, Box

Checked = tuple[str, list[Box]]  # a frame's name, and its boxes as shares of the picture's sides

_NAME = re.compile(r"frame-\d+-[0-9a-f]{12}")
_MAX_LIST_BYTES = 2**28
_LABEL_STUDIO_FORM = "export it from Label Studio as JSON, which tells the frames that were submitted"


def read_export(path: Path) -> list[Checked]:
    try:
        if path.is_dir():
            return [checked for file in find_lists(path) or [path] for checked in _from_coco(file)]
        if zipfile.is_zipfile(regular_file(path)):
            return list(_from_archive(path))
        tasks = parse_json(path.read_bytes())
        return list(_from_label_studio(tasks) if isinstance(tasks, list) else _from_coco(path))
    except KeyError as error:
        raise InputError(f"cannot read the export {path}: the field {error} is missing") from error
    except (ValueError, TypeError, AttributeError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"cannot read the export {path}: {error}") from error


def _from_archive(path: Path) -> Iterator[Checked]:
    with zipfile.ZipFile(path) as archive, tempfile.TemporaryDirectory() as scratch:
        lists = [
            each for each in archive.infolist() if re.search(r"(^|/)(instances_\w.*|result)\.json$", each.filename)
        ]
        if not lists:
            raise InputError("it holds no COCO list: export it from CVAT as COCO 1.0")
        for member in lists:
            if member.file_size > _MAX_LIST_BYTES:
                raise InputError(f"{member.filename} is past the limit of {_MAX_LIST_BYTES >> 20} MB")
            file = Path(scratch) / "instances.json"
            file.write_bytes(archive.read(member))
            yield from _from_coco(file)


def _from_coco(file: Path) -> Iterator[Checked]:
    export = DepthDataset(file, needs_people=False)
    names = {category["id"]: category["name"] for category in export.coco["categories"]}
    if UNCHECKED not in names.values():
        raise InputError(f"it lacks the label '{UNCHECKED}': keep that in CVAT, or {_LABEL_STUDIO_FORM}")
    for image in export.images:
        sides = (image["width"], image["height"]) * 2
        boxes = [_box(PERSON, label, sides) for label in export.people[image["id"]]]
        boxes += [_box(names[label["category_id"]], label, sides) for label in export.things.get(image["id"], [])]
        if all(name != UNCHECKED for name, _ in boxes):
            yield _frame_name(image["file_name"]), boxes


def _box(name: str, label: dict[str, Any], sides: tuple[float, ...]) -> Box:
    if not min(sides) > 0:
        raise InputError("a picture has no size")
    shares = [value / side for value, side in zip(label["bbox"], sides, strict=True)]
    return _checked_box(name, shares, (label.get("attributes") or {}).get("rotation", 0))


def _from_label_studio(tasks: list[Any]) -> Iterator[Checked]:
    for task in tasks:
        if "data" not in task:
            raise InputError(_LABEL_STUDIO_FORM)
        submitted = [each for each in task.get("annotations", []) if not each.get("was_cancelled")]
        if not submitted:
            continue
        newest = max(submitted, key=lambda each: each.get("updated_at") or "")
        boxes = []
        for result in newest["result"]:
            if result["type"] != "rectanglelabels" or len(result["value"]["rectanglelabels"]) != 1:
                raise InputError(f"task {task.get('id')} holds something other than a box with one label")
            value = result["value"]
            shares = [value[name] / 100 for name in ("x", "y", "width", "height")]
            boxes.append(_checked_box(value["rectanglelabels"][0], shares, value.get("rotation", 0)))
        yield _frame_name(task["data"]["frame"]), boxes


def _checked_box(name: str, shares: list[float], rotation: float) -> Box:
    """A box of another label may hold a person, who must not become background."""
    if name.lower() not in NAMES:
        raise InputError(f"it has the label {name!r}: use only {' and '.join(NAMES[:2])}")
    if abs(math.remainder(rotation, 360)) > 1:
        raise InputError(f"a box is turned by {rotation:.0f} degrees: draw upright ones")
    if not all(map(math.isfinite, shares)) or min(shares[2:]) < 0:
        raise InputError(f"a box is not x, y, width and height: {shares}")
    return name.lower(), shares


def _frame_name(text: str) -> str:
    if not (found := _NAME.search(text)):
        raise InputError(f"the picture {text[:80]!r} is not one that ped-train wrote for review")
    return found[0]
