"""Hands the newest depth message from the executor to the worker, so that latency never builds up."""

import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ..io.clouds import is_cloud
from ..io.frames import partner
from ..io.images import stamp_ns

INTENSITY_WAIT_S = 0.05
_PATIENCE = 3  # frames in a row without intensity, after which nobody waits for it


@dataclass(frozen=True)
class Delivery:
    depth: Any
    info: Any
    intensity: Any | None
    received_at: float
    arrival_ns: int  # on the node's clock


class Mailbox:
    def __init__(self, expects_intensity: Callable[[], bool]) -> None:
        self.dropped = 0
        self._expects_intensity = expects_intensity
        self._changed = threading.Condition()
        self._depth: tuple[Any, float, int] | None = None
        self._info: Any = None
        self._intensities: deque[Any] = deque(maxlen=8)
        self._unpaired: tuple[Any, float] | None = None
        self._misses = 0
        self._closed = self._awaits_intensity = False

    def put_depth(self, message: Any, arrival_ns: int) -> None:
        with self._changed:
            self.dropped += self._depth is not None
            self._depth = (message, time.monotonic(), arrival_ns)
            self._changed.notify()

    def put_info(self, message: Any) -> None:
        with self._changed:
            first, self._info = self._info is None, message
            if first:
                self._changed.notify()

    def put_intensity(self, message: Any) -> None:
        with self._changed:
            self._intensities.append(message)
            if self._unpaired and time.monotonic() < self._unpaired[1] and partner(self._unpaired[0], [message]):
                self._misses = 0  # it would have been worth the wait
            if self._awaits_intensity:  # waking a thread costs more than the rest of this
                self._changed.notify()

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify()

    def _has_frame(self) -> bool:
        return self._depth is not None and (self._info is not None or is_cloud(self._depth[0]))

    def take(self) -> Delivery | None:
        """Blocks until there is a cloud, or a depth image and a calibration. None once closed."""
        with self._changed:
            self._changed.wait_for(lambda: self._closed or self._has_frame())
            if self._closed or self._depth is None:
                return None
            (depth, received_at, arrival_ns), self._depth = self._depth, None
            deadline = received_at + INTENSITY_WAIT_S

            def settled() -> bool:
                overtaken = (
                    bool(self._intensities)
                    and stamp_ns(self._intensities[-1]) >= stamp_ns(depth)
                    and self._depth is not None
                )
                return self._closed or overtaken or partner(depth, self._intensities) is not None

            if self._misses < _PATIENCE and self._expects_intensity():
                self._awaits_intensity = True
                self._changed.wait_for(settled, deadline - time.monotonic())
                self._awaits_intensity = False
            intensity = partner(depth, self._intensities)
            self._misses = self._misses + self._expects_intensity() if intensity is None else 0
            self._unpaired = (depth, deadline) if intensity is None else None
            return Delivery(depth, self._info, intensity, received_at, arrival_ns)
