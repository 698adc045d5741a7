"""Finds which way is up, and the floor, from the images alone.

A floor is no proof by itself: a ceiling or a wall is as flat. So each roll is scored by the floor, by the people who
stand upright in it, and by its outlines, since things have more free space above them than below.
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from ..geometry.floor import fit_floor
from ..geometry.pose import Pose
from ..geometry.roll import roll_of
from .frame import Frame
from .view import View

_QUARTERS, _DIAGONALS = range(0, 360, 90), range(45, 360, 90)
_REFIT_S = 4.0  # a mount is rigid, and a fit costs as much as a detection
_PROBE_S, _SURVEY_S = 0.6, 1.0
# Fitted to the training rooms, as log odds.
_PERSON_WEIGHT, _FLOOR_WEIGHT, _OUTLINE_WEIGHT = 2.0, 1.6, 3.0
_UPRIGHT_BONUS = 4.0  # most cameras are upright
_DOUBTFUL_PERSON, _SURE_PERSON = 1.5, 3.0  # log odds
_SETTLING_LEAD = 10.0  # summed over surveys


@dataclass(frozen=True)
class _Trial:
    score: float
    people: float
    floor: Pose | None


class Orientation:
    def __init__(self, find_people: Callable[[View], np.ndarray]) -> None:
        """`find_people` gives the log odds of each possible person in a view."""
        self.roll = 0
        self.mount: Pose | None = None  # over the floor, once that has been in view
        self._find_people = find_people
        self._scores: dict[int, float] = {}
        self._fitted_at = self._probed_at = self._surveyed_at = -math.inf
        self._probes, self._lead = 0, 0.0
        self._wants_survey = True

    def follow_floor(self, frame: Frame, roll: int) -> None:
        """Where the roll is known."""
        if roll != self.roll:
            self.roll, self.mount, self._fitted_at = roll, None, -math.inf
        if _is_due(frame, self._fitted_at, _REFIT_S):
            self._fitted_at = frame.stamp
            self.mount = _floor(View.of(frame, roll)) or self.mount

    def find(self, frame: Frame) -> None:
        """Where it isn't. Other rolls are tried now and then, until people have shown the right one."""
        is_settled = self._lead >= _SETTLING_LEAD
        # An image that was turned on weak evidence must not hide anybody for a single frame.
        pause = 0 if self.roll and not is_settled else _PROBE_S
        if (self.roll or not is_settled) and not self._wants_survey and _is_due(frame, self._probed_at, pause):
            self._probed_at, self._probes = frame.stamp, self._probes + 1
            other = 0 if self.roll and self._probes % 2 else (self.roll + 90 * (1 + self._probes % 3)) % 360
            self._wants_survey = bool((self._find_people(View.of(frame, other)) > _SURE_PERSON).any())
        if self._wants_survey and _is_due(frame, self._surveyed_at, _SURVEY_S):
            self._survey(frame)
        self.follow_floor(frame, self.roll)

    def note(self, best_log_odds: float) -> None:
        """Of the people who were found at the present roll."""
        if self._lead < _SETTLING_LEAD:
            self._wants_survey |= best_log_odds > _SURE_PERSON or (bool(self.roll) and self.mount is None)

    def _survey(self, frame: Frame) -> None:
        self._wants_survey, self._surveyed_at = False, frame.stamp
        trials = {roll: self._try(frame, roll) for roll in _QUARTERS}
        floor = trials[best := self._best(trials)].floor
        if not floor or roll_of(floor.up) != best:
            trials |= {roll: self._try(frame, roll) for roll in _DIAGONALS}
            best = self._best(trials)
        if trials[best].people:
            rival = max(_biased(roll, trial.score) for roll, trial in trials.items() if _apart(roll, best) > 45)
            self._lead = max(self._lead + _biased(best, trials[best].score) - rival, 0)

        # People are found up to 45 degrees off, so the floor gives the exact roll.
        floors = (trials[roll].floor for roll in sorted(trials, key=lambda roll: _apart(roll, best))[:3])
        fits = [floor for floor in (*floors, self.mount) if floor and _apart(roll_of(floor.up), best) <= 50]
        self.mount, self._fitted_at = (fits[0] if fits else None), frame.stamp
        self.roll = roll_of(self.mount.up) if self.mount else best

    def _try(self, frame: Frame, roll: int) -> _Trial:
        view = View.of(frame, roll)
        floor = _floor(view)
        people = min(float((self._find_people(view) - _DOUBTFUL_PERSON).clip(0, 4).sum()), 8)
        score = _PERSON_WEIGHT * people + _FLOOR_WEIGHT * (floor is not None) + _OUTLINE_WEIGHT * _tops(view)
        self._scores[roll] = (self._scores.get(roll, score) + score) / 2
        return _Trial(score, people, floor)

    def _best(self, rolls: Iterable[int]) -> int:
        return max(rolls, key=lambda roll: _biased(roll, self._scores[roll]))


def _biased(roll: int, score: float) -> float:
    return score if roll else score + _UPRIGHT_BONUS


def _is_due(frame: Frame, last: float, pause: float) -> bool:
    return not 0 <= frame.stamp - last < pause


def _apart(roll: int, other: int) -> int:
    return abs((roll - other + 180) % 360 - 180)


def _floor(view: View) -> Pose | None:
    grid = view.grid
    mount = fit_floor(grid.millimetres * (grid.metres > 0), grid.camera)
    return mount and Pose.from_up(view.upright.to_optical.apply(mount.up), mount.translation[2])


def _tops(view: View) -> float:
    """From -1 to 1: by how much the steps that are farther above outnumber those that are farther below."""
    above, below = view.grid.metres[:-3], view.grid.metres[3:]
    both = (above > 0) & (below > 0)
    tops, bottoms = np.count_nonzero(both & (above > 1.13 * below)), np.count_nonzero(both & (below > 1.13 * above))
    return float((tops - bottoms) / (tops + bottoms + 0.01 * np.count_nonzero(view.grid.in_view) + 1))
