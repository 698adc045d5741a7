"""Each track's story: where it began, how near it came, and for how long it was lost."""

import math
from dataclasses import dataclass, field
from typing import Any

from ..report import Report
from ..world.tracked import Tracked

_PATH_STEP_M = 0.1

Spot = tuple[float, float]


def extend_path(path: list[Spot], spot: Spot) -> None:
    if not path or math.dist(path[-1], spot) > _PATH_STEP_M:
        path.append(spot)


@dataclass
class TrackLog:
    """Distances are over the floor, from the camera."""

    id: int
    start: float
    first_distance: float
    end: float = 0.0
    nearest: float = math.inf
    best_score: float | None = None  # None for something that moved, and was never recognised
    detected_at: float = -math.inf
    longest_dropout: float = 0.0  # between two detections
    dropout_at: float | None = None
    path: list[Spot] = field(default_factory=list)
    _missed_since: float | None = None

    def add(self, time: float, track: Tracked, camera: Spot) -> None:
        x, y, _ = track.position.tolist()
        self.end = time
        if track.is_detected or (self.best_score is None and not track.unseen_for):
            self.nearest = min(self.nearest, math.dist((x, y), camera))
            extend_path(self.path, (x, y))
        if not track.is_detected:
            self.miss(time)
            return
        if self._missed_since is not None and time - self._missed_since > self.longest_dropout:
            self.longest_dropout, self.dropout_at = time - self._missed_since, self._missed_since
        self._missed_since, self.detected_at = None, time
        self.best_score = max(self.best_score or 0, track.score)

    def miss(self, time: float) -> None:
        if self.best_score is not None and self._missed_since is None:
            self._missed_since = time

    def figures(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "start_s": round(self.start, 2),
            "end_s": round(self.end, 2),
            "first_distance_m": round(self.first_distance, 2),
            "nearest_m": round(min(self.nearest, self.first_distance), 2),
            "longest_dropout_s": round(self.longest_dropout, 2),
            "dropout_at_s": None if self.dropout_at is None else round(self.dropout_at, 2),
            "best_score": None if self.best_score is None else round(self.best_score, 3),
        }


class TrackLogs(dict[int, TrackLog]):
    def __init__(self) -> None:
        super().__init__()
        self._present: set[int] = set()

    def add(self, time: float, report: Report) -> None:
        x, y, _ = report.to_world.translation.tolist()
        for track in report.tracks:
            if track.id not in self:
                self[track.id] = TrackLog(track.id, time, math.dist(track.position[:2], (x, y)))
            self[track.id].add(time, track, (x, y))
        present = {track.id for track in report.tracks}
        for number in self._present - present:  # an id waits for its owner, who may be back
            self[number].miss(time)
        self._present = present
