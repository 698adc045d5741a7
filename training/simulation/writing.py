"""Writes simulated frames as a depth data set."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from depth_ped_detector.errors import InputError
from depth_ped_detector.io.datasets import FORMAT_VERSION, VERSION_KEY
from depth_ped_detector.pictures import write_image
from depth_ped_detector.sensing.frame import Frame

Record = tuple[dict[str, Any], list[dict[str, Any]]]  # an image's entry, and its labels


def start_folder(folder: Path) -> None:
    if folder.exists() and any(folder.iterdir()):
        raise InputError(f"{folder} is not empty: choose a new folder")
    for name in ("depth", "intensity"):
        (folder / name).mkdir(parents=True)


def write_frame(folder: Path, index: int, frame: Frame) -> dict[str, Any]:
    files = {"depth_file": f"depth/{index:06}.png", "file_name": f"depth/{index:06}.png"}
    write_image(folder / files["depth_file"], frame.depth)
    if frame.intensity is not None:
        files["file_name"] = f"intensity/{index:06}.jpg"
        write_image(folder / files["file_name"], frame.intensity)
    (height, width), camera = frame.depth.shape, frame.camera
    entry = {"id": index + 1, **files, "height": height, "width": width, "stamp": float(index), "simulated": True}
    return entry | {"intrinsics": [camera.fx, camera.fy, camera.cx, camera.cy], "sequence": frame.frame_id}


def write_index(folder: Path, records: Iterable[Record], description: str) -> None:
    images, annotations = [], list[dict[str, Any]]()
    for image, people in records:
        images.append(image)
        for person in people:
            annotations.append({"id": len(annotations) + 1, "image_id": image["id"], **person})
    info = {"description": description, VERSION_KEY: FORMAT_VERSION}
    coco = {"info": info, "images": images, "annotations": annotations}
    (folder / "annotations.json").write_text(json.dumps(coco | {"categories": [{"id": 1, "name": "person"}]}))
