"""One camera's rate, losses, missing readings and mount."""

from array import array
from collections import Counter
from typing import Any

import numpy as np

from ..report import Report
from ..ros.stamps import LossCounter
from .sight import BROKEN, UNSEEN, SightLog

_EVERY_NTH_PIXEL = 8


class CameraLog:
    def __init__(self, name: str, timeout: float, is_stream: bool) -> None:
        """A data set is no stream: its frames have no rate."""
        self.name, self.sight, self._is_stream = name, SightLog(timeout), is_stream
        self.times, self.missing_shares = array("d"), array("d")  # of the usable frames
        self._frames = self._with_intensity = 0
        self._losses = LossCounter()
        self._sizes, self._floor_sources, self._rolls = Counter[str](), Counter[str](), Counter[int]()
        self._heights, self._pitches = array("d"), array("d")

    def add(self, time: float, report: Report) -> None:
        frame = report.frame
        self._frames += 1
        self.sight.add(time, report.people)
        self._losses.note(frame.stamp_ns)
        if frame.problem:
            return
        some = frame.depth[::_EVERY_NTH_PIXEL, ::_EVERY_NTH_PIXEL]
        self.times.append(time)
        self.missing_shares.append(1 - np.count_nonzero(some) / some.size)
        self._with_intensity += frame.intensity is not None
        self._sizes["{1}x{0}".format(*frame.depth.shape)] += 1
        self._floor_sources[report.floor_source] += 1
        self._rolls[report.roll] += 1
        if report.floor is not None:
            self._heights.append(report.to_world.translation[2] - report.floor)
            self._pitches.append(report.to_world.pitch_degrees)

    def figures(self) -> dict[str, Any]:
        """None stands for what the recording doesn't tell."""
        gaps = np.diff(self.times)
        gaps = gaps[gaps > 0] if self._is_stream else gaps[:0]
        return {
            "name": self.name,
            "size": _commonest(self._sizes),
            "frames": self._frames,
            "unusable_frames": self._frames - len(self.times),
            "frames_with_intensity": self._with_intensity,
            "rate_hz": round(1 / float(gaps.mean()), 2) if len(gaps) else None,
            "longest_gap_s": round(float(gaps.max()), 3) if len(gaps) else None,
            "lost_frames": self._losses.lost if self._is_stream else None,
            "missing_readings": _percentile(self.missing_shares, 50),
            "most_missing_readings": _percentile(self.missing_shares, 100),
            "floor_source": _commonest(self._floor_sources),
            "height_m": _percentile(self._heights, 50),
            "pitch_degrees": _percentile(self._pitches, 50),
            "roll_degrees": _commonest(self._rolls),
            "unseen_s": round(self.sight.seconds(UNSEEN), 2),
            "broken_s": round(self.sight.seconds(BROKEN), 2),
            "reasons": self.sight.reasons(),
        }


def _commonest(counts: Counter[Any]) -> Any:
    return counts.most_common(1)[0][0] if counts else None


def _percentile(values: "array[float]", percent: float) -> float | None:
    return round(float(np.percentile(values, percent)), 3) if values else None
