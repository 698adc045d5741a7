"""Plays a recording into the node. Unlike `ros2 bag play` it finds the topics, and waits for the node."""

import os
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import rclpy
from rclpy.node import Node

from ..console import progress
from ..geometry.pose import Pose
from ..io.datasets import DepthDataset
from ..io.messages import Messages
from ..io.recording import Recording
from ..sensing.frame import Frame
from ..sensing.readings import as_millimetres
from ..settings import DEFAULT_TRACKING_FRAME, Settings
from .context import ros_context
from .types import is_installed, make_message, message_class

_LONGEST_PAUSE_S = 1.0


def make_room_for_images() -> None:
    """Before rclpy starts, in a process that publishes images. A user's own Fast DDS profile wins."""
    old, new = "FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE"
    if old not in os.environ and new not in os.environ:
        name = old if os.environ.get("ROS_DISTRO") in ("humble", "iron", "jazzy") else new
        os.environ[name] = str(Path(__file__).with_name("large_images.xml"))


class Player:
    def __init__(self, node: Node, with_intensity: bool, with_clock: bool = False, camera: str = "") -> None:
        """`camera` is the namespace of its topics."""
        self._node, self._messages = node, Messages(make_message)
        kinds = {"depth/image": "sensor_msgs/Image", "depth/camera_info": "sensor_msgs/CameraInfo"}
        kinds |= {"intensity/image": "sensor_msgs/Image"} if with_intensity else {}
        prefix = f"{camera}/" if camera else ""
        self._clock: Any = with_clock and node.create_publisher(message_class("rosgraph_msgs/Clock"), "/clock", 10)
        self._publishers = {
            name: node.create_publisher(message_class(kind), prefix + name, 5) for name, kind in kinds.items()
        }
        self._tf: Any = is_installed("tf2_msgs") and node.create_publisher(
            message_class("tf2_msgs/TFMessage"), "/tf", 100
        )

    def is_heard(self) -> bool:
        return all(publisher.get_subscription_count() for publisher in self._publishers.values())

    def publish(self, frame: Frame) -> None:
        if frame.x_forward:  # its cloud has become an image
            frame = _in_optical_frame(frame)
        if self._tf:
            for parent, child, pose in _links(frame):
                self._tf.publish(self._messages.transforms(frame.stamp_ns, parent, child, pose))
        self.send(self._messages.camera_messages(frame))

    def send(self, messages: dict[str, Any]) -> None:
        if self._clock and "depth/image" in messages:
            self._clock.publish(make_message("rosgraph_msgs/Clock", clock=messages["depth/image"].header.stamp))
        for name, message in messages.items():
            if name in self._publishers:
                self._publishers[name].publish(message)

    def close(self) -> None:
        for publisher in filter(None, [*self._publishers.values(), self._tf, self._clock]):
            self._node.destroy_publisher(publisher)


def _in_optical_frame(frame: Frame) -> Frame:
    pose, mount = (given and given @ Pose.from_mount(0, 0) for given in (frame.pose, frame.mount))
    return replace(frame, frame_id=f"{frame.frame_id}_optical", pose=pose, mount=mount)


def _links(frame: Frame) -> list[tuple[str, str, Pose]]:
    """Parents, children and their poses."""
    if not frame.mount:
        return [(DEFAULT_TRACKING_FRAME, frame.frame_id, frame.pose)] if frame.pose else []
    links = [(Settings.base_frame, frame.frame_id, frame.mount)]
    if frame.pose:
        links.append((DEFAULT_TRACKING_FRAME, Settings.base_frame, frame.pose @ frame.mount.inverse()))
    return links


def in_unit(frame: Frame, unit: float) -> Frame:
    """For a node whose `depth_unit` is `unit`. The depth stays as it was recorded wherever that reads the same."""
    if frame.recorded is not None and np.array_equal(as_millimetres(frame.recorded, unit), frame.depth):
        return frame
    return replace(frame, recorded=frame.depth / np.float32(1000 * unit) if unit else None)


def run(frames: Recording | DepthDataset, unit: float, loop: bool, with_clock: bool, arguments: list[str]) -> None:
    make_room_for_images()
    with ros_context(arguments):
        node = rclpy.create_node("depth_ped_player")
        player = Player(node, frames.has_intensity(), with_clock)
        node.get_logger().info("Waiting for the detector")
        while not player.is_heard():
            rclpy.spin_once(node, timeout_sec=0.1)
        time.sleep(0.5)  # for the detector's own listeners to connect
        while rclpy.ok():
            due, previous = time.monotonic(), None
            for frame in progress(frames, "Playing", len(frames)):
                due += min(max(frame.stamp - previous.stamp, 0), _LONGEST_PAUSE_S) if previous else 0
                time.sleep(max(due - time.monotonic(), 0))
                player.publish(in_unit(frame, unit))
                previous = frame
            if not loop:
                time.sleep(0.5)  # for the last frame to be delivered
                return
