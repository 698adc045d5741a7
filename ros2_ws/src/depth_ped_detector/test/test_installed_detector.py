"""For `colcon test`: the installed package, started as users start it."""

import os
import re
import shutil
import signal
import subprocess
from contextlib import contextmanager

import pytest

pytestmark = pytest.mark.skipif(not shutil.which("ros2"), reason="ros2 launch comes only with a ROS distribution")


@contextmanager
def launched(folder, domain, *arguments):
    alone = {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST", "ROS_LOCALHOST_ONLY": "1", "ROS_DOMAIN_ID": str(domain)}
    environment = os.environ | alone | {"ROS_LOG_DIR": str(folder), "PYTHONUNBUFFERED": "1"}
    command = ["timeout", "-s", "INT", "240", "ros2", "launch", "depth_ped_detector", "detect.launch.py", *arguments]
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as launch:
        try:
            yield launch
        finally:
            launch.send_signal(signal.SIGINT)
            launch.communicate()


def test_the_launch_file_starts_a_node_that_loads_its_model_and_starts_it_again_when_it_dies(tmp_path):
    with launched(tmp_path, 101) as launch:
        started = next(found for line in launch.stdout if (found := re.search(r"started with pid \[(\d+)", line)))
        # With no camera, a working node says that it is blind.
        assert any("is silent and has no publisher" in line for line in launch.stdout)
        os.kill(int(started[1]), signal.SIGKILL)
        assert any("Ready" in line for line in launch.stdout)


def test_a_recording_that_cannot_be_played_fails_the_launch(tmp_path):
    with launched(tmp_path, 98, f"bag:={tmp_path / 'missing'}") as launch:
        assert "does not exist" in launch.stdout.read()
        assert launch.wait() == 1
