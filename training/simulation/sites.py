"""A simulated site: one furnished hall and one robot's camera, seen from anywhere along the aisle."""

import math
from collections.abc import Iterator
from functools import cached_property
from itertools import islice, repeat
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.random import Generator

from depth_ped_detector.geometry.pose import Pose
from depth_ped_detector.sensing.frame import Frame
from psgan_augmentor.render.bodies import HAIR, SKIN, Figure
from psgan_augmentor.render.postures import random_joints
from psgan_augmentor.render.raster import Canvas
from psgan_augmentor.render.sensors import Sensor, smooth_noise

from . import furniture
from .cast import UPRIGHT, Actor, random_actor, upright_actors
from .clips import FRAME_ID, START_NS, hall
from .labels import annotate
from .scenes import LENSES, Stage
from .writing import start_folder, write_frame, write_index

Labelled = tuple[Frame, list[dict[str, Any]]]

_LENGTH_M, _AISLE_M, _ACTORS = 10, 1.6, 40
_PASSING = (*UPRIGHT, "wheelchair", "bending", "crouching")
_SLEEPERS_PLACE, _SLEEPERS_ROOM_M = Pose.on_floor(6.5, 0.55, -2.4), 0.8
_SECONDS_APART = 2.5
_SKIN_BGR, _HAIR_BGR = np.array([0.42, 0.55, 0.8]), np.array([0.06, 0.09, 0.13])


class Site:
    def __init__(self, seed: int) -> None:
        self.seed, rng = seed, np.random.default_rng([seed, 0x517E])
        self.room = hall(_LENGTH_M, _AISLE_M, 30, rng)
        self.lens = LENSES[str(rng.choice(["kinect1", "realsense", "kinect2"]))]
        self.sensor, height = Sensor.random(self.lens.kind, rng), rng.uniform(0.5, 1.8)
        self.mount = Pose.from_mount(height, 0.3 * (height - 0.4))

    def frames(self, count: int, visit: int, people: int) -> Iterator[Labelled]:
        """Each `visit` has its own viewpoints, noise and people, who walk or stand in the aisle."""
        rng = np.random.default_rng([self.seed, visit])
        actors = self._actors(min(_ACTORS, count) if people else 0, rng)
        for index in range(count):
            x = rng.uniform(0, _LENGTH_M - 4)
            pose = Pose.on_floor(x, rng.uniform(-0.3, 0.3), rng.uniform(-0.5, 0.5)) @ self.mount
            stage = Stage(canvas := Canvas.empty(self.lens.height, self.lens.width, self.lens.intrinsics(), pose))
            canvas.draw(self.room)
            cast = []
            for ahead in rng.permutation(np.arange(1.2, 5, 0.7))[: rng.integers(people + 1)]:
                place = Pose.on_floor(x + ahead, rng.uniform(-0.55, 0.55), rng.uniform(0, 2 * np.pi))
                cast.append((actors[rng.integers(len(actors))], place))
            yield self._record(stage, cast, index, rng)

    def record(self, folder: Path, count: int, visit: int, people: int) -> None:
        start_folder(folder)
        frames = enumerate(self.frames(count, visit, people))
        records = ((write_frame(folder, index, frame), labels) for index, (frame, labels) in frames)
        write_index(folder, records, f"Simulated site {self.seed}")

    def _actors(self, count: int, rng: Generator) -> list[Actor]:
        return upright_actors(count, rng)

    def _record(self, stage: Stage, cast: list[tuple[Actor, Pose]], index: int, rng: Generator) -> Labelled:
        for actor, place in cast:
            stage.put(actor, place)
        depth, grey = self.sensor.measure(stage.canvas, rng), self.sensor.photograph(stage.canvas, rng)
        return Frame(depth, stage.canvas.camera, grey, frame_id=f"site{self.seed}"), annotate(stage, depth)


class BusySite(Site):
    """Never empty: somebody sleeps in a chair through every visit. Its frames have colour, stamps and poses."""

    @cached_property
    def _sleeper(self) -> Actor:
        rng = np.random.default_rng([self.seed, 0x5EE9])
        joints = random_joints("sitting", rng)
        joints.turn("neck01", x=25, y=15)
        body = Figure(rng).posed(joints)
        return Actor(body, "sitting", body.mesh, [furniture.chair(rng, max(body.joints["root"][2] - 0.1, 0.2))])

    def _actors(self, count: int, rng: Generator) -> list[Actor]:
        return list(islice((actor for actor in map(random_actor, repeat(rng)) if actor.posture in _PASSING), count))

    def _record(self, stage: Stage, cast: list[tuple[Actor, Pose]], index: int, rng: Generator) -> Labelled:
        canvas = stage.canvas
        stage.put(self._sleeper, _SLEEPERS_PLACE)
        lasting_parts = canvas.part_count
        for actor, place in cast:
            if math.dist(place.translation, _SLEEPERS_PLACE.translation) > _SLEEPERS_ROOM_M:
                stage.put(actor, place)
        depth, picture = self.sensor.measure(canvas, rng), self._photograph(canvas, lasting_parts, rng)
        stamp_ns = START_NS + round(index * _SECONDS_APART * 1e9)
        labels = [label | {"asleep": label["track_id"] == 1} for label in annotate(stage, depth)]
        return Frame(depth, canvas.camera, picture, stamp_ns, FRAME_ID, pose=canvas.pose), labels

    def _photograph(self, canvas: Canvas, lasting_parts: int, rng: Generator) -> np.ndarray:
        """BGR. The first parts keep their colours from frame to frame, and only people have skin."""
        lasting = np.random.default_rng([self.seed, 0xC0]).random((lasting_parts, 4))
        chances = np.vstack([lasting, rng.random((canvas.part_count - lasting_parts, 4))])
        colours = (0.1 + 0.7 * chances[:, :1]) * (0.65 + 0.7 * chances[:, 1:])
        for hair in canvas.dark_parts:
            colours[hair] = _HAIR_BGR * (0.3 + chances[hair, 0])
            colours[hair - HAIR + SKIN] = _SKIN_BGR * (0.3 + 0.7 * chances[hair, 1])
        shading = (0.35 + 0.65 * canvas.facing) * (1 + 0.04 * smooth_noise(canvas.depth.shape, 8, rng))
        light = cv2.GaussianBlur(colours[canvas.part] * shading[..., None], (3, 3), 0.6)
        return np.asarray((240 * np.sqrt(light) + rng.normal(0, 2, light.shape)).clip(0, 255), np.uint8)
