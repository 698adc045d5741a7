"""People who keep to their way. Only when the robot is right before them do they stop, and then shuffle past."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from depth_ped_detector.geometry.pose import Pose
from ped_training.simulation.cast import Actor
from ped_training.simulation.clips import STRIDE
from psgan_augmentor.render.bodies import Figure
from psgan_augmentor.render.postures import gait, random_joints

from .sections import section

_GAIT_FRAMES = 8
_ROBOT_HEIGHT_M = 1.2
_SHYING_M = 0.85  # between their centre and the robot's, which leaves a hand's breadth at full stride
_STARTLED_S, _EDGING = 1.0, 0.6


class Person:
    def __init__(
        self,
        rng: Generator,
        start: Sequence[float],
        way: Sequence[Sequence[float]] = (),
        speed: float = 1.0,
        sets_off_s: float = 0.0,
        posture: str = "standing",
        child: bool = False,
    ) -> None:
        figure = Figure(rng, child)
        joints = [gait(0, stride=0) if way else random_joints(posture, rng)]
        if way:
            joints += [gait(2 * math.pi * frame / _GAIT_FRAMES, min(speed, 1.1)) for frame in range(_GAIT_FRAMES)]
        bodies = [figure.posed(each) for each in joints]
        self._actors = [Actor(body, posture, body.mesh, []) for body in bodies]
        self._sections = [section(body.mesh) for body in bodies]
        self._way, self._speed, self._sets_off_s = [np.array(spot, float) for spot in way], speed, sets_off_s
        self._step_m, self._walked_m, self._frame = STRIDE * figure.stature / _GAIT_FRAMES, 0.0, 0
        self.spot, self._startled_at = np.array(start, float), math.inf
        self._heading = _bearing(self._way[0] - self.spot) if way else rng.uniform(0, 2 * math.pi)

    def advance(self, time: float, seconds: float, robot: np.ndarray) -> None:
        if time < self._sets_off_s or not self._way:
            self._frame = 0
            return
        direction, to_robot = _unit(self._way[0] - self.spot), robot - self.spot
        is_close = math.hypot(*to_robot) < _SHYING_M
        if is_close and direction @ to_robot > 0:
            self._startled_at = min(self._startled_at, time)
            if time < self._startled_at + _STARTLED_S:
                self._frame = 0
                return
            sideways = _unit(to_robot)[::-1] * (-1, 1)
            direction = _EDGING * sideways * math.copysign(1, direction @ sideways)
        step = direction * self._speed * seconds
        self.spot, self._heading = self.spot + step, _bearing(self._way[0] - self.spot)
        self._walked_m += math.hypot(*step)
        self._frame = 0 if is_close else 1 + int(self._walked_m / self._step_m) % _GAIT_FRAMES
        if math.dist(self.spot, self._way[0]) < 0.15:
            self._way.pop(0)

    @property
    def actor(self) -> Actor:
        return self._actors[self._frame]

    @property
    def place(self) -> Pose:
        return Pose.on_floor(self.spot[0], self.spot[1], self._heading)

    def section(self) -> np.ndarray:
        return on_floor(self.place, self._sections[self._frame])

    def outline(self) -> np.ndarray:
        """Every vertex of the body that is as low as the robot, from above."""
        vertices = self.actor.worn.vertices
        return on_floor(self.place, vertices[vertices[:, 2] < _ROBOT_HEIGHT_M, :2])


def on_floor(pose: Pose, spots: np.ndarray) -> np.ndarray:
    return np.asarray(spots @ pose.rotation[:2, :2].T + pose.translation[:2])


def _unit(vector: np.ndarray) -> np.ndarray:
    return np.asarray(vector / math.hypot(*vector))


def _bearing(vector: np.ndarray) -> float:
    return math.atan2(vector[1], vector[0])
