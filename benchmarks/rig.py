"""Four VGA cameras at 30 Hz on one robot: the share of a core that the pipeline and the command take."""

import os
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from depth_ped_detector.io.bag_writer import BagWriter, make_message
from depth_ped_detector.io.messages import Messages
from depth_ped_detector.pipeline import Pipeline, warm_up
from depth_ped_detector.ros.types import is_installed
from depth_ped_detector.sensing.frame import Frame
from depth_ped_detector.settings import Settings
from ped_training.simulation.drives import handover
from ped_training.simulation.scenes import LENSES
from tests.harness import Harness

from .clock import run
from .node import cpu_seconds

_SEED, _RATE = 4242, 30


def render() -> tuple[list[Frame], float]:
    rng = np.random.default_rng(_SEED)
    drive = handover(rng)
    cameras = [replace(camera, lens=LENSES["kinect1_vga"], rate=_RATE) for camera in drive.cameras]
    return [frame for _, frame, _ in replace(drive, cameras=cameras).frames(rng)], drive.seconds


def measure(folder: Path) -> None:
    frames, seconds = render()
    pipeline = Pipeline(Settings(), [Settings()] * 4)
    warm_up(pipeline.detector)
    start = time.thread_time()
    for frame in frames:
        pipeline.process(frame)
    print(f"four cameras, pipeline: {(time.thread_time() - start) / seconds:.0%} of a core")

    messages = Messages(make_message)
    with BagWriter(folder / "rig") as bag:
        for frame in frames:
            assert frame.pose
            bag.write("/tf", frame.stamp_ns, messages.transforms(frame.stamp_ns, "odom", frame.frame_id, frame.pose))
            for topic, message in messages.camera_messages(frame).items():
                bag.write(f"/camera{frame.source}/{topic}", frame.stamp_ns, message)
    topics = [f"--depth-topic=/camera{source}/depth/image" for source in range(4)]
    took, megabytes = run("depth-ped", "detect", folder / "rig", *topics)
    print(f"four cameras, depth-ped detect: {took:.1f} s for {seconds} s of recording, {megabytes:.0f} MB")
    _measure_node(frames, seconds)


def _measure_node(frames: list[Frame], seconds: float) -> None:
    if not is_installed("tf2_ros"):
        print("four cameras, node: skipped, since tf2 comes only with a ROS distribution")
        return
    names = [f"camera{source}" for source in range(4)]
    with Harness(1 + os.getpid() % 100, ["-p", f"cameras:={','.join(names)}"]) as node:
        node.listen("obstacles")
        players = [node.connect(with_intensity=False, camera=name) for name in names]
        before, start = cpu_seconds(node.process), time.monotonic() - frames[0].stamp
        for frame in frames:
            node.pause(start + frame.stamp - time.monotonic())
            players[frame.source].publish(replace(frame, mount=None))
        node.pause(0.3)
        share = (cpu_seconds(node.process) - before) / seconds
        print(f"four cameras, node: {share:.0%} of a core, {len(node.heard['obstacles'])} of {len(frames)} answered")
