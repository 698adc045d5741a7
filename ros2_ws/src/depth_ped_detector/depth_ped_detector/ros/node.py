"""The managed detector node: parameters, publishers and the watchdog."""

import gc
import sys
import time
from dataclasses import replace
from typing import Any

import rclpy
from rcl_interfaces.msg import SetParametersResult
from rclpy.clock import Clock, ClockType
from rclpy.lifecycle import LifecycleNode, TransitionCallbackReturn
from rclpy.publisher import PublisherEventCallbacks

from ..console import printable, run_command
from ..errors import InputError
from ..io.messages import ERROR, OK, Messages, is_withheld
from ..io.obstacles import stop_points
from ..pipeline import Pipeline
from ..report import Report
from ..settings import Settings
from .context import ros_context
from .kernels import load_kernels
from .names import NAME, OUTPUTS
from .parameters import changed, declare_overrides, declare_settings
from .rig import Rig, Verdict
from .types import is_installed, make_message, message_class

_WATCHDOG_S, _DIAGNOSTICS_S = 0.1, 0.5


class DetectorNode(LifecycleNode):
    def __init__(self) -> None:
        super().__init__(NAME)
        self.settings = declare_settings(self, Settings)
        self._overrides = declare_overrides(self, self.settings)
        self.add_on_set_parameters_callback(self._on_parameters)
        self._messages = Messages(make_message)
        self._pipeline: Pipeline | None = None
        self._rig: Rig | None = None
        self._outputs: dict[str, Any] = {}
        self._failure = ""
        self._verdict, self._told_at = (OK, ""), 0.0

        # These two speak in every state: a node that isn't active is blind too.
        self._diagnostics = self._offer("diagnostic_msgs/DiagnosticArray", "/diagnostics", 10)
        self._stop = self._offer("sensor_msgs/PointCloud2", "~/stop", 1)
        self._stop_points = stop_points()
        # On the steady clock, because simulated time stops when a bag or a simulator does.
        self.create_timer(_WATCHDOG_S, self._watch, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def _offer(self, kind: str, topic: str, depth: int) -> Any:
        # The executor would poll each QoS event at every message. A subscriber that doesn't fit warns by itself.
        events = PublisherEventCallbacks(use_default_callbacks=False)
        return self.create_publisher(message_class(kind), topic, depth, event_callbacks=events)

    def start(self) -> None:
        if self.trigger_configure() != TransitionCallbackReturn.SUCCESS:
            raise InputError(self._failure or "the node could not be configured")
        self.trigger_activate()

    def on_configure(self, state: Any) -> TransitionCallbackReturn:
        try:
            if self.settings.body_frames and not is_installed("tf2_msgs"):
                raise InputError("body_frames needs tf2_msgs, which is not installed")
            self._pipeline = Pipeline(self.settings, self._camera_settings())
        except InputError as error:
            self._failure = str(error)
            return TransitionCallbackReturn.FAILURE
        self._failure = "the node is starting"
        load_kernels(self._pipeline.detector, self._on_compile, self._watch)
        self._failure = ""
        for name, kind in OUTPUTS.items():
            if is_installed(package := kind.partition("/")[0]):
                self._outputs[name] = self._offer(kind, f"~/{name}", 10)
            else:
                self.get_logger().info(f"~/{name} is off: {package} is not installed")
        if self.settings.body_frames:
            self._outputs["body_frames"] = self._offer("tf2_msgs/TFMessage", "/tf", 10)
        return TransitionCallbackReturn.SUCCESS

    def _on_compile(self) -> None:
        self._failure = "the node is compiling its kernels"
        self.get_logger().info("Compiling the kernels before subscribing. This happens once, and takes about 40 s")

    def _camera_settings(self) -> list[Settings]:
        return [replace(self.settings, **self._overrides.get(name, {})) for name in self.settings.camera_names()]

    def on_activate(self, state: Any) -> TransitionCallbackReturn:
        assert self._pipeline is not None
        self._pipeline.reset()
        self._rig = Rig(self, self._pipeline, self._camera_settings(), self._publish)
        self.get_logger().info("Ready")
        return TransitionCallbackReturn.SUCCESS

    def on_deactivate(self, state: Any) -> TransitionCallbackReturn:
        if self._rig:
            self._rig.stop()
            self._rig = None
        return TransitionCallbackReturn.SUCCESS

    def on_cleanup(self, state: Any) -> TransitionCallbackReturn:
        self._pipeline = None
        while self._outputs:
            self.destroy_publisher(self._outputs.popitem()[1])
        gc.collect()  # the old model hangs in cycles, and a quiet node may not collect for hours
        return TransitionCallbackReturn.SUCCESS

    def on_shutdown(self, state: Any) -> TransitionCallbackReturn:
        self.on_deactivate(state)
        return self.on_cleanup(state)

    def _on_parameters(self, parameters: list[Any]) -> SetParametersResult:
        try:
            self.settings = changed(self.settings, parameters, configured=self._pipeline is not None)
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        if self._pipeline:
            self._pipeline.change(self.settings, self._camera_settings())
            if any(parameter.name == "follow" for parameter in parameters):
                self._pipeline.follow_anew()
        if self._rig:
            self._rig.change(self._camera_settings())
        return SetParametersResult(successful=True)

    def _publish(self, report: Report) -> None:
        for name, publisher in self._outputs.items():
            if publisher.get_subscription_count() and not is_withheld(name, report):
                publisher.publish(getattr(self._messages, name)(report))

    def _watch(self) -> None:
        inactive = Verdict("", ERROR, f"blind: {self._failure or 'the node is not active'}", is_broken=True)
        verdicts = self._rig.check() if self._rig else [inactive]
        level, text = verdicts[0].level, verdicts[0].text
        stamp, now = self.get_clock().now().nanoseconds, time.monotonic()
        if self._stop.get_subscription_count():
            points = self._stop_points if verdicts[0].is_broken else self._stop_points[:0]
            self._stop.publish(self._messages.cloud(self._messages.header(stamp, self.settings.base_frame), points))
        if level != self._verdict[0] or now - self._told_at >= _DIAGNOSTICS_S:
            self._diagnostics.publish(self._messages.diagnostics(stamp, list(map(self._status, verdicts))))
            # Figures in a text change all the time, and would flood the log.
            if (verdict := (level, "".join(c for c in text if not c.isdigit()))) != self._verdict:
                self._log(level, printable(text))
            self._verdict, self._told_at = verdict, now

    def _status(self, verdict: Verdict) -> Any:
        name = self.get_fully_qualified_name().lstrip("/")
        name = f"{name}: {verdict.camera}" if verdict.camera else name
        figures = verdict.figures | {"blind": verdict.level == ERROR, "broken": verdict.is_broken}
        return self._messages.status(name, verdict.level, verdict.text, figures)

    def _log(self, level: int, text: str) -> None:
        # rclpy ties a severity to each call site.
        if level == OK:
            self.get_logger().info(text)
        elif level == ERROR:
            self.get_logger().error(text)
        else:
            self.get_logger().warning(text)


def run(arguments: list[str]) -> None:
    with ros_context(arguments):
        node = DetectorNode()
        try:
            if node.settings.autostart:
                node.start()
            rclpy.spin(node)
        finally:
            node.on_deactivate(None)


def main() -> None:
    run_command(lambda: run(sys.argv[1:]))
