"""Subscriptions that follow their publishers' type and QoS."""

import time
from collections.abc import Callable
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.subscription import SubscriptionEventCallbacks

from ..cameras import base_topic
from ..io.clouds import CLOUD_TYPE
from .types import message_class

_RELIABILITIES = {"reliable": ReliabilityPolicy.RELIABLE, "best_effort": ReliabilityPolicy.BEST_EFFORT}


class Input:
    def __init__(
        self, node: Node, name: str, preset_name: str, kind: str, reliability: str, callback: Callable[[Any], None]
    ) -> None:
        # A remapping wins over the camera preset.
        remapped = node.resolve_topic_name(name) != node.resolve_topic_name(name, only_expand=True)
        self._name = name if remapped else preset_name
        self.topic = str(node.resolve_topic_name(self._name))
        self.heard_at = -float("inf")
        self.has_publisher = False
        self._node, self._kind, self._reliability, self._callback = node, kind, reliability, callback
        self._subscription: Any = None
        self._terms: tuple[Any, ...] = ()
        self.follow_publishers()

    def follow_publishers(self) -> None:
        """Reliable where every publisher is: best effort loses large images, and reliable hears only reliable."""
        publishers = self._node.get_publishers_info_by_topic(self.topic)
        self.has_publisher = bool(publishers)
        if self._subscription and not publishers:
            return
        profiles = [publisher.qos_profile for publisher in publishers]
        lossy = any(profile.reliability == ReliabilityPolicy.BEST_EFFORT for profile in profiles)
        reliability = _RELIABILITIES[
            {"auto": "best_effort" if lossy else "reliable"}.get(self._reliability, self._reliability)
        ]
        is_image = self._kind == "sensor_msgs/Image"
        # An old calibration still holds; an old image doesn't.
        latched = not is_image and profiles and all(p.durability == DurabilityPolicy.TRANSIENT_LOCAL for p in profiles)
        compressed = base_topic(self.topic) != self.topic
        compressed |= any(publisher.topic_type.endswith("/CompressedImage") for publisher in publishers)
        kind = "sensor_msgs/CompressedImage" if is_image and compressed else self._kind
        if is_image and any(publisher.topic_type == CLOUD_TYPE for publisher in publishers):
            kind = "sensor_msgs/PointCloud2"
        durability = DurabilityPolicy.TRANSIENT_LOCAL if latched else DurabilityPolicy.VOLATILE
        if (terms := (kind, reliability, durability)) != self._terms:
            self.close()
            qos = QoSProfile(depth=4, reliability=reliability, durability=durability)
            # The executor would poll each QoS event at every message. Terms that follow the publisher always fit.
            events = SubscriptionEventCallbacks(use_default_callbacks=self._reliability != "auto")
            self._subscription = self._node.create_subscription(
                message_class(kind), self._name, self._receive, qos, event_callbacks=events
            )
            self._terms = terms

    def _receive(self, message: Any) -> None:
        self.heard_at = time.monotonic()
        self._callback(message)

    def close(self) -> None:
        if self._subscription:
            self._node.destroy_subscription(self._subscription)
            self._subscription = None
