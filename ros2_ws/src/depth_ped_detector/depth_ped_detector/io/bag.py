"""A recording of any layout, as the messages that a ROS driver would have sent."""

from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from .depth_folder import DepthFolder
from .layouts import Layout, RosLayout
from .orbbec import Orbbec, is_orbbec
from .realsense import RealSense, is_realsense
from .receive_times import ReceiveTimes
from .storage import Storage, first_readable


class Bag(ExitStack):
    def __init__(self, path: Path, notify: Callable[[str], None]) -> None:
        super().__init__()
        self.path = path
        try:
            self.layout = self._open(notify)
        except BaseException:
            self.close()
            raise
        self.types, self.counts = self.layout.types, self.layout.counts
        self._receive_times = ReceiveTimes(self.layout, notify)

    def _open(self, notify: Callable[[str], None]) -> Layout:
        if not (self.path / "metadata.yaml").exists():
            folder = DepthFolder(self.path, notify)
            if folder.types:
                return folder
        storage = self.enter_context(Storage(self.path, notify))
        if is_realsense(storage):
            return RealSense(storage)
        if is_orbbec(storage):
            return Orbbec(storage)
        return RosLayout(storage)

    def messages(self, topics: Collection[str]) -> Iterator[tuple[str, Any]]:
        """Topics and messages, in order. A message that can't be parsed comes as an InputError."""
        return ((received.topic, received.message) for received in self._receive_times.stamped(topics))

    def first(self, topic: str) -> Any | None:
        """With its stamp as it was recorded."""
        return first_readable(received.message for received in self.layout.messages([topic]))
