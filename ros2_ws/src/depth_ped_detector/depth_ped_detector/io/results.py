"""Where `depth-ped detect` puts its reports: JSON Lines or a bag."""

import json
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from ..files import check_replaceable, parse_json, replacing
from ..report import Report
from .bag_writer import BagWriter, make_message
from .messages import ERROR, OK, Messages, is_withheld, unseen_boxes

Sink = Callable[[Report], None]


def as_record(report: Report, topic: str = "") -> dict[str, Any]:
    frame, people = report.frame, report.people
    record: dict[str, Any] = {"stamp": frame.stamp, "frame_id": report.frame_id, "status": people.status}
    if frame.image_id is not None:
        record["image_id"] = frame.image_id
    if topic:
        record["topic"] = topic
    if people.blind_reason:
        record["reason"] = people.blind_reason
        record["broken"] = people.is_broken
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
    tracks = (track.moved(report.world_to_output) for track in report.hidden)
    record["hidden"] = [
        {"id": track.id, "position": track.position.round(3).tolist(), "velocity": track.velocity.round(3).tolist()}
        for track in tracks
    ]
    record["unseen"] = people.unseen.round(1).tolist()
    record["unseen_distances"] = people.unseen_distances.round(2).tolist()
    return record


def _holds_results(path: Path) -> bool:
    with path.open("rb") as file:
        try:
            return {"stamp", "status", "people"} <= parse_json(file.readline(2**20)).keys()
        except (ValueError, AttributeError):
            return False


@contextmanager
def json_lines(path: Path | None, topics: Sequence[str] = ()) -> Iterator[Sink]:
    """With the `topics` of several cameras, each line names its own."""
    if path:
        check_replaceable(path, "result of depth-ped detect", _holds_results)
    with ExitStack() as stack:
        file = stack.enter_context(stack.enter_context(replacing(path)).open("w")) if path else sys.stdout

        def write(report: Report) -> None:
            record = as_record(report, topics[report.frame.source] if len(topics) > 1 else "")
            print(json.dumps(record), file=file, flush=path is None)

        yield write


@contextmanager
def results_bag(folder: Path) -> Iterator[Sink]:
    messages = Messages(make_message)
    with BagWriter(folder) as bag:

        def write(report: Report) -> None:
            stamp, reason = report.frame.stamp_ns, report.people.blind_reason
            for name in ("poses", "obstacles", "markers", "debug_image"):
                if not is_withheld(name, report):
                    bag.write(f"/depth_ped_detector/{name}", stamp, getattr(messages, name)(report))
            figures: dict[str, object] = {"broken": report.people.is_broken, "unseen": unseen_boxes(report)}
            status = messages.status("depth_ped_detector", ERROR if reason else OK, reason or "ok", figures)
            bag.write("/diagnostics", stamp, messages.diagnostics(stamp, [status]))

        yield write
