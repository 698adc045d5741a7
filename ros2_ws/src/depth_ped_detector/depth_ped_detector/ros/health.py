"""What the node knows about one camera's state, for /diagnostics."""

import threading
import time
from collections import deque
from collections.abc import Callable

from ..io.messages import ERROR, OK, WARN, unseen_boxes
from ..report import Report

_RECENT_S = 2.0
TOLERATED_LOSS = 0.05
FLOOR_WARNING = "no floor in view: set camera_height and camera_pitch, or provide tf"


class Health:
    """The worker writes and the executor reads."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._recent: deque[tuple[float, float]] = deque()  # when each frame was done, and its latency
        self._good_at = self._bad_at = -float("inf")
        self._stamp: int | None = None
        self._problem = ""
        self._report: Report | None = None
        self._fault = ""
        self._notes: list[str] = []
        self._frames = self._bad_frames = 0

    def record_bad(self, problem: str) -> None:
        with self._lock:
            self._problem, self._bad_at = problem, time.monotonic()
            self._bad_frames += 1

    def is_stalled(self, stamp: int, timeout: float) -> bool:
        """Whether a driver has been repeating one frame for longer than the timeout."""
        return stamp == self._stamp and time.monotonic() - self._good_at > timeout

    def record(self, report: Report, received_at: float, fault: str, notes: list[str]) -> None:
        """A `fault` makes the camera blind though its results are published. `notes` are warnings."""
        now = time.monotonic()
        with self._lock:
            if report.frame.stamp_ns != self._stamp:
                self._good_at, self._stamp = now, report.frame.stamp_ns
            self._report, self._fault, self._notes = report, fault, notes
            self._frames += 1
            self._recent.append((now, now - received_at))

    def verdict(self, timeout: float, explain_silence: Callable[[], str], lost_share: float) -> tuple[int, str, bool]:
        """The level, its reason, and whether the stream is broken."""
        now = time.monotonic()
        with self._lock:
            report, fault, warnings = self._report, self._fault, list(self._notes)
            silent_for, bad_ago, problem = now - self._good_at, now - self._bad_at, self._problem
        if report is None or silent_for > timeout:
            return ERROR, "blind: " + (problem if bad_ago <= timeout else explain_silence()), True
        people = report.people
        if fault and not people.is_broken:
            return ERROR, f"blind: {fault}", True
        if people.status == "blind":
            return ERROR, f"blind: {people.blind_reason}", people.is_broken
        if bad_ago < _RECENT_S:
            warnings.append(f"skipped a bad frame: {problem}")
        if lost_share > TOLERATED_LOSS:
            warnings.append(f"{lost_share:.0%} of the frames are lost before they arrive, in the driver or in DDS")
        if report.floor_source == "unknown":
            warnings.append(FLOOR_WARNING)
        return (WARN, "; ".join(warnings), False) if warnings else (OK, "ok", False)

    def figures(self) -> dict[str, object]:
        with self._lock:
            while self._recent and self._recent[0][0] < time.monotonic() - _RECENT_S:
                self._recent.popleft()
            latencies, report = [latency for _, latency in self._recent], self._report
            return {
                "rate_hz": round(len(latencies) / _RECENT_S, 1),
                "latency_ms": round(1000 * sum(latencies) / max(len(latencies), 1), 1),
                "worst_latency_ms": round(1000 * max(latencies, default=0), 1),
                "frames": self._frames,
                "bad_frames": self._bad_frames,
                "people": len(report.people) if report else 0,
                "intensity": bool(report and report.frame.intensity is not None),
                "floor": report.floor_source if report else "unknown",
                "unseen": unseen_boxes(report) if report else [],
                "roll": report.roll if report else 0,
            }
