"""Poses from tf2, for all cameras."""

import threading
import time
from typing import Any

from rclpy.node import Node
from rclpy.time import Time

from ..errors import InputError
from ..geometry.pose import Pose
from ..io.images import stamp_ns
from ..io.transforms import MAX_AGE_NS, pose_of
from .types import is_installed

_WAIT_S = 0.03  # odometry for an image's stamp may be a little behind the image
_JUMP_NS = 1_000_000_000


class PoseSource:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._newest_stamps: dict[str, int] = {}  # of each camera's frame
        self._relistening = threading.Lock()
        self._buffer: Any = None
        if is_installed("tf2_ros"):
            self._listen()

    def _listen(self) -> None:
        from tf2_ros import Buffer, TransformListener

        self._buffer = Buffer()
        self._listener = TransformListener(self._buffer, self._node)

    def close(self) -> None:
        if self._buffer is not None:
            self._listener.unregister()

    def lookup(self, target: str, source: str, stamp: int) -> Pose:
        if self._buffer is None:
            raise InputError(f"no transform from {source} to {target}: tf2_ros is not installed")
        from tf2_ros import TransformException

        self._follow_loops(source, stamp)
        when, deadline = Time(nanoseconds=stamp), time.monotonic() + _WAIT_S
        try:
            while True:
                latest = self._buffer.lookup_transform(target, source, Time())
                age = stamp - (stamp_ns(latest) or stamp)  # a static transform has no time
                if age <= 0:
                    return pose_of(self._buffer.lookup_transform(target, source, when).transform)
                if age > MAX_AGE_NS:
                    raise InputError(f"the transform from {source} to {target} is stale by {age / 1e9:.2f} s")
                if time.monotonic() > deadline:
                    return pose_of(latest.transform)
                time.sleep(0.002)
        except TransformException as error:
            raise InputError(f"no transform from {source} to {target}: {error}") from error

    def _follow_loops(self, source: str, stamp: int) -> None:
        """After a bag has looped, the buffer would reject everything older than it holds."""
        with self._relistening:
            if 0 < stamp < self._newest_stamps.get(source, 0) - _JUMP_NS:
                self.close()
                self._listen()
                self._newest_stamps.clear()
            if stamp:
                self._newest_stamps[source] = stamp
