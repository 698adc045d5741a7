"""The RealSense SDK's own recordings. A .bag holds its facts as messages, and a .db3 as text."""

import re
import struct
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, pairwise
from typing import Any

import numpy as np

from ..errors import InputError
from ..geometry.camera import Intrinsics
from ..geometry.pose import Pose
from .calibration import matrices_of
from .images import set_stamp
from .layouts import Received, ViewerLayout
from .scanning import Channel, Record
from .storage import IMAGE_TYPES, Storage, parse
from .transforms import pose_of

_IMAGES = re.compile(r"(/device_0/sensor_\d+)/(\w+)_(\d+)/image/data(/compressed(Depth)?)?")
_STREAMS = {"Infrared_0": "ir", "Infrared_1": "infra1", "Infrared_2": "infra2"}
_FISHEYE = "kannala"
_LARGEST = 2**31 * 1000  # the milliseconds that a header's stamp can hold
_UNREADABLE = (KeyError, ValueError)  # a stream goes on without a fact that can't be read


def is_realsense(storage: Storage) -> bool:
    return any(map(_IMAGES.fullmatch, storage.types))


class RealSense(ViewerLayout):
    def __init__(self, storage: Storage) -> None:
        super().__init__(storage)
        self._unit_topics: list[str] = []
        self._metadata_topics: dict[str, str] = {}  # by the image topic, in a .db3
        for topic, message_type in storage.types.items():
            if message_type in IMAGE_TYPES and (match := _IMAGES.fullmatch(topic)):
                self._add_stream(topic, *match.group(1, 2, 3))
        first_units = (_option_value(storage.first(topic)) for topic in self._unit_topics)
        self._first_unit = next(filter(None, first_units), 0.0)

    def _add_stream(self, topic: str, sensor: str, kind: str, index: str) -> None:
        stream = _STREAMS.get(f"{kind}_{index}") or kind.lower() + index.lstrip("0")
        prefix = f"{sensor}/{kind}_{index}"
        self.add_images(stream, topic)
        self._read_calibration(stream, prefix)
        self._read_extrinsics(stream, prefix)
        metadata_topic = f"{prefix}/image/metadata"
        if self._storage.types.get(metadata_topic) == "std_msgs/msg/String":
            self._metadata_topics[topic] = metadata_topic
        if stream == "depth":
            self._unit_topics = self._matching(f"{sensor}/option/Depth[ _]Units/value")

    def _matching(self, pattern: str) -> list[str]:
        return [topic for topic in self._storage.types if re.fullmatch(pattern, topic)]

    def _read_calibration(self, stream: str, prefix: str) -> None:
        for topic in self._matching(f"{prefix}(/info)?/camera_info"):
            with suppress(*_UNREADABLE):
                self.renamed[topic] = self.add_calibration(stream, *_calibration(self._storage.first(topic)))

    def _read_extrinsics(self, stream: str, prefix: str) -> None:
        """They take a point from the reference of a group of streams to this stream."""
        for topic in self._matching(rf"{prefix}/tf/(ref_)?\d+"):
            group = topic.rpartition("/")[2].removeprefix("ref_")
            with suppress(*_UNREADABLE):
                self.add_transform(stream, f"reference{group}", _extrinsics(self._storage.first(topic)).inverse())

    def images(self, recorded: list[str]) -> Iterator[Received]:
        unit = self._first_unit
        metadata_topics = [self._metadata_topics[topic] for topic in recorded if topic in self._metadata_topics]
        records = self._storage.records([*recorded, *metadata_topics, *self._unit_topics])
        end = Record(Channel("", "", ""), 0, b"")
        for record, following in pairwise(chain(records, [end])):
            topic = record.channel.topic
            if topic in self._unit_topics:  # the viewer can change the unit while it records
                unit = _option_value(parse(record)[0]) or unit
            elif topic in recorded:
                has_metadata = following.channel.topic == self._metadata_topics.get(topic)
                metadata = _fields(parse(following)[0]) if has_metadata else {}
                yield self._image(record, metadata, unit)

    def _image(self, record: Record, metadata: dict[str, str], sensors_unit: float) -> Received:
        image, trailing = parse(record)
        if getattr(image, "encoding", "") == "YUYV":
            image.encoding = "yuyv"
        # A .db3 stamps an image when it is written, which may be long after it was taken.
        taken_ms = _number(metadata.get("timestamp"))
        if taken_ms and not isinstance(image, InputError):
            set_stamp(image, round(taken_ms * 1000) * 1000)
        own_unit = struct.unpack("<f", trailing)[0] if len(trailing) == 4 else _number(metadata.get("depth_units"))
        return self.as_from_driver(record, image, own_unit or sensors_unit)


def _fields(message: Any) -> dict[str, str]:
    """From "name=value;name=value"."""
    return dict(re.findall(r"([^;=]+)=([^;]*)", str(getattr(message, "data", ""))))


def _numbers(text: str) -> np.ndarray:
    return np.array(text.split(","), float)


def _calibration(message: Any) -> tuple[tuple[int, int], Intrinsics, list[float], bool]:
    """The SDK applies all of its Brown-Conrady models from the ray to the pixel, the "inverse" one too."""
    if hasattr(message, "distortion_model"):
        k, coefficients = matrices_of(message, "kd")
        size, model = (message.width, message.height), message.distortion_model
        camera = Intrinsics(k[0], k[4], k[2], k[5])
    else:
        fields = _fields(message)
        size, model = (int(fields["width"]), int(fields["height"])), fields["model"]
        camera = Intrinsics(*(float(fields[name]) for name in ("fx", "fy", "ppx", "ppy")))
        coefficients = _numbers(fields["coeffs"])
    used = [] if model == "None" else coefficients.tolist()
    return size, camera, used, _FISHEYE in model.lower()


def _extrinsics(message: Any) -> Pose:
    if hasattr(message, "rotation"):
        return pose_of(message)
    fields = _fields(message)
    return Pose(_numbers(fields["rotation"]).reshape(3, 3, order="F"), _numbers(fields["translation"]).reshape(3))


def _option_value(message: Any) -> float:
    return _number(getattr(message, "data", None))


def _number(value: Any) -> float:
    """0 for anything but a positive number."""
    try:
        return float(value) if 0 < float(value) < _LARGEST else 0.0
    except (TypeError, ValueError):
        return 0.0
