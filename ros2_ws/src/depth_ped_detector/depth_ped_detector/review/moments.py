"""Keeps the few frames that are most worth a look, however long the recording is."""

import math
from collections.abc import Hashable
from dataclasses import dataclass, replace

import numpy as np

from ..io.drawing import box_of
from ..report import Report
from ..world.tracked import Tracked
from .stages import SAME_DEPTH_M

LOST, UNRECOGNISED, NEARLY, BARELY, BLIND = KINDS = "lost", "unrecognised", "nearly", "barely", "blind"
OF_A_KIND = 8
_LEAST_SCORE, _SURE_SCORE = 0.3, 0.97
_SAME_PLACE_M, _SLIVER_M, _IN_SIGHT_SHARE = 0.8, 0.4, 0.15
_BRIEF_S = 2.0


@dataclass(frozen=True, eq=False)
class Moment:
    time: float
    report: Report
    box: np.ndarray  # in the image as it came
    position: np.ndarray  # in the optical frame
    weight: float = 0.0  # among those of its kind
    track: int | None = None
    score: float | None = None
    seconds: float = 0.0  # how long it lasted


class Moments:
    def __init__(self) -> None:
        self._kept: dict[str, dict[Hashable, Moment]] = {kind: {} for kind in KINDS}
        # By track, for as long as the next frame may change them.
        self._misses: dict[int, Moment] = {}
        self._peaks: dict[int, Moment] = {}
        self._recognised: set[int] = set()
        self._sure: set[int] = set()

    def add(self, time: float, report: Report) -> None:
        people = report.people
        if people.blind_reason and not report.frame.problem and people.blind_reason not in self._kept[BLIND]:
            place = np.array([0, 0, people.unseen_distances.min()])
            self._keep(BLIND, people.blind_reason, Moment(time, report, people.unseen[0], place, -time))
        if report.frame.problem or people.is_broken:
            return
        self._note_detections(time, report)
        for track in report.hidden:
            if not track.is_detected:
                self._note_miss(time, report, track)
        self._note_doubts(time, report)
        self._settle({track.id for track in report.tracks})

    def chosen(self) -> dict[str, list[Moment]]:
        """Once the recording has ended."""
        self._settle(set())
        return {kind: sorted(kept.values(), key=lambda moment: -moment.weight) for kind, kept in self._kept.items()}

    def _note_detections(self, time: float, report: Report) -> None:
        people = report.people
        for row, number in enumerate([] if people.ids is None else people.ids.tolist()):
            if miss := self._misses.pop(number, None):
                self._keep_miss(miss, is_confirmed=True)
            self._recognised.add(number)
            score = float(people.scores[row])
            if score >= _SURE_SCORE:
                self._sure.add(number)
                self._peaks.pop(number, None)
            elif number not in self._sure and (number not in self._peaks or -score < self._peaks[number].weight):
                box, position = people.boxes[row], people.positions[row]
                self._peaks[number] = Moment(time, report, box, position, -score, number, score)

    def _note_miss(self, time: float, report: Report, track: Tracked) -> None:
        """Somebody behind a wall or out of view is not missed."""
        box = box_of(track, report) if track.size.max() > _SLIVER_M else None
        position = report.to_world.inverse().apply(track.position)
        if box is None or not _is_in_sight(report.frame.depth, box, position[2]):
            return
        miss = self._misses.get(track.id) or Moment(time, report, box, position, track=track.id)
        self._misses[track.id] = replace(miss, seconds=time - miss.time)

    def _keep_miss(self, miss: Moment, is_confirmed: bool) -> None:
        """Those who were recognised afterwards come first: the others may have left, or been things."""
        weight = is_confirmed + (1 + miss.seconds) / (1 + miss.seconds + _BRIEF_S * miss.position[2])
        self._keep(LOST if miss.track in self._recognised else UNRECOGNISED, miss.track, replace(miss, weight=weight))

    def _note_doubts(self, time: float, report: Report) -> None:
        observations = report.observations
        if observations is None or len(observations) == len(report.people):
            return
        for row, score in enumerate(observations.scores.tolist()):
            if score < _LEAST_SCORE:
                return
            spot = tuple(report.to_world.apply(observations.positions[row])[:2].tolist())
            if any(math.dist(spot, track.position[:2]) < _SAME_PLACE_M for track in report.tracks):
                continue
            known = (place for place in self._kept[NEARLY] if math.dist(place, spot) < _SAME_PLACE_M)  # type: ignore[arg-type]
            moment = Moment(time, report, observations.boxes[row], observations.positions[row], score)
            self._keep(NEARLY, next(known, spot), moment)

    def _settle(self, present: set[int]) -> None:
        for number in self._misses.keys() - present:
            self._keep_miss(self._misses.pop(number), is_confirmed=False)
        for number in self._peaks.keys() - present:
            self._keep(BARELY, number, self._peaks.pop(number))

    def _keep(self, kind: str, subject: Hashable, moment: Moment) -> None:
        """One moment for each subject."""
        kept = self._kept[kind]
        if subject not in kept or moment.weight > kept[subject].weight:
            kept[subject] = moment
        if len(kept) > OF_A_KIND:
            del kept[min(kept, key=lambda each: kept[each].weight)]


def _is_in_sight(depth: np.ndarray, box: np.ndarray, distance: float) -> bool:
    left, top, width, height = box.astype(int).tolist()
    some = depth[top : top + height + 1 : height // 12 + 1, left : left + width + 1 : width // 12 + 1]
    return bool(np.count_nonzero(np.abs(some / 1000 - distance) < SAME_DEPTH_M) > _IN_SIGHT_SHARE * some.size)
