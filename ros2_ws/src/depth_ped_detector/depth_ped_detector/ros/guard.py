"""The last node before the base. It is a process of its own, so that it stops the robot when the detector dies."""

import math
import sys
import time
from typing import Any

import numpy as np
import rclpy
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.time import Time

from ..console import run_command
from ..io.messages import ERROR, OK, Messages
from ..io.obstacles import SURROUNDING_POINT, as_cloud, horizon
from ..navigation.limiter import CLEAR, Limiter
from ..navigation.marks import MARKING_RANGE_M, marks
from ..navigation.patience import Patience
from ..navigation.settings import GUARD, UNGUARDED, GuardSettings
from ..navigation.surroundings import Surroundings
from .context import ros_context
from .names import NAME
from .parameters import declare_settings
from .types import is_installed, make_message, message_class
from .waiting import WaitServer

_TICK_S, _TIMEOUT_S, _DIAGNOSTICS_S = 0.1, 0.5, 0.5
_OLDEST_S = 2.0  # of a frame; the detector calls an older one broken
_DEAD = f"stopped: {NAME} is not running"
_BROKEN = f"stopped: {NAME} is starting, or a camera's stream is broken"
_NO_FRAME = f"stopped: {NAME} has had no good frame with a transform to its base_frame for {_TIMEOUT_S} s"


class GuardNode(Node):
    def __init__(self) -> None:
        super().__init__(GUARD)
        self.settings = settings = declare_settings(self, GuardSettings, read_only=True)
        self._limiter, self._footprint = Limiter(settings), settings.outline()
        self._patience, self._messages = Patience(settings.patience), Messages(make_message)
        self._around = Surroundings.of(np.empty(0, SURROUNDING_POINT))
        self._header = self._messages.header(0, "")  # of the surroundings
        self._seen_at = self._heard_at = self._commanded_at = self._told_at = -math.inf
        self._is_broken = self._is_moving = self._is_unmarked = False
        self._reason, self._told_fault = CLEAR, ""
        self._wipe = as_cloud(horizon(MARKING_RANGE_M + 1.5))

        cloud = message_class("sensor_msgs/PointCloud2")
        self._twist = message_class("geometry_msgs/TwistStamped" if settings.stamped else "geometry_msgs/Twist")
        self._base = self.create_publisher(self._twist, "cmd_vel", 1)
        self._marks, self._wiping = (self.create_publisher(cloud, topic, 1) for topic in ("~/marks", "~/wipe"))
        self._diagnostics = self.create_publisher(message_class("diagnostic_msgs/DiagnosticArray"), "/diagnostics", 10)
        self.create_subscription(cloud, f"{NAME}/surroundings", self._on_surroundings, 1)
        self.create_subscription(cloud, f"{NAME}/stop", self._on_stop, 1)
        self.create_subscription(self._twist, UNGUARDED, self._on_command, 1)
        self.create_timer(_TICK_S, self._tick, clock=Clock(clock_type=ClockType.STEADY_TIME))
        self._waiting = WaitServer(self, self._should_wait) if is_installed("nav2_msgs") else None

    def _on_surroundings(self, cloud: Any) -> None:
        self._around = Surroundings.of(np.frombuffer(cloud.data, SURROUNDING_POINT))
        self._seen_at, self._header, self._is_unmarked = time.monotonic(), cloud.header, True

    def _on_stop(self, cloud: Any) -> None:
        self._heard_at, self._is_broken = time.monotonic(), cloud.width > 0

    def _fault(self) -> str:
        now = time.monotonic()
        if now - self._heard_at > _TIMEOUT_S:
            return _DEAD
        if self._is_broken:
            return _BROKEN
        return _NO_FRAME if now - self._seen_at > _TIMEOUT_S else ""

    def _on_command(self, message: Any) -> None:
        twist, now = message.twist if self.settings.stamped else message, time.monotonic()
        wanted, allowed = np.array([twist.linear.x, twist.linear.y, twist.angular.z]), np.zeros(3)
        if np.isfinite(wanted).all() and not self._fault():
            age = (self.get_clock().now().nanoseconds - Time.from_msg(self._header.stamp).nanoseconds) / 1e9
            allowed, self._reason = self._limiter.limit(wanted, self._around, min(max(age, 0), _OLDEST_S))
        self._patience.drive(math.hypot(*allowed[:2]) * min(now - self._commanded_at, _TICK_S))
        self._commanded_at = now
        self._drive(allowed)

    def _drive(self, velocity: np.ndarray) -> None:
        twist = message = self._twist()
        if self.settings.stamped:
            message.header = self._messages.header(self.get_clock().now().nanoseconds, self._header.frame_id)
            twist = message.twist
        twist.linear.x, twist.linear.y, twist.angular.z = velocity.tolist()
        self._base.publish(message)
        self._is_moving = bool(velocity.any())

    def _should_wait(self) -> bool:
        is_held = bool(self._fault()) or len(self._around.centres) > 0
        return is_held and self._patience.lasts(self.get_clock().now().nanoseconds / 1e9)

    def _tick(self) -> None:
        now, fault = time.monotonic(), self._fault()
        # A base may hold its last command, which nobody would check again.
        if self._is_moving and (fault or now - self._commanded_at > _TIMEOUT_S):
            self._drive(np.zeros(3))
        if self._is_unmarked:
            spots = marks(self._around, self._footprint, self.settings.clearance)
            self._wiping.publish(self._messages.cloud(self._header, self._wipe))
            self._marks.publish(self._messages.cloud(self._header, as_cloud(spots)))
            self._is_unmarked = False
        if self._waiting:
            self._waiting.tick()
        if fault != self._told_fault or now - self._told_at > _DIAGNOSTICS_S:
            self._tell(fault)
            self._told_at = now

    def _tell(self, fault: str) -> None:
        name, level = self.get_fully_qualified_name().lstrip("/"), ERROR if fault else OK
        status = self._messages.status(name, level, fault or self._reason, {})
        self._diagnostics.publish(self._messages.diagnostics(self.get_clock().now().nanoseconds, [status]))
        if fault and fault != self._told_fault:
            self.get_logger().warning(fault)
        elif self._told_fault and not fault:
            self.get_logger().info("The robot may drive")
        self._told_fault = fault


def run(arguments: list[str]) -> None:
    with ros_context(arguments):
        rclpy.spin(GuardNode())


def main() -> None:
    run_command(lambda: run(sys.argv[1:]))


if __name__ == "__main__":
    main()
