"""The active node's work: it listens to the camera, and turns each newest frame into messages."""

import threading
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from rclpy.node import Node

from ..cameras import PRESETS, looks_like_depth
from ..errors import InputError
from ..io.frames import build_frame, with_pose
from ..io.images import raw_depth
from ..pipeline import Pipeline, Report
from .health import Health
from .inputs import Input
from .mailbox import Delivery, Mailbox
from .poses import PoseSource

_QUIET_S = 0.2  # an input that is silent for this long may have a new publisher
_STALLED = "the camera has stalled: its stamps don't advance"


class Worker:
    def __init__(self, node: Node, pipeline: Pipeline, publish: Callable[[Report], None]) -> None:
        self._node, self._pipeline, self._publish = node, pipeline, publish
        self._health, self._poses = Health(), PoseSource(node)
        self._mailbox = mailbox = Mailbox(self._expects_intensity)
        preset, reliability = PRESETS[pipeline.settings.camera], pipeline.settings.reliability
        image, info = "sensor_msgs/Image", "sensor_msgs/CameraInfo"
        self._info = Input(node, "depth/camera_info", preset.info, info, reliability, mailbox.put_info)
        self._intensity = Input(node, "intensity/image", preset.intensity, image, reliability, mailbox.put_intensity)
        self._depth = Input(node, "depth/image", preset.depth, image, reliability, self._on_depth)
        self._inputs = (self._info, self._intensity, self._depth)
        self._had_intensity = False
        self._thread = threading.Thread(target=self._run, name="detector", daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._mailbox.close()
        self._thread.join()
        for part in (*self._inputs, self._poses):
            part.close()

    def check(self) -> tuple[int, str, dict[str, object]]:
        """The diagnostic level, its reason and the figures."""
        for source in self._inputs:
            if not source.has_publisher or time.monotonic() - source.heard_at > _QUIET_S:
                source.follow_publishers()
        level, text = self._health.verdict(self._pipeline.settings.timeout, self._explain_silence)
        return level, text, self._health.figures() | {"dropped_frames": self._mailbox.dropped}

    def _on_depth(self, message: Any) -> None:
        """A malformed message is turned away here, before it can push a good one out of the mailbox."""
        try:
            if hasattr(message, "encoding"):
                raw_depth(message)
            self._mailbox.put_depth(message)
        except InputError as error:
            self._health.record_bad(str(error))

    def _expects_intensity(self) -> bool:
        return self._pipeline.settings.use_intensity and self._intensity.has_publisher

    def _explain_silence(self) -> str:
        topics = self._node.get_topic_names_and_types()
        if time.monotonic() - self._depth.heard_at > self._pipeline.settings.timeout:
            silent, likely = (
                self._depth,
                [n for n, kinds in topics if kinds[0].endswith("Image") and looks_like_depth(n)],
            )
        elif self._info.heard_at < 0:
            silent, likely = self._info, [name for name, kinds in topics if kinds[0].endswith("/CameraInfo")]
        else:
            return "frames arrive, but none has been finished in time"
        others = [name for name in likely if name != silent.topic and self._node.count_publishers(name)]
        text = f"{silent.topic} is silent" + ("" if silent.has_publisher else " and has no publisher")
        return text + (f"; likely topics: {', '.join(others)}" if others else "")

    def _run(self) -> None:
        while delivery := self._mailbox.take():
            try:
                self._handle(delivery)
            except Exception as error:  # whatever is wrong with a frame, it costs only that frame
                self._health.record_bad(str(error) if isinstance(error, InputError) else repr(error))

    def _handle(self, delivery: Delivery) -> None:
        settings = self._pipeline.settings
        if time.monotonic() - delivery.received_at > settings.timeout:
            raise InputError("a frame waited too long for its camera info")
        intensity = delivery.intensity if settings.use_intensity else None
        frame = build_frame(delivery.depth, delivery.info, intensity, self._depth.topic, settings.radial_depth)
        report = self._pipeline.process(with_pose(frame, settings.fixed_frame, self._poses.lookup))
        if self._health.is_stalled(frame.stamp_ns, settings.timeout):
            self._publish(replace(report, people=replace(report.people, blind_reason=_STALLED)))
            raise InputError(_STALLED)
        self._publish(report)
        self._had_intensity |= intensity is not None
        missing = (
            intensity is None and settings.use_intensity and (self._had_intensity or self._intensity.has_publisher)
        )
        note = (
            f"no intensity image on {self._intensity.topic} has the depth's stamp"
            if missing
            else frame.intensity_problem
        )
        self._health.record(report, delivery.received_at, note)
