"""A simulated site: one furnished hall and one robot's camera, seen from anywhere along the aisle."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from depth_ped_detector.geometry.pose import Pose
from depth_ped_detector.sensing.frame import Frame
from psgan_augmentor.render.raster import Canvas
from psgan_augmentor.render.sensors import Sensor

from .cast import upright_actors
from .clips import hall
from .labels import annotate
from .scenes import LENSES, Stage
from .writing import start_folder, write_frame, write_index

_LENGTH_M, _AISLE_M, _ACTORS = 10, 1.6, 40


class Site:
    def __init__(self, seed: int) -> None:
        self.seed, rng = seed, np.random.default_rng([seed, 0x517E])
        self.room = hall(_LENGTH_M, _AISLE_M, 30, rng)
        self.lens = LENSES[str(rng.choice(["kinect1", "realsense", "kinect2"]))]
        self.sensor, height = Sensor.random(self.lens.kind, rng), rng.uniform(0.5, 1.8)
        self.mount = Pose.from_mount(height, 0.3 * (height - 0.4))

    def frames(self, count: int, visit: int, people: int) -> Iterator[tuple[Frame, list[dict[str, Any]]]]:
        """Each `visit` has its own viewpoints, noise and people, who walk or stand in the aisle."""
        rng = np.random.default_rng([self.seed, visit])
        actors = upright_actors(min(_ACTORS, count) if people else 0, rng)
        for _ in range(count):
            x = rng.uniform(0, _LENGTH_M - 4)
            pose = Pose.on_floor(x, rng.uniform(-0.3, 0.3), rng.uniform(-0.5, 0.5)) @ self.mount
            stage = Stage(canvas := Canvas.empty(self.lens.height, self.lens.width, self.lens.intrinsics(), pose))
            canvas.draw(self.room)
            for ahead in rng.permutation(np.arange(1.2, 5, 0.7))[: rng.integers(people + 1)]:
                place = Pose.on_floor(x + ahead, rng.uniform(-0.55, 0.55), rng.uniform(0, 2 * np.pi))
                stage.put(actors[rng.integers(len(actors))], place)
            depth, grey = self.sensor.measure(canvas, rng), self.sensor.photograph(canvas, rng)
            yield Frame(depth, canvas.camera, grey, frame_id=f"site{self.seed}"), annotate(stage, depth)

    def record(self, folder: Path, count: int, visit: int, people: int) -> None:
        start_folder(folder)
        frames = enumerate(self.frames(count, visit, people))
        records = ((write_frame(folder, index, frame), labels) for index, (frame, labels) in frames)
        write_index(folder, records, f"Simulated site {self.seed}")
