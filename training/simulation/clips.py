"""Simulated video: a robot's camera on the move, with exact tracks."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator

from depth_ped_detector.geometry.pose import Pose
from depth_ped_detector.sensing.frame import Frame
from psgan_augmentor.render.bodies import Figure
from psgan_augmentor.render.mesh import Mesh, box
from psgan_augmentor.render.postures import gait
from psgan_augmentor.render.raster import Canvas
from psgan_augmentor.render.sensors import Sensor

from .cast import Actor, random_actor
from .furniture import FURNITURE
from .labels import annotate
from .scenes import Lens, Stage

FRAME_ID = "camera_depth_optical_frame"
STRIDE = 0.8  # two steps, as a share of stature
START_NS = 1_000_000_000


@dataclass(frozen=True, eq=False)
class Walker:
    figure: Figure
    start: np.ndarray  # x and y on the floor
    velocity: np.ndarray
    pause: tuple[float, float] = (math.inf, 0.0)  # when they stop, and for how many seconds

    def spot(self, time: float) -> np.ndarray:
        return np.asarray(self.start + self.velocity * self._walked_s(time))

    def at(self, time: float) -> tuple[Actor, Pose]:
        speed, (x, y) = math.hypot(*self.velocity), self.spot(time)
        phase = 2 * math.pi * speed * self._walked_s(time) / (STRIDE * self.figure.stature)
        body = self.figure.posed(gait(phase, min(speed, 1.1)))
        place = Pose.on_floor(x, y, math.atan2(self.velocity[1], self.velocity[0]))
        return Actor(body, "walking", body.mesh, []), place

    def _walked_s(self, time: float) -> float:
        return time - min(max(time - self.pause[0], 0), self.pause[1])


@dataclass(frozen=True, eq=False)
class Bystander:
    actor: Actor
    place: Pose


@dataclass(frozen=True, eq=False)
class Clip:
    lens: Lens
    sensor: Sensor
    room: Mesh
    camera_at: Callable[[float], Pose]
    walkers: list[Walker]
    seconds: float
    bystanders: Sequence[Bystander] = ()

    def frames(
        self, rate: float, rng: Generator, intensity: bool = False
    ) -> Iterator[tuple[Frame, list[dict[str, Any]]]]:
        """Each frame, with its pose, and its labels. A label's `track_id` counts the walkers from 1."""
        for index in range(round(self.seconds * rate)):
            time, camera = index / rate, self.lens.intrinsics()
            stage = Stage(canvas := Canvas.empty(self.lens.height, self.lens.width, camera, self.camera_at(time)))
            canvas.draw(self.room)
            for walker in self.walkers:
                stage.put(*walker.at(time))
            for bystander in self.bystanders:
                stage.put(bystander.actor, bystander.place)
            depth = self.sensor.measure(canvas, rng)
            grey = self.sensor.photograph(canvas, rng) if intensity else None
            frame = Frame(depth, camera, grey, START_NS + round(time * 1e9), FRAME_ID, pose=canvas.pose)
            yield frame, annotate(stage, depth)


def hall(length: float, clear: float, pieces: int, rng: Generator) -> Mesh:
    """A room along x, furnished outside an aisle that is `clear` metres wide."""
    width, height = clear + 5, rng.uniform(2.6, 4)
    meshes = [box((length / 2 - 1, 0, height / 2), (length + 2, width, height))]
    for index in rng.integers(len(FURNITURE), size=pieces):
        piece = FURNITURE[index](rng).moved(Pose.on_floor(0, 0, rng.uniform(0, 2 * np.pi)))
        offset = clear / 2 + np.abs(piece.vertices[:, 1]).max() + rng.uniform(0, 1.2)
        meshes.append(piece.shifted((rng.uniform(1, length), offset * rng.choice([-1, 1]), 0)))
    return Mesh.join(meshes)


def _driving(speed: float, sway: float, rng: Generator) -> Callable[[float], Pose]:
    height = rng.uniform(0.6, 1.4)
    mount, phase = Pose.from_mount(height, 0.25 * (height - 0.8)), rng.uniform(0, 2 * np.pi)
    return lambda time: Pose.on_floor(speed * time, 0, sway * math.sin(0.8 * time + phase)) @ mount


def crossing(lens: Lens, rng: Generator, people: int = 3) -> Clip:
    """People cross the aisle from both sides, one behind another, while the robot drives towards them."""
    walkers = []
    for index, x in enumerate(3.8 + 0.85 * rng.permutation(people)):
        side, speed = (-1) ** index, rng.uniform(0.7, 1.4)
        start = np.array([x, side * speed * rng.uniform(2, 3)])
        walkers.append(Walker(Figure(rng), start, np.array([rng.normal(0, 0.05), -side * speed])))
    camera = _driving(rng.uniform(0.2, 0.45), 0.2, rng)
    back_row = [FURNITURE[rng.integers(len(FURNITURE))](rng).moved(Pose.on_floor(7.3, y, np.pi)) for y in range(-4, 5)]
    return Clip(
        lens, Sensor.random(lens.kind, rng), Mesh.join([hall(8, 8, 8, rng), *back_row]), camera, walkers, seconds=5
    )


def behind_a_screen(lens: Lens, rng: Generator) -> Clip:
    """The first walker is out of sight for 5 s. Meanwhile a second passes behind the screen, and a third before it."""
    width, side, pace = rng.uniform(1.2, 2), rng.choice([-1, 1]), rng.uniform(0.7, 1.2)
    hidden_s = (width * 4.4 / 3.6 - 0.4) / pace  # if they didn't stop
    walkers = [
        Walker(Figure(rng), np.array([4.4, 2.4 * side]), np.array([0, -side * pace]), (2.4 / pace, 5 - hidden_s))
    ]
    for x in (5.1, 2.8):
        side, speed = rng.choice([-1, 1]), rng.uniform(0.7, 1.4)
        start = np.array([x, side * speed * rng.uniform(4, 6)])
        walkers.append(Walker(Figure(rng), start, np.array([0, -side * speed])))
    room = Mesh.join([hall(7, 14, 6, rng), box((3.6, 0, 1.1), (0.1, width, 2.2))])
    camera = _driving(0, 0.05, rng)
    return Clip(lens, Sensor.random(lens.kind, rng), room, camera, walkers, seconds=4.8 / pace + 5 - hidden_s)


def empty_drive(lens: Lens, rng: Generator) -> Clip:
    """Half a minute through a furnished room with nobody in it."""
    return Clip(lens, Sensor.random(lens.kind, rng), hall(20, 1.4, 45, rng), _driving(0.55, 0.45, rng), [], seconds=30)


def past_bystanders(lens: Lens, rng: Generator) -> Clip:
    """A drive past people of every posture, who keep still."""
    places = [Pose.on_floor(x, (-1) ** x * rng.uniform(0.9, 1.8), rng.uniform(0, 2 * np.pi)) for x in range(3, 11)]
    people = [Bystander(random_actor(rng), place) for place in places]
    return Clip(lens, Sensor.random(lens.kind, rng), hall(12, 4.6, 20, rng), _driving(0.55, 0.45, rng), [], 16, people)


def approach(lens: Lens, rng: Generator, child: bool = False) -> Clip:
    """Somebody walks from 2 m right up to the lens."""
    walker = Walker(Figure(rng, child), np.array([2.0, rng.normal(0, 0.05)]), np.array([-0.85, 0]))
    return Clip(lens, Sensor.random(lens.kind, rng), hall(5, 1.6, 8, rng), _driving(0, 0, rng), [walker], seconds=2)
