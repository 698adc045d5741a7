"""What the node knows about its own state, for /diagnostics."""

import threading
import time
from collections import deque
from collections.abc import Callable

from ..io.messages import ERROR, OK, WARN
from ..pipeline import Report

_RECENT_S = 2.0
_FLOOR_WARNING = "no floor in view: set camera_height and camera_pitch, or provide tf"


class Health:
    """The worker writes and the executor reads."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._recent: deque[tuple[float, float]] = deque()  # when each frame was done, and its latency
        self._good_at = self._bad_at = -float("inf")
        self._stamp: int | None = None
        self._problem = ""
        self._report: Report | None = None
        self._intensity_note = ""
        self._frames = self._bad_frames = 0

    def record_bad(self, problem: str) -> None:
        with self._lock:
            self._problem, self._bad_at = problem, time.monotonic()
            self._bad_frames += 1

    def is_stalled(self, stamp: int, timeout: float) -> bool:
        """Whether a driver has been repeating one frame for longer than the timeout."""
        return stamp == self._stamp and time.monotonic() - self._good_at > timeout

    def record(self, report: Report, received_at: float, intensity_note: str) -> None:
        now = time.monotonic()
        with self._lock:
            if report.frame.stamp_ns != self._stamp:
                self._good_at, self._stamp = now, report.frame.stamp_ns
            self._report, self._intensity_note = report, intensity_note
            self._frames += 1
            self._recent.append((now, now - received_at))

    def verdict(self, timeout: float, explain_silence: Callable[[], str]) -> tuple[int, str]:
        now = time.monotonic()
        with self._lock:
            report, good_at, bad_at, problem, note = (
                self._report,
                self._good_at,
                self._bad_at,
                self._problem,
                self._intensity_note,
            )
        if report is None or now - good_at > timeout:
            return ERROR, "blind: " + (problem if now - bad_at <= timeout else explain_silence())
        if report.people.blind_reason:
            return ERROR, f"blind: {report.people.blind_reason}"
        warnings = [
            f"skipped a bad frame: {problem}" * (now - bad_at < _RECENT_S),
            f"using depth alone: {note}" * bool(note),
            _FLOOR_WARNING * (report.floor_source == "unknown"),
        ]
        return (WARN, "; ".join(filter(None, warnings))) if any(warnings) else (OK, "ok")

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
            }
