"""The real node in a process of its own, with a peer to talk to it. For the demo, tests and benchmarks."""

import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import rclpy
from rclpy.executors import SingleThreadedExecutor

from depth_ped_detector.errors import InputError
from depth_ped_detector.io.images import stamp_ns
from depth_ped_detector.ros.names import NAME, OUTPUTS
from depth_ped_detector.ros.player import Player, make_room_for_images
from depth_ped_detector.ros.types import message_class
from depth_ped_detector.sensing.frame import Frame

_KINDS = OUTPUTS | {"stop": "sensor_msgs/PointCloud2", "/diagnostics": "diagnostic_msgs/DiagnosticArray"}
COLD_START_S = 240.0


class Harness(ExitStack):
    """Everything stays on this computer, in one DDS domain."""

    def __init__(self, domain: int, ros_arguments: Sequence[str] = (), namespace: str = "") -> None:
        super().__init__()
        # Humble knows only the second of these.
        os.environ.update(
            ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST",
            ROS_LOCALHOST_ONLY="1" * (os.environ.get("ROS_DISTRO") == "humble"),
        )
        # The node gets DDS's defaults, as it would from a user.
        inherited = {name: value for name, value in os.environ.items() if not value.endswith("large_images.xml")}
        make_room_for_images()
        context = rclpy.Context()
        rclpy.init(args=[], context=context, domain_id=domain)
        self.callback(context.try_shutdown)
        self.peer = rclpy.create_node("harness", context=context, namespace=namespace)
        self.callback(self.peer.destroy_node)
        self.executor = SingleThreadedExecutor(context=context)
        self.executor.add_node(self.peer)
        self.heard: dict[str, list[Any]] = {}
        self.listeners: dict[str, Any] = {}

        self._log = Path(self.enter_context(tempfile.TemporaryDirectory())) / "node.log"
        command = [sys.executable, "-m", "depth_ped_detector", "node", "--ros-args", "-r", f"__ns:=/{namespace}"]
        command += ["-p", "use_sim_time:=true"]  # the player is the clock, unless the arguments say otherwise
        self.environment = inherited | {"ROS_DOMAIN_ID": str(domain), "ROS_LOG_DIR": str(self._log.parent)}
        with self._log.open("w") as log:
            self.process = subprocess.Popen([*command, *ros_arguments], env=self.environment, stdout=log, stderr=log)
        self.callback(self.interrupt)

    def log(self) -> str:
        return self._log.read_text()

    def interrupt(self) -> int:
        """Ctrl-C; returns the exit status."""
        self.process.send_signal(signal.SIGINT)
        try:
            return self.process.wait(60)
        finally:
            self.process.kill()

    def listen(self, *names: str) -> None:
        """Collects these outputs in `heard`, once the node offers them."""
        for name in names:
            topic, self.heard[name] = name if name.startswith("/") else f"{NAME}/{name}", []
            kind = message_class(_KINDS[name])
            self.listeners[name] = self.peer.create_subscription(kind, topic, self.heard[name].append, 100)
            self.wait(
                partial(self.peer.count_publishers, self.listeners[name].topic_name), COLD_START_S, f"offer {topic}"
            )

    def connect(self, with_intensity: bool, camera: str = "") -> Player:
        player = Player(self.peer, with_intensity, with_clock=True, camera=camera)
        self.wait(player.is_heard, COLD_START_S, "subscribe")
        self.pause(0.3)  # until the node has seen our subscriptions too
        return player

    def step(self, player: Player, frame: Frame, output: str = "debug_image") -> Any:
        """Plays one frame, and returns its result."""
        messages = self.heard[output]
        messages.clear()
        player.publish(frame)
        self.wait(
            lambda: messages and stamp_ns(messages[-1]) == frame.stamp_ns, 20, f"answer the frame at {frame.stamp} s"
        )
        return messages[-1]

    def wait(self, condition: Callable[[], Any], seconds: float, what: str) -> None:
        deadline = time.monotonic() + seconds
        while not condition():
            if self.process.poll() is not None or time.monotonic() > deadline:
                raise InputError(f"the node did not {what}; its log ends: {self.log()[-600:]}")
            self.executor.spin_once(timeout_sec=0.01)

    def pause(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0:
            self.executor.spin_once(timeout_sec=left)
