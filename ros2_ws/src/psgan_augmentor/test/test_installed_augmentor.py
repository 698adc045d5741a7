"""For `colcon test`: the installed package, started as users start it."""

import os
import shutil
import subprocess
from importlib import resources

import pytest


def test_the_generator_is_installed_and_small():
    assert 1e6 < len((resources.files("psgan_augmentor.models") / "default.safetensors").read_bytes()) < 15e6


@pytest.mark.skipif(not shutil.which("ros2"), reason="ros2 launch comes only with a ROS distribution")
def test_the_launch_file_starts_a_node_that_names_a_missing_bag(tmp_path):
    pytest.importorskip("torch", reason="`make ros-gan` installs it")
    alone = {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST", "ROS_LOCALHOST_ONLY": "1", "ROS_DOMAIN_ID": "100"}
    command = ["ros2", "launch", "psgan_augmentor", "augment.launch.py", "bag:=absent", "output:=set"]
    environment = os.environ | alone | {"ROS_LOG_DIR": str(tmp_path)}
    run = subprocess.run(command, env=environment, cwd=tmp_path, capture_output=True, text=True, timeout=240)
    assert run.returncode != 0
    assert "absent does not exist" in run.stdout
