"""Simulated robots among people: several cameras on one base, and people who come close."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.random import Generator

from depth_ped_detector.geometry.pose import Pose
from depth_ped_detector.sensing.frame import Frame
from psgan_augmentor.render.bodies import SHOES, TOP, TROUSERS, Figure
from psgan_augmentor.render.mesh import Mesh, box, lathe
from psgan_augmentor.render.postures import gait
from psgan_augmentor.render.raster import Canvas
from psgan_augmentor.render.sensors import Sensor

from .cast import Actor
from .clips import START_NS, STRIDE, hall
from .labels import annotate
from .scenes import LENSES, Lens, Stage

GUISES = ("plain", "black trousers", "black clothes", "child", "cart", "blanket", "box")
MANOEUVRES = ("walks up and stands", "walks past", "crosses side-on", "is passed")
_BLACK = {"black trousers": (TROUSERS, SHOES), "black clothes": (TOP, TROUSERS, SHOES)}
_BRAKING_S = 0.6


@dataclass(frozen=True, eq=False)
class Pedestrian:
    figure: Figure
    start: np.ndarray  # x and y on the floor
    heading: float
    speed: float
    stops_after_m: float = math.inf
    guise: str = "plain"

    def walked(self, time: float) -> tuple[float, float]:
        """Metres so far, and the speed now."""
        braking_from = self.stops_after_m / self.speed - _BRAKING_S / 2 if self.speed else math.inf
        if time <= braking_from:
            return self.speed * time, self.speed
        left = max(1 - (time - braking_from) / _BRAKING_S, 0)
        return self.stops_after_m - self.speed * _BRAKING_S / 2 * left**2, self.speed * left

    def place(self, time: float) -> Pose:
        return Pose.on_floor(self.start[0], self.start[1], self.heading) @ Pose.on_floor(self.walked(time)[0], 0, 0)

    def actor(self, time: float) -> Actor:
        metres, speed = self.walked(time)
        stature = self.figure.stature
        body = self.figure.posed(gait(2 * math.pi * metres / (STRIDE * stature), min(speed, 1.1)))
        worn, props = body.mesh, []
        if self.guise == "cart":
            props = [box((0.75, 0, 0.6), (0.8, 0.55, 0.9))]
        elif self.guise == "box":
            props = [box((0.36, 0, 0.7 * stature), (0.4, 0.6, 0.6))]
        elif self.guise == "blanket":
            cloak = lathe(np.array([0.2, 0.55, 0.85, 1.02]) * stature, [0.38, 0.36, 0.3, 0.14], squash=0.8)
            worn = Mesh.join([worn, cloak])
        return Actor(body, "walking", worn, props)


@dataclass(frozen=True, eq=False)
class RigCamera:
    lens: Lens
    sensor: Sensor
    mount: Pose
    rate: float


@dataclass(frozen=True, eq=False)
class Drive:
    room: Mesh
    cameras: list[RigCamera]
    robot_at: Callable[[float], Pose]
    people: list[Pedestrian]
    seconds: float
    notes: dict[str, str] = field(default_factory=dict)

    def frames(self, rng: Generator) -> Iterator[tuple[float, Frame, list[dict[str, Any]]]]:
        """Of all cameras in the order of time: the time, the frame and its labels."""
        moments = [
            ((index + source / len(self.cameras)) / camera.rate, source)
            for source, camera in enumerate(self.cameras)
            for index in range(round(self.seconds * camera.rate))
        ]
        for time, source in sorted(moments):
            yield time, *self._render(time, source, rng)

    def _render(self, time: float, source: int, rng: Generator) -> tuple[Frame, list[dict[str, Any]]]:
        camera = self.cameras[source]
        pose = self.robot_at(time) @ camera.mount
        stage = Stage(canvas := Canvas.empty(camera.lens.height, camera.lens.width, camera.lens.intrinsics(), pose))
        canvas.draw(self.room)
        for person in self.people:
            stage.put(person.actor(time), person.place(time), _BLACK.get(person.guise, ()))
        depth = camera.sensor.measure(canvas, rng)
        stamp_ns, name = START_NS + round(time * 1e9), f"camera{source}_optical_frame"
        frame = Frame(depth, canvas.camera, None, stamp_ns, name, pose=pose, mount=camera.mount, source=source)
        return frame, annotate(stage, depth)


def _camera(lens: str, yaw: float, height: float, rate: float, rng: Generator) -> RigCamera:
    mount = Pose.on_floor(0, 0, yaw) @ Pose.on_floor(0.15, 0, 0) @ Pose.from_mount(height, 0.3 * (height - 0.8))
    return RigCamera(LENSES[lens], Sensor.random(LENSES[lens].kind, rng), mount, rate)


def handover(rng: Generator) -> Drive:
    """A robot with a camera on each side meets three walkers, who pass from its front view to its rear one."""
    height = rng.uniform(0.8, 1.3)
    rates = zip((0, np.pi / 2, np.pi, -np.pi / 2), (15, 10, 10, 6), strict=True)
    cameras = [_camera("realsense", yaw, height, rate, rng) for yaw, rate in rates]
    side, speed = rng.choice([-1.0, 1.0]), rng.uniform(0.2, 0.45)
    people = [
        Pedestrian(Figure(rng), np.array([x, side * y]), heading + rng.normal(0, 0.03), rng.uniform(0.8, 1.3))
        for x, y, heading in ((8.5, 1.6, np.pi), (10, -2.3, np.pi), (1.5, 2.5, 0))
    ]
    return Drive(hall(13, 6.6, 20, rng), cameras, lambda time: Pose.on_floor(4.5 + speed * time, 0, 0), people, 6.5)


def encounter(guise: str, manoeuvre: str, lens: str, rng: Generator) -> Drive:
    """One person comes within 1.5 m of a robot with one camera."""
    figure, pace, side = Figure(rng, child=guise == "child"), rng.uniform(0.6, 1.3), rng.choice([-1.0, 1.0])
    driving, turning = rng.uniform(0.25, 0.5), 0.0
    if manoeuvre == "walks up and stands":
        gap = rng.uniform(0.9, 1.3) + (0.6 if guise == "cart" else 0)
        person = Pedestrian(figure, np.array([4.5, rng.normal(0, 0.15)]), np.pi, pace, 4.5 - gap, guise)
        driving, turning, seconds = 0.0, rng.uniform(-0.03, 0.03), (4.5 - gap) / pace + 6
    elif manoeuvre == "walks past":
        person = Pedestrian(figure, np.array([5.5, side * rng.uniform(0.7, 1.2)]), np.pi, pace, guise=guise)
        seconds = 7 / (pace + driving)
    elif manoeuvre == "crosses side-on":
        # At a slant, so that they are in view before they are near.
        start, nearest = np.array([3.2, side * 1.7]), np.array([rng.uniform(1.1, 1.4), 0])
        person = Pedestrian(figure, start, math.atan2(*(nearest - start)[::-1]), pace, guise=guise)
        driving, seconds = 0.0, 4.8 / pace
    else:
        heading = np.pi * int(rng.integers(2)) if guise == "cart" else rng.uniform(0, 2 * np.pi)
        person = Pedestrian(figure, np.array([3.5, side * rng.uniform(0.7, 1.2)]), heading, 0, guise=guise)
        seconds = 5 / driving
    camera = _camera(lens, 0, rng.uniform(0.25, 1.5), 10, rng)

    def robot_at(time: float) -> Pose:
        return Pose.on_floor(driving * time, 0, turning * time)

    return Drive(hall(7, 4.4, 12, rng), [camera], robot_at, [person], seconds, {"guise": guise, "manoeuvre": manoeuvre})
