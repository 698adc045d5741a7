"""Where labelling tools put a COCO set's lists and images, and which split each list is."""

import mmap
import os
import re
from pathlib import Path
from urllib.parse import unquote

from ..errors import InputError
from ..files import find_file

TRAIN, VALIDATION, TEST = SPLITS = "train", "val", "test"
_SPLIT_NAMES = {"training": TRAIN, "valid": VALIDATION, "validation": VALIDATION, "testing": TEST}
_OWN_NAME = "annotations.json"
_TOOLS_NAMES = re.compile(r"instances_.*|_annotations\.coco", re.IGNORECASE)
_FOREIGN_START = re.compile(r"/|\.\./|[a-z][a-z0-9]*:", re.IGNORECASE)


def find_lists(path: Path) -> list[Path]:
    """The COCO files that a path stands for: itself, a folder's own, or those of the folder's splits."""
    if not path.is_dir():
        return [path] if path.suffix.lower() == ".json" else []
    lists = _lists_of(path)
    if not lists:
        folders = [entry for entry in sorted(path.iterdir()) if _split_named(entry.name) and entry.is_dir()]
        lists = [file for folder in folders for file in _lists_of(folder)]
    return sorted(lists, key=lambda file: SPLITS.index(split_of(file) or TRAIN))


def _lists_of(folder: Path) -> list[Path]:
    if own := find_file(folder, _OWN_NAME):
        return [own]
    inner = find_file(folder, "annotations")
    entries = [*folder.iterdir(), *(inner.iterdir() if inner and inner.is_dir() else [])]
    files = sorted(
        file for file in entries if file.suffix.lower() == ".json" and file.name[0] != "." and file.is_file()
    )
    # Captions and key points lie beside the instances, and list the same images.
    if named := [file for file in files if _TOOLS_NAMES.fullmatch(file.stem)]:
        return named
    lists = list(filter(_looks_like_coco, files))
    splits = [split_of(file) for file in lists]
    if len(lists) > 1 and ("" in splits or len(set(splits)) < len(splits)):
        raise InputError(f"{folder} holds several COCO files: name one of {', '.join(file.name for file in lists)}")
    return lists


def _looks_like_coco(file: Path) -> bool:
    """Without parsing it: a calibration or a tool's settings may lie there too."""
    if not file.stat().st_size:
        return False
    with file.open("rb") as stream, mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as text:
        return all(
            any(text.find(f'"{key}'.encode(encoding)) >= 0 for encoding in ("utf-8", "utf-16-le"))
            for key in ("images", "file_name")
        )


def split_of(file: Path) -> str:
    """By the list's name or its folder's. Empty where neither says."""
    words = re.split(r"[\W_]", file.stem)[::-1]
    return next(filter(None, map(_split_named, [*words, root_of(file).name])), "")


def _split_named(name: str) -> str:
    word = re.sub(r"20\d\d$", "", name.lower())  # COCO's own end with their year
    return word if word in SPLITS else _SPLIT_NAMES.get(word, "")


def root_of(file: Path) -> Path:
    """The folder of the whole export, or of one split."""
    folder = file.absolute().parent
    return folder.parent if folder.name.lower() == "annotations" else folder


def find_image(file: Path, name: str, may_have_moved: bool) -> Path:
    """The image that the list `file` names. One that `may_have_moved` is also looked for by the end of its path."""
    name = name.replace("\\", "/")
    if os.path.isfile(file.parent / name):
        return file.parent / name
    folders = _image_folders(file)
    names = [name, *_endings(name, folders)] if may_have_moved else [name]
    for ending in dict.fromkeys(names):
        for folder in folders:
            if (found := find_file(folder, ending)) and found.is_file():
                return found
    raise InputError(f"{file.parent / name} is missing")


def _image_folders(file: Path) -> list[Path]:
    root = root_of(file)
    subset = re.sub("^(instances|person_keypoints)_", "", file.stem, flags=re.IGNORECASE)
    inner = [find_file(root, name) for name in (f"images/{subset}", subset, "images", "data")]
    return list(dict.fromkeys([file.absolute().parent, *filter(None, inner), root]))


def _endings(name: str, folders: list[Path]) -> list[str]:
    """Of a path that is from another machine, longest first."""
    path = unquote(name.rpartition("?d=")[2])  # Label Studio keeps its server's addresses
    parts = [part for part in path.split("/") if part not in ("", ".", "..")]
    # Where the folder is there and only the file is not, another file of that name is another picture.
    if len(parts) > 1 and not _FOREIGN_START.match(name) and any(find_file(folder, parts[0]) for folder in folders):
        return []
    return ["/".join(parts[start:]) for start in range(len(parts))]
