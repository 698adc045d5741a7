"""Finds which way is up, and the floor, from the images alone.

A floor is no proof by itself: a ceiling or a wall is as flat. So each roll is scored by the floor, by the people who
stand upright in it, and by its outlines, since things have more free space above them than below.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..geometry.floor import fit_floor
from ..geometry.pose import Pose
from ..geometry.roll import roll_of
from .frame import Frame
from .view import View

_QUARTERS, _DIAGONALS = range(0, 360, 90), range(45, 360, 90)
_REFIT_S = 4.0  # a mount is rigid, and a fit costs as much as a detection
_PROBE_S, _RIVAL_S, _SURVEY_S = 0.6, 0.15, 1.0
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
        self._fitted_at = self._probed_at = self._surveyed_at = -math.inf
        self._probes = 0
        self._lead = 0.0  # by which people have favoured the present roll
        self._rival: int | None = None  # a roll that looked at least as good
        self._wants_survey, self._best_seen = True, -math.inf

    def follow_floor(self, frame: Frame, roll: int) -> None:
        """Where the roll is known."""
        if roll != self.roll:
            self.roll, self.mount, self._fitted_at = roll, None, -math.inf
        if _is_due(frame, self._fitted_at, _REFIT_S):
            self._fitted_at = frame.stamp
            self.mount = _floor(View.of(frame, roll)) or self.mount

    def find(self, frame: Frame) -> None:
        """Where it isn't. Other rolls are tried now and then, until people have shown the right one."""
        is_due = self._wants_survey and _is_due(frame, self._surveyed_at, _SURVEY_S)
        if is_due or self._finds_somebody_else(frame):
            self._survey(frame)
        self.follow_floor(frame, self.roll)

    def note(self, best_log_odds: float) -> None:
        """Of the people who were found at the present roll."""
        self._best_seen = best_log_odds
        if self._lead < _SETTLING_LEAD:
            self._wants_survey |= best_log_odds > _SURE_PERSON or (bool(self.roll) and self.mount is None)

    def _finds_somebody_else(self, frame: Frame) -> bool:
        """At another roll, and surer than anybody at the present one."""
        is_settled = self._lead >= _SETTLING_LEAD
        rival = None if is_settled else self._rival
        # A turned image is checked for ever, since furniture can look like somebody who is turned.
        if (is_settled and not self.roll) or not _is_due(
            frame, self._probed_at, _PROBE_S if rival is None else _RIVAL_S
        ):
            return False
        self._probed_at, self._probes = frame.stamp, self._probes + 1
        others = [roll for roll in _QUARTERS if _apart(roll, self.roll) > 45]
        roll = rival if rival is not None and self._probes % 4 else others[self._probes % len(others)]
        return bool((self._find_people(View.of(frame, roll)) > max(_SURE_PERSON, self._best_seen + 1)).any())

    def _survey(self, frame: Frame) -> None:
        self._wants_survey, self._surveyed_at = False, frame.stamp
        trials = {roll: self._try(frame, roll) for roll in _QUARTERS}
        floor = trials[best := self._best(trials)].floor
        if not floor or _roll(floor) != best:
            trials |= {roll: self._try(frame, roll) for roll in _DIAGONALS}
            best = self._best(trials)
        others = [roll for roll in trials if _apart(roll, best) > 45]
        rival = max(others, key=lambda roll: _biased(roll, trials[roll].score))
        if _apart(best, self.roll) > 45:
            self._lead = 0.0
        if any(trial.people for trial in trials.values()):
            self._lead = max(self._lead + _biased(best, trials[best].score) - _biased(rival, trials[rival].score), 0)
        self._rival = rival if best or trials[rival].score >= trials[best].score else None

        # People are found up to 45 degrees off, so the floor gives the exact roll.
        floors = (trials[roll].floor for roll in sorted(trials, key=lambda roll: _apart(roll, best))[:3])
        fits = [floor for floor in (*floors, self.mount) if floor and _apart(_roll(floor), best) <= 50]
        self.mount, self._fitted_at = (fits[0] if fits else None), frame.stamp
        self.roll = _roll(self.mount) if self.mount else best

    def _try(self, frame: Frame, roll: int) -> _Trial:
        view = View.of(frame, roll)
        floor = _floor(view)
        people = min(float((self._find_people(view) - _DOUBTFUL_PERSON).clip(0, 4).sum()), 8)
        score = _PERSON_WEIGHT * people + _FLOOR_WEIGHT * (floor is not None) + _OUTLINE_WEIGHT * _tops(view)
        return _Trial(score, people, floor)

    def _best(self, trials: dict[int, _Trial]) -> int:
        def weight(roll: int) -> float:
            earned = min(self._lead, _SETTLING_LEAD) / 2 if _apart(roll, self.roll) < 45 else 0
            return _biased(roll, trials[roll].score) + earned

        return max(trials, key=weight)


def _roll(floor: Pose) -> int:
    return roll_of(floor.up, snap=10)  # a fit is a few degrees off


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
