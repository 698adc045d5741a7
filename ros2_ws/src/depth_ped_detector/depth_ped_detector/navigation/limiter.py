"""Turns the velocity that a controller wants into the fastest one that is safe."""

import math

import numpy as np

from .settings import GuardSettings
from .surroundings import UNSEEN_MARGIN_M, Surroundings

CLEAR, NEAR, BARRED = "the way is clear", "slow, near a person", "a person or an unseen region is in the way"
_REACTION_S = 0.2  # until the next frame and the next command have taken effect
_SHORTEST_LOOK_S = 1.0  # so that the robot eases up to somebody, however hard it can brake
_SHARES, _MOMENTS = np.linspace(1, 0.1, 10), np.linspace(0, 1, 9)[1:]
_SLOWEST_START = 0.5  # m/s at which somebody who stands may set off
_LIMB_M = 0.35  # by which an arm or a leg may reach past a track's radius


class Limiter:
    def __init__(self, settings: GuardSettings) -> None:
        self._settings, self._footprint = settings, settings.outline()

    def limit(self, command: np.ndarray, around: Surroundings, age: float) -> tuple[np.ndarray, str]:
        """`command` is forwards, leftwards and turning. `around` is `age` seconds old. Returns the reason too."""
        speed, top_speed = self._speed(command), self._top_speed(around, age)
        if (self._footprint.gaps(around.unseen) < UNSEEN_MARGIN_M).any():  # somebody may be right at the robot
            top_speed = self._settings.near_speed
        slowed = command * (top_speed / speed) if speed > top_speed else command
        # Slower on the same curve; else turning on the spot, which is how a robot finds another way.
        trials = np.vstack([_SHARES[:, None] * slowed, slowed * (0, 0, 1)])
        is_safe = self._keeps_clear(trials, around, age)
        if not is_safe[0]:
            return trials[is_safe.argmax()] if is_safe.any() else np.zeros(3), BARRED
        return slowed, NEAR if speed > top_speed else CLEAR

    def _speed(self, command: np.ndarray) -> float:
        """That no part of the robot exceeds."""
        return math.hypot(command[0], command[1]) + abs(command[2]) * self._footprint.swing

    def _top_speed(self, around: Surroundings, age: float) -> float:
        """The one from which the robot has slowed to `near_speed` before anybody can be within `near_distance`."""
        settings, delay = self._settings, age + _REACTION_S
        paces = np.linalg.norm(around.velocities, axis=1).clip(_SLOWEST_START)
        gaps = self._footprint.gaps(around.centres) - around.radii - _LIMB_M
        room = (gaps - settings.near_distance - (settings.near_speed + paces) * delay).clip(0)
        # An excess e uses e * delay + (near_speed + pace + e / 2) * e / deceleration of the room.
        linear = settings.deceleration * delay + settings.near_speed + paces
        excess = np.sqrt(linear**2 + 2 * settings.deceleration * room) - linear
        return settings.near_speed + float(excess.min(initial=math.inf))

    def _keeps_clear(self, trials: np.ndarray, around: Surroundings, age: float) -> np.ndarray:
        """Whether each trial stays outside every margin, or at least no deeper in it than standing still would."""
        speed = self._speed(trials[0])
        seconds = _MOMENTS * (age + max(_REACTION_S + speed / (2 * self._settings.deceleration), _SHORTEST_LOOK_S))
        unseen = around.unseen_beyond(self._footprint, UNSEEN_MARGIN_M)
        # A walker may go on, or stop at once.
        resting = np.vstack([around.centres, unseen])
        walking = around.centres + seconds[:, None, None] * around.velocities
        spots = np.concatenate([np.broadcast_to(resting, (len(seconds), *resting.shape)), walking], axis=1)
        personal = around.radii + self._settings.clearance
        margins = np.concatenate([personal, np.full(len(unseen), UNSEEN_MARGIN_M), personal])

        standing = self._footprint.gaps(spots)
        in_reach = (standing < margins + speed * seconds[-1]).any(axis=0)
        driving = self._footprint.gaps(_seen_from(trials, seconds, spots[:, in_reach]))
        least = np.minimum(standing, margins)[:, in_reach] - 1e-6
        return np.asarray((driving >= least).all(axis=(1, 2)))


def _seen_from(commands: np.ndarray, seconds: np.ndarray, spots: np.ndarray) -> np.ndarray:
    """(commands, seconds, N, 2): the spots (seconds, N, 2) in the frame of a robot that has driven for that long."""
    turns = commands[:, 2:] * seconds
    # As complex numbers. The chord of an arc points half way through its turn.
    chords = (commands[:, :1] + 1j * commands[:, 1:2]) * seconds * np.sinc(turns / (2 * np.pi)) * np.exp(0.5j * turns)
    moved = (spots[..., 0] + 1j * spots[..., 1] - chords[..., None]) * np.exp(-1j * turns[..., None])
    return np.stack([moved.real, moved.imag], axis=-1)
