"""Videos of what the detector saw."""

import math
import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np

from ..errors import InputError
from ..files import check_replaceable, regular_file, replacing
from ..report import Report
from .drawing import draw_report

# A video ends with this, in an element that its container tells players to skip. No other video is replaced.
_MARK = b"made by depth-ped "
_MP4 = struct.pack(">I4s", 8 + len(_MARK), b"free")
_MATROSKA = bytes([0xEC, 0x80 | len(_MARK)])
_AVI = struct.pack("<4sI", b"JUNK", len(_MARK))
_CONTAINERS = {
    ".mp4": ("mp4v", _MP4),
    ".mkv": ("mp4v", _MATROSKA),
    ".mov": ("mp4v", _MP4),
    ".avi": ("MJPG", _AVI),
    ".webm": ("VP80", _MATROSKA),
}
_TILE = (640, 480)


def _is_marked(path: Path) -> bool:
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - len(_MARK), 0))
        return file.read() == _MARK


@contextmanager
def video(path: Path, rate: float) -> Iterator[Callable[[np.ndarray], None]]:
    """Takes BGR pictures. All are brought to the first one's shape, at least 640 px wide."""
    if path.suffix.lower() not in _CONTAINERS:
        raise InputError(f"a video's name must end in {', '.join(_CONTAINERS)}, got {path.name}")
    codec, skipped = _CONTAINERS[path.suffix.lower()]
    if path.exists():
        check_replaceable(regular_file(path), "video of depth-ped's", _is_marked)
    with replacing(path) as draft:
        writer, size = cv2.VideoWriter(), (0, 0)

        def write(picture: np.ndarray) -> None:
            nonlocal size
            if not writer.isOpened():
                height, width = picture.shape[:2]
                size = (max(width, 640) // 2 * 2, round(height * max(640 / width, 1)) // 2 * 2)
                if not writer.open(str(draft), cv2.VideoWriter_fourcc(*codec), min(max(round(rate), 1), 120), size):
                    raise InputError(f"this OpenCV cannot write {path.suffix} videos: try .avi")
            writer.write(cv2.resize(picture, size))

        try:
            yield write
        finally:
            writer.release()
        with draft.open("ab") as file:
            file.write(skipped + _MARK)


@contextmanager
def results_video(path: Path, rate: float, cameras: int = 1) -> Iterator[Callable[[Report], None]]:
    """Several cameras lie side by side, at the rate of the first."""
    columns = cameras if cameras < 4 else math.ceil(cameras / 2)
    sheet = np.zeros((math.ceil(cameras / columns) * _TILE[1], columns * _TILE[0], 3), np.uint8)
    written_at = -math.inf

    def add(report: Report) -> None:
        nonlocal written_at
        picture, source = draw_report(report), report.frame.source
        if cameras == 1:
            write(picture)
            return
        zoom = min(_TILE[0] / picture.shape[1], _TILE[1] / picture.shape[0])
        tile = cv2.resize(picture, (int(picture.shape[1] * zoom), int(picture.shape[0] * zoom)))
        top, left = source // columns * _TILE[1], source % columns * _TILE[0]
        sheet[top : top + tile.shape[0], left : left + tile.shape[1]] = tile
        if source == 0 or report.frame.stamp - written_at > 1.5 / rate:  # the first camera may have died
            written_at = report.frame.stamp
            write(sheet)

    with video(path, rate) as write:
        yield add
