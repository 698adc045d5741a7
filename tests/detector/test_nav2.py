"""The launch file's changes to a robot's Nav2, and the node's clouds against Nav2's documented filters."""

from dataclasses import replace
from xml.etree import ElementTree

import cv2
import numpy as np
import pytest
import yaml
from helpers import ROOT

from depth_ped_detector import InputError
from depth_ped_detector.io.obstacles import clearing_points, obstacle_points, stop_points
from depth_ped_detector.navigation.nav2 import section, set_up, with_patience
from depth_ped_detector.navigation.settings import GuardSettings
from depth_ped_detector.pipeline import Pipeline
from depth_ped_detector.settings import Settings

LAYER = yaml.safe_load((ROOT / "launch" / "nav2_people.yaml").read_text())
ROBOT = """
local_costmap:
  local_costmap:
    ros__parameters:
      global_frame: odometry
      robot_base_frame: chassis
      footprint: "[[0.5, 0.3], [0.5, -0.3], [-0.2, 0]]"
      plugins: [voxel_layer, spread]
      spread: {plugin: "nav2_costmap_2d::InflationLayer"}
global_costmap:
  global_costmap:
    ros__parameters: {plugins: [static_layer, inflation_layer], update_frequency: 1}
velocity_smoother:
  ros__parameters: {max_decel: [-0.8, 0.0, -2.0]}
"""
MONITOR = "collision_monitor: {ros__parameters: {cmd_vel_out_topic: wheels, polygons: [own]}}"
CELL = 0.05


def xyz(cloud):
    return np.column_stack([cloud[axis] for axis in "xyz"])


