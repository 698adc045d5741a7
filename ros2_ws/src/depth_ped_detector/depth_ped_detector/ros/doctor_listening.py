"""Finds the depth cameras on the network, and listens to them for a while."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, cast

import rclpy
from rclpy.node import Node

from ..cameras import base_topic, looks_like_depth
from ..io.bag import Bag
from ..io.clouds import CLOUD_TYPE, is_lidar
from ..io.storage import IMAGE_TYPES, INFO_TYPE
from ..io.topics import Topics, camera_of, cloud_topics, find_topics, holds_depth, image_topics
from .doctor_camera import Heard
from .inputs import Input
from .names import OUTPUTS

_SETTLED_S, _SEARCH_S = 1.0, 5.0  # for which no new topic appears, and the longest wait for one or for a message
_IMAGE, _CLOCK = "sensor_msgs/Image", "/clock"


@dataclass
class _Graph:
    """The topics that have a publisher. It stands in for a bag, so that the same rules pick a camera's topics."""

    types: dict[str, str] = field(default_factory=dict)
    latest: dict[str, Any] = field(default_factory=dict)
    renamed: dict[str, str] = field(default_factory=dict)

    @property
    def layout(self) -> "_Graph":
        return self

    @property
    def as_bag(self) -> Bag:
        return cast(Bag, self)

    def first(self, topic: str) -> Any | None:
        return self.latest.get(topic)


class Listener:
    def __init__(self, node: Node) -> None:
        self._node, self._graph = node, _Graph()
        self._inputs: dict[str, Input] = {}
        self._cameras: dict[str, Heard] = {}

    @property
    def image_topics(self) -> list[str]:
        return image_topics(self._graph.as_bag) + cloud_topics(self._graph.as_bag)

    def listen(self, wanted: list[str], seconds: float) -> list[Heard]:
        """To the `wanted` depth topics, or else to each camera's best one. One that nobody publishes is left out."""
        self._discover(wanted)
        graph = self._graph
        candidates = [name for name in wanted if name in self.image_topics] if wanted else self._candidates()
        for name, kind in graph.types.items():
            if name in (*candidates, _CLOCK) or kind == INFO_TYPE:
                self._subscribe(name, _IMAGE if name in candidates else kind.replace("/msg/", "/"))
        self._spin(_SEARCH_S, until=lambda: all(name in graph.latest for name in candidates))
        chosen = candidates if wanted else self._best_of_each_camera(candidates)
        for name in set(candidates) - set(chosen):
            self._inputs.pop(name).close()
        cameras = [Heard(find_topics(graph.as_bag, Topics(name), with_clouds=True), seconds) for name in chosen]
        for camera in cameras:
            if camera.topics.intensity:
                self._subscribe(camera.topics.intensity, _IMAGE)
        self._cameras = {camera.topics.depth: camera for camera in cameras}
        self._spin(seconds if cameras else 0)
        for camera in cameras:
            camera.info, camera.intensity = graph.first(camera.topics.info), graph.first(camera.topics.intensity)
            camera.ended_ns, camera.clock_ns = time.time_ns(), _clock_ns(graph.first(_CLOCK))
        return cameras

    def _discover(self, wanted: list[str]) -> None:
        changed_at = time.monotonic()

        def is_settled() -> bool:
            nonlocal changed_at
            listed = self._node.get_topic_names_and_types()
            types = {name: kinds[0] for name, kinds in listed if self._node.count_publishers(name)}
            if types != self._graph.types:
                self._graph.types, changed_at = types, time.monotonic()
            has_cameras = all(name in types for name in wanted) if wanted else bool(self._candidates())
            return has_cameras and time.monotonic() - changed_at > _SETTLED_S

        self._spin(_SEARCH_S, until=is_settled)

    def _candidates(self) -> list[str]:
        """A driver compresses only while somebody listens, so a compressed twin is left alone."""
        types = self._graph.types
        names = [name for name in self.image_topics if name.rpartition("/")[2] not in OUTPUTS]
        images = [name for name in names if types[name] in IMAGE_TYPES and looks_like_depth(name)]
        images = [name for name in images if base_topic(name) == name or base_topic(name) not in types]
        return images or [name for name in names if types[name] == CLOUD_TYPE]

    def _best_of_each_camera(self, candidates: list[str]) -> list[str]:
        """The first that brings depth. Where none does, a silent one."""
        best: dict[tuple[str, ...], str] = {}
        silent = [name for name in candidates if name not in self._graph.latest]
        for name in [*filter(self._brings_depth, candidates), *silent]:
            best.setdefault(camera_of(name), name)
        return list(best.values())

    def _brings_depth(self, name: str) -> bool:
        if self._graph.types[name] == CLOUD_TYPE:
            return name in self._graph.latest and not is_lidar(self._graph.latest[name])
        return holds_depth(self._graph.as_bag, name)

    def _subscribe(self, name: str, kind: str) -> None:
        if name not in self._inputs:
            self._inputs[name] = Input(self._node, name, name, kind, "auto", partial(self._receive, name))

    def _receive(self, name: str, message: Any) -> None:
        self._graph.latest[name] = message
        if camera := self._cameras.get(name):
            camera.add(message, time.time_ns())

    def _spin(self, seconds: float, until: Callable[[], bool] = lambda: False) -> None:
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline and not until():
            rclpy.spin_once(self._node, timeout_sec=0.05)


def _clock_ns(message: Any | None) -> int | None:
    return None if message is None else int(message.clock.sec) * 10**9 + int(message.clock.nanosec)
