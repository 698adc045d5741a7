"""For `colcon test`: the installed package, started as users start it."""

import os
import shutil
import signal
import subprocess

import pytest


@pytest.mark.skipif(not shutil.which("ros2"), reason="ros2 launch comes only with a ROS distribution")
def test_the_launch_file_starts_a_node_that_loads_its_model(tmp_path):
    alone = {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST", "ROS_LOCALHOST_ONLY": "1", "ROS_DOMAIN_ID": "101"}
    environment = os.environ | alone | {"ROS_LOG_DIR": str(tmp_path), "PYTHONUNBUFFERED": "1"}
    command = ["timeout", "-s", "INT", "240", "ros2", "launch", "depth_ped_detector", "detect.launch.py"]
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as launch:
        try:
            # With no camera, a working node says that it is blind.
            assert any("is silent and has no publisher" in line for line in launch.stdout)
        finally:
            launch.send_signal(signal.SIGINT)
            launch.communicate()
