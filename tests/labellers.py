"""Writes small COCO sets as labelling tools export them. For tests and benchmarks."""

import json

import numpy as np
from PIL import Image

SHAPE, BOX = (96, 128), [20, 10, 26, 72]


def photograph(shape=SHAPE, box=BOX):
    """Upright RGB, with the person white."""
    pixels = np.full((*shape, 3), 60, np.uint8)
    left, top, width, height = box
    pixels[top : top + height, left : left + width] = 255
    return pixels


def write_list(file, names, categories=({"id": 1, "name": "person"},), label=None, shape=SHAPE, **fields):
    """Each image gets one label, of the last category."""
    label = {"category_id": categories[-1]["id"], "bbox": BOX, "iscrowd": 0, "segmentation": [], **(label or {})}
    images = [{"id": n, "file_name": name, "height": shape[0], "width": shape[1]} for n, name in enumerate(names)]
    annotations = [{"id": n, "image_id": n, **label} for n in range(len(names))]
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(json.dumps({"images": images, "annotations": annotations, "categories": categories, **fields}))
    return file


def write_photographs(folder, count, suffix=".jpg"):
    folder.mkdir(parents=True, exist_ok=True)
    names = [f"{index}{suffix}" for index in range(count)]
    for name in names:
        Image.fromarray(photograph()).save(folder / name)
    return names


def roboflow(folder, counts):
    """Its first category is the project, which may be named anything."""
    categories = [{"id": 0, "name": "yard", "supercategory": "none"}, {"id": 1, "name": "0", "supercategory": "yard"}]
    for split, count in zip(("train", "valid", "test"), counts, strict=True):
        write_list(folder / split / "_annotations.coco.json", write_photographs(folder / split, count), categories)
    return folder


def cvat(folder, counts):
    """Every subset has the same file names."""
    for subset, count in zip(("Train", "Validation", "Test"), counts, strict=True):
        names = write_photographs(folder / "images" / subset, count)
        file = folder / "annotations" / f"instances_{subset}.json"
        write_list(file, names, label={"attributes": {"occluded": False}}, info={"year": "", "version": ""})
    return folder


def coco(folder, counts):
    for subset, count in zip(("train2017", "val2017", "test2017"), counts, strict=True):
        names = write_photographs(folder / subset, count)
        for kind in ("instances", "captions"):
            write_list(folder / "annotations" / f"{kind}_{subset}.json", names)
    return folder


def label_studio(folder, count, prefix="images/"):
    names = [prefix + name for name in write_photographs(folder / "images", count)]
    write_list(folder / "result.json", names, [{"id": 0, "name": "Person"}], info={"contributor": "Label Studio"})
    return folder


def labelme(folder, count):
    names = [f"JPEGImages\\{name}" for name in write_photographs(folder / "JPEGImages", count)]
    categories = [
        {"id": number, "name": name, "supercategory": None} for number, name in enumerate(("_background_", "person"))
    ]
    write_list(folder / "annotations.json", names, categories, info={"description": None})
    return folder
