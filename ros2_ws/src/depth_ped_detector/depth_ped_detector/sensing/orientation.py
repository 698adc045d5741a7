"""Finds which way is up, and the floor, from the images alone.

A floor is no proof by itself: a ceiling or a wall is as flat. So each roll is scored by the floor, by the people who
stand upright in it, and by its outlines, since things have more free space above them than below.
"""

import math
from collections.abc import Callable

import numpy as np

from ..geometry.floor import fit_floor
from ..geometry.pose import Pose
from ..geometry.roll import roll_of
from .frame import Frame
from .view import View

_ROLLS = range(0, 360, 45)
_REFIT_S = 4.0  # a mount is rigid, and a fit costs as much as a detection
_PROBE_S, _SURVEY_S = 0.5, 0.5
# Fitted to the training rooms, as log odds.
_PERSON_WEIGHT, _FLOOR_WEIGHT, _OUTLINE_WEIGHT = 2.0, 1.6, 3.0
_UPRIGHT_BONUS = 4.0  # most cameras are upright
_DOUBTFUL_PERSON, _SURE_PERSON = 1.5, 3.0  # log odds
_SETTLING_LEAD, _SETTLING_SURVEYS = 6.0, 3


class Orientation:
    def __init__(self, find_people: Callable[[View], np.ndarray]) -> None:
        """`find_people` gives the log odds of each possible person in a view."""
        self.roll = 0
        self.mount: Pose | None = None  # over the floor, once that has been in view
        self._find_people = find_people
        self._scores: np.ndarray | None = None
        self._fitted_at = self._probed_at = self._surveyed_at = -math.inf
        self._probes = self._clear_surveys = 0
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
        is_settled = self._clear_surveys >= _SETTLING_SURVEYS
        # An image that was turned on weak evidence must not hide anybody for a single frame.
        pause = 0 if self.roll and not is_settled else _PROBE_S
        if (self.roll or not is_settled) and not self._wants_survey and _is_due(frame, self._probed_at, pause):
            self._probed_at, self._probes = frame.stamp, self._probes + 1
            other = 0 if self.roll and self._probes % 2 else (self.roll + 90 * (1 + self._probes % 3)) % 360
            self._wants_survey = bool((self._find_people(View.of(frame, other)) > _SURE_PERSON).any())
        if self._wants_survey and _is_due(frame, self._surveyed_at, _SURVEY_S):
            self._survey(frame)
        self.follow_floor(frame, self.roll)

    def note(self, log_odds: np.ndarray) -> None:
        """What was found at the present roll."""
        if self._clear_surveys < _SETTLING_SURVEYS:
            is_stuck = bool(self.roll) and self.mount is None
            self._wants_survey |= is_stuck or bool((log_odds > _SURE_PERSON).any())

    def _survey(self, frame: Frame) -> None:
        self._wants_survey, self._surveyed_at = False, frame.stamp
        views = [View.of(frame, roll) for roll in _ROLLS]
        floors = [_floor(view) for view in views]
        people = np.array([(self._find_people(view) - _DOUBTFUL_PERSON).clip(0, 4).sum() for view in views])
        scores = _PERSON_WEIGHT * people.clip(0, 8) + _OUTLINE_WEIGHT * np.array([_tops(view) for view in views])
        scores += _FLOOR_WEIGHT * np.array([floor is not None for floor in floors])
        self._scores = scores if self._scores is None else (self._scores + scores) / 2
        weighed = self._scores + _UPRIGHT_BONUS * np.array([roll == 0 for roll in _ROLLS])
        best = int(weighed.argmax())
        neighbours = [(best + step) % len(_ROLLS) for step in (0, -1, 1)]
        lead = scores[best] - np.delete(scores, neighbours).max() + _UPRIGHT_BONUS * (best == 0)
        self._clear_surveys = self._clear_surveys + 1 if people[best] and lead >= _SETTLING_LEAD else 0

        # People are found up to 45 degrees off, so the floor gives the exact roll.
        fits = [floor for index in neighbours if (floor := floors[index]) and _apart(floor, _ROLLS[best]) <= 50]
        if fits:
            self.mount, self.roll, self._fitted_at = fits[0], roll_of(fits[0].up), frame.stamp
        elif not self.mount or _apart(self.mount, _ROLLS[best]) > 50:
            self.mount, self.roll = None, _ROLLS[best]


def _is_due(frame: Frame, last: float, pause: float) -> bool:
    return not 0 <= frame.stamp - last < pause


def _apart(mount: Pose, roll: int) -> int:
    return abs((roll_of(mount.up) - roll + 180) % 360 - 180)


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
