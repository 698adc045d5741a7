"""`depth-ped play` sends what the node can read, whatever the recording's unit."""

import subprocess
import sys

import numpy as np
import pytest

pytest.importorskip("rclpy", reason="rclpy has no build for this Python")

import recorders
from helpers import assert_same_places
from test_node import places, start

from depth_ped_detector.io.images import stamp_ns
from depth_ped_detector.ros.player import in_unit
from depth_ped_detector.sensing.frame import Frame
from depth_ped_detector.sensing.readings import as_millimetres


def test_a_folder_of_pngs_plays_into_the_node(tmp_path, detector, frames):
    recorders.png_folder(tmp_path, frames, 0.0002, listed=True)
    camera = frames[0].camera
    options = ["--intrinsics", f"{camera.fx},{camera.fy},{camera.cx},{camera.cy}", "--depth-unit", "0.0002"]
    command = [sys.executable, "-m", "depth_ped_detector", "play", tmp_path, *options, "--clock", "--loop"]
    with start(min_score=0.3) as node:  # so that nobody waits for a second frame, whichever is answered first
        node.listen("poses")
        with subprocess.Popen(command, env=node.environment) as player:
            try:
                node.wait(lambda: node.heard["poses"], 240, "answer")
            finally:
                player.kill()
    answer = node.heard["poses"][0]

    (played,) = (frame for frame in frames if frame.stamp_ns == stamp_ns(answer))
    assert_same_places(places(answer), detector.detect(played.depth, camera).positions, 0.1)


@pytest.mark.parametrize("nodes_unit", [0, 0.0002, 0.001])
@pytest.mark.parametrize("counts_a_millimetre", [None, 1, 5])
def test_the_node_reads_the_same_millimetres_in_its_own_unit(nodes_unit, counts_a_millimetre, frame):
    recorded = counts_a_millimetre and frame.depth * np.uint16(counts_a_millimetre)
    sent = in_unit(Frame(frame.depth, frame.camera, recorded=recorded), nodes_unit)
    pixels = sent.depth if sent.recorded is None else sent.recorded
    np.testing.assert_array_equal(as_millimetres(pixels, nodes_unit), frame.depth)
