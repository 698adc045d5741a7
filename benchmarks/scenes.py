"""Inputs that no setting was chosen on: four kinds of scene, each through three cameras."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import numpy as np

from depth_ped_detector.geometry.pose import Pose
from depth_ped_detector.io.bag_writer import BagWriter, make_message
from depth_ped_detector.io.messages import Messages
from depth_ped_detector.sensing.frame import Frame
from ped_training.simulation.cast import upright_actors
from ped_training.simulation.clips import hall
from ped_training.simulation.scenes import LENSES, Stage
from psgan_augmentor.render.raster import Canvas
from psgan_augmentor.render.sensors import Sensor

CAMERAS = {"176x144": "sr4000", "640x480": "kinect1_vga", "1280x720": "realsense_hd"}
SCENES = {"empty": (0, 0), "cluttered": (40, 2), "crowd of 20": (0, 20), "noise": (0, 0)}  # furniture and people
PERIOD_NS = 33_333_333
_SEED = 4242


def render(scene: str, camera: str, count: int) -> list[Frame]:
    """A camera that creeps forward past people who stand still."""
    rng, lens = np.random.default_rng(_SEED), LENSES[CAMERAS[camera]]
    if scene == "noise":
        images = (rng.integers(0, 8000, (2, lens.height, lens.width), np.uint16) for _ in range(count))
        return [Frame(depth, lens.intrinsics(), grey.astype(np.uint8), frame_id="optical") for depth, grey in images]
    pieces, people = SCENES[scene]
    room, sensor, frames = hall(9, 1.2, pieces, rng), Sensor.random(lens.kind, rng), []
    rows = enumerate((3, 3.9, 4.8, 5.7))
    spots = [(x, x * (y + 0.05 * (-1) ** row)) for row, x in rows for y in (0, 0.2, -0.2, 0.4, -0.4)]
    spots = spots if people > 2 else [(3.2, 0.2), (4.5, -0.3)]  # in the aisle
    places = [Pose.on_floor(x, y, rng.uniform(0, 2 * np.pi)) for x, y in spots]
    actors = upright_actors(people, rng)
    for index in range(count):
        pose = Pose.on_floor(0.02 * index, 0, 0.004 * index) @ Pose.from_mount(2.6, 0.42)
        stage = Stage(canvas := Canvas.empty(lens.height, lens.width, lens.intrinsics(), pose))
        canvas.draw(room)
        for actor, place in zip(actors, places, strict=False):
            stage.put(actor, place)
        depth, grey = sensor.measure(canvas, rng), sensor.photograph(canvas, rng)
        frames.append(Frame(depth, canvas.camera, grey, frame_id="optical"))
    return frames


def to_and_fro(frames: Sequence[Frame], count: int, period_ns: int = PERIOD_NS) -> Iterator[Frame]:
    """Forwards and then backwards, so that people never jump."""
    for index, frame in enumerate(islice(cycle([*frames, *frames[::-1]]), count)):
        yield replace(frame, stamp_ns=10**9 + index * period_ns)


def write_bag(folder: Path, frames: Iterator[Frame], encode: Callable[[Messages, Frame], Any] | None = None) -> Path:
    """`encode` gives the depth message another form."""
    messages, encoded = Messages(make_message), dict[int, Any]()
    with BagWriter(folder) as bag:
        for frame in frames:
            camera = messages.camera_messages(frame)
            if encode:  # a clip repeats its images, and the encoders are slow
                image = encoded[id(frame.depth)] = encoded.get(id(frame.depth)) or encode(messages, frame)
                camera["depth/image"] = replace(image, header=camera["depth/image"].header)
            for topic, message in camera.items():
                bag.write(f"/{topic}", frame.stamp_ns, message)
    return folder
