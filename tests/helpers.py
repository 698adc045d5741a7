"""What many tests share: paths, commands and changes to a frame."""

import json
import socket
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from depth_ped_detector.io.bag_writer import BagWriter, make_message
from depth_ped_detector.io.messages import Messages

ROOT = Path(__file__).parent.parent
DEMO_BAG = ROOT / "examples" / "demo_bag"
SHARED = ROOT.parent / "shared" / "data"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="the real recordings are not beside this checkout")
BAG_MESSAGES = Messages(make_message)
TOPICS = {
    "depth/image": "/camera/depth/image_raw",
    "depth/camera_info": "/camera/depth/camera_info",
    "intensity/image": "/camera/ir/image_raw",
}


def command(name, *arguments):
    return subprocess.run([Path(sys.executable).with_name(name), *map(str, arguments)], capture_output=True, text=True)


def detect(*arguments):
    run = command("depth-ped", "detect", *arguments)
    assert run.returncode == 0, run.stderr
    return [json.loads(line) for line in run.stdout.splitlines()]


def assert_one_line_error(run, *words):
    assert run.returncode != 0
    assert "Traceback" not in run.stderr
    last = run.stderr.strip().splitlines()[-1]
    assert last.startswith("error:")
    assert all(word in last for word in words), last


def write_bag(folder, frames, change=lambda messages, index: messages, topics=TOPICS):
    with BagWriter(folder) as bag:
        for index, frame in enumerate(frames):
            for name, message in change(BAG_MESSAGES.camera_messages(frame), index).items():
                bag.write(topics.get(name, name), frame.stamp_ns, message)
    return folder


def doubled(frame):
    depth, intensity = (image.repeat(2, 0).repeat(2, 1) for image in (frame.depth, frame.intensity))
    return replace(frame, depth=depth, intensity=intensity, camera=frame.camera.scaled(2, 2))


def radial(frame):
    columns, rows = np.meshgrid(*(np.arange(side) for side in frame.depth.shape[::-1]))
    distance = np.linalg.norm(frame.camera.unproject(columns, rows, frame.depth.astype(float)), axis=2)
    return replace(frame, depth=np.rint(distance).astype(np.uint16))


def assert_same_places(found, expected, tolerance=0.03):
    found, expected = (
        np.array(sorted(np.reshape(places, (-1, 3)).tolist(), key=lambda p: p[2])) for places in (found, expected)
    )
    assert len(expected) > 0
    np.testing.assert_allclose(found, expected, atol=tolerance)


def assert_same_spots(found, expected):
    """For a scene that was resampled. Dark hair leaves a box's top, and so a centre's height, less certain."""
    assert_same_places(np.multiply(found, (1, 0.25, 1)), np.multiply(expected, (1, 0.25, 1)), 0.05)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]
