"""Where `depth-ped detect` puts its reports: JSON Lines, a bag or a video."""

import json
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from ..errors import InputError
from ..files import replacing
from ..pipeline import Report
from .bag_writer import BagWriter, make_message
from .drawing import draw_people
from .messages import ERROR, OK, Messages, says_nobody_falsely

Sink = Callable[[Report], None]
_VIDEO_CODECS = {".mp4": "mp4v", ".mkv": "mp4v", ".mov": "mp4v", ".avi": "MJPG", ".webm": "VP80"}


def as_record(report: Report) -> dict[str, Any]:
    frame, people = report.frame, report.people
    record: dict[str, Any] = {"stamp": frame.stamp, "frame_id": report.frame_id, "status": people.status}
    if frame.image_id is not None:
        record["image_id"] = frame.image_id
    if people.blind_reason:
        record["reason"] = people.blind_reason
    record["people"] = []
    if people.ids is not None and people.velocities is not None:
        columns = {
            "box": people.boxes.round(1),
            "score": people.scores.round(4),
            "position": report.to_output.apply(people.positions).round(3),
            "id": people.ids,
            "velocity": (people.velocities @ report.to_output.rotation.T).round(3),
        }
        rows = zip(*(column.tolist() for column in columns.values()), strict=True)
        record["people"] = [dict(zip(columns, row, strict=True)) for row in rows]
    return record


@contextmanager
def json_lines(path: Path | None) -> Iterator[Sink]:
    with ExitStack() as stack:
        file = stack.enter_context(stack.enter_context(replacing(path)).open("w")) if path else sys.stdout
        yield lambda report: print(json.dumps(as_record(report)), file=file, flush=path is None)


@contextmanager
def results_bag(folder: Path) -> Iterator[Sink]:
    messages = Messages(make_message)
    with BagWriter(folder) as bag:

        def write(report: Report) -> None:
            stamp, reason = report.frame.stamp_ns, report.people.blind_reason
            lists = () if says_nobody_falsely(report) else ("poses", "obstacles", "markers")
            for name in (*lists, "debug_image"):
                bag.write(f"/depth_ped_detector/{name}", stamp, getattr(messages, name)(report))
            health = messages.diagnostics(stamp, "depth_ped_detector", ERROR if reason else OK, reason or "ok", {})
            bag.write("/diagnostics", stamp, health)

        yield write


@contextmanager
def video(path: Path, rate: float) -> Iterator[Callable[[np.ndarray], None]]:
    """Takes BGR pictures. All are brought to the first one's shape, at least 640 px wide."""
    if (codec := _VIDEO_CODECS.get(path.suffix.lower())) is None:
        raise InputError(f"a video's name must end in {', '.join(_VIDEO_CODECS)}, got {path.name}")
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


@contextmanager
def results_video(path: Path, rate: float) -> Iterator[Sink]:
    with video(path, rate) as write:
        yield lambda report: write(draw_people(report.frame, report.people))
