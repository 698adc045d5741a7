"""A small room, and ways to run the augmentor on it."""

import json

import numpy as np

from depth_ped_detector import Intrinsics, Pose
from depth_ped_detector.sensing.frame import Frame
from psgan_augmentor.job import Job
from psgan_augmentor.render.mesh import Mesh, box
from psgan_augmentor.render.raster import Canvas
from psgan_augmentor.render.sensors import Sensor
from psgan_augmentor.settings import Settings

CAMERA = Intrinsics(260, 260, 159.5, 119.5)
TABLE_CENTRE, TABLE_SIZE = np.array([3.0, -0.9, 0.4]), np.array([1.0, 1.2, 0.8])
ROOM = Mesh.join([box((3, 0, 1.5), (8, 6, 3)), box(TABLE_CENTRE, TABLE_SIZE), box((2, 0.5, 1.5), (0.12, 0.12, 3))])
SENSOR = Sensor("structured_light", 0.4, 10, 0.001, 0.001, 0.05, 0.0, 0.0)


def room_frames(count, *things):
    """A camera that pans across the room."""
    for index, yaw in enumerate(np.linspace(-0.25, 0.25, count)):
        rng, pose = np.random.default_rng(index), Pose.on_floor(0, 0, yaw) @ Pose.from_mount(1.3, 0.2)
        canvas = Canvas.empty(240, 320, CAMERA, pose)
        for mesh in (ROOM, *things):
            canvas.draw(mesh)
        depth, grey = SENSOR.measure(canvas, rng), SENSOR.photograph(canvas, rng)
        yield Frame(depth, CAMERA, grey, 10**9 + index * 10**8, "optical", pose=pose)


def augment(inputs, output, **settings):
    job = Job(inputs if isinstance(inputs, list) else [inputs], output, Settings(**settings))
    for _ in job.run():
        pass
    return json.loads((output / "manifest.json").read_text())


def contents(folder):
    return {str(file.relative_to(folder)): file.read_bytes() for file in folder.rglob("*") if file.is_file()}
