"""The augmentor as a node that reports its progress, and exits when it is done."""

import sys
from contextlib import closing
from dataclasses import asdict
from pathlib import Path

import cv2
import numpy as np
import rclpy
from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile

from depth_ped_detector.console import run_command
from depth_ped_detector.errors import InputError
from depth_ped_detector.io.messages import Messages
from depth_ped_detector.ros.context import ros_context
from depth_ped_detector.ros.parameters import declare_settings
from depth_ped_detector.ros.types import make_message, message_class

from ..job import Job
from ..settings import Settings
from .settings import NodeSettings

_LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


class AugmentorNode(Node):
    def __init__(self) -> None:
        super().__init__("psgan_augmentor")
        options = asdict(declare_settings(self, NodeSettings))
        bag, output = options.pop("bag"), options.pop("output")
        if not (bag and output):
            raise InputError("set the parameters bag and output")
        paths = [bag] if Path(bag).expanduser().exists() else bag.split(",")
        self._progress = self.create_publisher(message_class("std_msgs/Float32"), "~/progress", _LATCHED)
        self._preview = self.create_publisher(message_class("sensor_msgs/Image"), "~/preview", _LATCHED)
        self._job = Job([Path(path.strip()) for path in paths], Path(output), Settings(**options))

    def work(self) -> None:
        messages = Messages(make_message)
        with closing(self._job.run()) as steps:
            for step in steps:
                self._report(min(step.done / self._job.total, 0.999))
                if step.preview:
                    pixels = cv2.imdecode(np.frombuffer(step.preview, np.uint8), cv2.IMREAD_COLOR)
                    header = messages.header(self.get_clock().now().nanoseconds, "")
                    self._preview.publish(messages.stamped_image(header, pixels))
                rclpy.spin_once(self, timeout_sec=0)
        self._report(1.0)
        self.get_logger().info(self._job.summary())
        for publisher in (self._progress, self._preview):
            publisher.wait_for_all_acked(Duration(seconds=2))

    def _report(self, share: float) -> None:
        self._progress.publish(message_class("std_msgs/Float32")(data=share))
        self.get_logger().info(f"{share:.0%} done", throttle_duration_sec=5)


def run(arguments: list[str]) -> None:
    finished = False
    with ros_context(arguments):
        AugmentorNode().work()
        finished = True
    if not finished:
        raise InputError("stopped before the end: the same command goes on from here")


def main() -> None:
    run_command(lambda: run(sys.argv[1:]), extra="gan")
