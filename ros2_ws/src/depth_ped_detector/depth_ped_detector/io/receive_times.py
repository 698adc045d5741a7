"""Some drivers leave stamps at zero, always or now and then. The recorder's receive times stand in for those."""

from collections.abc import Callable, Collection, Iterator
from itertools import islice
from typing import Any

from .clouds import CLOUD_TYPE
from .images import set_stamp, stamp_ns
from .layouts import Layout, Received
from .storage import IMAGE_TYPES

_SEARCHED_FOR_A_STAMP = 100  # messages at the start of a topic


class ReceiveTimes:
    def __init__(self, layout: Layout, notify: Callable[[str], None]) -> None:
        self._layout, self._notify = layout, notify
        self._first_offsets: dict[str, int] = {}
        self._noted: set[str] = set()

    def stamped(self, topics: Collection[str]) -> Iterator[Received]:
        """A receive time is moved to the clock of its topic's other stamps, which may be the camera's own."""
        cameras = [topic for topic in topics if self._layout.types.get(topic) in (*IMAGE_TYPES, CLOUD_TYPE)]
        offsets = {topic: self._first_offset(topic) for topic in cameras}
        for received in self._layout.messages(topics):
            topic = received.topic
            for part in _stamped_parts(received.message):
                if stamp_ns(part):
                    offsets[topic] = stamp_ns(part) - received.time_ns
                    continue
                # Recorders use the last digits to keep messages in order.
                stand_in = round(received.time_ns + offsets.get(topic, 0), -3)
                if stand_in <= 0:  # the clock did start at zero
                    continue
                set_stamp(part, stand_in)
                if topic in cameras and topic not in self._noted:
                    self._noted.add(topic)
                    self._notify(f"{topic} has stamps of zero: the bag's receive times stand in for them")
            yield received

    def _first_offset(self, topic: str) -> int:
        if topic not in self._first_offsets:
            offsets = (
                stamp_ns(part) - received.time_ns
                for received in islice(self._layout.messages([topic]), _SEARCHED_FOR_A_STAMP)
                for part in _stamped_parts(received.message)
                if stamp_ns(part)
            )
            self._first_offsets[topic] = next(offsets, 0)
        return self._first_offsets[topic]


def _stamped_parts(message: Any) -> list[Any]:
    return [message] if hasattr(message, "header") else list(getattr(message, "transforms", ()))
