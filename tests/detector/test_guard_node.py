"""The real guard beside the real detector node, over real DDS."""

import subprocess
import sys

import numpy as np
import pytest

pytest.importorskip("rclpy", reason="rclpy has no build for this Python")

from test_node import OUT, far_wall, fresh, start

from depth_ped_detector.io.obstacles import POINT, SURROUNDING_POINT
from depth_ped_detector.ros.types import message_class

CLOUD = message_class("sensor_msgs/PointCloud2")


@pytest.mark.parametrize("stamped", [False, True])
def test_the_base_moves_only_while_the_detector_works_and_the_way_is_free(frame, stamped):
    twist = message_class("geometry_msgs/TwistStamped" if stamped else "geometry_msgs/Twist")
    guard = [sys.executable, "-m", "depth_ped_detector.ros.guard", "--ros-args", "-r", "__ns:=/r1"]
    with start(namespace="r1") as node:
        process = subprocess.Popen([*guard, "-p", f"stamped:={stamped}"], env=node.environment)
        node.callback(process.kill)
        speeds, marks = [], []
        node.peer.create_subscription(twist, "cmd_vel", lambda m: speeds.append(getattr(m, "twist", m).linear.x), 10)
        node.peer.create_subscription(CLOUD, "people_guard/marks", marks.append, 10)
        commands = node.peer.create_publisher(twist, "cmd_vel_unguarded", 1)
        # The node's own need tf2, which comes only with a ROS distribution.
        surroundings = node.peer.create_publisher(CLOUD, "depth_ped_detector/surroundings", 1)
        player = node.connect(with_intensity=False)

        def settles_at(expected, wanted=0.5, people=(), has_camera=True, has_transform=True):
            command, points = twist(), np.array([(x, y, 1, 7, 0, 0, 0.25, 0, 0) for x, y in people], SURROUNDING_POINT)
            getattr(command, "twist", command).linear.x = wanted
            speeds.clear()
            for _ in range(1200):
                if has_camera:
                    player.publish(fresh(frame, depth=far_wall(frame), intensity=None))
                if has_transform:
                    surroundings.publish(OUT.cloud(OUT.header(0, "base_link"), points))
                commands.publish(command)
                node.pause(0.05)
                if speeds[-4:] == [pytest.approx(expected)] * 4:
                    return True
            return False

        assert settles_at(0.5)
        assert settles_at(0.29, people=[(0, 1)])
        assert np.frombuffer(marks[-1].data, POINT)["y"].mean() == pytest.approx(1, abs=0.01)
        assert settles_at(0, people=[(0.7, 0)])
        assert settles_at(-0.2, wanted=-0.2, people=[(0.7, 0)])
        for fault in ({"wanted": float("nan")}, {"has_camera": False}, {"has_transform": False}):
            assert settles_at(0, **fault)
            assert settles_at(0.5)
        node.wait(lambda: speeds[-1] == 0, 20, "stop a base that gets no more commands")
        assert settles_at(0.5)
        node.process.kill()
        assert settles_at(0)
        assert process.poll() is None
