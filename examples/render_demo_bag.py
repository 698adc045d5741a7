"""Renders examples/demo_bag. Needs the `train` extra."""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import typer

from depth_ped_detector.io.bag_writer import BagWriter, make_message
from depth_ped_detector.io.messages import Messages
from ped_training.simulation.clips import Walker, crossing
from ped_training.simulation.scenes import LENSES
from psgan_augmentor.render.bodies import Figure
from psgan_augmentor.render.sensors import Sensor

KINECT = Sensor("structured_light", near=0.5, far=9.5, noise=0.0008, ragged=0.001, baseline=0.04, dropout=0.1, smear=0)
PATHS = [(3.8, 2.0, -0.9), (4.6, -2.2, 1.0), (5.4, 0.9, -0.7)]  # x, y and the speed along y


def render(output: Path, seed: int = 2027) -> None:
    rng, messages = np.random.default_rng(seed), Messages(make_message)
    walkers = [Walker(Figure(rng), np.array([x, y]), np.array([0, speed])) for x, y, speed in PATHS]
    clip = replace(crossing(LENSES["kinect1"], rng), sensor=KINECT, walkers=walkers)
    with BagWriter(output) as bag:
        for frame, _ in clip.frames(10, rng, intensity=True):
            assert frame.pose is not None and frame.intensity is not None
            camera = messages.camera_messages(frame)
            jpeg = cv2.imencode(".jpg", frame.intensity)[1].tobytes()
            grey = make_message(
                "sensor_msgs/CompressedImage",
                header=camera["depth/image"].header,
                format="mono8; jpeg compressed ",
                data=jpeg,
            )
            bag.write("/tf", frame.stamp_ns, messages.transforms(frame.stamp_ns, "odom", frame.frame_id, frame.pose))
            bag.write("/camera/depth/camera_info", frame.stamp_ns, camera["depth/camera_info"])
            bag.write("/camera/ir/image_raw/compressed", frame.stamp_ns, grey)
            bag.write("/camera/depth/image_raw", frame.stamp_ns, camera["depth/image"])


if __name__ == "__main__":
    typer.run(render)
