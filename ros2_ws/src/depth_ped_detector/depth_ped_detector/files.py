"""Stored files: writing that never leaves half a file, and the check of a format's version."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np

from .errors import InputError

DRAFT_PREFIX = ".draft-"


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A path to write to, which becomes `path` only if the block ends well."""
    if path.is_dir():
        raise InputError(f"{path} is a folder, not a file")
    if path.exists() and not path.is_file():  # a pipe or a device
        yield path
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=DRAFT_PREFIX) as folder:
        draft = Path(folder) / path.name
        yield draft
        draft.replace(path)


def check_version(found: object, readable: int) -> None:
    if str(found) != str(readable):
        raise InputError(f"its format is version {found}, and this release reads {readable}")


def encode_image(suffix: str, pixels: np.ndarray) -> bytes:
    return bytes(cv2.imencode(suffix, pixels)[1].tobytes())


def write_image(path: Path, pixels: np.ndarray) -> None:
    """Unlike OpenCV's own, it raises when the disk is full."""
    path.write_bytes(encode_image(path.suffix, pixels))
