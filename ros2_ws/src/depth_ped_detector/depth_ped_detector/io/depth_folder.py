"""A folder of 16-bit depth PNGs, with the lists `depth.txt` and `rgb.txt` of the TUM RGB-D layout or without."""

import heapq
import re
from collections.abc import Callable, Collection, Iterator
from decimal import Decimal
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple

from ..cameras import looks_like_intensity
from ..errors import InputError
from ..files import find_file, read_text
from ..pictures import image_bytes
from .bag_writer import make_message
from .layouts import Layout, Received, with_unit
from .messages import Messages
from .storage import IMAGE_TYPES

_DEPTH, _COLOUR = "/depth", "/rgb"
_FORMATS = {_DEPTH: "16UC1; png", _COLOUR: "png or jpeg"}
_TUM_UNIT = 0.0002
_ASSUMED_RATE = 10
_LINE = re.compile(r"(\d{1,10}(?:\.\d*)?)[\s,;]+(.+)")
_SECONDS = re.compile(r"(?<![\d.])\d{1,10}\.\d+(?![\d.])")
_SINCE_1970 = re.compile(r"(?<![\d.])(1\d{9})((?:\d{3}){1,3})(?![\d.])")  # in milli-, micro- or nanoseconds


class _Image(NamedTuple):
    stamp_ns: int
    topic: str
    name: str  # within the folder


class DepthFolder(Layout):
    def __init__(self, path: Path, notify: Callable[[str], None]) -> None:
        """It has no topics where `path` holds no depth."""
        super().__init__()
        self._images: dict[str, list[_Image]] = {}
        self._folder, self._unit = path, 0.0
        is_listing = path.name.lower() == "depth.txt" and path.exists()
        self._listing = path if is_listing else find_file(path, "depth.txt")
        if self._listing:
            self._folder = self._listing.parent
            self._images[_DEPTH] = _listed(self._listing, _DEPTH)
            if colours := find_file(self._folder, "rgb.txt"):
                self._images[_COLOUR] = _listed(colours, _COLOUR)
            if "rgbd_dataset_freiburg" in read_text(self._listing):  # the benchmark's own lists name their bag
                self._unit = _TUM_UNIT
        elif files := _depth_files(path):
            self._folder = files[0].parent
            self._images[_DEPTH] = _stamped(files, notify)
        for topic, images in self._images.items():
            if images:
                self.types[topic], self.counts[topic] = IMAGE_TYPES[1], len(images)
        if self._listing and _DEPTH not in self.types:
            raise InputError(f"{self._listing} lists no images")

    def check_depth(self, has_unit: bool) -> None:
        if self._listing and not (has_unit or self._unit):
            raise InputError(
                f"{self._listing} doesn't give the depth's unit: "
                f"add --depth-unit {_TUM_UNIT} for TUM's 5000 counts a metre, or 0.001 for millimetres"
            )

    def messages(self, topics: Collection[str]) -> Iterator[Received]:
        messages = Messages(make_message)
        streams = [images for topic, images in self._images.items() if topic in topics]
        for stamp_ns, topic, name in heapq.merge(*streams):
            try:
                data = image_bytes(find_file(self._folder, name) or self._folder / name)
            except (InputError, OSError) as error:
                yield Received(topic, stamp_ns, InputError(str(error)))
                continue
            header = messages.header(stamp_ns, f"{topic[1:]}_optical_frame")
            image = SimpleNamespace(header=header, format=_FORMATS[topic], data=data)
            yield Received(topic, stamp_ns, with_unit(image, self._unit))


def _listed(listing: Path, topic: str) -> list[_Image]:
    images = []
    for number, line in enumerate(map(str.strip, read_text(listing).splitlines()), 1):
        if not line or line.startswith("#"):
            continue
        if not (match := _LINE.fullmatch(line)):
            raise InputError(f"line {number} of {listing} is not a stamp in seconds and a file's name: {line[:80]!r}")
        images.append(_Image(_nanoseconds(match[1]), topic, match[2].replace("\\", "/")))
    return sorted(images)


def _nanoseconds(seconds: str) -> int:
    return int(Decimal(seconds) * 10**9)


def _depth_files(path: Path) -> list[Path]:
    """In the folder itself, or else in the one in it that is named for depth."""
    if not path.is_dir():
        return _sixteen_bit([path])
    if files := _sixteen_bit(list(path.iterdir())):
        return files
    inner = [entry for entry in path.iterdir() if "depth" in entry.name.lower() and entry.is_dir()]
    found = {folder.name: files for folder in inner if (files := _sixteen_bit(list(folder.iterdir())))}
    if len(found) > 1:
        raise InputError(f"{path} holds several folders of depth: name one of {', '.join(sorted(found))}")
    return next(iter(found.values()), [])


def _sixteen_bit(entries: list[Path]) -> list[Path]:
    """Colour and infrared may lie among them. A damaged file keeps its place."""
    files = [entry for entry in entries if entry.suffix.lower() == ".png" and entry.name[0] != "." and entry.is_file()]
    files = [file for file in files if not looks_like_intensity(re.sub("[^a-z]", "_", file.name.lower()))]
    files = [file for file in files if "depth" in file.name.lower()] or files
    kinds = {file: _pixel_kind(file) for file in files}
    sixteen_bit_grey = b"\x10\x00"
    if sixteen_bit_grey not in kinds.values():
        return []
    return [file for file, kind in kinds.items() if kind in (sixteen_bit_grey, b"")]


def _pixel_kind(file: Path) -> bytes:
    """A PNG's bit depth and colour type; empty for any other file."""
    with file.open("rb") as stream:
        start = stream.read(26)
    return start[24:] if start[12:16] == b"IHDR" else b""


def _stamped(files: list[Path], notify: Callable[[str], None]) -> list[_Image]:
    stamps = [_stamp_in(file.stem) for file in files]
    if None not in stamps and len(set(stamps)) == len(stamps):
        return sorted(_Image(stamp or 0, _DEPTH, file.name) for stamp, file in zip(stamps, files, strict=True))
    notify(
        f"the names in {files[0].parent} hold no times: taking {_ASSUMED_RATE} frames a second. "
        "For true velocities, list the stamps in a depth.txt"
    )
    in_order = sorted(files, key=lambda file: re.sub(r"\d+", lambda number: number[0].zfill(20), file.name))
    return [_Image(index * 10**9 // _ASSUMED_RATE, _DEPTH, file.name) for index, file in enumerate(in_order)]


def _stamp_in(name: str) -> int | None:
    if match := _SECONDS.search(name):
        return _nanoseconds(match[0])
    if match := _SINCE_1970.search(name):
        return _nanoseconds(f"{match[1]}.{match[2]}")
    return None
