"""What the commands may write over: only an earlier output of the same kind."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import cv2

from depth_ped_detector.detect.model import SHIPPED, Model
from depth_ped_detector.errors import InputError
from depth_ped_detector.files import check_replaceable, parse_json, regular_file
from depth_ped_detector.pictures import read_image


def check_output(path: Path, kind: str, is_own: Callable[[Path], bool]) -> None:
    """A file that `is_own` can't even read is somebody else's."""

    def reads_as_own(file: Path) -> bool:
        try:
            return is_own(file)
        except (ValueError, LookupError, TypeError, AttributeError):
            return False

    if path.exists():
        check_replaceable(regular_file(path), kind, reads_as_own)


def check_model_output(path: Path, base: str | None = None) -> None:
    if not path.is_file():
        return
    if any(map(path.samefile, SHIPPED.values())):
        raise InputError(f"writing to {path} would destroy the shipped model: choose another name")
    if base and (base_file := Path(base).expanduser()).exists() and path.samefile(base_file):
        raise InputError(f"writing to {path} would destroy the model that --base names: choose another name")
    check_output(path, "detector model", lambda file: bool(Model.load(file.resolve())))


def check_results(file: Path, kind: str, is_own: Callable[[Any], bool]) -> None:
    """`is_own` is given the file's JSON."""
    check_output(file, kind, lambda found: is_own(parse_json(found.read_bytes())))


def check_pictures(results: Path, widths: Mapping[str, int]) -> None:
    """Pictures, by name, that go beside a file of results. Earlier ones have that file beside them, and their width."""

    def is_own(picture: Path) -> bool:
        return results.exists() and read_image(picture, cv2.IMREAD_GRAYSCALE).shape[1] == widths[picture.name]

    for name in widths:
        check_output(results.with_name(name), "picture of these results", is_own)
