"""One camera of the active node: it listens, and hands each newest frame on from a thread of its own."""

import threading
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from rclpy.node import Node

from ..cameras import PRESETS, looks_like_depth
from ..errors import InputError
from ..io.clouds import cloud_axes, is_cloud
from ..io.frames import Decoder, with_poses
from ..io.images import raw_depth, stamp_ns
from ..report import Report
from ..sensing.frame import Frame
from ..settings import Settings
from .health import Health
from .inputs import Input
from .mailbox import Delivery, Mailbox
from .poses import PoseSource
from .stamps import LossCounter, age_fault

_QUIET_S = 0.2  # an input that is silent for this long may have a new publisher
_STALLED = "the camera has stalled: its stamps don't advance"


class Camera:
    def __init__(
        self,
        node: Node,
        name: str,
        source: int,
        settings: Settings,
        poses: PoseSource,
        process: Callable[[Frame], Report],
    ) -> None:
        """`name` is the namespace of its topics."""
        self.name, self.settings = name, settings
        self._node, self._poses, self._process = node, poses, process
        self._health, self._losses = Health(), LossCounter()
        self._mailbox = mailbox = Mailbox(self._expects_intensity)
        preset, image = PRESETS[settings.camera], "sensor_msgs/Image"
        self._info = self._listen("depth/camera_info", preset.info, "sensor_msgs/CameraInfo", mailbox.put_info)
        self._intensity = self._listen("intensity/image", preset.intensity, image, mailbox.put_intensity)
        self._depth = self._listen("depth/image", preset.depth, image, self._on_depth)
        self._inputs = (self._info, self._intensity, self._depth)
        self._decoder = Decoder(self._depth.topic, settings, source)
        self._had_intensity = self._needs_info = False
        self._thread = threading.Thread(target=self._run, name=f"camera {name}", daemon=True)
        self._thread.start()

    def _listen(self, topic: str, preset_topic: str, kind: str, callback: Callable[[Any], None]) -> Input:
        prefix = f"{self.name}/" if self.name else ""
        return Input(self._node, prefix + topic, prefix + preset_topic, kind, self.settings.reliability, callback)

    def stop(self) -> None:
        self._mailbox.close()
        self._thread.join()
        for source in self._inputs:
            source.close()

    def check(self) -> tuple[int, str, bool, dict[str, object]]:
        """The diagnostic level, its reason, whether the stream is broken, and the figures."""
        for source in self._inputs:
            if not source.has_publisher or time.monotonic() - source.heard_at > _QUIET_S:
                source.follow_publishers()
        verdict = self._health.verdict(self.settings.timeout, self._explain_silence, self._losses.recent_share())
        counts = {"dropped_frames": self._mailbox.dropped, "lost_frames": self._losses.lost}
        return *verdict, self._health.figures() | counts

    def _on_depth(self, message: Any) -> None:
        """A malformed message is turned away here, before it can push a good one out of the mailbox."""
        self._losses.note(stamp_ns(message))
        self._needs_info = not is_cloud(message)
        try:
            if is_cloud(message):
                cloud_axes(message)
            elif hasattr(message, "encoding"):
                raw_depth(message)
            self._mailbox.put_depth(message, self._node.get_clock().now().nanoseconds)
        except InputError as error:
            self._health.record_bad(str(error))

    def _expects_intensity(self) -> bool:
        return self.settings.use_intensity and self._intensity.has_publisher

    def _explain_silence(self) -> str:
        topics = self._node.get_topic_names_and_types()
        if time.monotonic() - self._depth.heard_at > self.settings.timeout:
            silent, likely = (
                self._depth,
                [n for n, kinds in topics if kinds[0].endswith(("Image", "PointCloud2")) and looks_like_depth(n)],
            )
        elif self._needs_info and self._info.heard_at < 0:
            silent, likely = self._info, [name for name, kinds in topics if kinds[0].endswith("/CameraInfo")]
        else:
            return "frames arrive, but none has been finished in time"
        own = f"{self._node.get_fully_qualified_name()}/"
        others = [
            name
            for name in likely
            if name != silent.topic and not name.startswith(own) and self._node.count_publishers(name)
        ]
        text = f"{silent.topic} is silent" + ("" if silent.has_publisher else " and has no publisher")
        return text + (f"; likely topics: {', '.join(others)}" if others else "")

    def _run(self) -> None:
        while delivery := self._mailbox.take():
            try:
                self._handle(delivery)
            except Exception as error:  # whatever is wrong with a frame, it costs only that frame
                self._health.record_bad(str(error) if isinstance(error, InputError) else repr(error))

    def _handle(self, delivery: Delivery) -> None:
        settings = self.settings
        if time.monotonic() - delivery.received_at > settings.timeout:
            raise InputError("a frame waited too long for its camera info")
        intensity = delivery.intensity if settings.use_intensity else None
        frame = self._decoder.frame(delivery.depth, delivery.info, intensity)
        if settings.stamps == "arrival":
            frame = replace(frame, stamp_ns=delivery.arrival_ns)
        if self._health.is_stalled(frame.stamp_ns, settings.timeout):
            self._process(replace(frame, problem=_STALLED))
            raise InputError(_STALLED)
        # An old frame's results are still true of their stamp, as in a replayed bag, so they are published.
        too_old = age_fault(frame.stamp_ns, delivery.arrival_ns, settings.timeout)
        report = self._process(with_poses(frame, settings, self._poses.lookup))
        self._health.record(report, delivery.received_at, too_old, self._intensity_notes(frame, intensity is not None))

    def _intensity_notes(self, frame: Frame, was_paired: bool) -> list[str]:
        self._had_intensity |= was_paired
        problem = frame.intensity_problem
        if not was_paired and self.settings.use_intensity and (self._had_intensity or self._intensity.has_publisher):
            problem = f"no intensity image on {self._intensity.topic} has the depth's stamp"
        return [f"using depth alone: {problem}"] if problem else []
