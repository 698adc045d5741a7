"""Follows the pipeline's reports through a recording."""

import math
from array import array
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import Any

from ..io.datasets import DepthDataset
from ..io.recording import Recording
from ..pipeline import Pipeline
from ..report import Report
from ..settings import Settings
from ..world.clock import Clock
from .health import CameraLog
from .moments import BARELY, BLIND, Moment, Moments
from .stages import Verdict, trace
from .surroundings import Surroundings
from .tracks import TrackLogs

FORMAT_VERSION, VERSION_KEY = 1, "depth_ped_report_version"
_USUAL_STEP_S = 0.1


class Review:
    """Times are seconds from the first frame."""

    def __init__(self, source: Path, frames: Recording | DepthDataset, pipeline: Pipeline) -> None:
        self._name, self._pipeline = source.resolve().name, pipeline
        self.is_stream = isinstance(frames, Recording)
        self._step = _USUAL_STEP_S if self.is_stream else 1 / frames.rate()
        names = [topics.depth for topics in frames.cameras] if isinstance(frames, Recording) else ["data set"]
        self.cameras = [CameraLog(name, pipeline.settings.timeout, self.is_stream) for name in names]
        self.tracks, self.surroundings, self._moments = TrackLogs(), Surroundings(), Moments()
        self.times, self.detected_counts, self.track_counts = array("d"), array("H"), array("H")
        self._clock, self._first_stamp, self._stray_stamps = Clock(), math.nan, 0
        self._seconds_with_people = 0.0

    def add(self, report: Report) -> None:
        time = self._time_of(report)
        self.cameras[report.frame.source].add(time, report)
        self._moments.add(time, report)
        if self.times and self.track_counts[-1]:
            self._seconds_with_people += min(time - self.times[-1], self._pipeline.settings.timeout)
        self.times.append(time)
        self.detected_counts.append(sum(track.is_detected for track in report.tracks))
        self.track_counts.append(len(report.tracks))
        if not report.frame.problem:
            self.tracks.add(time, report)
            self.surroundings.add(time, report)

    def _time_of(self, report: Report) -> float:
        if not self.is_stream:
            return len(self.times) * self._step
        if math.isnan(self._first_stamp) and report.frame.problem:  # an unreadable message has no stamp
            return 0.0
        if math.isnan(self._first_stamp):
            self._first_stamp = report.frame.stamp
        before = self._clock.now
        lag, _ = self._clock.tick(report.frame.stamp)
        self._stray_stamps += math.isnan(lag)
        if self._clock.now > before:
            self._step = min(self._clock.now - before, _USUAL_STEP_S)
        return self._clock.now

    @cached_property
    def moments(self) -> list[tuple[str, Moment, Verdict]]:
        """Once the recording has ended."""
        chosen = self._moments.chosen()
        return [(kind, moment, self._verdict(kind, moment)) for kind, moments in chosen.items() for moment in moments]

    def _verdict(self, kind: str, moment: Moment) -> Verdict:
        if kind == BLIND:
            return Verdict("", moment.report.people.blind_reason)
        if kind == BARELY:
            return Verdict("", "it was reported, and this is the best score of its track", moment.score)
        model, min_score = self._pipeline.detector.model, self._pipeline.settings.min_score
        return trace(model, moment.report, moment.box, moment.position, min_score)

    @cached_property
    def figures(self) -> dict[str, Any]:
        """Once the recording has ended."""
        end = self.times[-1] + self._step
        for camera in self.cameras:
            camera.sight.close(end)
        settings, defaults = asdict(self._pipeline.settings), asdict(Settings())
        always_shown = ("model", "min_score")
        return {
            VERSION_KEY: FORMAT_VERSION,
            "input": self._name,
            "settings": {
                key: value for key, value in settings.items() if key in always_shown or value != defaults[key]
            },
            "first_stamp": self._first_stamp if self.is_stream else None,
            "stray_stamps": self._stray_stamps,
            "seconds": round(end, 3),
            "seconds_with_people": round(self._seconds_with_people + self._step * bool(self.track_counts[-1]), 2),
            "has_odometry": self.surroundings.has_odometry,
            "cameras": [camera.figures() for camera in self.cameras],
            "tracks": [track.figures() for track in self.tracks.values()],
            "moments": [self._moment_figures(*each) for each in self.moments],
        }

    def _moment_figures(self, kind: str, moment: Moment, verdict: Verdict) -> dict[str, Any]:
        frame = moment.report.frame
        return {
            "kind": kind,
            "at_s": round(moment.time, 2),
            "seconds": round(moment.seconds, 2),
            "stamp": frame.stamp,
            "image_id": frame.image_id,
            "camera": self.cameras[frame.source].name,
            "track": moment.track,
            "box": moment.box.round(1).tolist(),
            "distance_m": round(float(moment.position[2]), 2),
            "score": None if verdict.score is None else round(verdict.score, 3),
            "stage": verdict.stage,
            "why": verdict.why,
        }
