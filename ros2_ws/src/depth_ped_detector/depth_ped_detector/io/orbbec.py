"""Orbbec Viewer's bags. Their definitions don't match their own messages, so those are read by position."""

import re
import struct
from collections.abc import Iterator
from contextlib import suppress
from types import SimpleNamespace
from typing import Any

import numpy as np

from ..errors import InputError
from ..geometry.camera import Intrinsics
from ..geometry.pose import Pose
from .layouts import Received, ViewerLayout
from .storage import IMAGE_TYPES, Storage, parse

_IMAGES = re.compile(r"/cam/sensor_(\d+)/frameType_\d+")
_STREAMS = {1: "ir", 2: "color", 3: "depth", 6: "left_ir", 7: "right_ir", 9: "confidence", 11: "left", 12: "right"}
_ENCODINGS = {"z16": "16UC1", "yuy2": "yuyv", "gray": "mono8"}
_PROFILE = np.dtype(
    [
        ("stream_and_format", "u1", 2),
        ("rotation", "<f4", (3, 3)),  # with `translation_mm`, from the depth camera to the colour camera
        ("translation_mm", "<f4", 3),
        ("size", "<u2", 2),
        ("rate", "<u2"),
        ("camera", "<f4", 4),
        ("k", "<f4", 6),
        ("p", "<f4", 2),
        ("model", "u1"),
    ]
)
_KANNALA_BRANDT = 5
_PRECISION_LEVEL, _DEPTH_IN_CAMERA, _UNIT_MM = 75, 85, 176  # the ids of properties
_LEVELS_MM = dict(enumerate((1, 0.8, 0.4, 0.1, 0.2, 0.5, 0.05)))


def is_orbbec(storage: Storage) -> bool:
    return any(map(_IMAGES.fullmatch, storage.types))


class Orbbec(ViewerLayout):
    def __init__(self, storage: Storage) -> None:
        super().__init__(storage)
        profiles = {}
        for topic, message_type in storage.types.items():
            if message_type in IMAGE_TYPES and (match := _IMAGES.fullmatch(topic)):
                stream = _STREAMS.get(int(match[1]), f"sensor{match[1]}")
                self.add_images(stream, topic)
                for body in self._bodies(f"/cam/streamProfileType_{match[1]}"):
                    with suppress(ValueError):  # a stream goes on without a calibration that can't be read
                        profile = np.frombuffer(body, _PROFILE, 1)[0]
                        self._add_profile(stream, profile)
                        profiles[stream] = profile
        if "depth" in profiles:
            self._add_transforms(profiles)
        # Each is an id, then the value's length and its bytes.
        self._properties = {int.from_bytes(body[:4], "little"): body[8:12] for body in self._bodies("/cam/property")}

    def _bodies(self, topic: str) -> Iterator[bytes]:
        """Each message's bytes after its header."""
        for record in self._storage.records([topic]):
            frame_id_length = int.from_bytes(record.data[12:16], "little")
            yield bytes(record.data[16 + frame_id_length :])

    def _add_profile(self, stream: str, profile: Any) -> None:
        k, p = profile["k"].tolist(), profile["p"].tolist()
        is_fisheye = profile["model"] == _KANNALA_BRANDT
        coefficients = k[:4] if is_fisheye else [*k[:2], *p, *k[2:]]
        self.add_calibration(stream, profile["size"].tolist(), Intrinsics(*profile["camera"]), coefficients, is_fisheye)

    def _add_transforms(self, profiles: dict[str, Any]) -> None:
        depth = profiles["depth"]
        for stream in ("ir", "left_ir"):
            self.add_transform(stream, "depth", Pose.identity())
        if "color" in profiles and np.array_equal(profiles["color"]["camera"], depth["camera"]):
            self.add_transform("color", "depth", Pose.identity())  # the camera has aligned its depth itself
        elif depth["rotation"].any():
            to_colour = Pose(depth["rotation"].astype(float), depth["translation_mm"].astype(float) / 1000)
            self.add_transform("color", "depth", to_colour.inverse())

    def check_depth(self, has_unit: bool) -> None:
        if "/cam/disparityParam" in self._storage.types and self._properties.get(_DEPTH_IN_CAMERA, b"")[:1] != b"\x01":
            raise InputError(
                "this Orbbec recording holds disparity, which only its SDK turns into depth: "
                "record with the camera's hardware disparity-to-depth on, or through its ROS driver"
            )

    def _depth_unit(self) -> float:
        if len(millimetres := self._properties.get(_UNIT_MM, b"")) == 4:
            return float(struct.unpack("<f", millimetres)[0]) / 1000
        return _LEVELS_MM.get(int.from_bytes(self._properties.get(_PRECISION_LEVEL, b""), "little"), 1) / 1000

    def images(self, recorded: list[str]) -> Iterator[Received]:
        unit = self._depth_unit()
        for record in self._storage.records(recorded):
            image = parse(record)[0]
            if getattr(image, "encoding", "") == "mjpg":
                image = SimpleNamespace(header=image.header, format="jpeg", data=image.data)
            elif hasattr(image, "encoding"):
                image.encoding = _ENCODINGS.get(image.encoding, image.encoding)
            yield self.as_from_driver(record, image, unit)
