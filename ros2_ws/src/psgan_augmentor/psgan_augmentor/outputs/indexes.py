"""The files that list a data set's frames. They are streamed, so memory doesn't grow with the data set."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, TextIO

from depth_ped_detector.files import replacing
from depth_ped_detector.io.datasets import FORMAT_VERSION, VERSION_KEY
from depth_ped_detector.io.exports import SPLITS

from .formats import kind_of
from .page import write_page

Entry = dict[str, Any]
Entries = Callable[[], Iterable[Entry]]


def write(folder: Path, entries: Entries, manifest: dict[str, Any], categories: list[str]) -> None:
    """Also puts the `counts` into `manifest`."""
    counts, previews = {split: Counter[str]() for split in SPLITS}, []
    for entry in entries():
        counts[entry["split"]].update(["frames", *(f"{kind_of(label)} labels" for label in entry["labels"])])
        if reason := entry["image"].get("nobody_added"):
            counts[entry["split"]][f"frames with nobody added: {reason}"] += 1
        previews += [entry] if entry["preview"] else []
    manifest["counts"] = {split: dict(counted) for split, counted in counts.items() if counted}
    if manifest["job"]["format"] == "yolo":
        _write_yolo(folder, list(manifest["counts"]), categories)
    else:
        for split in manifest["counts"]:
            _write_coco(folder, split, entries, categories)
    write_page(folder / "index.html", manifest, previews)


def _write_yolo(folder: Path, splits: list[str], categories: list[str]) -> None:
    """With no `path`, Ultralytics looks beside the file, so the folder can be moved. JSON values are YAML."""
    lines = [f"{split}: images/{split}" for split in splits]
    # YAML would read the two escapes of an emoji as two broken characters.
    lines.append(f"names: {json.dumps(categories, ensure_ascii=False)}")
    with replacing(folder / "data.yaml") as draft:
        draft.write_text("\n".join([*lines, ""]), "utf-8", "backslashreplace")


def _write_coco(folder: Path, split: str, entries: Entries, categories: list[str]) -> None:
    def numbered() -> Iterator[tuple[int, Entry]]:
        return enumerate((entry for entry in entries() if entry["split"] == split), 1)

    info = {"description": "Frames with people added by psgan augment", "split": split, VERSION_KEY: FORMAT_VERSION}
    listed = [{"id": number, "name": name} for number, name in enumerate(categories, 1)]
    labels = ({"image_id": number, **label} for number, entry in numbered() for label in entry["labels"])
    with replacing(folder / split / "annotations.json") as draft, draft.open("w") as file:
        file.write(f'{{"info": {json.dumps(info)}, "categories": {json.dumps(listed)}')
        _write_list(file, "images", (entry["image"] for _, entry in numbered()))
        _write_list(file, "annotations", labels)
        file.write("}\n")


def _write_list(file: TextIO, name: str, items: Iterable[dict[str, Any]]) -> None:
    file.write(f',\n"{name}": [')
    for number, item in enumerate(items, 1):
        file.write(("\n" if number == 1 else ",\n") + json.dumps({"id": number, **item}))
    file.write("]")
