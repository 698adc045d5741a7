"""The detector and Nav2, with nav2_people.yaml merged into the robot's own Nav2 parameters."""

import os
import tempfile
from pathlib import Path
from typing import Any

import yaml
from ament_index_python.packages import get_package_share_directory
from launch.actions import DeclareLaunchArgument, GroupAction, IncludeLaunchDescription, OpaqueFunction
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch_ros.actions import Node, SetRemap

from depth_ped_detector.ros.nav2 import merge_parameters
from launch import LaunchDescription


def include(package: str, name: str, **arguments: str) -> GroupAction:
    source = PythonLaunchDescriptionSource(f"{get_package_share_directory(package)}/launch/{name}")
    # In a group, so that one file's `params_file` doesn't reach the other.
    return GroupAction([IncludeLaunchDescription(source, launch_arguments=arguments.items())])


def start(context: Any) -> list[Any]:
    given = context.launch_configurations
    own = yaml.safe_load(Path(given["nav2_params"]).expanduser().read_bytes())
    people = yaml.safe_load(Path(__file__).with_name("nav2_people.yaml").read_bytes())
    parameters = merge_parameters(own, people)
    with tempfile.NamedTemporaryFile("w", suffix=".yaml", delete=False) as merged:
        yaml.safe_dump(parameters, merged)
    monitor = parameters["collision_monitor"]["ros__parameters"]
    base_frame = given.get("base_frame") or monitor.get("base_frame_id", "base_footprint")
    navigation = include("nav2_bringup", "navigation_launch.py", params_file=merged.name)
    actions = [include("depth_ped_detector", "detect.launch.py", base_frame=base_frame)]
    if os.environ.get("ROS_DISTRO") == "humble":
        # Its bringup has no collision monitor, and sends velocities straight to the base.
        unchecked = monitor.get("cmd_vel_in_topic", "cmd_vel_raw")
        remaps = [SetRemap(topic, unchecked) for topic in ("cmd_vel_smoothed", "behavior_server:cmd_vel")]
        navigation = GroupAction([*remaps, navigation])
        clock = {"use_sim_time": given["use_sim_time"].lower() == "true"}
        managed = {"autostart": True, "node_names": ["collision_monitor"]}
        actions.append(
            Node(package="nav2_collision_monitor", executable="collision_monitor", parameters=[merged.name, clock])
        )
        actions.append(
            Node(
                package="nav2_lifecycle_manager",
                executable="lifecycle_manager",
                name="collision_monitor_manager",
                parameters=[managed, clock],
            )
        )
    return [*actions, navigation]


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription(
        [
            DeclareLaunchArgument("nav2_params", description="The robot's own Nav2 parameter file."),
            DeclareLaunchArgument("use_sim_time", default_value="false"),
            OpaqueFunction(function=start),
        ]
    )
