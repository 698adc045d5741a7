"""The active node's cameras, and the one pipeline that they take turns in."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from rclpy.node import Node

from ..io.messages import OK
from ..pipeline import Pipeline
from ..report import Report
from ..sensing.frame import Frame
from ..settings import Settings
from .camera import Camera
from .poses import PoseSource


@dataclass(frozen=True)
class Verdict:
    camera: str  # empty for the node as a whole
    level: int
    text: str
    is_broken: bool  # so that the robot must stop in every direction
    figures: dict[str, object] = field(default_factory=dict)


class Rig:
    def __init__(
        self, node: Node, pipeline: Pipeline, settings: Sequence[Settings], publish: Callable[[Report], None]
    ) -> None:
        self._pipeline, self._publish = pipeline, publish
        self._turn = threading.Lock()
        self._poses = PoseSource(node)
        self._cameras = [
            Camera(node, name, source, settings[source], self._poses, self._process)
            for source, name in enumerate(pipeline.settings.camera_names())
        ]

    def stop(self) -> None:
        for camera in self._cameras:
            camera.stop()
        self._poses.close()

    def change(self, settings: Sequence[Settings]) -> None:
        for camera, own in zip(self._cameras, settings, strict=True):
            camera.settings = own

    def check(self) -> list[Verdict]:
        """The whole node's first, which is as bad as its worst camera's."""
        verdicts = [Verdict(camera.name, *camera.check()) for camera in self._cameras]
        if not verdicts[0].camera:
            return verdicts
        level = max(verdict.level for verdict in verdicts)
        text = "; ".join(f"{verdict.camera}: {verdict.text}" for verdict in verdicts if verdict.level != OK)
        is_broken = any(verdict.is_broken for verdict in verdicts)
        return [Verdict("", level, text or "ok", is_broken), *verdicts]

    def _process(self, frame: Frame) -> Report:
        with self._turn:
            report = self._pipeline.process(frame)
            self._publish(report)
        return report