def test_a_walker_leaves_no_trail(clip):
    pipeline, costmap, ever = Pipeline(Settings()), np.zeros((600, 600), np.uint8), set()
    for frame in clip:
        report = pipeline.process(frame)
        origin = (frame.pose.translation[:2] // CELL + 300).astype(int).tolist()
        for end in (frame.pose.apply(xyz(clearing_points(report)))[:, :2] // CELL + 300).astype(int).tolist():
            cv2.line(costmap, origin, end, 0)  # Nav2 clears, then marks
        cells = (frame.pose.apply(xyz(obstacle_points(report)))[:, :2] // CELL + 300).astype(int)
        costmap[cells[:, 1], cells[:, 0]] = 1
        marked = set(map(tuple, cells.tolist()))
        assert costmap.sum() == len(marked)
        assert len(marked) >= 8 * min(len(report.people), 1)
        ever |= marked
    assert len(ever) > 500


def fires(points, centre):
    """A monitor's zone of 0.7 m, with Nav2's default heights and count."""
    counted = points[(points[:, 2] >= 0.05) & (points[:, 2] <= 0.5)]
    return (np.linalg.norm(counted[:, :2] - centre, axis=1) < 0.7).sum() >= 4


@pytest.mark.parametrize("floor", ["tf", "parameters", "unknown"])
def test_the_collision_monitor_sees_people_whose_legs_are_out_of_view(clip, floor):
    frame, pose = clip[10], clip[10].pose
    waist = int(frame.camera.project(pose.inverse().apply(np.array([5, 0, 0.7])))[1])
    cropped = replace(frame, depth=frame.depth[:waist], intensity=None, pose=pose if floor == "tf" else None)
    mount = {
        "camera_height": float(pose.translation[2]),
        "camera_pitch": float(np.degrees(np.arcsin(-pose.rotation[2, 2]))),
    }
    report = Pipeline(Settings(**mount if floor == "parameters" else {})).process(cropped)
    assert report.floor_source == floor
    assert len(report.people) >= 2
    for person in pose.apply(report.people.positions):
        assert fires(pose.apply(xyz(obstacle_points(report))), person[:2])


def test_a_broken_stream_fires_a_zone_around_the_base():
    assert fires(xyz(stop_points()), np.zeros(2))


def test_both_costmaps_get_people_before_their_inflation_and_in_the_namespace():
    parameters = set_up(yaml.safe_load(ROBOT), LAYER, "/r1", "jazzy").parameters
    local, wide = (parameters[name][name]["ros__parameters"] for name in ("local_costmap", "global_costmap"))
    assert local["plugins"] == ["voxel_layer", "people_layer", "spread"]
    assert wide["plugins"] == ["static_layer", "people_layer", "inflation_layer"]
    assert wide["people_layer"]["marks"]["topic"] == "/r1/people_guard/marks"
    assert (local["update_frequency"], wide["update_frequency"]) == (5.0, 4.0)
    assert "&id" not in yaml.safe_dump(parameters)  # ROS refuses YAML's aliases


@pytest.mark.parametrize("distro, stamped", [("humble", False), ("jazzy", False), ("lyrical", True)])
def test_the_guard_and_the_detector_learn_the_robot_from_its_nav2_parameters(distro, stamped):
    setup = set_up(yaml.safe_load(ROBOT), LAYER, "", distro)
    guard = GuardSettings(**setup.guard)
    assert (guard.outline().reach, guard.deceleration, guard.stamped) == (pytest.approx(0.583, 0.01), 0.8, stamped)
    assert setup.detector == {"base_frame": "chassis", "fixed_frame": "odometry"}


def test_a_setting_for_all_nodes_counts_and_an_empty_heading_is_no_monitor():
    text = ROBOT + "/**: {ros__parameters: {enable_stamped_cmd_vel: true}}\ncollision_monitor:\n"
    assert set_up(yaml.safe_load(text), LAYER, "", "jazzy").guard["stamped"]
    assert not set_up(yaml.safe_load(text), LAYER, "", "humble").needs_monitor


def topic_of(setup, node, topic, nav2s_own):
    """ROS takes the first rule that fits, and a launch file's come before a node's own."""
    rules = [*setup.remappings, *nav2s_own.items()]
    return next((new for old, new in rules if old in (topic, f"{node}:{topic}")), topic)


@pytest.mark.parametrize("distro", ["humble", "jazzy", "lyrical"])
@pytest.mark.parametrize("monitor", ["", MONITOR])
def test_every_velocity_goes_through_the_guard(distro, monitor):
    setup = set_up(yaml.safe_load(ROBOT + monitor), LAYER, "", distro)
    assert setup.base_topic == ("wheels" if monitor else "cmd_vel")
    assert setup.needs_monitor == (distro == "humble" and bool(monitor))
    for node in ("controller_server", "behavior_server", "velocity_smoother"):
        assert topic_of(setup, node, "cmd_vel", {}) == "cmd_vel_nav"
    for node in ("docking_server", "following_server"):
        assert topic_of(setup, node, "cmd_vel", {}) == "cmd_vel_unguarded"
    to_base = {"cmd_vel_smoothed": "cmd_vel"} if distro == "humble" else {}
    smoothed = topic_of(setup, "velocity_smoother", "cmd_vel_smoothed", to_base)
    assert smoothed == ("cmd_vel_unguarded" if distro == "humble" and not monitor else "cmd_vel_smoothed")
    assert section(setup.parameters, "collision_monitor")["cmd_vel_out_topic"] == "cmd_vel_unguarded"


@pytest.mark.parametrize("own", [None, {}, [], {"local_costmap": {"ros__parameters": {}}}])
def test_parameters_without_costmaps_are_refused(own):
    with pytest.raises(InputError, match="have no local_costmap"):
        set_up(own, LAYER, "", "jazzy")


def test_a_tree_waits_for_people_before_its_own_recoveries():
    trees = "".join(
        f'<BehaviorTree ID="{name}"><RecoveryNode><FollowPath/><Spin/></RecoveryNode></BehaviorTree>' for name in "AB"
    )
    root = ElementTree.fromstring(with_patience(f'<root main_tree_to_execute="B">{trees}</root>'.encode()))
    other, main = ([node.tag for node in tree.iter()][1:] for tree in root)
    assert other == ["RecoveryNode", "FollowPath", "Spin"]
    assert main == ["RecoveryNode", "RecoveryNode", "FollowPath", "Wait", "Spin"]
    assert root.find(".//Wait").get("server_name") == "people_guard/wait"
    with pytest.raises(InputError, match="not XML"):
        with_patience(b"<root>")
